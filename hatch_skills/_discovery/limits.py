"""Bounds far above any real skill, so that a mistake fails fast instead of exhausting memory."""

from hatch_skills._model.problems import Code

LIMIT = Code("error", "limit")

MARKDOWN_BYTES = 4 << 20
HEADER_BYTES = 64 << 10
HEADER_LEVELS = 32
HEADER_VALUES = 10_000
EXPANDED_HEADER_CHARACTERS = 1 << 20
SKILL_FILES = 10_000
SKILL_BYTES = 1 << 30
FOLDER_LEVELS = 32
