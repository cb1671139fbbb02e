"""With `keep-layout` nothing moves, and every route still gives the same skills."""

import json
import pickle

import pytest

from hatch_skills import LocalRunner, SkillError, load_skills
from support.importing import importable
from support.projects import markdown, members, module, snapshot, tree, write
from support.tools import by_name

KEEP = "keep-layout = true\nstrict = true\n"
BOTH = f"{KEEP}paths = ['src/demo/skills', 'src/demo/data']\n"
FORCE = "[tool.hatch.build.targets.wheel.force-include]\n"
SCRIPT = "import pathlib\nprint((pathlib.Path(__file__).parents[3] / '_shared/a.txt').read_text())"
SKILLS = {
    "__init__.py": "",
    "loader.py": "from os import *\nfor skill in []: pass\nPRIVATE = 1\n",
    "page.md": "# No frontmatter\n",
    "units.md": "\ufeff---\r\ndescription: Use --- for units.\r\n---\r\n[a](_shared/a.txt)\r\n",
    "style.py": module("style"),
    "sea/tides/SKILL.md": markdown("Use for tides.", "[fog](../../air/fog/skill.md)", name="tides"),
    "sea/tides/scripts/go.py": SCRIPT,
    "air/fog/skill.md": markdown("Use for fog.", "FOG"),
    "air/secret/SKILL.md": markdown(body="PRIVATE", disable_model_invocation="true"),
    "_shared/a.txt": "SHARED",
    "_drafts/x/SKILL.md": "PRIVATE",
}
ALONE = {"src/demo/data/SKILL.md": markdown(name="notes"), "src/demo/data/other.md": markdown()}


@pytest.fixture
def kept(project):
    return project.create(SKILLS, BOTH + "search-index = true", ALONE)


def test_the_wheel_is_the_package_with_a_manifest(kept):
    wheel = kept.wheel()
    shipped = {name[5:]: data for name, data in members(wheel).items() if name[:5] == "demo/"}
    assert json.loads(shipped.pop("skills-manifest.json"))["format"] == 2
    assert shipped.pop("skills-index.sqlite")
    assert shipped == tree(kept.root / "src/demo")
    assert kept.from_sdist().wheel().read_bytes() == wheel.read_bytes()


def test_every_route_gives_working_skills(kept, install, tmp_path):
    install(kept)
    skills = load_skills("demo")
    skills.verify()
    assert list(skills) == ["fog", "notes", "secret", "style", "tides", "units"]
    assert skills["notes"].files == ("other.md",)
    assert skills["units"].instructions == "[a](_shared/a.txt)"
    assert skills["units"].read_text("SKILL.md").startswith("---\nname: units\n")
    assert skills.search("tides")[0].skill.name == "tides"
    load, read, _, run = skills.tools(runner=LocalRunner(tmp_path))
    assert "other.md" in load(str(skills["notes"].directory()))
    assert "SHARED" in run("tides", "scripts/go.py")
    for name, path in (
        ("units", "_shared/a.txt"),
        ("tides", "../../_shared/a.txt"),
        ("fog", "../_shared/a.txt"),
    ):
        assert read(name, path) == "SHARED"
    assert "FOG" in read("tides", "../../air/fog/skill.md")
    for path in ("../../loader.py", "../../air/secret/SKILL.md", "../../_drafts/x/SKILL.md"):
        assert "has no file" in read("tides", path)
    assert (skills["tides"].directory() / "../../air/fog/skill.md").is_file()
    assert tree(skills["units"].directory()) == {"SKILL.md": skills["units"].read_bytes("SKILL.md")}
    with skills.as_directory() as folder:
        assert {"_shared/a.txt", "fog/SKILL.md", "notes/other.md"} <= set(tree(folder))
    copy = pickle.loads(pickle.dumps(skills))
    assert "SHARED" in by_name(copy.tools(runner=LocalRunner(tmp_path))).run_skill_script(
        "tides", "scripts/go.py"
    )


def test_a_checkout_and_its_wheel_give_the_same(kept):
    seen = []
    for location in (kept.root / "src", kept.wheel()):
        with importable(location):
            seen.append(snapshot(load_skills("demo")))
    assert seen[0] == seen[1]


def test_verify_goes_by_the_authors_bytes(kept, on_path):
    on_path(site := kept.install())
    changed = SKILLS["units.md"].replace("units", "UNITS")
    write(site / "demo", {"skills/units.md": changed, "data/new": "", "skills/_shared/new": ""})
    with pytest.raises(SkillError) as raised:
        load_skills("demo").verify()
    assert [line.partition(";")[0].strip() for line in str(raised.value).splitlines()[1:]] == [
        "notes/new is not in the manifest",
        "units/SKILL.md has changed",
        "skills/_shared/new is not in the manifest",
    ]


def test_what_is_no_skill_earns_a_note_at_most(kept):
    notes = [(n.code, n.path.rpartition("/")[2]) for n in kept.report().find_notes()]
    assert [path for code, path in notes if code == "not-a-skill"] == ["x", "page.md"]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"b/SKILL.md": "Text"}, "no-header"),
        ({"b.md": "---\ntitle: B\n---\n"}, "no-description"),
        ({"b.py": module("b") + "("}, "module-syntax"),
        ({"x/b/SKILL.md": markdown(body="[a](../a/SKILL.md)")}, "broken-link"),
    ],
)
def test_a_damaged_skill_is_still_reported(project, files, code):
    assert project.create({"a/SKILL.md": markdown()} | files, KEEP).codes() == [code]


def test_a_variable_called_skill_is_no_skill_in_a_package_that_never_imports_us(project):
    report = project.create({"a.md": markdown(), "cli.py": "skill = object()"}, KEEP).report()
    assert report.problems == []
    assert report.bundles[0].contents.modules == []


def test_a_module_skill_is_imported_where_it_stands(project, install):
    files = {
        "src/demo/guides/a.py": module("a", "__name__"),
        "src/demo/skills/__init__.py": "X = 1",
    }
    install(project.create(options=f"{KEEP}paths = ['src/demo/guides']", files=files))
    assert load_skills("demo")["a"].instructions == "demo.guides.a"


def test_folders_outside_the_package_land_under_the_target(project):
    files = {
        "more/sea/a/SKILL.md": markdown(),
        "more/b.md": markdown(),
        "one/SKILL.md": markdown(name="c"),
    }
    project.create(options=f"{KEEP}paths = ['more', 'one']\ntarget = 'guides'", files=files)
    assert {name for name in project.shipped() if name.endswith(".md")} == {
        *("demo/guides/sea/a/SKILL.md", "demo/guides/b.md", "demo/guides/one/SKILL.md")
    }


@pytest.mark.parametrize("path", ["src/demo/data", "demo/data"])
@pytest.mark.parametrize("present", [{}, {"src/demo/data/ids.json": "{}"}])
def test_a_folder_that_force_include_fills(project, install, path, present):
    forced = "'SKILL.md' = 'demo/data/SKILL.md'\n'more' = 'demo/data/more'"
    files = {"SKILL.md": markdown(name="notes"), "more/a.txt": "A", "more/.env": "PRIVATE"}
    options = f"keep-layout = true\npaths = ['{path}']\n{FORCE}{forced}"
    install(project.create(options=options, files=files | present))
    assert load_skills("demo")["notes"].files == (*("ids.json" for _ in present), "more/a.txt")
    for target in ("wheel", "sdist"):
        assert b"PRIVATE" not in members(project.wheel(target)).values()


def test_a_folder_of_ordinary_code_gets_one_message(project):
    code = {"__init__.py": "", "loader.py": "", "models.py": ""}
    [problem] = project.create(code).problems()
    assert problem.path == "src/demo/skills"
    assert "`paths`" in problem.fix


def test_a_single_skill_that_moves_is_noted(project):
    [note] = (
        project.create(
            options="paths = ['src/demo/data']", files={"src/demo/data/SKILL.md": markdown()}
        )
        .report()
        .find_notes()
    )
    assert "is in data/ of its package, but is installed in skills/data/" in note.cause
