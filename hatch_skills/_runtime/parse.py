"""Skills from text that is in no file."""

from collections.abc import Mapping

from hatch_skills._model.create import file_contents
from hatch_skills._model.skill import Skill
from hatch_skills.exceptions import InvalidValueError


def parse_skill(
    text: str | bytes, *, name: str | None = None, files: Mapping[str, str | bytes] | None = None
) -> Skill:
    """Make a skill from the text of a `SKILL.md`, such as a tenant's, by the rules of a file.

    `name` acts as the name of a flat skill's file does; without it, the frontmatter must have one.
    `files` maps relative paths to their content. Errors raise, and warnings are logged.
    """
    from hatch_skills._runtime.source_tree import skill_from_text

    if not isinstance(text, str | bytes) or not isinstance(name, str | None):
        kinds = f"{type(text).__name__} and {type(name).__name__}"
        raise InvalidValueError(
            f"parse_skill() takes text or bytes, and a string as name: got {kinds}."
        )
    try:
        contents = file_contents(None, files)
    except ValueError as error:
        raise InvalidValueError(f"parse_skill(): {error}.") from None
    # Half a surrogate pair then fails as any text does that is not UTF-8.
    data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
    return skill_from_text(data, name, contents)
