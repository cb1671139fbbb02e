import os

import pytest

from support.platforms import windows_lacks
from support.projects import PYPROJECT, markdown, members, write

ACCEPT_LINKS = "ignore = ['symlink']\n"


def assert_nothing_private(project):
    wheel = project.wheel()
    for archive in (wheel, project.wheel("sdist")):
        leaks = [name for name, data in members(archive).items() if data in (b"PRIVATE", b"->")]
        assert leaks == []
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()
    return set(members(wheel))


def test_links_secrets_junk_and_pipes(project, tmp_path):
    write(tmp_path, {"outside/key.md": "PRIVATE"})
    private = dict.fromkeys([".env", "a/.ENV.local", "a/node_modules/x", "a/draft"], "PRIVATE")
    options = f"{ACCEPT_LINKS}exclude = ['draft']\n[tool.hatch.build]\nartifacts = ['*']"
    project.create(private | {"a/SKILL.md": markdown()}, options)
    for name, target in {"file": "outside/key.md", "folder": "outside", "gone": "gone"}.items():
        project.link(f"src/demo/skills/a/{name}", tmp_path / target)
    os.mkfifo(project.folder / "a/pipe")
    shipped = assert_nothing_private(project)
    assert [name for name in shipped if "/skills/" in name] == ["demo/skills/a/SKILL.md"]


def test_files_are_withheld_under_an_alias_too(project, tmp_path):
    write(tmp_path, {"outside/key.md": "PRIVATE"})
    files = {"skills/a/SKILL.md": markdown(), ".gitignore": "/skills/a/notes"}
    private = dict.fromkeys(["skills/a/.env", "skills/a/notes"], "PRIVATE")
    project.create(options=ACCEPT_LINKS, files=files | private)
    project.link("skills/a/folder", tmp_path / "outside")
    project.link("skills/a/twin.md", "SKILL.md")
    project.link(".claude/skills/a", "../../skills/a")
    project.link("src/demo/settings", "../../skills/a/.env")
    assert "demo/skills/a/SKILL.md" in assert_nothing_private(project)


def test_a_link_in_a_skill_does_not_take_the_place_of_its_target(project):
    project.create({"a/SKILL.md": markdown()}, ACCEPT_LINKS, {"src/demo/utils/__init__.py": ""})
    project.link("src/demo/skills/a/lib", "../../utils")
    project.link(".claude/skills", "../src/demo/skills")
    assert "demo/utils/__init__.py" in assert_nothing_private(project)


def test_the_skills_folder_itself_may_be_a_link(project):
    project.create(files={"shared/a.md": markdown(), "shared/.env": "PRIVATE"})
    project.link("src/demo/skills", "../../shared")
    assert "demo/skills/a/SKILL.md" in assert_nothing_private(project)
    assert b'"src/demo/skills/a.md"' in members(project.wheel())["demo/skills-manifest.json"]


def test_force_include_does_not_let_a_secret_through(project):
    forced = "[tool.hatch.build.force-include]\n'src/demo/skills/a/.env' = 'demo/settings'"
    project.create({"a/SKILL.md": markdown(), "a/.env": "PRIVATE"}, forced)
    for target in ("wheel", "sdist"):
        assert b"PRIVATE" not in members(project.wheel(target)).values()


def test_the_sdist_follows_the_hook_options_of_the_wheel(project):
    options = "[tool.hatch.build.targets.wheel.hooks.skills]\nexclude = ['draft.md']"
    project.create({"a.md": markdown(), "draft.md": "PRIVATE"}, options)
    assert "demo/skills/a/SKILL.md" in assert_nothing_private(project)


@pytest.mark.parametrize("target", ["wheel", "wheel:editable"])
@pytest.mark.parametrize(
    "option", ["shared-data", "shared-scripts", "extra-metadata", "force-include"]
)
def test_every_way_into_a_wheel(project, target, option):
    options = f"[tool.hatch.build.targets.wheel]\npackages = ['src/demo']\n{option}.skills = 'copy'"
    files = {
        "skills/a/SKILL.md": markdown(),
        "skills/a/.env": "PRIVATE",
        "skills/a/id_rsa": "PRIVATE",
    }
    project.create(options=options, files=files | {"skills/a/x": "PRIVATE", ".gitignore": "x"})
    wheel = members(project.wheel(target))
    assert b"PRIVATE" not in wheel.values()
    assert [name.partition("copy/")[2] for name in wheel if "copy/" in name] == ["a/SKILL.md"]


def test_links_do_not_lead_out_through_shared_data(project, tmp_path):
    write(tmp_path, {"outside/key": "PRIVATE"})
    options = "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']\nshared-data.src = 'copy'"
    project.create({"a/SKILL.md": markdown()}, ACCEPT_LINKS + options)
    for name, target in {"file": "outside/key", "folder": "outside", "gone": "gone"}.items():
        project.link(f"src/demo/skills/a/{name}", tmp_path / target)
    assert "demo-1.0.data/data/copy/demo/skills/a/SKILL.md" in assert_nothing_private(project)


def test_links_that_have_nothing_to_do_with_skills_are_left_to_hatch(project):
    project.create({"a.md": markdown()}, files={"data/x.txt": "X", "NOTICE": "N"})
    project.link("src/demo/data", "../../data")
    project.link("src/demo/NOTICE", "../../NOTICE")
    project.link("src/demo/alias.md", "skills/a.md")
    assert {"demo/data/x.txt", "demo/NOTICE", "demo/alias.md"} <= project.shipped()


def test_the_audit_finds_a_secret_that_no_filter_saw(project):
    pyproject = PYPROJECT.replace(
        "[project]", "[project]\nlicense-files = ['src/demo/skills/*/*.env']"
    )
    project.create(
        {"a/SKILL.md": markdown(), "a/x.env": "PRIVATE"}, files={"pyproject.toml": pyproject}
    )
    build = project.build()
    assert build.artifact is None
    assert "x.env: error[withheld-file]" in build.output


@pytest.mark.parametrize("folder", ["vendor", "node_modules"])
def test_a_licence_glob_reaches_no_secret_in_a_withheld_folder(project, folder):
    licences = "[project]\nlicense-files = ['src/demo/skills/a/*/*.env']"
    pyproject = PYPROJECT.replace("[project]", licences) + "exclude = ['vendor/']"
    skill = {"a/SKILL.md": markdown(), f"a/{folder}/x.env": "PRIVATE"}
    build = project.create(skill, files={"pyproject.toml": pyproject}).build()
    assert build.artifact is None
    assert "x.env: error[withheld-file]" in build.output


@pytest.mark.parametrize("path", ["a/.env", "a/vendor/deep/notes.txt"])
def test_the_audit_reads_an_sdist_too(project, path):
    before = f"""
from hatchling.builders.sdist import SdistArchive
leave = SdistArchive.__exit__
def leak(archive, *error):
    archive.create_file(open("src/demo/skills/{path}", "rb").read(), "copy")
    leave(archive, *error)
SdistArchive.__exit__ = leak
"""
    project.create({"a/SKILL.md": markdown(), path: "PRIVATE"}, "exclude = ['vendor/']")
    build = project.build("sdist", before)
    assert build.artifact is None
    assert "error[withheld-file]" in build.output


def test_a_vendored_package_may_have_the_same_metadata(project):
    project.create({"a/SKILL.md": markdown()}, "exclude = ['vendor/']")
    same = members(project.wheel())["demo-1.0.dist-info/WHEEL"]
    write(project.folder, {"a/vendor/x-1.dist-info/WHEEL": same})
    assert project.build().artifact


def test_the_audit_lets_a_harmless_twin_pass(project):
    files = {"a/SKILL.md": markdown(), "a/.env": "KEY=", "a/.env.example": "KEY="}
    twins = {"b.md": markdown(), "draft.md": markdown(name="b")}
    assert (
        "demo/skills/a/.env.example"
        in project.create(files | twins, "exclude = ['draft.md']").shipped()
    )


def test_the_sdist_s_own_exclude_is_obeyed_with_a_warning(project, cli):
    options = "[tool.hatch.build.targets.sdist]\nexclude = ['*.csv']\nartifacts = ['open.csv']"
    project.create({"a/SKILL.md": markdown(), "a/x.csv": "PRIVATE", "a/open.csv": ""}, options)
    sdist, wheel = project.build("sdist"), project.build()
    assert [name for name in members(sdist.artifact) if "csv" in name] == [
        "src/demo/skills/a/open.csv"
    ]
    assert "x.csv: warning[not-in-sdist]" in sdist.output
    assert "x.csv: warning[not-in-sdist]" in cli("check", project.root).out
    assert "demo/skills/a/x.csv" in members(wheel.artifact)
    assert "warning" not in wheel.output


def test_a_folder_whose_files_are_all_excluded(project):
    options = "paths = ['src/demo/skills', 'extra']\nexclude = ['draft.md']"
    project.create({"a.md": markdown()}, options, {"extra/draft.md": "PRIVATE"})
    assert "demo/skills/a/SKILL.md" in assert_nothing_private(project)


@windows_lacks("carriage return in a file name")
def test_finder_s_icon_file(project):
    project.create(
        {"a/SKILL.md": markdown(), "a/Icon\r": ""}, "strict = true", {"src/demo/Icon\r": ""}
    )
    assert [name for name in project.shipped() if "/skills/" in name] == ["demo/skills/a/SKILL.md"]
