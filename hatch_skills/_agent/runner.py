"""Where pickles from earlier releases look for `LocalRunner`."""

from hatch_skills._runner.local import LocalRunner  # noqa: F401
