"""What `force-include` adds to the skills is read like any other file of theirs."""

import os

import pytest

from support.projects import markdown, write

A = {"a/SKILL.md": markdown()}
B = markdown("Use for b.")
FORCE = "[tool.hatch.build.targets.wheel.force-include]\n"
PKG_INFO = "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"
SUBMODULE = '[submodule "v"]\npath = extra/vendor\n'


def contents(project):
    [bundle] = project.report().bundles
    return bundle.contents


def resources(project):
    return {skill.name: sorted(skill.resources) for skill in contents(project).skills}


def test_a_skill_is_found_among_other_forced_files(project):
    files = {"extra/data.txt": "", "extra/skills/b/SKILL.md": B}
    assert resources(project.create(A, f"{FORCE}extra = 'demo'", files)) == {"a": [], "b": []}


def test_forcing_the_skills_folder_itself_ships_no_ignored_file(project):
    options = f"{FORCE}'src/demo/skills' = 'demo/skills'"
    project.create(A | {"a/notes.txt": ""}, options, {".gitignore": "notes.txt"})
    assert resources(project) == {"a": []}


@pytest.mark.parametrize(
    ("source", "target", "shipped"),
    [
        pytest.param("extra", "a", ["x.js"], id="junk in a forced folder"),
        pytest.param(
            "extra/__pycache__", "a/__pycache__", ["__pycache__/y.js"], id="a named junk folder"
        ),
        pytest.param("extra/.DS_Store", "a/.DS_Store", [], id="a named junk file"),
    ],
)
def test_junk_ships_only_from_a_folder_that_is_named(project, source, target, shipped):
    files = dict.fromkeys(["extra/x.js", "extra/__pycache__/y.js", "extra/.DS_Store"], "")
    project.create(A, f"{FORCE}'{source}' = 'demo/skills/{target}'", files)
    assert resources(project) == {"a": shipped}


def test_a_forced_skill_that_the_folder_has_already_is_no_duplicate(project):
    project.create({"b.md": B}, f"{FORCE}extra = 'demo/skills'", {"extra/b.md": B})
    assert project.problems() == []


@pytest.mark.parametrize("name", ["SKILL.md", "x.txt"])
def test_a_forced_file_never_replaces_a_skill_s_own(project, name):
    own, forced = markdown("Use for 1."), markdown("Use for 2.")
    project.create(A | {f"a/{name}": own}, f"{FORCE}extra = 'demo/skills/a'")
    write(project.root, {f"extra/{name}": forced})
    for path in (project.folder / "a" / name, project.root / "extra" / name):
        os.utime(path, (1e9, 1e9))  # Only their content tells the two apart.
    assert project.codes() == ["path-clash"]


def test_a_broken_forced_skill_is_reported(project):
    project.create(A, f"{FORCE}extra = 'demo/skills'", {"extra/b/SKILL.md": "---\nname: b\n---\n"})
    assert project.codes() == ["no-description"]


def test_with_keep_layout_a_forced_main_file_takes_the_files_beside_it(project):
    options = f"keep-layout = true\n{FORCE}'made.md' = 'demo/skills/b/SKILL.md'"
    project.create(A | {"b/x.txt": "", "_shared/y.txt": ""}, options, {"made.md": B})
    assert resources(project) == {"a": [], "b": ["x.txt"]}
    assert [path for path, _ in contents(project).extras] == ["skills/_shared/y.txt"]
    assert contents(project).roots == ["skills"]


def test_a_link_to_a_folder_is_followed(project):
    project.create(A, f"{FORCE}extra = 'demo/skills/a'", {"common/x.py": ""})
    project.link("extra/lib", "../common")
    assert resources(project) == {"a": ["lib/x.py"]}


@pytest.mark.parametrize("secret", [".env", "id_rsa"])
def test_a_link_does_not_give_a_secret_a_harmless_name(project, secret):
    project.create(A, f"{FORCE}extra = 'demo/skills/a'", {f"keys/{secret}": "PRIVATE"})
    project.link("extra/settings", f"../keys/{secret}")
    assert resources(project) == {"a": []}
    assert project.codes() == ["secret-file"]


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        pytest.param({}, [], id="no submodule"),
        pytest.param({".gitmodules": SUBMODULE}, ["unfetched-submodule"], id="in a checkout"),
        pytest.param({".gitmodules": SUBMODULE, "PKG-INFO": PKG_INFO}, [], id="in an sdist"),
    ],
)
def test_an_empty_forced_folder_is_a_loss_if_git_should_have_filled_it(project, files, codes):
    project.create(A, f"{FORCE}extra = 'demo/skills'", files)
    (project.root / "extra/vendor").mkdir(parents=True)
    assert project.codes() == codes
