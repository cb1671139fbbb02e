import os

from support.projects import markdown, members, write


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
    options = "exclude = ['draft']\n[tool.hatch.build]\nartifacts = ['*']"
    project.create(private | {"a/SKILL.md": markdown()}, options)
    for name, target in {"file": "outside/key.md", "folder": "outside", "gone": "gone"}.items():
        project.link(f"src/demo/skills/a/{name}", tmp_path / target)
    os.mkfifo(project.folder / "a/pipe")
    shipped = assert_nothing_private(project)
    assert [name for name in shipped if "/skills/" in name] == ["demo/skills/a/SKILL.md"]


def test_files_are_withheld_under_an_alias_too(project, tmp_path):
    write(tmp_path, {"outside/key.md": "PRIVATE"})
    files = {"skills/a/SKILL.md": markdown(), ".gitignore": "/skills/a/notes"}
    project.create(files=files | dict.fromkeys(["skills/a/.env", "skills/a/notes"], "PRIVATE"))
    project.link("skills/a/folder", tmp_path / "outside")
    project.link("skills/a/twin.md", "SKILL.md")
    project.link(".claude/skills/a", "../../skills/a")
    project.link("src/demo/settings", "../../skills/a/.env")
    assert "demo/skills/a/SKILL.md" in assert_nothing_private(project)


def test_a_link_in_a_skill_does_not_take_the_place_of_its_target(project):
    project.create({"a/SKILL.md": markdown()}, files={"src/demo/utils/__init__.py": ""})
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
