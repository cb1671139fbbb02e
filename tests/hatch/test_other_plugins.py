"""Beside other hooks, custom builders and `force-include`."""

import pytest

from hatch_skills import load_skills
from support.platforms import WINDOWS
from support.projects import markdown, members, module
from support.tools import by_name

FORCE = "[tool.hatch.build.targets.wheel.force-include]\n"
CUSTOM = "[tool.hatch.build.hooks.custom]"
HOOK = """
import os, pathlib
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
SKILL = "---\\nname: made\\ndescription: Made.\\n---\\nBody"
class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        {initialize}
    def finalize(self, version, build_data, artifact):
        {finalize}
"""


def hook(initialize="pass", finalize="pass"):
    return {"hatch_build.py": HOOK.format(initialize=initialize, finalize=finalize)}


def builder(body):
    code = "from hatchling.builders.wheel import WheelBuilder\ndef get_builder(): return Mine\n"
    return {"hatch_build.py": f"{code}class Mine(WheelBuilder):\n{body}"}


def test_skills_that_the_author_forces_in_load_by_every_route(project, on_path):
    files = {
        "theirs/b/SKILL.md": markdown(),
        "theirs/b/x.txt": "X",
        "theirs/b/.env": "PRIVATE",
        "theirs/b/.DS_Store": "",
        "c.md": markdown(),
        "LICENSE": "MIT",
        "NOTES.md": "No skill",
    }
    forced = {"theirs": "", "c.md": "/c.md", "LICENSE": "/a/LICENSE", "NOTES.md": "/NOTES.md"}
    options = FORCE + "".join(f"'{key}' = 'demo/skills{to}'\n" for key, to in forced.items())
    wheel = project.create({"a/SKILL.md": markdown()}, options, files).wheel()
    assert sorted(name[12:] for name in members(wheel) if name.startswith("demo/skills/")) == [
        *("NOTES.md", "a/LICENSE", "a/SKILL.md", "b/SKILL.md", "b/x.txt", "c/SKILL.md")
    ]
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()
    on_path(project.root / "src")
    files = {name: skill.files for name, skill in load_skills("demo").items()}
    assert files == {"a": ("LICENSE",), "b": ("x.txt",), "c": ()}


def test_force_include_brings_back_what_it_names_and_no_more(project):
    files = {"a/SKILL.md": markdown(), "a/out/x": "", "a/named.log": "", "a/other.log": ""}
    forced = "".join(
        f"'src/demo/skills/{p}' = 'demo/skills/{p}'\n" for p in ("a/out", "a/named.log")
    )
    project.create(files, FORCE + forced, {".gitignore": "out/\n*.log"})
    shipped = {name.partition("/a/")[2] for name in project.shipped()}
    assert shipped == {"", "SKILL.md", "out/x", "named.log"}


@pytest.mark.parametrize(
    ("path", "statement"),
    [
        ("demo/skills/made.md", 'build_data["artifacts"].append("made.md")'),
        ("made.md", 'build_data["force_include"]["made.md"] = "demo/skills/made/SKILL.md"'),
    ],
)
def test_a_skill_that_another_hook_generates(project, path, statement):
    files = hook(f"pathlib.Path({path!r}).write_bytes(SKILL.encode()); {statement}")
    project.create(
        {"a.md": markdown()}, f"strict = true\n{CUSTOM}", files | {".gitignore": "made.md"}, "demo"
    )
    for each in (project, project.from_sdist()):
        assert b'"name":"made"' in members(each.wheel())["demo/skills-manifest.json"]


def test_an_earlier_hook_may_rename_the_wheel(project):
    files = hook(finalize="os.rename(artifact, artifact.replace('any', 'linux_x86_64'))")
    project.create({"a.md": markdown()}, files=files)
    config = project.root / "pyproject.toml"
    config.write_text(config.read_text().replace("[tool.hatch", f"{CUSTOM}\n[tool.hatch"))
    assert project.wheel().name.endswith("linux_x86_64.whl")


def test_a_subclass_of_the_wheel_builder(project):
    project.create({"a.md": markdown()}, "[tool.hatch.build.targets.custom]", builder("    pass"))
    assert "demo/skills-manifest.json" in members(project.wheel("custom"))


def test_the_audit_finds_a_skill_that_the_manifest_lacks(project):
    body = """
    def write_data(self, archive, records, *rest):
        records.write(archive.write_file("demo/skills/late/SKILL.md", "Text"))
        super().write_data(archive, records, *rest)
"""
    build = project.create(
        {"a.md": markdown()}, "[tool.hatch.build.targets.custom]", builder(body)
    ).build("custom")
    assert build.artifact is None
    assert "late/SKILL.md: error[path-clash]" in build.output


def test_the_hook_changes_nothing_that_the_rest_of_the_process_sees(project):
    body = """
    def write_data(self, *arguments):
        import sys, tempfile
        from hatchling.builders import utils, wheel
        from hatchling.builders.plugin import interface
        assert interface.safe_walk is utils.safe_walk
        assert wheel.normalize_file_permissions is utils.normalize_file_permissions
        assert "hatch-skills-" not in tempfile.gettempdir()
        assert sys.unraisablehook is sys.__unraisablehook__
        super().write_data(*arguments)
"""
    project.create({"a.md": markdown()}, "[tool.hatch.build.targets.custom]", builder(body))
    assert "demo/skills-manifest.json" in members(project.wheel("custom"))


@pytest.mark.parametrize("options", ["", "keep-layout = true\npaths = ['src/demo/skills']\n"])
def test_a_forced_folder_is_read_like_any_other(cli, project, on_path, options):
    files = {
        "ext/b/SKILL.md": markdown("Use for b.", "[c](../_shared/c.md)"),
        "ext/b/made.js": "",
        "ext/b/node_modules/x.js": "",
        "ext/_shared/c.md": "Shared",
        "ext/_shared/c.md.bak": "",
        "ext/m.py": module("m"),
        "ext/loader.py": "",
        "ext/page.md": "---\ntitle: Page\n---\n",
        "ext/data/aux.json" if not WINDOWS else "ext/data/x.json": "{}",
        ".gitignore": "made.js",
    }
    options += f"strict = true\n{FORCE}ext = 'demo/skills'"
    project.create(None if "keep" in options else {"a.md": markdown()}, options, files)
    assert cli("verify", project.wheel()).status == 0
    assert {
        "demo/skills/b/made.js",
        "demo/skills/loader.py",
        "demo/skills/page.md",
    } <= project.shipped()
    status, output, _ = cli("check", project.root)
    assert status == 0
    assert "ext/b/made.js: note[forced-ignored]" in output
    on_path(project.root / "src")
    skills = load_skills("demo")
    assert skills["m"].instructions == "Body"
    assert by_name(skills.tools()).read_skill_file("b", "../_shared/c.md") == "Shared"


def test_a_secret_behind_a_link_in_a_forced_folder_stays_out(project):
    files = {"ext/_shared/x": "", "elsewhere/.env": "PRIVATE", "elsewhere/y": ""}
    project.create({"a.md": markdown()}, f"{FORCE}ext = 'demo/skills'", files)
    project.link("ext/_shared/more", "../../elsewhere")
    shipped = members(project.wheel())
    assert "demo/skills/_shared/more/y" in shipped
    assert b"PRIVATE" not in shipped.values()


def test_a_forced_folder_called_env_stays_out(project):
    files = {"ext/b/SKILL.md": markdown("Use for b."), "ext/b/.env/production": "PRIVATE"}
    project.create({"a.md": markdown()}, f"{FORCE}ext = 'demo/skills'", files)
    assert project.codes() == ["secret-file"]
    assert b"PRIVATE" not in members(project.wheel()).values()
    assert b"PRIVATE" not in members(project.wheel("sdist")).values()


@pytest.mark.parametrize("options", ["", "keep-layout = true\n"])
@pytest.mark.parametrize("folder", ["b", "_vendor", "vendor"])
def test_forced_code_ships_though_it_is_junk_elsewhere(cli, project, options, folder):
    code = [f"{folder}/{path}" for path in ("node_modules/x/SKILL.md", "x.pyc")]
    junk = [f"{folder}/{path}" for path in ("__pycache__/x.pyc", "x.bak", "node_modules/.DS_Store")]
    files = {f"ext/{path}": "" for path in code + junk} | {"ext/b/SKILL.md": markdown()}
    options += f"strict = true\n{FORCE}ext = 'demo/skills'"
    wheel = project.create({"a.md": markdown()}, options, files).wheel()
    assert [path for path in code + junk if f"demo/skills/{path}" in members(wheel)] == code
    assert cli("verify", wheel).status == 0
    assert "2 skills" in cli("check", project.root).out


@pytest.mark.parametrize("name", ["node_modules", "data.bak"])
def test_a_junk_folder_ships_if_force_include_names_it(cli, project, name):
    files = {"built/x/index.js": "1", "built/x/.DS_Store": "", "built/x/__pycache__/y": ""}
    forced = f"{FORCE}built = 'demo/skills/a/{name}'"
    project.create({"a/SKILL.md": markdown()}, forced, files)
    wheel = project.wheel()
    assert cli("verify", wheel).status == 0
    shipped = [path for path in members(wheel) if name in path]
    assert shipped == [f"demo/skills/a/{name}/x/index.js"]


@pytest.mark.parametrize("folder", ["a", "b"], ids=["own skill", "forced skill"])
@pytest.mark.parametrize("is_ignored", [True, False])
def test_a_linked_env_file_is_forced_in_only_if_git_takes_it(project, folder, is_ignored):
    skill = markdown(body="Put your key in [config.env](config.env).")
    files = {f"ext/{folder}/config.env": "KEY=1", "ext/b/SKILL.md": skill}
    files[".gitignore"] = "*.env" if is_ignored else ""
    project.create({"a/SKILL.md": skill}, f"{FORCE}ext = 'demo/skills'", files)
    assert (f"demo/skills/{folder}/config.env" in project.shipped()) != is_ignored
    assert ("secret-file" in project.codes()) == is_ignored


@pytest.mark.parametrize("link", ["ext/b/settings", "ext/data/settings"])
@pytest.mark.parametrize("secret", [".env", ".netrc"])
def test_a_forced_link_to_a_secret_stays_out(project, link, secret):
    files = {"ext/b/SKILL.md": markdown(), secret: "PRIVATE"}
    project.create({"a.md": markdown()}, f"{FORCE}ext = 'demo/skills'", files)
    project.link(link, f"../../{secret}")
    assert b"PRIVATE" not in members(project.wheel()).values()
    assert [(each.code, each.path) for each in project.problems()] == [("secret-file", link)]
