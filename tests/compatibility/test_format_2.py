"""The stored wheel was built by the release that introduced format 2. Never rebuild it."""

import json
import sys
import zipfile
from pathlib import Path

import jsonschema
import pytest

from hatch_skills import load_skills
from support.platforms import is_executable, windows_lacks
from support.projects import REPOSITORY, markdown, members, module, python, run
from support.tools import by_name

WHEEL = Path(__file__).with_name("format-2.whl")
SCHEMA = json.loads((REPOSITORY / "docs/manifest.schema.json").read_text())


@pytest.mark.parametrize("unpacked", [False, True])
def test_it_opens_whole(tmp_path, on_path, unpacked):
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(tmp_path)
    on_path(tmp_path if unpacked else WHEEL)
    skills = load_skills("demo")
    skills.verify()
    assert {name: (skill.instructions, skill.files) for name, skill in skills.items()} == {
        "house-style": ("Be brief.", ()),
        "notes": ("Take notes.", ("ids.json",)),
        "tides": ("See [the rules](../../_shared/rules.md).", ("scripts/fetch.sh",)),
        "units": ("Give both.", ()),
    }
    assert by_name(skills.tools()).read_skill_file("tides", "../../_shared/rules.md") == "Rules."
    with skills.as_directory() as folder:
        assert is_executable(folder / "tides/scripts/fetch.sh")


def test_the_stored_manifest_and_a_fresh_one_fit_the_schema(project):
    project.create(
        {"a.md": markdown(), "b/SKILL.md": markdown(), "c.py": module("c")}, "keep-layout = true"
    )
    for wheel in (WHEEL, project.wheel()):
        text = members(wheel)["demo/skills-manifest.json"].decode()
        jsonschema.validate(json.loads(text), SCHEMA)
        for key in ("path", "roots", "body_length"):
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate(json.loads(text.replace(f'"{key}"', '"x"')), SCHEMA)


@windows_lacks("git here")
@pytest.mark.parametrize("release", ["f1fa928", "8f7aece"])
def test_a_released_reader_says_to_upgrade(tmp_path, release):
    if release == "f1fa928" and sys.version_info < (3, 11):
        pytest.skip("That release needs Python 3.11")
    reader = tmp_path / "reader.zip"
    if run(
        "git", "archive", "-o", reader, release, "hatch_skills", cwd=REPOSITORY, check=False
    ).returncode:
        pytest.skip("This copy of the project lacks its git history")
    code = f"import sys; sys.path[:0] = {[str(reader), str(WHEEL)]}\n"
    code += "import hatch_skills; hatch_skills.load_skills('demo')"
    assert "upgrade hatch-skills" in python("-c", code, cwd=tmp_path, check=False).stderr
