"""Where pickles from earlier releases look for the exceptions."""

from hatch_skills.exceptions import *  # noqa: F403
