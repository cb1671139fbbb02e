"""The text of a skill that is searched."""

import codecs
from collections.abc import Iterator

from hatch_skills._model.skill import Skill, file_of, read_body, summary_of
from hatch_skills._model.text import encoding_of
from hatch_skills._search.tokenizer import indexable
from hatch_skills.exceptions import SkillError

_INDEXED_BYTES_OF_A_FILE = 1 << 20


def columns_of(skill: Skill, errors: list[str]) -> list[str]:
    """Return name, description, body and references. What cannot be read goes to `errors`."""
    texts = [skill.name, summary_of(skill), "", ""]
    try:
        # Not `instructions`, which would keep every body in memory.
        texts[2] = read_body(skill)
        texts[3] = "\n".join(text for _, text in reference_texts(skill))
    except SkillError as error:
        errors.append(str(error))
    return list(map(indexable, texts))


def reference_texts(skill: Skill) -> Iterator[tuple[str, str]]:
    """The text under `references/`, and Markdown anywhere in the skill, by path."""
    for path in skill.files:
        if path.startswith("references/") or path.lower().endswith(".md"):
            data = file_of(skill, path).read(_INDEXED_BYTES_OF_A_FILE)
            # Unless told that the data is final, a decoder forgives a cut within a character.
            decoder = codecs.getincrementaldecoder(encoding_of(data))()
            try:
                text = decoder.decode(data, final=len(data) < _INDEXED_BYTES_OF_A_FILE)
            except UnicodeError:
                continue
            if "\0" not in text:
                yield path, text
