"""`check --against` sees what a backend without the hook has lost."""

import json
import zipfile

import pytest

from support.projects import PYPROJECT, commit, markdown

PLAIN = {"pyproject.toml": PYPROJECT.partition("dependencies")[0]}
A = {"a/SKILL.md": markdown(name="a")}


@pytest.fixture
def against(cli, project):
    def against(archive):
        output = cli("check", archive, "--against", project.root, "--json").out
        return [(each["code"], each["path"]) for each in json.loads(output)["problems"]]

    return against


@pytest.mark.parametrize("target", ["wheel", "sdist"])
@pytest.mark.parametrize("lost", ["a/scripts/lib/auth.py", "build/SKILL.md"])
def test_a_tracked_file_is_expected_whatever_git_ignores(project, against, lost, target):
    project.create(A | {lost: markdown(name="build")}, "", PLAIN | {".gitignore": "lib/\nbuild/"})
    commit(project.root)
    assert against(project.wheel(target)) == []
    commit(project.root, ignored_too=True)
    assert against(project.wheel(target)) == [("not-shipped", f"src/demo/skills/{lost}")]


@pytest.mark.parametrize(
    ("submodule", "is_reported"),
    [("src/demo/skills/theirs", True), ("src/demo/skills/a/lib", True), ("docs/theme", False)],
)
def test_an_unfetched_submodule_of_skills_is_reported(project, against, submodule, is_reported):
    project.create(A, "", PLAIN | {".gitmodules": f"path = {submodule}"})
    (project.root / submodule).mkdir(parents=True)
    assert against(project.wheel()) == [("unfetched-submodule", submodule)] * is_reported


def test_a_link_that_takes_the_skill_s_place_in_the_sdist(project, against):
    project.create(A | {"b/SKILL.md": markdown("Use for b.", name="b")}, "", PLAIN)
    project.link(".claude/skills/b", "../../src/demo/skills/b")
    assert against(project.wheel("sdist")) == [("not-shipped", "src/demo/skills/b/SKILL.md")]


def test_a_copy_beside_the_package_does_not_stand_in_for_its_skill(project, against, tmp_path):
    project.create(A, "", PLAIN)
    with zipfile.ZipFile(wheel := tmp_path / "demo-1-py3-none-any.whl", "w") as archive:
        archive.writestr("demo/__init__.py", "")
        archive.writestr("skills/a/SKILL.md", A["a/SKILL.md"])
    assert against(wheel) == [("not-shipped", "src/demo/skills/a/SKILL.md")]
