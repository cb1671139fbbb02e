"""The text of a skill that is searched."""

from collections.abc import Iterator
from contextlib import suppress

from hatch_skills._model.skill import Skill, content_of
from hatch_skills._model.text import decode, decode_leniently
from hatch_skills._search.tokenizer import indexable
from hatch_skills.exceptions import SkillError

_INDEXED_BYTES_OF_A_FILE = 1 << 20


def columns_of(skill: Skill, errors: list[str]) -> list[str]:
    """Return a skill's name, description, body and references. Read errors go to `errors`."""
    texts = [skill.name, content_of(skill).summary(), "", ""]
    try:
        # Not `instructions`, which would keep every body in memory.
        texts[2] = content_of(skill).body()
        texts[3] = "\n".join(text for _, text in reference_texts(skill))
    except SkillError as error:
        errors.append(str(error))
    return list(map(indexable, texts))


def reference_texts(skill: Skill) -> Iterator[tuple[str, str]]:
    """Yield (path, text) for the files under `references/`, and for all other Markdown files."""
    for path in skill.files:
        if path.startswith("references/") or path.lower().endswith(".md"):
            file = content_of(skill).file(path)
            if file.info.size <= _INDEXED_BYTES_OF_A_FILE:
                with suppress(UnicodeError):
                    yield path, decode(file.read())
            elif file.is_text():  # The cut may fall inside a character.
                yield path, decode_leniently(file.read(_INDEXED_BYTES_OF_A_FILE))
