"""Bounds far above any real skill, so that a mistake fails fast instead of exhausting memory."""

MARKDOWN_BYTES = 4 << 20
CODE_BYTES = 16 << 20
# Parsing can take 600 times a script's size in memory, and an upload can hold any scripts.
CHECKED_SCRIPT_BYTES = 256 << 10
CHECKED_UPLOAD_SCRIPT_BYTES = 1 << 20
FRONTMATTER_BYTES = 64 << 10
YAML_LEVELS = 32
YAML_VALUES = 10_000
EXPANDED_YAML_CHARACTERS = 1 << 20
SKILL_FILES = 10_000
SKILL_BYTES = 1 << 30
NAME_BYTES = 255
FOLDER_LEVELS = 32
METADATA_BYTES = 1 << 20
ARCHIVE_FILES = 200_000
ARCHIVE_BYTES = 4 << 30
UPLOAD_FILES = 10_000
UPLOAD_BYTES = 50 << 20

# How many hits of a search a model is shown.
SEARCH_HITS = 5

# A file up to this size is read only once. Of a larger file, this many bytes are searched for a
# private key.
SMALL_FILE_BYTES = 64 << 10
# The total size of the small files that are cached in memory. The rest are read again when needed.
CACHED_BYTES = 2 << 20
