import json

import pytest

from hatch_skills import SkillError
from hatch_skills._model import manifest


@pytest.mark.parametrize(
    "change",
    [
        *({key: None} for key in ("name", "kind", "source", "frontmatter", "files")),
        {"name": "other"},
        {"files": {}},
        {"files": ["SKILL.md"]},
        {"frontmatter": {"name": "a"}},
        *(
            {"frontmatter": {"name": "a", "description": "A.", key: 1}}
            for key in ("description", "license", "compatibility", "allowed-tools", "metadata")
        ),
        *({"kind": "module", "module": name} for name in ("", "a/b", "a\\b", "c:", "a\0")),
    ],
    ids=ascii,
)
def test_an_entry_with_a_wrong_field(change):
    files = {"SKILL.md": {"size": 1, "sha256": "0" * 64}}
    frontmatter = {"name": "a", "description": "A."}
    entry = {"name": "a", "kind": "flat", "source": "a", "frontmatter": frontmatter, "files": files}

    def parse(entry):
        document = {"format": 1, "root": "skills", "skills": [entry]}
        return manifest.parse(json.dumps(document).encode(), "demo")

    assert entry in parse(entry)["skills"]
    with pytest.raises(SkillError, match="skill number 1"):
        parse(entry | change)


@pytest.mark.parametrize(("size", "digest"), [(-1, "0" * 64), (1, "0" * 63), ("1", "0" * 64)])
def test_a_file_with_a_wrong_size_or_digest(size, digest):
    assert manifest.listing({"a": {"size": 0, "sha256": "0" * 64}}, "it", "demo")["a"].size == 0
    with pytest.raises(SkillError, match="lacks a size or a digest"):
        manifest.listing({"a": {"size": size, "sha256": digest}}, "it", "demo")
