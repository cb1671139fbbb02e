"""The edges of what counts as a secret, and of what a project may ship all the same."""

import json

import pytest

from hatch_skills._discovery.scan.secrets import is_secret
from support.archives import project_folder, sdist, wheel
from support.faults import obey_permissions
from support.projects import markdown, python

SKILL = {"demo/__init__.py": "", "demo/skills/a/SKILL.md": markdown(name="a")}


def problems(cli, *arguments):
    found = json.loads(cli("check", "--json", *arguments).out)["problems"]
    return [(each["code"], each["path"]) for each in found]


@pytest.mark.parametrize(
    ("characters", "codes"), [("012345678", []), ("0123456789", ["secret-file"])]
)
def test_a_key_has_at_least_ten_different_characters(project, characters, codes):
    key = f"-----BEGIN PRIVATE KEY-----\n{characters * 7}\n-----END PRIVATE KEY-----\n"
    assert project.create({"a/SKILL.md": markdown(), "a/guide.md": key}).codes() == codes


def test_a_file_that_cannot_be_searched_for_a_key_is_reported(project):
    project.create({"a/SKILL.md": markdown(), "a/big.txt": "x" * 100_000})
    (project.folder / "a/big.txt").chmod(0)
    call = "-m", "hatch_skills", "check", project.root
    done = python(*call, check=False, preexec_fn=obey_permissions)
    assert "big.txt: error[unreadable]" in done.stdout


def test_a_credential_in_a_project_without_the_hook(cli, tmp_path):
    root = project_folder(tmp_path, SKILL | {"demo/skills/a/prod.env": "KEY=1"})
    assert problems(cli, root) == [("secret-file", "demo/skills/a/prod.env")]


@pytest.mark.parametrize("make", [wheel, sdist])
def test_a_look_alike_that_a_skill_links_to_may_be_in_an_archive(cli, tmp_path, make):
    files = {"demo/skills/a/SKILL.md": markdown(body="[x](demo.env)"), "demo/skills/a/demo.env": ""}
    assert problems(cli, make(tmp_path, SKILL | files)) == []


@pytest.mark.parametrize("make", [wheel, sdist])
@pytest.mark.parametrize("folder", ["demo/skills/a", "demo/.agents/skills"])
def test_only_the_project_s_own_artifact_may_be_in_an_archive(cli, project, tmp_path, make, folder):
    files = {"a/SKILL.md": markdown(name="a"), "a/demo.env": "KEY=1"}
    project.create(files, "[tool.hatch.build]\nartifacts = ['*.env']")
    path, against = f"{folder}/demo.env", ("--against", project.root)
    shipped = SKILL | {"demo/skills/a/demo.env": "KEY=1", path: "KEY=1"}
    assert problems(cli, make(tmp_path, shipped), *against) == []
    other = make(tmp_path, shipped | {path: "KEY=2"})
    assert problems(cli, other, *against) == [("secret-shipped", path)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_key_in_utf_16_is_found(project, encoding):
    key = f"-----BEGIN PRIVATE KEY-----\n{'0123456789' * 7}\n-----END PRIVATE KEY-----\n"
    data = f"\ufeff{key}".encode(encoding)
    assert project.create({"a/SKILL.md": markdown(), "a/k.txt": data}).codes() == ["secret-file"]


@pytest.mark.parametrize(
    ("name", "expected"), [(".env.local", True), ("id_rsa", True), ("x", False)]
)
def test_both_kinds_of_secret_count_for_the_audit(tmp_path, name, expected):
    assert is_secret(str(tmp_path / name)) == expected
