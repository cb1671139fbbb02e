"""`init` on a project that ships skills already."""

import json
import os

import pytest

from hatch_skills._discovery.compat import tomllib
from support.faults import full_disk
from support.platforms import windows_lacks
from support.projects import PYPROJECT, REPOSITORY, markdown, members, python, tree, write

URL = "--from", "git+https://example.invalid/hatch-skills"
PLAIN = PYPROJECT.partition("dependencies")[0]
UV = PLAIN.replace('"hatchling.build"', '"uv_build"').replace('"hatchling"', '"uv_build"')
WHEEL = "[tool.hatch.build.targets.wheel]\n"
A, B = markdown(name="a"), markdown("Use for b.", name="b")
KEEP = {"keep-layout": True}


@pytest.fixture
def plain(project, monkeypatch):
    def plain(files, more="", head=PLAIN):
        inside = {f"src/demo/{path}": text for path, text in files.items()}
        project.create(files={os.path.normpath(p): text for p, text in inside.items()})
        monkeypatch.chdir(write(project.root, {"pyproject.toml": head + more}))
        return project

    return plain


def hook_table(project):
    document = tomllib.loads((project.root / "pyproject.toml").read_text())
    return document["tool"]["hatch"]["build"]["hooks"]["skills"]


def files_of(wheel):
    return {name: data for name, data in members(wheel).items() if ".dist-info/" not in name}


@pytest.mark.parametrize(
    ("files", "more", "table", "package", "count"),
    [
        ({"skills/a/SKILL.md": A}, "", {}, "demo", 1),
        ({"skills/a.md": A}, "", KEEP, "demo", 1),
        ({"skills/x/a/SKILL.md": A, "skills/_old/b/SKILL.md": B}, "", KEEP, "demo", 1),
        ({"skills/a/SKILL.md": A, "skills/loader.py": ""}, "", KEEP, "demo", 1),
        (
            {"data/SKILL.md": A, "skills/loader.py": ""},
            "",
            {"paths": ["src/demo/data"]} | KEEP,
            "demo",
            1,
        ),
        (
            {"data/SKILL.md": A, "skills/b.md": B},
            "",
            {"paths": ["src/demo/data", "src/demo/skills"]} | KEEP,
            "demo",
            2,
        ),
        (
            {"x/y.py": "", "x/skills/a/SKILL.md": A},
            "",
            {"paths": ["src/demo/x/skills"]},
            "demo.x",
            1,
        ),
        (
            {"ai/a/SKILL.md": A, "ai/b/SKILL.md": B},
            "",
            {"paths": ["src/demo/ai"]} | KEEP,
            "demo",
            2,
        ),
        (
            {"../../SKILL.md": A},
            f"{WHEEL}force-include.'SKILL.md' = 'demo/data/SKILL.md'",
            {"paths": ["src/demo/data"]} | KEEP,
            "demo",
            1,
        ),
        (
            {"../other/__init__.py": "", "../../skills/a/SKILL.md": A},
            f"{WHEEL}packages = ['src/demo', 'src/other']\nforce-include.skills = 'demo/skills'",
            {"package": "demo"},
            "demo",
            1,
        ),
    ],
    ids=range(10),
)
def test_it_writes_the_least_that_keeps_the_wheel(cli, plain, files, more, table, package, count):
    project = plain(files, more)
    before = files_of(project.wheel())
    status, output, _ = cli("init", "--build-only", *URL)
    assert status == 0
    assert hook_table(project) == table
    assert f'load_skills("{package}")' in output
    assert ("+# Check and list" in output) == ("keep-layout" in table)
    after = files_of(wheel := project.wheel())
    manifest = after.pop(f"{package.replace('.', '/')}/skills-manifest.json")
    assert after == before
    assert len(json.loads(manifest)["skills"]) == count
    assert b"Requires-Dist" not in members(wheel)["demo-1.0.dist-info/METADATA"]


def test_it_names_the_skills_that_it_cannot_list(cli, plain):
    project = plain({"SKILL.md": B, "more/a/SKILL.md": A, ".agents/skills/a/SKILL.md": A})
    output = cli("init", *URL).out
    assert hook_table(project) == {}
    assert "demo/SKILL.md ships, but is not listed" in output
    assert "demo/more/a/SKILL.md ships, but is not listed: it has the same name as" in output


def test_it_does_not_advise_to_ship_an_exported_copy(cli, plain):
    plain({"skills/a/SKILL.md": A, "../../before/a/SKILL.md": A})
    assert "To ship them" not in cli("init", *URL).out


def test_it_says_which_paths_would_ship_the_repositorys_skills(cli, plain):
    others = ("guides/skills/a", ".claude/skills/b", "tests/data/c", "examples/d")
    project = plain({f"../../{folder}/SKILL.md": A for folder in others})
    status, _, errors = cli("init", *URL)
    assert status == 1
    assert 'paths = ["guides/skills"]' in errors
    assert not project.folder.exists()


def test_a_first_skill_fits_beside_ordinary_code(cli, plain):
    project = plain({"skills/loader.py": "", "../../.claude/skills/b/SKILL.md": B})
    cli("init", *URL)
    assert {"demo/skills/loader.py", "demo/skills/first-skill.md"} <= project.shipped()


@pytest.mark.parametrize(("code", "stays"), [("", False), ("import hatch_skills", True)])
def test_build_only_takes_back_a_dependency_that_nothing_uses(cli, plain, code, stays):
    project = plain({"skills/a/SKILL.md": A, "app.py": code})
    assert ("--build-only" in cli("init", *URL).out) != stays
    cli("init", "--build-only")
    assert (b"Requires-Dist" in members(project.wheel())["demo-1.0.dist-info/METADATA"]) == stays


def test_what_uv_build_shipped_in_spite_of_git_still_ships(cli, plain):
    files = {"static/dist/app.js": "", "_version.py": "", "../../.gitignore": "dist/\n_version.py"}
    project = plain(files | {"skills/a/SKILL.md": A}, head=UV)
    assert cli("init", *URL).status == 0
    write(project.root, {"src/demo/static/dist/next.js": ""})
    for each in (project, project.from_sdist()):
        assert {"demo/static/dist/next.js", "demo/_version.py"} <= each.shipped()


def test_a_module_in_a_namespace_ships_without_its_siblings(cli, plain):
    files = {"../acme/bot/__init__.py": "", "../acme/other/__init__.py": ""}
    project = plain(files, "[tool.uv.build-backend]\nmodule-name = 'acme.bot'", UV)
    cli("init", *URL)
    assert {name.split("/")[1] for name in project.shipped()} == {"bot"}


def test_a_failed_write_leaves_every_file_as_it_was(plain):
    project = plain({}, "# A comment.\n" * 10_000)
    before = tree(project.root)
    done = python("-Bm", "hatch_skills", "init", *URL, preexec_fn=full_disk, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert tree(project.root) == before


@windows_lacks("POSIX permissions")
def test_a_file_keeps_its_permissions(cli, plain):
    (config := plain({}).root / "pyproject.toml").chmod(0o600)
    cli("init", *URL)
    assert config.stat().st_mode & 0o777 == 0o600
    assert "hooks.skills" in config.read_text()


@pytest.mark.parametrize(
    ("folders", "listed"),
    [
        (["_guide"], ["_guide"]),
        (["data/_guide"], ["data/_guide"]),
        (["_guide", "other"], ["_guide", "other"]),
        (["skills/_draft", "skills/a"], ["skills/a"]),
    ],
    ids=["private", "below data", "beside a public one", "hidden in a skills folder"],
)
def test_a_skill_in_a_private_folder_of_the_package(project, cli, monkeypatch, folders, listed):
    files = {f"src/demo/{each}/SKILL.md": markdown(name=each[-1]) for each in folders}
    pyproject = PYPROJECT.partition("dependencies")[0]
    monkeypatch.chdir(project.create(files=files | {"pyproject.toml": pyproject}).root)
    assert cli("init", "--build-only", "--from", REPOSITORY).status == 0
    skills = project.report().bundles[0].contents.skills
    assert [skill.folder for skill in skills] == listed
