"""The list of skills for a system prompt."""

from collections.abc import Mapping

from hatch_skills._model.skill import Skill
from hatch_skills._model.text import printable_lines
from hatch_skills.exceptions import InvalidValueError

_OPEN, _CLOSE = "<available_skills>\n", "</available_skills>"
_USAGE = (
    "<usage>When a task fits a skill's description, call load_skill with its name and follow it. "
    "Open its files with read_skill_file.</usage>\n"
)


def catalog(skills: Mapping[str, Skill], budget: int | None) -> str:
    if budget is not None and type(budget) is not int:
        raise InvalidValueError(f"The budget is a number of characters, not {budget!r}.")
    if not skills:
        return ""
    entries = [entry(skill.name, skill.description) for skill in skills.values()]
    whole = "".join([_OPEN, _USAGE, *entries, _CLOSE])
    if budget is None or len(whole) <= budget:
        return whole

    least = len(_OPEN + _left_out(len(entries)) + _CLOSE)
    if budget < least:
        raise InvalidValueError(f"A catalog needs a budget of {least} characters, not {budget}.")
    usage = _USAGE if least + len(_USAGE) <= budget else ""
    room, listed = budget - least - len(usage), []
    for text in entries if usage else []:
        if len(text) <= room:
            listed.append(text)
            room -= len(text)
    return "".join([_OPEN, usage, *listed, _left_out(len(entries) - len(listed)), _CLOSE])


def entry(name: str, description: str) -> str:
    return (
        f"<skill><name>{_escaped(name)}</name>"
        f"<description>{_escaped(description)}</description></skill>\n"
    )


def _left_out(count: int) -> str:
    return f"<more>{count} more not listed: find them with search_skills.</more>\n"


def _escaped(text: str) -> str:
    return printable_lines(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
