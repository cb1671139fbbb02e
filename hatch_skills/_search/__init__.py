"""Full-text search over skills."""

from hatch_skills._model.locks import fork_safe_lock

# How many hits a model is shown.
DEFAULT_LIMIT = 5

# One for all indexes, because SQLite has locks of its own that a fork must not find taken.
# Nothing logs while it is held: a fork waits for the lock of `logging` too.
search_lock = fork_safe_lock()
