"""Other people's skills: chosen by `exclude`, excused by `per-file-ignores`, kept in submodules."""

import re

import pytest

from support.projects import markdown, members, module, write

VENDORED = "paths = ['vendor/*/skills']\n"
FORCE = "[tool.hatch.build.targets.wheel.force-include]\n"
SUBMODULES = "".join(f'[submodule "{each}"]\npath = vendor/{each}\n' for each in ("one", "two"))


def skill_files(project):
    [bundle] = project.report().bundles
    return sorted(file.display_path for file in bundle.contents.source_files())


@pytest.mark.parametrize(
    ("options", "second", "content"),
    [
        pytest.param(VENDORED, "vendor/two/skills/a/SKILL.md", markdown(), id="packaged"),
        pytest.param(VENDORED, "vendor/two/skills/a.md", markdown(), id="flat"),
        pytest.param(VENDORED, "vendor/two/skills/m.py", module("a"), id="module"),
        pytest.param(VENDORED, "vendor/[two]/skills/a/SKILL.md", markdown(), id="brackets"),
        pytest.param("paths = ['vendor/one/skills', 'z/a']\n", "z/a/SKILL.md", markdown()),
    ],
)
def test_the_fix_for_a_duplicate_name_keeps_the_other_skill(project, options, second, content):
    files = {"vendor/one/skills/a/SKILL.md": markdown(), second: content}
    [problem] = project.create(None, options, files).problems()
    project.create(None, options + f"exclude = [{re.search('add (.*) to', problem.fix)[1]}]")
    assert project.problems() == []
    assert skill_files(project) == sorted(files.keys() - {problem.path})


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        pytest.param(["vendor/two/skills/"], ["one/skills/a.md"], id="a whole folder"),
        pytest.param(["vendor/two/"], ["one/skills/a.md"], id="its parent"),
        pytest.param(["vendor/*/skills/b.md"], ["one/skills/a.md", "two/skills/c.md"], id="glob"),
        pytest.param(
            ["vendor/two/skills/*", "!c.md"],
            ["one/skills/a.md", "two/skills/c.md"],
            id="exception by name",
        ),
        pytest.param(["*.md", "!vendor/two/skills/c.md"], ["two/skills/c.md"], id="exception"),
    ],
)
def test_a_pattern_may_start_with_a_skills_folder(project, patterns, left):
    paths = ["one/skills/a.md", "two/skills/b.md", "two/skills/c.md"]
    files = {f"vendor/{path}": markdown() for path in paths}
    project.create(None, f"{VENDORED}exclude = {patterns}", files)
    assert skill_files(project) == [f"vendor/{path}" for path in left]


@pytest.mark.parametrize("pattern", ["notes/", "notes/private.txt", "*/private.txt"])
def test_a_pattern_stays_relative_to_a_skills_folder_that_is_named_like_it(project, pattern):
    files = {"notes/a.md": markdown(), "notes/notes/SKILL.md": markdown()}
    options = f"paths = ['notes']\nexclude = ['{pattern}']"
    project.create(None, options, files | {"notes/notes/private.txt": ""})
    assert "notes/a.md" in skill_files(project)
    assert "notes/notes/private.txt" not in skill_files(project)


@pytest.mark.parametrize("pattern", ["closed/", "vendor/closed/"])
def test_exclude_holds_for_forced_skills(project, pattern):
    files = {"vendor/closed/SKILL.md": markdown(), "vendor/open/SKILL.md": markdown()}
    project.create(None, f"exclude = ['{pattern}']\n{FORCE}vendor = 'demo/skills'", files)
    write(project.folder, {"a.md": markdown()})
    assert [name for name in project.shipped() if "closed" in name] == []


def test_excluding_a_forced_copy_of_the_package_s_code_keeps_the_code(project):
    options = f"exclude = ['y.py']\n{FORCE}'src/demo/util' = 'demo/skills/a/scripts'"
    files = {"src/demo/util/x.py": "X = 1", "src/demo/util/y.py": "Y = 1"}
    project.create({"a/SKILL.md": markdown()}, options, files)
    shipped = project.from_sdist().shipped()
    assert "demo/util/y.py" in shipped
    assert "demo/skills/a/scripts/y.py" not in shipped


def test_per_file_ignores_silence_only_those_codes_in_those_paths(project):
    linked = markdown(body="[x](gone.md)")
    options = "paths = ['src/demo/skills', 'vendor']\nper-file-ignores.'vendor/' = ['broken-link']"
    files = {"vendor/b/SKILL.md": linked, "vendor/c.md": markdown(body="")}
    project.create({"a.md": linked}, options, files)
    assert [(each.path, each.code) for each in project.problems()] == [
        ("src/demo/skills/a.md", "broken-link"),
        ("vendor/c.md", "empty-body"),
    ]


def test_the_patterns_for_a_folder_outside_the_project_hold_in_the_sdist(project, tmp_path):
    shared = {"a.md": markdown(body="[x](gone.md)"), "b.md": markdown()}
    write(write(tmp_path, {".git/HEAD": ""}) / "shared", shared)
    project.create(
        options="paths = ['../shared']\nstrict = true\nexclude = ['*.md', '!../shared/a.md']\n"
        "per-file-ignores.'../shared/' = ['broken-link']"
    )
    assert members(project.from_sdist().wheel()) == members(project.wheel())


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("['broken-link']", "a table of lists"),
        ("{ vendor = 'broken-link' }", "a table of lists"),
        ("{ vendor = ['no-description'] }", "is an error"),
        ("{ vendor = ['brokn-link'] }", "broken-link"),
        ("{ '!vendor' = ['broken-link'] }", "starts with `!`"),
    ],
)
def test_bad_per_file_ignores(project, value, said):
    [problem] = project.create({"a.md": markdown()}, f"per-file-ignores = {value}").problems()
    assert problem.code == "bad-option"
    assert said in str(problem)


@pytest.mark.parametrize(
    "options",
    [VENDORED, f"paths = ['vendor/one/skills']\n{FORCE}'vendor/two' = 'demo/skills/two'"],
    ids=["glob", "forced"],
)
def test_an_unfetched_submodule_beside_a_fetched_one(project, options):
    project.create(None, options, {"vendor/one/skills/a.md": markdown(), ".gitmodules": SUBMODULES})
    (project.root / "vendor/two").mkdir()
    assert [(each.path, each.code) for each in project.report().errors] == [
        ("vendor/two", "unfetched-submodule")
    ]
    assert project.create(None, f"exclude = ['vendor/two/']\n{options}").problems() == []


def test_an_unfetched_submodule_of_a_submodule(project):
    files = {".gitmodules": SUBMODULES, "vendor/one/.gitmodules": "path = skills/deep"}
    project.create(None, VENDORED, files | {"vendor/one/skills/a.md": markdown()})
    (project.root / "vendor/one/skills/deep").mkdir()
    assert project.codes() == ["unfetched-submodule"]


def test_a_path_that_a_fetched_submodule_no_longer_has(project):
    files = {".gitmodules": SUBMODULES, "vendor/one/plugins/skills/a.md": markdown()}
    [problem] = project.create(None, "paths = ['vendor/one/skills']", files).problems()
    assert problem.code == "bad-path"
    assert "submodule update" not in problem.fix
