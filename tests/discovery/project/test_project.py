import pytest

from support.projects import PYPROJECT, markdown, module

WHEEL = "[tool.hatch.build.targets.wheel]\n"
READER = "def load():\n    import os, hatch_skills"


@pytest.mark.parametrize(
    ("option", "code", "says"),
    [
        ("stirct = true", "bad-option", "Did you mean 'strict'?"),
        ("strict = 'yes'", "bad-option", "strict = true"),
        ("paths = 'src/demo/skills'", "bad-option", 'paths = ["src/demo/skills"]'),
        ("paths = []", "bad-option", "is empty"),
        ("exclude = [1]", "bad-option", "list of strings"),
        ("exclude = ['!']", "bad-option", "bad pattern"),
        ("target = '../out'", "bad-option", "inside the package"),
        ("target = '.'", "bad-option", "inside the package"),
        ("package = 'my-agent'", "bad-option", 'package = "my_agent"'),
        ("package = 'other'", "bad-option", "(demo)"),
        ("ignore = ['broken-links']", "bad-option", "Did you mean 'broken-link'"),
        ("ignore = ['no-description']", "bad-option", "can be ignored"),
        ("paths = ['src/demo/skill']", "bad-path", "Did you mean 'src/demo/skills'"),
        ("paths = ['../skills']", "bad-path", "outside the project"),
        ("paths = ['/skills']", "bad-path", "outside the project"),
        ("paths = ['src']", "bad-path", "whole package"),
        ("paths = ['src/demo/skills', 'src/demo/skills/a']", "bad-path", "inside the other"),
    ],
)
def test_bad_options(project, option, code, says):
    [problem] = project.create({"a/SKILL.md": markdown()}, f"# A comment\n{option}").problems()
    assert problem.code == code
    assert problem.path == "pyproject.toml"
    assert problem.line == 12
    assert says in str(problem)


def test_hatch_s_own_keys_and_any_spelling_of_a_path_are_fine(project):
    paths = r"paths = ['./src/demo/skills/', 'src\demo\skills', '**/skills']"
    project.create({"a.md": markdown()}, f"dependencies = []\n{paths}", {".venv/skills/b.md": ""})
    assert project.problems() == []


def test_strict_and_ignore(project):
    project.create({"a.md": markdown(name="b")}, "strict = true")
    assert project.report().fails
    project.create(options="strict = true\nignore = ['name-mismatch']")
    assert not project.report().fails


def test_no_skill_says_where_we_looked(project):
    [problem] = project.create().problems()
    assert problem.cause == "no skill was found in src/demo/skills, src/demo/.agents/skills, skills"


def test_a_skills_folder_may_not_lead_outside(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    project.create().link("src/demo/skills", tmp_path / "elsewhere")
    assert project.codes() == ["bad-path"]


def test_a_root_folder_needs_one_owner(project):
    files = {"skills/a.md": markdown(), "src/other/__init__.py": ""}
    packages = f"{WHEEL}packages = ['src/demo', 'src/other']"
    assert project.create(options=packages, files=files).codes() == ["no-package"]
    assert project.create(options=f"package = 'other'\n{packages}").codes() == []


def test_a_package_that_hatch_cannot_find(project):
    assert project.create({"a.md": markdown()}, package="src/other").codes() == ["bad-project"]
    assert "`packages = " in project.problems()[0].fix


def test_one_empty_bundle_among_several(project):
    files = {"src/demo/a/skills/a.md": markdown(), "src/demo/b/skills/README.md": ""}
    project.create(options="paths = ['src/demo/*/skills']", files=files)
    assert project.codes() == ["empty-folder"]


def test_merged_folders_can_clash(project):
    files = {"one/a.md": markdown(), "one/README.md": "", "two/README.md": ""}
    assert project.create(options="paths = ['one', 'two']", files=files).codes() == ["path-clash"]


def test_a_stale_manifest_in_the_source(project):
    project.create({"a.md": markdown()}, files={"src/demo/skills-manifest.json": "{}"})
    assert project.codes() == ["path-clash"]


@pytest.mark.parametrize(
    ("dependencies", "skill", "target", "warns"),
    [
        ("dependencies = []", "a.md", "skills", True),
        ("dependencies = ['hatch-skills-extra']", "a.md", "skills", True),
        ("dependencies = ['Hatch_Skills[mcp] @ {root:uri}/x']", "a.md", "skills", False),
        ("dynamic = ['dependencies']", "a.md", "skills", False),
        ("", "a.md", ".agents/skills", False),
        ("", "a.py", ".agents/skills", True),
    ],
)
def test_the_run_time_dependency(project, dependencies, skill, target, warns):
    pyproject = PYPROJECT.replace('dependencies = ["hatch-skills"]', dependencies)
    content = markdown() if skill == "a.md" else module("a")
    files = {"pyproject.toml": f"{pyproject}target = '{target}'", "src/demo/app.py": READER}
    project.create({skill: content}, files=files)
    assert project.codes() == ["no-runtime-dependency"] * warns


def test_a_package_that_does_not_import_us_needs_no_dependency(project):
    pyproject = PYPROJECT.replace('dependencies = ["hatch-skills"]', "")
    assert project.create({"a.md": markdown()}, files={"pyproject.toml": pyproject}).codes() == []


def test_a_script_that_imports_us_needs_the_dependency(project):
    pyproject = PYPROJECT.replace('dependencies = ["hatch-skills"]', "")
    skills = {"a/SKILL.md": markdown(), "b/SKILL.md": markdown(), "b/scripts/run.py": READER}
    project.create(skills, files={"pyproject.toml": pyproject})
    assert project.codes() == ["no-runtime-dependency"]


def test_a_workspace_member_inherits_the_uv_source(project):
    root = "[tool.uv.workspace]\n[tool.uv.sources]\nhatch-skills = { path = 'x' }"
    project.create({"a.md": markdown()}, files={"../pyproject.toml": root})
    assert [note.code for note in project.report().find_notes()] == ["bare-dependency"]


def test_a_project_without_the_hook(project):
    pyproject = PYPROJECT.replace("[tool.hatch.build.hooks.skills]", "")
    project.create({"a.md": markdown()}, files={"pyproject.toml": pyproject})
    assert project.codes() == ["hook-not-set"]


def test_hatch_toml_is_read_and_no_hook_of_the_project_runs(project):
    config = "[metadata.hooks.custom]\n[build.hooks.custom]\n[build.hooks.skills]\nstirct = 1\n"
    files = {"hatch.toml": config, "hatch_build.py": "raise SystemExit('ran')"}
    [problem] = project.create({"a.md": markdown()}, files=files).problems()
    assert problem.path == "hatch.toml"
    assert problem.line == 4


@pytest.mark.parametrize("text", ["[project", "tool = 1", "[tool.hatch.build.hooks]\nskills = 1"])
def test_a_broken_pyproject(project, text):
    assert project.create(files={"pyproject.toml": text}).codes() == ["bad-project"]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"hatchling.build"', '"uv_build"', "backend is uv_build"),
        ('build-backend = "hatchling.build"', "", "backend is setuptools"),
        ("skills]\n", "skills]\nenable-by-default = false", "enable-by-default"),
        ('"hatchling.build"', '"our_own_backend"', None),
    ],
)
def test_a_hook_that_would_never_run(project, old, new, says):
    project.create({"a.md": markdown()}, files={"pyproject.toml": PYPROJECT.replace(old, new)})
    assert [(p.code, says in p.cause) for p in project.problems()] == [
        ("hook-not-set", True)
    ] * bool(says)


def test_hatch_toml_replaces_the_build_table(project):
    [problem] = project.create({"a.md": markdown()}, files={"hatch.toml": "[build]"}).problems()
    assert problem.fix == "add the table [build.hooks.skills] of hatch.toml"


def test_a_second_default_folder_earns_a_note(project):
    project.create({"a.md": markdown()}, files={"skills/b.md": markdown("B.")})
    assert [(n.code, n.path) for n in project.report().find_notes()] == [
        ("unused-folder", "skills")
    ]
    assert project.create(options="paths = ['src/demo/skills']").report().find_notes() == []


def test_a_bare_init_file_is_no_clash(project):
    files = {
        "src/demo/ours/__init__.py": "",
        "src/demo/ours/a.md": markdown(),
        "src/demo/skills/x.py": "",
    }
    assert (
        project.create(options="paths = ['src/demo/ours']\ntarget = 'ours'", files=files).codes()
        == []
    )
