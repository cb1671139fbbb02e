"""No route ships a skill's secret, and the sdist builds the same wheel."""

import pytest

from support.projects import PYPROJECT, commit, markdown, members

A = {"a.md": markdown()}
SKILL = markdown("Use for x.")
WHEEL = "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']\n"
ROUTES = {
    "forced, and linked for an editor": (
        {"vendor/x/SKILL.md": SKILL, "vendor/x/.env": "PRIVATE", "vendor/x/id_rsa": "PRIVATE"},
        "force-include.vendor = 'demo/skills'",
        {".claude/skills/x": "../../vendor/x"},
    ),
    "all that is forced": (
        {"extra/demo/skills/_shared/.env": "PRIVATE"},
        "force-include.extra = '/'",
        {},
    ),
    "forced by name": (
        {"src/demo/skills/_x/.env": "PRIVATE"},
        "force-include.'src/demo/skills/_x/.env' = 'demo/settings'",
        {},
    ),
    "a forced backup": (
        {"keys/.env.bak": "PRIVATE", "keys/x": ""},
        "force-include.keys = 'demo/skills/_keys'",
        {},
    ),
    "a skill's only by its path in the wheel": (
        {"src/demo/guide/SKILL.md": SKILL, "keys/id_rsa": "PRIVATE", "keys/x": ""},
        "force-include.keys = 'demo/guide/keys'",
        {},
    ),
    "a skill's only by its real path": (
        {"guide/SKILL.md": SKILL, "guide/data/id_rsa": "PRIVATE", "guide/data/x": ""},
        "shared-data.'guide/data' = 'data'",
        {},
    ),
    "beside an ignored SKILL.md": (
        {"guide/SKILL.md": SKILL, "guide/.env": "PRIVATE", ".gitignore": "/guide/SKILL.md"},
        "",
        {},
    ),
    "a subpackage's skills folder": (
        {"src/demo/sub/skills/x/SKILL.md": SKILL, "src/demo/sub/skills/_shared/.env": "PRIVATE"},
        "",
        {".claude/skills": "../src/demo/sub/skills"},
    ),
    "a folder called .env": (
        {".claude/skills/x/SKILL.md": SKILL, ".claude/skills/x/.env/keys": "PRIVATE"},
        "",
        {},
    ),
    "an editor's flat skills": (
        {".claude/skills/x.md": SKILL, ".claude/skills/.env": "PRIVATE"},
        "",
        {},
    ),
    "build output": ({"build/lib/x/SKILL.md": SKILL, "build/lib/x/.env": "PRIVATE"}, "", {}),
}


@pytest.mark.parametrize(("files", "options", "links"), ROUTES.values(), ids=ROUTES)
def test_no_route_ships_a_secret(project, files, options, links):
    project.create(A, WHEEL + options, files)
    for path, target in links.items():
        project.link(path, target)
    wheel, sdist = project.wheel(), project.build("sdist")
    assert b"PRIVATE" not in members(wheel).values()
    assert b"PRIVATE" not in members(sdist.artifact).values()
    assert "warning[secret-file]" in sdist.output
    assert set(project.codes()) == {"secret-file"}
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize(
    "folder", ["", "src/demo/", "tests/skills/x/", "examples/x/"], ids=lambda each: each or "root"
)
def test_a_folder_that_is_no_skill_s_own_keeps_its_files(project, folder):
    files = {f"{folder}SKILL.md": SKILL, f"{folder}defaults.env": "A=1"}
    project.create(A, "strict = true", files)
    assert files.keys() <= members(project.wheel("sdist")).keys()


def test_the_examples_are_guarded_if_the_hook_reads_them(project):
    files = {"examples/x/SKILL.md": SKILL, "examples/x/.env": "PRIVATE"}
    project.create(None, f"paths = ['examples']\n{WHEEL}shared-data.examples = 'copy'", files)
    assert b"PRIVATE" not in members(project.wheel()).values()


@pytest.mark.parametrize("target", ["wheel", "sdist"])
def test_strict_stops_at_a_secret_of_any_skill_until_it_is_accepted(project, target):
    files = {"src/demo/guide/SKILL.md": SKILL, "src/demo/guide/id_rsa": "KEY"}
    project.create(A, "strict = true", files)
    assert project.build(target).artifact is None
    [problem] = project.problems()
    project.create(A, "strict = true\nignore = ['secret-file']")
    assert b"KEY" not in members(project.wheel(target)).values()
    project.create(A, f"strict = true\n[tool.hatch.build]\nartifacts = [{problem.fix.split()[-5]}]")
    assert b"KEY" in members(project.wheel(target)).values()


@pytest.mark.parametrize("target", ["wheel", "sdist"])
def test_check_applies_the_same_rule_to_an_archive(project, cli, target):
    files = {f"src/demo/{each}": "" for each in ("x/.env/a", "x/.env/b", "tests/y/.env", "a.env")}
    files |= {"src/demo/x/SKILL.md": SKILL, "src/demo/tests/y/SKILL.md": SKILL}
    plain = PYPROJECT.partition("dependencies")[0]
    archive = project.create(A, "", files | {"pyproject.toml": plain}).wheel(target)
    reported = [line for line in cli("check", archive).out.splitlines() if "secret-shipped" in line]
    if target == "wheel":  # There the skills of tests are checked like any other.
        reported = [line for line in reported if "tests/" not in line]
    assert [line.partition(":")[0].removeprefix("src/") for line in reported] == ["demo/x/.env"]


def test_the_audit_does_not_trust_the_filter(project):
    before = """
from hatch_skills._hatch.exclusion import SkillFileFilter
SkillFileFilter.allows = lambda *arguments: True
"""
    files, options, links = ROUTES["forced, and linked for an editor"]
    project.create(A, WHEEL + options, files).link(*next(iter(links.items())))
    build = project.build("sdist", before)
    assert build.artifact is None
    assert "error[withheld-file]" in build.output


FORCED = {"made/x/SKILL.md": SKILL, "made/x/lib/h.py": "", "made/.gitignore": "lib/"}
FORCE_MADE = f"{WHEEL}force-include.made = 'demo/skills'\n"


def test_an_untracked_ignored_file_of_a_forced_folder_stays_out_of_the_sdist(project):
    commit(project.create(A, FORCE_MADE, FORCED).root)
    assert "made/x/lib/h.py" not in members(project.wheel("sdist"))
    [note] = [each for each in project.report().find_notes() if each.code == "forced-ignored"]
    assert "from the sdist" in note.cause


def test_a_tracked_one_stops_the_sdist_until_it_is_named(project):
    commit(project.create(A, FORCE_MADE, FORCED).root, ignored_too=True)
    assert "error[not-selected]" in project.build("sdist").output
    [problem] = project.problems()
    project.create(A, FORCE_MADE + f"artifacts = [{problem.fix.split()[4]}]")
    assert "demo/skills/x/lib/h.py" in project.from_sdist().shipped()


def test_an_excluded_forced_skill_stays_out_of_the_sdist(project):
    options = f"exclude = ['closed/']\n{WHEEL}force-include.closed = 'demo/skills/closed'"
    project.create(A, options, {"closed/SKILL.md": SKILL})
    assert "closed/SKILL.md" not in members(project.wheel("sdist"))
    assert project.from_sdist().wheel().read_bytes() == project.wheel().read_bytes()


def test_a_package_that_links_to_its_forced_skills(project):
    project.create(None, f"{WHEEL}force-include.skills = 'demo/skills'", {"skills/a.md": SKILL})
    project.link("src/demo/skills", "../../skills")
    assert project.from_sdist().wheel().read_bytes() == project.wheel().read_bytes()


def test_a_forced_source_that_the_sdist_lacks_is_named_with_its_cause(project):
    files = {"made/b.md": SKILL, ".gitignore": "b.md"}
    output = project.create(A, FORCE_MADE, files).from_sdist().build().output
    assert "`artifacts`" in output
    assert "free space" not in output


def test_exclude_keeps_a_forced_file_out_of_the_skills_only(project):
    options = "force-include.docs = 'demo/skills/_docs'\nshared-data.docs = 'doc'"
    project.create(A, f"exclude = ['*.png']\n{WHEEL}{options}", {"docs/x.png": "Image"})
    names = [name for name in members(project.from_sdist().wheel()) if name.endswith(".png")]
    assert names == ["demo-1.0.data/data/doc/x.png"]


PACKAGED = {"a/SKILL.md": SKILL}


@pytest.mark.parametrize(
    "table", ["force-include", "shared-data", "shared-scripts", "extra-metadata"]
)
@pytest.mark.parametrize("name", ["notes.txt", "notes.txt~"], ids=["excluded", "junk"])
def test_a_file_that_ships_because_it_is_named_is_in_the_sdist_too(project, table, name):
    option = f"{table}.'src/demo/skills/a/{name}' = 'named'"
    project.create(PACKAGED | {f"a/{name}": "Notes"}, f"exclude = ['notes.txt']\n{WHEEL}{option}")
    wheel = project.wheel()
    assert b"Notes" in members(wheel).values()
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize("table", ["force-include", "shared-data"])
@pytest.mark.parametrize("is_absolute", [False, True], ids=["relative", "absolute"])
def test_a_named_link_to_a_left_out_file_is_a_file_in_the_sdist(project, table, is_absolute):
    options = f"exclude = ['notes.txt']\n{WHEEL}{table}.link = 'named'"
    project.create(PACKAGED | {"a/notes.txt": "Notes"}, options)
    target = "src/demo/skills/a/notes.txt"
    project.link("link", str(project.root / target) if is_absolute else target)
    wheel = project.wheel()
    assert b"Notes" in members(wheel).values()
    assert b"Notes" in members(project.wheel("sdist")).values()
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize("name", ["ignored.txt", ".env", "id_rsa"])
def test_a_named_link_brings_no_private_file_into_the_sdist(project, name):
    files = PACKAGED | {f"a/{name}": "PRIVATE", "a/.gitignore": "ignored.txt"}
    project.create(files, f"{WHEEL}shared-data.link = 'named'")
    project.link("link", f"src/demo/skills/a/{name}")
    assert b"PRIVATE" not in members(project.wheel("sdist")).values()


def test_a_named_file_that_the_sdist_excludes_is_missed_by_the_build_from_it(project):
    options = (
        f"exclude = ['notes.txt']\n{WHEEL}force-include.'src/demo/skills/a/notes.txt' = 'named'\n"
        "[tool.hatch.build.targets.sdist]\nexclude = ['notes.txt']"
    )
    project.create(PACKAGED | {"a/notes.txt": "Notes"}, options)
    assert b"Notes" not in members(project.wheel("sdist")).values()
    assert "Forced include not found" in project.from_sdist().build().output


def test_a_named_file_that_git_ignores_stays_out_of_the_sdist(project):
    option = "shared-data.'src/demo/skills/a/notes.txt' = 'named'"
    project.create(PACKAGED | {"a/notes.txt": "Notes", "a/.gitignore": "*.txt"}, WHEEL + option)
    assert b"Notes" not in members(project.wheel("sdist")).values()


@pytest.mark.parametrize("name", [".env", "id_rsa"])
def test_a_named_secret_stays_out_of_the_sdist(project, name):
    option = f"force-include.'src/demo/skills/a/{name}' = 'named'"
    project.create(PACKAGED | {f"a/{name}": "PRIVATE"}, WHEEL + option)
    assert b"PRIVATE" not in members(project.wheel("sdist")).values()


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt~"], ids=["excluded", "junk"])
def test_a_file_that_is_named_in_vain_stays_out_of_the_sdist(project, name):
    option = f"force-include.'src/demo/skills/a/{name}' = 'demo/skills/a/{name}'"
    project.create(PACKAGED | {f"a/{name}": "Notes"}, f"exclude = ['notes*']\n{WHEEL}{option}")
    assert b"Notes" not in members(project.wheel("sdist")).values()
    assert project.from_sdist().wheel().read_bytes() == project.wheel().read_bytes()


def test_a_link_in_an_editor_s_skill_does_not_take_a_file_from_the_package(project):
    project.create(A, WHEEL, {".claude/skills/x/SKILL.md": SKILL, "src/demo/defaults.env": "A=1"})
    project.link(".claude/skills/x/defaults.env", "../../../src/demo/defaults.env")
    assert [problem.path for problem in project.problems()] == [".claude/skills/x/defaults.env"]
    assert "demo/defaults.env" in project.from_sdist().shipped()
