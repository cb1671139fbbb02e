"""The list of skills for a system prompt."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import printable_lines
from hatch_skills.exceptions import InvalidValueError

_OPEN, _CLOSE = "<available_skills>\n", "</available_skills>"
_USAGE = (
    "<usage>When a task fits a skill's description, call load_skill with its name and follow it. "
    "Open its files with read_skill_file.</usage>\n"
)
_NAMES = "<names>{}</names>\n"
_SEPARATOR = ", "
# A shorter description says no more than the skill's name.
_MIN_DESCRIPTION = 50


def catalog(first: Sequence[Skill], rest: Sequence[Skill], budget: int | None) -> str:
    """Return the catalog in at most `budget` characters. `rest` is cut before `first` is."""
    if budget is not None and type(budget) is not int:
        raise InvalidValueError(f"The budget is a number of characters, not {budget!r}.")
    if not first and not rest:
        return ""
    lead = _entries(first)
    whole = "".join([_OPEN, _USAGE, lead, _entries(rest), _CLOSE])
    if budget is None or len(whole) <= budget:
        return whole

    none_listed = _left_out(len(first) + len(rest))
    if budget < (least := len(_OPEN + none_listed + _CLOSE)):
        raise InvalidValueError(f"A catalog needs a budget of {least} characters, not {budget}.")
    room = budget - len(_OPEN + _USAGE + _CLOSE)
    if (fitted := _fit(rest, room - len(lead), 0)) is not None:
        listed = _USAGE + lead + fitted
    elif (fitted := _fit(first, room, len(rest))) is not None:
        listed = _USAGE + fitted
    else:
        listed = none_listed
    return _OPEN + listed + _CLOSE


def entry(skill: Skill, length: int | None = None) -> str:
    description = content_of(skill).summary()
    if length is not None and len(description) > length:
        description = description[: length - 3].rstrip() + "..."
    return (
        f"<skill><name>{_escaped(skill.name)}</name>"
        f"<description>{_escaped(description)}</description></skill>\n"
    )


def _fit(skills: Sequence[Skill], room: int, others: int) -> str | None:
    """List the skills in `room` characters, or return None if not even their number fits.

    `others` is the number of skills that are left out in any case.
    """
    more = _left_out(others)
    if len(_entries(skills, _MIN_DESCRIPTION) + more) <= room:
        lengths = range(_MIN_DESCRIPTION, room)
        fitting = bisect_right(lengths, room, key=lambda n: len(_entries(skills, n) + more))
        return _entries(skills, _MIN_DESCRIPTION + fitting - 1) + more
    names = [_escaped(skill.name) for skill in skills]
    if (spare := room - len(_names(names) + more)) >= 0:
        # Spend the rest of the room on short descriptions, for as many skills as possible.
        costs = (len(entry(s, _MIN_DESCRIPTION)) - len(s.name + _SEPARATOR) for s in skills[:-1])
        described = bisect_right(list(accumulate(costs)), spare)
        return _entries(skills[:described], _MIN_DESCRIPTION) + _names(names[described:]) + more
    room -= len(_left_out(len(names) + others))
    if room < 0:
        return None
    room -= len(_NAMES.format("")) - len(_SEPARATOR)
    kept = set()
    for name in sorted(names, key=len):
        room -= len(name + _SEPARATOR)
        if room < 0:
            break
        kept.add(name)
    listed = [name for name in names if name in kept]
    return _names(listed) + _left_out(len(names) - len(kept) + others)


def _entries(skills: Sequence[Skill], length: int | None = None) -> str:
    return "".join([entry(skill, length) for skill in skills])


def _names(names: list[str]) -> str:
    return _NAMES.format(_SEPARATOR.join(names)) if names else ""


def _left_out(count: int) -> str:
    return f"<more>{count} more not listed: find them with search_skills.</more>\n" if count else ""


def _escaped(text: str) -> str:
    return printable_lines(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
