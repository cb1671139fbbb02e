"""Logs each warning once in a process, however many requests cause it."""

from hatch_skills._model.text import printable_lines

_MAX_REMEMBERED = 10_000

_logged: dict[int, object] = {}


def warn_once(message: str) -> None:
    # `setdefault` is atomic, so only the first thread gets its own token back.
    token = object()
    if _logged.setdefault(hash(message), token) is not token:
        return
    if len(_logged) > _MAX_REMEMBERED:
        _logged.clear()

    # With no handler of ours, `logging` shows warnings even if the program never set it up.
    import logging

    logging.getLogger("hatch_skills").warning("%s", printable_lines(message))
