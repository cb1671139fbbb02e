"""Something of the author's that would not reach the agent stops the build."""

import os
import subprocess

import pytest

from hatch_skills import SkillSet, load_skills
from support.platforms import posix_only, skip_without_git
from support.projects import PYPROJECT, Project, commit, markdown, members, run, write

A = {"a/SKILL.md": markdown()}
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0f' * 32}\nsize 12\n"
SUBMODULE = '[submodule "v"]\n\tpath = {}\n\turl = ../v.git\n'


def severities(project):
    return [(problem.code, problem.severity) for problem in project.problems()]


def tracked_helper(project):
    write(project.root, {"src/demo/skills/a/scripts/lib/auth.py": "", ".gitignore": "lib/"})
    commit(project.root, ignored_too=True)


def linked_skill(project):
    write(project.root, {"library/b/SKILL.md": markdown("Use for b.")})
    project.link("src/demo/skills/b", "../../../library/b")


def link_as_text(project):
    write(project.folder, {"a/go.sh": "../../__init__.py"})


def pointer(project):
    write(project.folder, {"a/form.docx": POINTER})


def pointer_outside_any_skill(project):
    write(project.folder, {"logo.png": POINTER})


def submodule(project):
    write(project.root, {".gitmodules": SUBMODULE.format("src/demo/skills/vendor")})
    (project.folder / "vendor").mkdir()


def category_of_flat_skills(project):
    write(project.folder, {"sea/knots.md": markdown("Use for knots.")})


LOSSES = {
    tracked_helper: "not-selected",
    linked_skill: "symlink",
    link_as_text: "symlink",
    pointer: "lfs-pointer",
    pointer_outside_any_skill: "lfs-pointer",
    submodule: "unfetched-submodule",
    category_of_flat_skills: "misplaced-skill",
}


@pytest.mark.parametrize("lose", LOSSES)
def test_a_loss_stops_the_build_until_it_is_ignored(project, lose):
    lose(project.create(A))
    assert severities(project) == [(LOSSES[lose], "error")]
    assert project.build().artifact is None
    project.create(options=f"ignore = ['{LOSSES[lose]}']")
    assert "demo/skills/a/SKILL.md" in project.shipped()


@pytest.mark.parametrize("lose", LOSSES)
def test_at_run_time_a_loss_is_logged_and_git_is_not_started(
    project, on_path, caplog, monkeypatch, lose
):
    lose(project.create(A))
    on_path(project.root / "src")
    monkeypatch.delattr(subprocess, "Popen")
    assert list(load_skills("demo")) == ["a"]
    assert f"warning[{LOSSES[lose]}]" in caplog.text
    assert list(SkillSet.from_path(project.folder)) == ["a"]


def test_an_editable_install_goes_on(project):
    pointer(project.create(A))
    assert project.build("wheel:editable").artifact


def test_without_the_hook_a_loss_is_a_warning(project):
    pointer(project.create(A))
    config = project.root / "pyproject.toml"
    config.write_text(config.read_text().replace("[tool.hatch.build.hooks.skills]", ""))
    assert severities(project) == [("hook-not-set", "warning"), ("lfs-pointer", "warning")]


def test_an_ignored_loss_does_not_hide_that_no_skill_is_left(project):
    linked_skill(project.create(options="ignore = ['symlink']"))
    assert project.codes() == ["no-skills"]


def test_the_fix_for_tracked_files_ships_them_and_no_untracked_one(project):
    files = {f"a/lib/{name}": "" for name in ("x.py", "deep/y.py", "deep/z.py")}
    commit(project.create(A | files, files={".gitignore": "lib/"}).root, ignored_too=True)
    write(project.folder, {"a/lib/notes.txt": ""})
    patterns = [each.fix.split()[4] for each in project.report().errors]
    project.create(options=f"[tool.hatch.build]\nartifacts = [{', '.join(patterns)}]")
    shipped = {name[12:] for name in project.from_sdist().shipped() if "/lib/" in name}
    assert shipped == files.keys()


@pytest.mark.parametrize("reason", ["untracked", "no repository", "no git", "Hatch's exclude"])
def test_an_ignored_file_is_no_loss_if(project, monkeypatch, reason):
    options = "[tool.hatch.build]\nexclude = ['*.log']" if reason == "Hatch's exclude" else ""
    project.create(A | {"a/run.log": ""}, options, {".gitignore": "*.log"})
    if reason != "no repository":
        commit(project.root, ignored_too=reason != "untracked")
    if reason == "no git":
        monkeypatch.setenv("PATH", "")
    assert severities(project) == [("not-selected", "warning")]


def test_many_ignored_files_beside_a_skill_get_one_warning(project):
    logs = {f"a/{number}.log": "" for number in range(50)}
    [problem] = project.create(A | logs, files={".gitignore": "*.log"}).problems()
    assert "50 files" in problem.cause


@pytest.mark.parametrize("where", ["monorepo", "outside the project", "submodule"])
def test_git_is_asked_wherever_the_skills_are(project, tmp_path, where):
    skill = {"a/SKILL.md": markdown(), "a/lib/x.py": "", ".gitignore": "lib/"}
    is_outside = where == "outside the project"
    project.create(options="paths = ['../shared']" if is_outside else "")
    folder = write(tmp_path / "shared" if is_outside else project.folder, skill)
    if where == "submodule":
        commit(folder, ignored_too=True)
        run("git", "init", "-q", cwd=tmp_path)
        run("git", "submodule", "add", "./v", "project/src/demo/skills", cwd=tmp_path)
    commit(tmp_path, ignored_too=True)
    assert severities(project) == [("not-selected", "error")]


def test_git_s_own_variables_do_not_lead_to_another_repository(project, tmp_path, monkeypatch):
    tracked_helper(project.create(A))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other"))
    assert severities(project) == [("not-selected", "error")]


@posix_only
def test_asking_git_starts_no_program_of_the_repository(project, tmp_path):
    skip_without_git()
    tracked_helper(project.create(A))
    write(tmp_path, {"monitor": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    os.chmod(tmp_path / "monitor", 0o755)
    run("git", "config", "core.fsmonitor", tmp_path / "monitor", cwd=project.root)
    assert project.codes() == ["not-selected"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("link", "body", "severity"),
    [
        ("references", "See the references.", "warning"),
        ("references", "Read `references/x.md`.", "error"),
        ("references/api", "Read `references/x.md`.", "warning"),
        ("references/api", "Read `references/api/x.md`.", "error"),
        ("references/a b", "Read [this](references/a%20b/x.md).", "error"),
        ("docs/references", "Nothing.", "error"),
    ],
)
def test_a_link_among_the_references_is_a_loss_if_it_is_named(project, link, body, severity):
    project.create({"a/SKILL.md": markdown(body=body)}, "ignore = ['broken-link']")
    project.link(f"src/demo/skills/a/{link}", project.root / "src")
    assert severities(project) == [("symlink", severity)]


@pytest.mark.parametrize(
    ("files", "options", "is_tracked", "severity"),
    [
        pytest.param({".gitignore": "b"}, "", False, "warning", id="ignored"),
        pytest.param({".gitignore": "b"}, "", True, "error", id="ignored but tracked"),
        pytest.param({}, "[tool.hatch.build]\nexclude = ['skills/b/', 'b/']", True, "warning"),
        pytest.param(
            {},
            "[tool.hatch.build.targets.wheel.force-include]\n'library/b' = 'demo/skills/b'",
            True,
            "warning",
            id="forced in",
        ),
    ],
)
def test_a_link_is_no_loss_if_the_author_says_so(project, files, options, is_tracked, severity):
    linked_skill(project.create(A, options, files))
    commit(project.root, ignored_too=is_tracked)
    assert severities(project) == [("symlink", severity)]


def test_the_fix_for_a_linked_skill_works(project):
    linked_skill(project.create(A))
    [problem] = project.problems()
    (project.folder / "b").unlink()
    project.create(options=f"paths = ['src/demo/skills', {problem.fix.split()[4]}]")
    assert "demo/skills/b/SKILL.md" in members(project.wheel())


def test_with_keep_layout_a_flat_skill_in_a_category_is_a_note(project):
    category_of_flat_skills(project.create(A, "keep-layout = true"))
    assert project.problems() == []
    assert "not-a-skill" in [note.code for note in project.report().find_notes()]


ENVIRONMENT = {f"a/scripts/{path}": "" for path in ("pyvenv.cfg", "bin/activate", "lib/site.py")}


@pytest.mark.parametrize("has_hook", [True, False])
def test_a_script_beside_a_virtual_environment_ships(project, has_hook):
    project.create(A | ENVIRONMENT | {"a/scripts/go.py": ""})
    if not has_hook:
        write(project.root, {"pyproject.toml": "[project]\nname = 'demo'"})
    [skill] = project.report().bundles[0].contents.skills
    assert list(skill.resources) == ["scripts/go.py"]


def test_a_tracked_file_that_an_environment_has_swallowed_is_a_loss(project):
    commit(project.create(A | {"a/scripts/lib/auth.py": ""}).root)
    [problem] = project.create(ENVIRONMENT).report().errors
    assert problem.path == "src/demo/skills/a/scripts/lib"
    commit(project.root)
    assert project.problems() == []


def test_a_folder_that_pip_left_behind_is_no_skill_unless_git_tracks_it(project):
    project.create({"ferry/SKILL.md": markdown(), "~erry/SKILL.md": markdown(name="ferry")})
    assert list(SkillSet.from_path(project.folder)) == ["ferry"]
    assert project.problems() == []
    commit(project.root)
    assert severities(project) == [("not-selected", "error")]


def test_a_folder_that_only_starts_with_a_tilde_ships(project):
    project.create(A | {"a/~templates/x.txt": ""})
    assert "demo/skills/a/~templates/x.txt" in project.shipped()


def test_in_an_environment_a_leftover_of_pip_needs_no_successor(tmp_path):
    folder = write(tmp_path / "site-packages/demo/skills", A | {"~one/SKILL.md": markdown()})
    assert list(SkillSet.from_path(folder)) == ["a"]


def test_two_forced_skills_may_link_to_one_folder(project):
    forced = "[tool.hatch.build.targets.wheel.force-include]\nextra = 'demo/skills'"
    files = {f"extra/{name}/SKILL.md": markdown(name) for name in "bc"} | {"common/x.py": ""}
    project.create(A, forced, files)
    for link in ("extra/b/lib", "extra/c/lib"):
        project.link(link, "../../common")
    project.link("common/loop", ".")
    shipped = {name for name in project.from_sdist().shipped() if "/lib/" in name}
    assert shipped == {"demo/skills/b/lib/x.py", "demo/skills/c/lib/x.py"}


@pytest.mark.parametrize("target", ["v.py", "scripts", "gone.md"])
def test_git_tells_a_link_as_text_from_a_file_that_holds_a_name(project, tmp_path, target):
    project.create(A | {"a/v.py": "", "a/scripts/x": "", "a/name.txt": target})
    project.link("src/demo/skills/a/link", target)
    commit(project.root)
    run("git", "clone", "-q", "-c", "core.symlinks=false", project.root, tmp_path / "clone")
    [problem] = Project(tmp_path / "clone").problems()
    assert problem.code == "symlink"
    assert problem.path == "src/demo/skills/a/link"


@pytest.mark.parametrize(
    ("link", "target", "advice"),
    [
        pytest.param("a/common", "../../../../library", "copy", id="inside a skill"),
        pytest.param("c", "a", "copy", id="to a sibling"),
        pytest.param("c", "../../..", "copy", id="to the project"),
        pytest.param("c", "../../../vendor/skills/c", "submodule update", id="into a submodule"),
    ],
)
def test_the_fix_for_a_link_names_paths_only_where_that_works(project, link, target, advice):
    files = {"library/b/SKILL.md": markdown(), ".gitmodules": SUBMODULE.format("vendor")}
    project.create(A, "", files).link(f"src/demo/skills/{link}", target)
    [problem] = project.problems()
    assert advice in problem.fix


@pytest.mark.parametrize("has_hook", [True, False])
def test_a_refusal_of_git_is_reported(project, cli, has_hook):
    tracked_helper(project.create(A))
    if not has_hook:
        write(project.root, {"pyproject.toml": PYPROJECT.partition("dependencies")[0]})
    write(project.root, {".git/index": "Damaged"})
    status, output, _ = cli("check", project.wheel(), "--against", project.root, "--strict")
    assert status == 1
    assert "warning[git-refused]" in output


def test_a_forced_skill_that_git_ignores_gets_a_warning_for_the_sdist(project):
    forced = "[tool.hatch.build.targets.wheel.force-include]\nmade = 'demo/skills'"
    project.create(A, forced, {"made/b/SKILL.md": markdown("B."), "made/.gitignore": "b/"})
    assert "warning[not-in-sdist]" in project.build("sdist").output
