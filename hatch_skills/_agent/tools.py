"""The functions that a model calls. Their docstrings and answers are written for it."""

from collections.abc import Callable, Mapping

from hatch_skills._agent.paging import page
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import SKILL_FILE, normalize_name
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._model.text import did_you_mean, printable
from hatch_skills.exceptions import SkillError

_MAX_LISTED = 200
_MAX_ECHOED = 200


class _BadCallError(Exception):
    """Carries the answer to a call that the model should make differently."""


def tools(
    skills: Mapping[str, Skill], search: Callable[[str], list[SearchHit]]
) -> list[Callable[..., str]]:
    def load_skill(name: str) -> str:
        """Load a skill's instructions and the list of its files.

        Call it before you start a task that fits the skill's description, then follow it.

        Args:
            name: The skill's name, as the catalog or search_skills gives it.
        """
        return _answer(lambda: _instructions(_find_skill(skills, name)))

    def read_skill_file(
        name: str, path: str, start_line: int = 1, end_line: int | None = None
    ) -> str:
        """Read one of a skill's files. A long file comes in pages that say how to go on.

        Args:
            name: The skill's name.
            path: The file's path, as load_skill lists it.
            start_line: The first line to read, counting from 1.
            end_line: The last line to read. Leave it out to read to the end.
        """
        return _answer(lambda: _read(_find_skill(skills, name), path, start_line, end_line))

    def search_skills(query: str) -> str:
        """Find skills for a task. Use it when no skill that you know of clearly fits.

        Args:
            query: Keywords or the whole task, in plain words.
        """
        return _answer(lambda: _matches(search("" if query is None else str(query))))

    return [load_skill, read_skill_file, search_skills] if skills else []


def _answer(call: Callable[[], str]) -> str:
    try:
        return call()
    except _BadCallError as mistake:
        return str(mistake)
    except SkillError as error:
        # Not the model's doing, so the operator must hear of it too.
        warn_once(str(error))
        return f"This failed, and trying again will not help: {error}"


def _echo(value: object) -> str:
    return repr(str(value)[:_MAX_ECHOED])


def _find_skill(skills: Mapping[str, Skill], name: object) -> Skill:
    wanted = str(name)[:_MAX_ECHOED]
    if skill := skills.get(wanted) or skills.get(normalize_name(wanted)):
        return skill
    hint = did_you_mean(wanted, skills)
    if not hint and len(skills) <= 20:
        hint = f" The skills are: {', '.join(skills)}."
    raise _BadCallError(f"There is no skill {_echo(name)}.{hint} search_skills finds one by topic.")


def _instructions(skill: Skill) -> str:
    text = skill.instructions or "(This skill has no instructions.)"
    if not skill.files:
        return text
    return f"{text}\n\nFiles of this skill, to open with read_skill_file:\n{_file_list(skill)}"


def _file_list(skill: Skill) -> str:
    # If not all fit, those nearest the top matter most.
    nearest = sorted(skill.files, key=lambda path: path.count("/"))[:_MAX_LISTED]
    lines = [f"- {printable(path)}" for path in sorted(nearest)]
    if hidden := len(skill.files) - len(nearest):
        lines.append(f"... and {hidden} more. Pass a folder as the path to list it.")
    return "\n".join(lines)


def _read(skill: Skill, path: object, start_line: object, end_line: object) -> str:
    start = _line_number("start_line", start_line) or 1
    end = _line_number("end_line", end_line)
    if end is not None and end < start:
        raise _BadCallError(f"end_line {end} is before start_line {start}. Lines count from 1.")
    return page(skill, _find_file(skill, str(path)), start, end)


def _line_number(label: str, value: object) -> int | None:
    """None for the ways in which models say "no bound": null, nothing, 0 and -1."""
    if value is None or value == "":
        return None
    try:
        number = int(value if isinstance(value, int | float) else str(value))
    except (ValueError, OverflowError):
        raise _BadCallError(f"{label} must be a whole number, not {_echo(value)}.") from None
    return min(number, 1 << 62) if number > 0 else None


def _find_file(skill: Skill, path: str) -> str:
    """Only ever returns a listed path, whatever it is given."""
    listing = {SKILL_FILE, *skill.files}
    parts = [part for part in path.strip().replace("\\", "/").split("/") if part not in ("", ".")]
    tidy = "/".join(parts)
    for candidate in (path, tidy, f"references/{tidy}", tidy.removeprefix(f"{skill.name}/")):
        if candidate in listing:
            return candidate
    if len(same_name := [each for each in listing if each.endswith(f"/{tidy}")]) == 1:
        return same_name[0]
    if inside := [each for each in skill.files if each.startswith(f"{tidy}/")]:
        lines = "\n".join(f"- {printable(each)}" for each in inside[: 5 * _MAX_LISTED])
        raise _BadCallError(f"{_echo(path)} is a folder of {len(inside)} files:\n{lines}")
    choices = (
        f"Its files are:\n{_file_list(skill)}" if skill.files else f"It has only {SKILL_FILE}."
    )
    hint = did_you_mean(tidy, listing) or did_you_mean(f"references/{tidy}", listing)
    raise _BadCallError(f"Skill {skill.name!r} has no file {_echo(path)}.{hint} {choices}")


def _matches(hits: list[SearchHit]) -> str:
    if not hits:
        return "No skill matches. Try other words for the topic, or go on without a skill."
    entries = (
        f"- {hit.skill.name}: {hit.skill.description}\n  Match in {hit.path}: {hit.snippet}"
        for hit in hits
    )
    return "\n".join(["Best match first. Call load_skill with a name to use one.", *entries])
