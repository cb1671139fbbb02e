"""The commands read a zip of skills as `check_skills` does."""

import json
import shutil
import zipfile

import pytest

from hatch_skills import check_skills
from support.projects import markdown, tree, write

FILES = {"SKILL.md": markdown(name="a", body="[x](gone.md)"), "scripts/go.py": "import absent"}


@pytest.fixture
def upload(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "upload.zip", "w") as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    return path


def test_export_keeps_the_scripts(cli, upload, tmp_path):
    assert cli("export", upload, "--to", tmp_path / "out", "--sync").status == 0
    assert tree(tmp_path / "out/a").keys() == FILES.keys()


def test_check_gives_the_problems_of_check_skills(cli, upload, tmp_path, monkeypatch):
    found = json.loads(cli("check", upload, "--json").out)["problems"]
    assert found == [each._asdict() for each in check_skills(upload).problems]
    monkeypatch.chdir(write(tmp_path, {"SKILL.md": "Another file\n" * 9}))
    assert "Another file" not in cli("check", upload).out


def test_test_names_the_script(cli, upload):
    assert cli("test", upload).out.startswith("scripts/go.py:1: error[missing-import]")


def test_a_damaged_zip(cli, upload):
    upload.write_bytes(upload.read_bytes()[:-9])
    status, output, _ = cli("check", upload)
    assert status == 1
    assert output.startswith("upload.zip: error[bad-archive]")


def test_it_cannot_be_compared_with_a_project(cli, upload, project):
    assert cli("check", upload, "--against", project.create({"a.md": markdown()}).root).status == 2


def test_a_wheel_that_is_named_zip_is_still_a_wheel(cli, project, tmp_path):
    renamed = shutil.copy(project.create({"a.md": markdown()}).wheel(), tmp_path / "wheel.zip")
    assert cli("verify", renamed).status == 0


def test_verify_names_the_damage(cli, upload):
    upload.write_bytes(upload.read_bytes()[:-9])
    result = cli("verify", upload)
    assert result.status == 1
    assert "upload.zip: error[bad-archive]" in result.err


def test_verify_fails_for_a_zip_with_no_manifest(cli, upload):
    result = cli("verify", upload)
    assert result.status == 1
    assert "has no manifest" in result.err


def test_verify_of_a_project_is_a_mistake_even_if_it_has_errors(cli, project):
    result = cli("verify", project.create().root)
    assert result.status == 2
    assert "has no manifest" in result.err
