"""Which skills count in a project or a repository that has no hook, and what is said of them."""

import json

import pytest

from support.archives import FOREIGN, project_folder, sdist, wheel
from support.projects import commit, markdown, write

A, B = markdown(name="a"), markdown("Use for b.", name="b")
PACKAGE = {"demo/__init__.py": "", "demo/skills/a/SKILL.md": A}


def names(cli, source):
    return [row["name"] for row in json.loads(cli("list", "--json", source).out)]


def check(cli, *source):
    return json.loads(cli("check", "--json", *source).out)


def test_a_package_s_skills_hide_the_project_s_others(cli, tmp_path):
    root = project_folder(tmp_path, {"skills/b/SKILL.md": B})
    assert names(cli, root) == ["b"]
    assert names(cli, write(root, PACKAGE)) == ["a"]


def test_the_skills_of_the_developers_tools_do_not_count(cli, tmp_path):
    root = project_folder(tmp_path, {"skills/a/SKILL.md": A, ".claude/skills/b/SKILL.md": B})
    assert names(cli, root) == ["a"]


def test_the_skills_of_a_nested_project_do_not_count(cli, tmp_path):
    nested = {"sub/pyproject.toml": FOREIGN, "sub/x/__init__.py": "", "sub/x/skills/b/SKILL.md": B}
    assert names(cli, project_folder(tmp_path, PACKAGE | nested)) == ["a"]


@pytest.mark.parametrize("folder", ["tests", "demo/examples", "build/lib/demo"])
def test_skills_that_are_not_for_release_do_not_count(cli, tmp_path, folder):
    root = project_folder(tmp_path, PACKAGE | {f"{folder}/skills/b/SKILL.md": B})
    assert names(cli, root) == ["a"]


def test_a_copy_of_a_skill_counts_once(cli, tmp_path):
    root = project_folder(tmp_path, {"skills/a/SKILL.md": A, "plugin/skills/a/SKILL.md": A})
    assert check(cli, root)["skills"] == 1


@pytest.mark.parametrize(("make", "found"), [(project_folder, ["a"]), (sdist, ["a", "b"])])
def test_what_git_ignores_counts_only_in_an_sdist(cli, tmp_path, make, found):
    source = make(tmp_path, PACKAGE | {".gitignore": "b/", "demo/skills/b/SKILL.md": B})
    assert names(cli, source) == found
    assert check(cli, source)["problems"] == []


def test_a_file_that_git_ignores_is_left_out_without_a_warning(cli, tmp_path):
    root = project_folder(tmp_path, PACKAGE | {".gitignore": "*.log", "demo/skills/a/x.log": ""})
    assert json.loads(cli("list", "--json", root).out)[0]["files"] == []
    assert check(cli, root)["problems"] == []


@pytest.mark.parametrize("mark", ["pyproject.toml", ".git/HEAD"])
def test_exported_skills_are_checked_only_if_there_are_no_others(cli, tmp_path, mark):
    root = write(tmp_path / "project", {mark: FOREIGN})
    cli("export", write(tmp_path / "theirs", {"b/SKILL.md": B}), "--to", root / "vendor", "--sync")
    assert check(cli, root)["skills"] == 1
    assert "no skill was found" in "".join(cli("list", root)[1:])
    assert check(cli, write(root, {"skills/a/SKILL.md": A}))["skills"] == 1


def test_exported_skills_count_in_an_sdist(cli, tmp_path):
    record = {"version": 1, "formats": {"folders": {"other": {"b": {"files": {}}}}}}
    exported = {"demo/skills/b/SKILL.md": B, "demo/skills/.hatch-skills.json": json.dumps(record)}
    assert names(cli, sdist(tmp_path, PACKAGE | exported)) == ["a", "b"]
    assert names(cli, project_folder(tmp_path, PACKAGE | exported)) == ["a"]


def test_a_page_beside_a_root_skill_is_no_skill(cli, tmp_path):
    root = write(tmp_path / "a", {".git/HEAD": "", "SKILL.md": A, "b.md": B})
    assert check(cli, root)["skills"] == 1


def test_only_a_root_skill_owns_the_templates_folder(cli, tmp_path):
    root = write(tmp_path / "a", {".git/HEAD": "", "templates/b/SKILL.md": B})
    assert names(cli, root) == ["b"]
    assert check(cli, write(root, {"SKILL.md": A}))["skills"] == 1


def test_a_skill_at_the_root_of_a_package_belongs_to_it(cli, tmp_path):
    files = {"demo/__init__.py": "", "demo/SKILL.md": A}
    assert check(cli, wheel(tmp_path, files))["problems"] == []


def test_each_of_three_namesakes_is_checked(cli, tmp_path):
    files = {f"demo/skills/{top}/a/SKILL.md": markdown(top) for top in "xyz"}
    assert check(cli, wheel(tmp_path, files))["skills"] == 3


def test_a_file_s_name_matters_only_inside_a_skill(cli, tmp_path):
    files = {f"demo/skills/{folder}x.": "" for folder in ("", "a/", "_shared/")}
    problems = check(cli, wheel(tmp_path, PACKAGE | files))["problems"]
    assert {each["path"] for each in problems} == {"demo/skills/_shared/x.", "demo/skills/a/x."}


def test_another_backend_may_ship_a_secret(cli, tmp_path):
    root = project_folder(tmp_path, PACKAGE | {"demo/skills/a/.env": "KEY=1"})
    assert "it may hold secrets, and your build may ship it" in cli("check", root).out


def test_another_backend_may_ship_what_a_link_leads_to(cli, project, tmp_path):
    project_folder(tmp_path, PACKAGE | {"notes/x.txt": ""})
    project.link("demo/skills/a/more", project.root / "notes")
    assert "your build may ship whatever it leads to" in cli("check", project.root).out


def test_a_name_that_windows_forbids_matters_only_if_a_folder_has_it(cli, tmp_path):
    files = {"demo/__init__.py": "", "demo/data/SKILL.md": markdown(name="con")}
    assert check(cli, wheel(tmp_path, files))["problems"] == []


@pytest.mark.parametrize(
    ("path", "is_reported"),
    [
        pytest.param("skills/vendor", True, id="in a skills folder"),
        pytest.param("guides/b/lib", True, id="in a skill"),
        pytest.param("vendor", False, id="elsewhere"),
        pytest.param(".claude/skills/vendor", False, id="of an editor"),
        pytest.param("tests/skills/vendor", False, id="of the tests"),
    ],
)
def test_an_unfetched_submodule_is_reported_where_skills_would_lack_it(
    cli, tmp_path, path, is_reported
):
    files = {"guides/b/SKILL.md": B, ".gitmodules": f"path = {path}"}
    (project_folder(tmp_path, files) / path).mkdir(parents=True)
    codes = [each["code"] for each in check(cli, tmp_path / "project")["problems"]]
    assert ("unfetched-submodule" in codes) == is_reported


def test_namesakes_with_different_files_both_count(cli, tmp_path):
    files = {"skills/a/SKILL.md": A, "plugin/skills/a/SKILL.md": A, "plugin/skills/a/x.txt": ""}
    assert check(cli, project_folder(tmp_path, files))["skills"] == 2


def test_a_flat_skill_beside_a_packaged_one_counts(cli, tmp_path):
    files = {"plugin/skills/a/SKILL.md": A, "plugin/skills/b.md": B}
    assert names(cli, project_folder(tmp_path, files)) == ["a", "b"]


def test_a_file_that_git_tracks_is_checked_though_it_is_ignored(cli, tmp_path):
    files = PACKAGE | {"demo/skills/b/SKILL.md": B, ".gitignore": "b/"}
    commit(root := project_folder(tmp_path, files), ignored_too=True)
    assert check(cli, root)["skills"] == 2
