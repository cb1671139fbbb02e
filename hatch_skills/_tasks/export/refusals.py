"""Says why the readers of an export format would refuse a skill."""

import re
from collections.abc import Iterator, Mapping

from hatch_skills._discovery.checks.advice import XML_TAG
from hatch_skills._discovery.frontmatter.fields import SPEC_KEYS
from hatch_skills._model.files import File
from hatch_skills._model.names import (
    MAX_COMPATIBILITY_LENGTH,
    MAX_DESCRIPTION_LENGTH,
    basename,
    is_skill_file,
)
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runtime.source_tree import SourceBundle

_MB = 1_000_000


def by_loaders(skill: Skill, exported: Mapping[str, File]) -> Iterator[str]:
    if isinstance(content_of(skill).folder, SourceBundle) and skill.kind != "module":
        return  # The source's own warnings say this, with file and line.
    if not skill.name.isascii():
        yield "strict loaders refuse a name that is not ASCII"
    if len(skill.description) > MAX_DESCRIPTION_LENGTH:
        yield f"strict loaders refuse a description over {MAX_DESCRIPTION_LENGTH:,} characters"
    if len(skill.compatibility or "") > MAX_COMPATIBILITY_LENGTH:
        yield f"strict loaders refuse a `compatibility` over {MAX_COMPATIBILITY_LENGTH} characters"


def by_site_clients(skill: Skill, exported: Mapping[str, File]) -> Iterator[str]:
    yield from by_loaders(skill, exported)
    sizes = _sizes(content_of(skill).files())
    if len(sizes) > 1000 or sum(sizes) > 50 << 20:
        yield "a client may refuse a skill of more than 1,000 files or 50 MiB"


def by_hosts(skill: Skill, exported: Mapping[str, File]) -> Iterator[str]:
    yield from by_loaders(skill, exported)
    yield from _by_anthropic(skill)
    yield from _by_openai(skill, exported)


def _by_anthropic(skill: Skill) -> Iterator[str]:
    if word := re.search("claude|anthropic", skill.name):
        yield f"Anthropic refuses a name with {word[0]!r} in it"
    if len(skill.description) > MAX_DESCRIPTION_LENGTH:
        yield f"Anthropic refuses a description over {MAX_DESCRIPTION_LENGTH:,} characters"
    if tag := XML_TAG.search(skill.description):
        yield f"Anthropic refuses a description with an XML tag, such as {tag[0]}"
    if sum(_sizes(content_of(skill).files())) > 30 * _MB:
        yield "Anthropic refuses a skill of more than 30 MB unpacked"
    if keys := [key for key in skill.frontmatter if key not in SPEC_KEYS]:
        yield f"claude.ai refuses keys outside the specification: {', '.join(keys)}"


def _by_openai(skill: Skill, exported: Mapping[str, File]) -> Iterator[str]:
    sizes = _sizes(content_of(skill).files())
    if len(sizes) > 500:
        yield "OpenAI refuses a skill of more than 500 files"
    if max(sizes) > 25 * _MB:
        yield "OpenAI refuses a file of more than 25 MB"
    if sum(_sizes(exported)) > 50 * _MB:
        yield "OpenAI refuses a zip of more than 50 MB"
    for path in skill.files:
        if is_skill_file(basename(path)):
            yield f"OpenAI refuses a skill with a second SKILL.md, such as {path}"


def _sizes(files: Mapping[str, File]) -> list[int]:
    return [file.info.size for file in files.values()]
