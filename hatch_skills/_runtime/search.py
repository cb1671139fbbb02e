"""Where pickles from earlier releases look for `SearchHit`."""

from hatch_skills._model.skill import SearchHit as Hit  # noqa: F401
