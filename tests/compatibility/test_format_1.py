"""The stored wheel was built by the release that introduced format 1. Never rebuild it."""

import json
import pickle
import zipfile
from pathlib import Path

import jsonschema
import pytest

from hatch_skills import load_skills
from support.platforms import is_executable
from support.projects import REPOSITORY, markdown, members, module

WHEEL = Path(__file__).with_name("format-1.whl")
SCHEMA = json.loads((REPOSITORY / "docs/manifest.schema.json").read_text())
MANIFEST = "demo/skills-manifest.json"


@pytest.mark.parametrize("unpacked", [False, True])
def test_it_opens_whole(tmp_path, on_path, unpacked):
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(tmp_path)
    on_path(tmp_path if unpacked else WHEEL)
    skills = load_skills("demo")
    skills.verify()
    assert {name: (s.description, s.instructions) for name, s in skills.items()} == {
        "computed": ("Use it.", "Made at run time."),
        "house-style": ("Use it.", "Be brief."),
        "tides": ("Use when: tides turn", "Read [the table](references/table.md)."),
        "units": ("Use for units.", "Give both."),
        "天气": ("查询天气", "带伞。"),
    }
    tides = skills["tides"]
    assert tides.license == "MIT"
    assert tides.compatibility == "Needs sh"
    assert tides.allowed_tools == ("Read", "Bash(git add:*)")
    assert tides.frontmatter["level"] == 3
    assert tides.metadata == {"version": "1.10", "tags": ["sea"]}
    assert tides.references == {"table.md": "high 06:10\r\n"}
    assert tides.files == ("assets/map.png", "references/table.md", "scripts/fetch.sh")
    assert tides.read_bytes("assets/map.png") == b"\x89PNG\0"
    with skills.as_directory() as folder:
        assert is_executable(folder / "tides/scripts/fetch.sh")


def test_the_stored_manifest_and_a_fresh_one_fit_the_schema(project):
    skills = {"a.md": markdown(), "b/SKILL.md": markdown(), "b/x": "", "c.py": module("c")}
    (project.create(skills | {"d.py": "skill = made()"}).folder / "b/x").chmod(0o755)
    for wheel in (WHEEL, project.wheel()):
        jsonschema.validate(json.loads(members(wheel)[MANIFEST]), SCHEMA)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"files"', '"x"'), ('"flat"', '"x"'), ('"assets/', '"../'), ('"size":', '"size":-')],
)
def test_the_schema_refuses_damage(old, new):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(members(WHEEL)[MANIFEST].decode().replace(old, new)), SCHEMA)


def test_pickles_of_the_first_release_load(on_path):
    """They name private modules, so each of those must stay importable."""
    on_path(WHEEL)
    stored = {each.stem: pickle.loads(each.read_bytes()) for each in WHEEL.parent.glob("pickles/*")}
    skills, mine = load_skills("demo"), stored["created-skill"]
    assert stored["bundled-skill"] is skills["tides"]
    assert mine.instructions == "Go."
    assert mine.references == {"a.md": "A"}
    assert mine.metadata == {"v": "1"}
    assert mine.read_bytes("run.sh") == b"echo hi"
    assert mine.package is None
    assert list(stored["skill-set"].items()) == [*skills.items(), ("mine", mine)]
    assert stored["skill-set"].search("go")[0].skill == mine
