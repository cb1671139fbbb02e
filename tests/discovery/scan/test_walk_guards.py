"""What the walk over a skill's folder lets through, and what it reports."""

import os

import pytest

from hatch_skills._model import limits
from support.faults import obey_permissions
from support.platforms import posix_only
from support.projects import markdown, python

MAIN = markdown()
A = {"a/SKILL.md": MAIN}


def resources(project):
    [bundle] = project.report().bundles
    [skill] = bundle.contents.skills
    return skill.resources


@pytest.mark.parametrize(
    ("path", "ships"), [("config/defaults.env", True), ("config/id_rsa", False)]
)
def test_a_link_in_the_instructions_ships_settings_but_no_key(project, path, ships):
    project.create({"a/SKILL.md": markdown(body=f"See [this]({path})."), f"a/{path}": "A=1"})
    assert (path in resources(project)) == ships
    assert bool(project.report().bundles[0].contents.withheld) != ships


def test_a_folder_is_not_withheld_with_a_secret_if_files_below_it_ship(project):
    project.create(A | {"a/lib/.env": "", "a/lib/deep/x.py": ""})
    [withheld] = project.report().bundles[0].contents.withheld
    assert os.path.basename(withheld) == ".env"


@pytest.mark.parametrize(
    ("limit", "needed"),
    [("SKILL_FILES", 3), ("SKILL_BYTES", len(MAIN) + 200), ("FOLDER_LEVELS", 2)],
)
def test_a_skill_may_reach_a_limit_but_not_pass_it(project, monkeypatch, limit, needed):
    project.create(A | {"a/x": "x" * 100, "a/one/two/y": "y" * 100})
    monkeypatch.setattr(limits, limit, needed)
    assert project.codes() == []
    monkeypatch.setattr(limits, limit, needed - 1)
    assert project.codes() == ["limit"]


@pytest.mark.parametrize(
    ("path", "mode"),
    [
        pytest.param("a/lib/x.txt", 0o000, id="a file"),
        pytest.param("a/lib", 0o000, id="a folder"),
        pytest.param("a/lib", 0o400, id="a folder that can only be listed"),
    ],
)
@pytest.mark.parametrize("exclude", [[], ["lib/"], ["x.txt/"]], ids=str)
def test_what_cannot_be_read_is_an_error_unless_it_is_excluded(project, path, mode, exclude):
    project.create(A | {"a/lib/x.txt": "X"}, f"exclude = {exclude}")
    (project.folder / path).chmod(mode)
    call = ["-m", "hatch_skills", "check", project.root]
    done = python(*call, check=False, preexec_fn=obey_permissions)
    (project.folder / path).chmod(0o700)
    assert ("error[unreadable]" in done.stdout) == (exclude != ["lib/"])


@pytest.mark.parametrize(("target", "codes"), [("..", []), ("SKILL.md", ["symlink"])])
def test_a_pattern_for_a_folder_excludes_a_link_to_one(project, target, codes):
    project.create(A, "exclude = ['lib/']").link("src/demo/skills/a/lib", target)
    assert project.codes() == codes


def test_exclude_tells_letter_cases_apart(project):
    project.create(A | {"a/notes.txt": ""}, "exclude = ['NOTES.txt']")
    assert list(resources(project)) == ["notes.txt"]


def test_an_environment_called_dot_env_gets_no_warning(project):
    project.create(A | {"a/.env/pyvenv.cfg": "", "a/.env/bin/activate": ""})
    assert project.codes() == []
    assert resources(project) == {}


def test_a_link_that_git_checked_out_as_text_does_not_ship(project):
    project.create(A | {"a/go.sh": "../../__init__.py"})
    assert project.codes() == ["symlink"]


@posix_only
def test_only_a_file_with_the_bit_is_executable(project):
    project.create(A | {"a/go": "", "a/text": "#!"})
    (project.folder / "a/go").chmod(0o700)
    assert [path for path, file in resources(project).items() if file.executable] == ["go"]
