"""Each rule of the filter on Hatch's own files, alone. For speed, these builds run in-process."""

from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from support.projects import markdown, members, write

A = {"a/SKILL.md": markdown()}
SKILL = markdown("Use for x.")
WHEEL = "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']\n"
ACCEPT_LINKS = "ignore = ['symlink']\n"


def built(project, builder):
    [archive] = builder(str(project.root)).build(directory=str(project.scratch()))
    return members(Path(archive))


def private_files(project):
    found = built(project, WheelBuilder) | built(project, SdistBuilder)
    return [name for name, content in found.items() if content in (b"PRIVATE", b"->")]


def secrets(project):
    return sorted(each.path for each in project.problems() if each.code == "secret-file")


@pytest.mark.parametrize(
    ("secret", "files"),
    [
        pytest.param("guide/.env", {"guide/SKILL.md": SKILL}, id="beside a main file"),
        pytest.param("src/demo/guide/id_rsa", {"src/demo/guide/SKILL.md": SKILL}, id="in a wheel"),
        pytest.param("x/skills/_s/.env", {"x/skills/b/SKILL.md": SKILL}, id="in a skills folder"),
        pytest.param(".claude/skills/.env", {}, id="in an editor's folder"),
        pytest.param("guide/.env/keys", {"guide/SKILL.md": SKILL}, id="in a folder called .env"),
        pytest.param(
            "guide/.env",
            {"guide/SKILL.md": SKILL, ".gitignore": "/guide/SKILL.md"},
            id="beside an ignored main file",
        ),
        pytest.param(
            "x/skills/_s/.env",
            {"x/skills/b/SKILL.md": SKILL, ".gitignore": "b/"},
            id="beside an ignored skill",
        ),
    ],
)
def test_a_secret_of_a_skill_that_the_hook_does_not_read(project, secret, files):
    project.create(A, WHEEL, files | {secret: "PRIVATE"})
    assert secrets(project) == [secret.removesuffix("/keys")]
    assert private_files(project) == []


def test_a_file_from_outside_the_project_does_not_end_the_search(project, tmp_path):
    write(tmp_path, {"NOTICE": ""})
    files = {".gitignore": "/src/demo/g*/SKILL.md"}
    for number in range(20):
        files |= {f"src/demo/g{number}/SKILL.md": SKILL, f"src/demo/g{number}/.env": "PRIVATE"}
    project.create(A, f"{WHEEL}force-include.'../NOTICE' = 'demo/NOTICE'", files)
    assert b"PRIVATE" not in built(project, WheelBuilder).values()


def test_a_secret_that_may_ship_does_not_end_the_search(project):
    files = {"z/SKILL.md": SKILL, "z/.env": "PRIVATE"}
    skill = {"a/SKILL.md": markdown(body="[x](x.env)"), "a/x.env": "A=1"}
    project.create(skill, f"{WHEEL}shared-data = {{src = 'copy', z = 'z'}}", files)
    assert private_files(project) == []
    assert "demo-1.0.data/data/copy/demo/skills/a/x.env" in built(project, WheelBuilder)


def test_a_secret_that_only_the_wheel_s_data_has(project):
    files = {"guide/SKILL.md": SKILL, "guide/id_rsa": "PRIVATE"}
    project.create(A, f"{WHEEL}shared-data.guide = 'data'", files)
    assert b"PRIVATE" not in built(project, WheelBuilder).values()


def test_a_file_that_is_a_skill_s_only_in_the_wheel_s_data_stays_out_of_the_sdist(project):
    data = "shared-data = {'guide.md' = 'guide/SKILL.md', settings = 'guide/settings'}"
    project.create(A, WHEEL + data, {"guide.md": SKILL, "settings/.env": "PRIVATE"})
    assert secrets(project) == ["settings/.env"]
    assert private_files(project) == []


def test_a_secret_is_kept_out_under_each_of_its_names(project):
    project.create(A, WHEEL, {".claude/skills/x/SKILL.md": SKILL, "keys/.env": "PRIVATE"})
    project.link(".claude/skills/x/settings", "../../../keys/.env")
    assert secrets(project) == [".claude/skills/x/settings"]
    assert private_files(project) == []


def test_a_skill_s_link_to_a_file_of_the_package_is_left_out_alone(project):
    project.create(A, WHEEL, {"src/demo/x/SKILL.md": SKILL, "src/demo/defaults.env": "A=1"})
    project.link("src/demo/x/copy.env", "../defaults.env")
    names = [name for name in built(project, WheelBuilder) if name.endswith(".env")]
    assert names == ["demo/defaults.env"]


@pytest.mark.parametrize(
    ("kept", "files"),
    [
        pytest.param("src/demo/x/skills/prod.env", {}, id="a folder that is only named so"),
        pytest.param("src/demo/x/prod.env", {"src/demo/x/y/SKILL.md": SKILL}, id="above a skill"),
    ],
)
def test_a_file_that_is_no_skill_s_ships(project, kept, files):
    project.create(A, WHEEL, files | {kept: "A=1"})
    assert kept.removeprefix("src/") in built(project, WheelBuilder)


def test_a_namespace_package_with_a_main_file_is_no_skill_s_folder(project):
    project.create(A, WHEEL, {"src/demo/SKILL.md": SKILL, "src/demo/prod.env": "A=1"})
    (project.root / "src/demo/__init__.py").unlink()
    assert "demo/prod.env" in built(project, WheelBuilder)


@pytest.mark.parametrize("named", ["keys/id_rsa", "src/demo/x/key"])
def test_artifacts_ships_a_key_by_its_own_path_or_by_a_link_s(project, named):
    files = {"src/demo/x/SKILL.md": SKILL, "keys/id_rsa": "KEY"}
    project.create(A, f"{WHEEL}artifacts = ['/{named}']", files)
    project.link("src/demo/x/key", "../../../keys/id_rsa")
    assert built(project, WheelBuilder)["demo/x/key"] == b"KEY"


@pytest.mark.parametrize("link", ["src/demo/alias", ".claude/skills"])
@pytest.mark.parametrize("private", ["a/notes.txt", "a/__pycache__/notes.txt", "a/notes.txt~"])
def test_a_link_to_the_skills_folder_reaches_nothing_that_is_left_out(project, link, private):
    options = f"exclude = ['notes.txt']\n{WHEEL}shared-data.'{link}' = 'copy'"
    project.create(A | {private: "PRIVATE"}, options).link(link, project.folder)
    assert private_files(project) == []


@pytest.mark.parametrize("private", ["a/notes.txt", "a/notes.txt~"])
def test_a_link_to_a_file_that_is_left_out_does_not_ship_it(project, private):
    project.create(A | {private: "PRIVATE"}, f"exclude = ['notes.txt']\n{WHEEL}")
    project.link("src/demo/alias", f"skills/{private}")
    assert private_files(project) == []


@pytest.mark.parametrize("forced", ["a", "a/file", "a/folder", "a/folder/notes.txt"])
def test_force_include_does_not_follow_a_skill_s_link(project, tmp_path, forced):
    write(tmp_path, {"outside/notes.txt": "PRIVATE"})
    option = f"force-include.'src/demo/skills/{forced}' = 'demo/copy'"
    project.create(A, ACCEPT_LINKS + WHEEL + option)
    project.link("src/demo/skills/a/file", tmp_path / "outside/notes.txt")
    project.link("src/demo/skills/a/folder", tmp_path / "outside")
    is_named = forced == "a/folder/notes.txt"
    assert (b"PRIVATE" in built(project, WheelBuilder).values()) == is_named


def test_an_excluded_file_ships_elsewhere_if_it_is_named(project):
    option = "force-include.'src/demo/skills/a/notes.txt' = 'demo/notes.txt'"
    project.create(A | {"a/notes.txt": "Notes"}, f"exclude = ['notes.txt']\n{WHEEL}{option}")
    assert [name for name in built(project, WheelBuilder) if "notes" in name] == ["demo/notes.txt"]


def test_forced_skills_take_nothing_else_from_the_wheel(project):
    files = {"extra/b.md": SKILL, "extra/draft.md": "PRIVATE", "extra/b.md~": "PRIVATE", "z": "Z"}
    forced = "force-include.extra = 'demo/skills'\nforce-include.z = 'demo/z'"
    project.create(A, f"exclude = ['draft.md']\n{WHEEL}{forced}", files)
    names = {name for name in built(project, WheelBuilder) if name.startswith("demo/")}
    assert names - {"demo/__init__.py", "demo/skills-manifest.json"} == {
        "demo/skills/a/SKILL.md",
        "demo/skills/b/SKILL.md",
        "demo/z",
    }
    assert "extra/draft.md" not in built(project, SdistBuilder)


def test_links_outside_the_skills_are_left_to_hatch(project):
    project.create(A, WHEEL, {"data/x.txt": "X"})
    project.link("src/demo/data", "../../data")
    project.link("src/demo/x.txt", "../../data/x.txt")
    assert {"demo/data/x.txt", "demo/x.txt"} <= built(project, WheelBuilder).keys()
