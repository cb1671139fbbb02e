import hashlib
import json
import tarfile
import zipfile

import pytest

from support.platforms import windows_lacks
from support.projects import PYPROJECT, markdown, members, module

WHEEL = "[tool.hatch.build.targets.wheel]\n"
SKILLS = {
    "units.md": markdown("Use for units."),
    "tides/SKILL.md": markdown(name="tides"),
    "tides/scripts/fetch.sh": "#!/bin/sh\n",
    "style.py": module("house-style"),
    "README.md": "Ours.",
}


def test_the_wheel_and_its_manifest(project):
    (project.create(SKILLS).folder / "tides/scripts/fetch.sh").chmod(0o744)
    build = project.build()
    wheel = members(build.artifact)
    assert "hatch-skills" not in build.output
    assert {name for name in wheel if name.startswith("demo/skills/")} == {
        f"demo/skills/{name.replace('units.md', 'units/SKILL.md')}" for name in SKILLS
    }

    def listed(path):
        data = wheel[f"demo/skills/{path}"]
        return {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}

    assert json.loads(wheel["demo/skills-manifest.json"]) == {
        "format": 1,
        "distribution": {"name": "demo", "version": "1.0"},
        "root": "skills",
        "skills": [
            {
                "name": "house-style",
                "kind": "module",
                "source": "src/demo/skills/style.py",
                "module": "style",
                "frontmatter": {"name": "house-style", "description": "Use it."},
                **listed("style.py"),
            },
            {
                "name": "tides",
                "kind": "packaged",
                "source": "src/demo/skills/tides/SKILL.md",
                "frontmatter": {"name": "tides", "description": "Use for tests."},
                "files": {
                    "SKILL.md": listed("tides/SKILL.md"),
                    "scripts/fetch.sh": listed("tides/scripts/fetch.sh") | {"executable": True},
                },
            },
            {
                "name": "units",
                "kind": "flat",
                "source": "src/demo/skills/units.md",
                "frontmatter": {"name": "units", "description": "Use for units."},
                "files": {"SKILL.md": listed("units/SKILL.md")},
            },
        ],
    }


def test_a_script_is_executable_in_both_archives_on_any_system(project):
    files = {"a/SKILL.md": markdown(), "a/go": "#!/bin/sh\n", "a/go.bat": "", "a/z": ""}
    (project.create(files).folder / "a/go").chmod(0o755)
    with zipfile.ZipFile(project.wheel()) as wheel, tarfile.open(project.wheel("sdist")) as sdist:
        names = [each.filename for each in wheel.infolist() if each.external_attr >> 16 & 0o100]
        names += [each.name for each in sdist if each.mode & 0o100]
    assert names == ["demo/skills/a/go", "demo-1.0/src/demo/skills/a/go"]


@windows_lacks("executable bit")
def test_rewritten_skills_keep_their_own_content_and_mode(project):
    project.create({f"{name}.md": markdown(body=name) for name in "abc"})
    (project.folder / "b.md").chmod(0o755)
    with zipfile.ZipFile(project.wheel()) as wheel:
        for name, mode in zip("abc", (0o644, 0o755, 0o644), strict=True):
            info = wheel.getinfo(f"demo/skills/{name}/SKILL.md")
            assert wheel.read(info).decode() == markdown(name=name, body=name)
            assert info.external_attr >> 16 & 0o777 == mode


def test_two_builds_give_the_same_bytes(project):
    project.create(SKILLS)
    for target in ("wheel", "sdist"):
        first = project.wheel(target, env={"PYTHONHASHSEED": 1})
        (project.folder / "units.md").touch()
        assert project.wheel(target, env={"PYTHONHASHSEED": 2}).read_bytes() == first.read_bytes()


@pytest.mark.parametrize(
    ("package", "folder", "options", "lands"),
    [
        ("demo", "demo/skills", "", "demo/skills"),
        (
            "src/demo",
            "skills",
            "[tool.hatch.build.targets.sdist]\ninclude = ['src']",
            "demo/skills",
        ),
        ("src/demo", "src/demo/.agents/skills", "", "demo/.agents/skills"),
        ("src/demo", "src/demo/skills", "target = 'data/guides'", "demo/data/guides"),
        ("src/demo", "src/demo/data/skills", "paths = ['src/demo/data/skills']", "demo/skills"),
        (
            "src/demo/sub",
            "guides",
            "paths = ['guides']\npackage = 'demo.sub'\n" + WHEEL + "packages = ['src/demo']",
            "demo/sub/skills",
        ),
        ("acme/demo", "acme/demo/skills", "", "acme/demo/skills"),
        ("src/acme/x", "src/acme/x/skills", WHEEL + "packages = ['src/acme']", "acme/x/skills"),
        (
            "lib/demo",
            "lib/demo/skills",
            WHEEL + "only-include = ['lib']\nsources = ['lib']",
            "demo/skills",
        ),
        ("demo", "demo/skills", WHEEL + "include = ['demo/**/*.py']", "demo/skills"),
        ("demo", "demo/skills", WHEEL + "only-packages = true", "demo/skills"),
        (
            "demo",
            "demo/skills",
            WHEEL + "only-include = ['demo']\nsources = {'' = 'acme'}",
            "acme/demo/skills",
        ),
    ],
)
def test_layouts(project, package, folder, options, lands):
    files = {f"{folder}/a.md": markdown(), f"{folder}/b.py": module("b"), "tests/skills/x.md": ""}
    wheel = project.create(options=options, files=files, package=package).wheel()
    shipped = {name for name in members(wheel) if name.endswith((".md", "b.py"))}
    assert shipped == {f"{lands}/a/SKILL.md", f"{lands}/b.py"}
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()


def test_one_bundle_for_each_agent(project):
    files = {f"src/demo/agents/{each}/skills/a.md": markdown(each) for each in ("air", "sea")}
    wheel = members(
        project.create(options="paths = ['src/*/agents/*/skills']", files=files).wheel()
    )
    for each in ("air", "sea"):
        [skill] = json.loads(wheel[f"demo/agents/{each}/skills-manifest.json"])["skills"]
        assert skill["frontmatter"]["description"] == each


def test_one_run_reports_every_problem(project):
    files = {"a.md": "Text", "b/SKILL.md": markdown(name="c"), "c.md": markdown(), "d.py": "("}
    build = project.create(files, "stirct = true").build()
    assert build.artifact is None
    assert [line.partition("]")[0] for line in build.output.splitlines() if "]: " in line] == [
        "pyproject.toml:11: error[bad-option",
        "src/demo/skills/a.md:1: error[no-header",
        "src/demo/skills/b/SKILL.md: error[duplicate-name",
        "src/demo/skills/b/SKILL.md:2: warning[name-mismatch",
        "src/demo/skills/d.py:1: error[module-syntax",
    ]
    assert build.output.count("  fix: ") == 5


def test_strict_fails_on_a_warning(project):
    build = project.create({"a.md": markdown(name="b")}, "strict = true").build()
    assert build.artifact is None
    assert "strict" in build.output


def test_an_editable_build_reports_without_failing_and_adds_nothing(project):
    build = project.create({"a.md": "Text"}, "strict = true").build("wheel:editable")
    assert "error[no-header]" in build.output
    assert not [name for name in members(build.artifact) if "skills" in name]


def test_the_hook_on_the_wheel_target_alone(project):
    pyproject = PYPROJECT.replace("build.hooks", "build.targets.wheel.hooks")
    build = project.create(SKILLS, files={"pyproject.toml": pyproject}).build()
    assert "warning[unguarded-sdist]" in build.output
    assert "demo/skills/units/SKILL.md" in members(build.artifact)


def test_beside_another_hook_that_runs_later(project):
    other_hook = """
import pathlib
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

class Generate(BuildHookInterface):
    def initialize(self, version, build_data):
        pathlib.Path("src/demo/skills/made.md").write_text("---\\ndescription: Made.\\n---\\nBody")
        build_data["artifacts"].append("made.md")
        build_data["force_include"]["hatch_build.py"] = "demo/hook.txt"
"""
    files = {"hatch_build.py": other_hook, ".gitignore": "made.md"}
    shipped = project.create(SKILLS, "[tool.hatch.build.hooks.custom]", files).shipped()
    assert {"demo/skills/made/SKILL.md", "demo/hook.txt"} <= shipped


def test_beside_the_author_s_force_include(project):
    files = {
        "NOTICE": "",
        "skills/a/SKILL.md": markdown(),
        "skills/a/t.csv": "",
        "skills/a/.env": "",
    }
    forced = """[tool.hatch.build.targets.wheel.force-include]
        "NOTICE" = "demo/NOTICE"
        "skills/a/t.csv" = "demo/table.csv"
        "skills" = "demo/skills"
    """
    assert project.create(options=forced, files=files).shipped() == {
        *("demo/__init__.py", "demo/NOTICE", "demo/table.csv", "demo/skills-manifest.json"),
        *("demo/skills/a/SKILL.md", "demo/skills/a/t.csv"),
    }


@pytest.mark.parametrize("place", ["skills/a/SKILL.md", "skills/a/new", "skills-manifest.json"])
def test_a_force_include_into_the_skills_is_an_error(project, place):
    forced = f"[tool.hatch.build.targets.wheel.force-include]\nNOTICE = 'demo/{place}'"
    build = project.create({"a.md": markdown()}, forced, {"NOTICE": ""}).build()
    assert build.artifact is None
    assert "NOTICE: error[path-clash]" in build.output
    assert project.codes() == ["path-clash"]
