"""Checkouts, packages built without the hook, and paths."""

import shutil
from unittest.mock import patch

import pytest

from hatch_skills import SkillError, SkillSet, create_skill, load_skills
from hatch_skills._hatch import project as hatch_project
from support.projects import markdown, module, python, write


@pytest.mark.parametrize("editable", [False, True])
def test_edits_show_on_the_next_call(project, on_path, editable):
    project.create(files={"skills/a.md": markdown(body="Old"), "skills/m.py": module("m")})
    on_path(project.install(editable=True) if editable else project.root / "src")
    assert load_skills("demo").search("old")[0].skill.instructions == "Old"
    write(project.root, {"skills/a.md": markdown(body="New"), "skills/n.py": module("n")})
    assert list(load_skills("demo")) == ["a", "m", "n"]
    assert load_skills("demo").search("new")[0].skill.instructions == "New"


def test_errors_raise_warnings_are_logged_once_and_strict_does_not_apply(project, on_path, caplog):
    on_path(project.create({"a.md": markdown(name="b")}, "strict = true").root / "src")
    assert list(load_skills("demo")) == list(load_skills("demo")) == ["a"]
    assert caplog.text.count("warning[name-mismatch]") == 1
    write(project.folder, {"b.md": "Text", "c.md": "Text"})
    with pytest.raises(SkillError, match=r"(?s)package 'demo'.*b\.md:1: error.*c\.md:1: error"):
        load_skills("demo", missing_ok=True)


def test_only_the_project_that_maps_the_package_counts(project, on_path):
    files = {"skills/mine.md": markdown(), "vendor/demo/.agents/skills/theirs/SKILL.md": markdown()}
    project.create(files=files | {"vendor/demo/__init__.py": ""})
    on_path(project.root / "vendor")
    assert list(load_skills("demo")) == ["theirs"]


@pytest.mark.parametrize("text", ["[tool.other]\nhooks = ['skills']", "[broken"])
def test_a_project_above_that_does_not_set_the_hook_is_passed_over(tmp_path, on_path, text):
    files = {"pyproject.toml": text, "demo/__init__.py": "", "demo/skills/a.md": markdown()}
    on_path(write(tmp_path, files))
    assert list(load_skills("demo")) == ["a"]
    write(tmp_path, {"pyproject.toml": "[tool.hatch.build.hooks.skills]\n[broken"})
    with pytest.raises(SkillError, match="bad-project"):
        load_skills("demo")


def test_a_package_without_skills(tmp_path, on_path):
    on_path(write(tmp_path, {"demo/__init__.py": ""}))
    with pytest.raises(SkillError, match=r"Package 'demo' has no.*built without"):
        load_skills("demo")
    mine = create_skill(name="a", description="A.", instructions="A")
    assert list(load_skills("demo", config=[mine], missing_ok=True)) == ["a"]


def test_a_zip_without_a_manifest(tmp_path, on_path):
    write(tmp_path / "site", {"demo/__init__.py": "", "demo/skills/a.md": markdown()})
    on_path(shutil.make_archive(str(tmp_path / "site"), "zip", tmp_path / "site"))
    with pytest.raises(SkillError, match=r"in a zip.*no manifest"):
        load_skills("demo")


@pytest.mark.parametrize(
    ("package", "says"),
    [
        ("no-such-thing", "import name"),
        ("os", "not in a package"),
        ("", "Expected"),
        (3, "Expected"),
    ],
)
def test_what_is_not_a_package(package, says):
    with pytest.raises(SkillError, match=says):
        load_skills(package, missing_ok=True)


def test_paths_follow_the_same_rules_and_import_nothing(tmp_path, caplog):
    files = {"a.md": markdown("Use when: x"), "b/SKILL.md": markdown(), "b/x": "", "b/.env": ""}
    write(tmp_path, files | {"c.py": module("c", before="raise SystemExit")})
    assert list(SkillSet.from_path(tmp_path)) == ["a", "b"]
    assert "c.py is left out" in caplog.text
    assert SkillSet.from_path(str(tmp_path / "a.md"))["a"].description == "Use when: x"
    for path in ("b", "b/SKILL.md"):
        assert SkillSet.from_path(tmp_path / path)["b"].files == ("x",)


@pytest.mark.parametrize(
    ("path", "says"), [("gone", "does not exist"), ("x/y.txt", "not a skill"), ("x", "no skill")]
)
def test_bad_paths(tmp_path, path, says):
    with pytest.raises(SkillError, match=says):
        SkillSet.from_path(write(tmp_path, {"x/y.txt": ""}) / path)


def test_an_edited_reference_is_searched_anew(project, on_path):
    on_path(project.create({"a/SKILL.md": markdown(), "a/references/x.md": "hail"}).root / "src")
    assert load_skills("demo").search("hail")
    write(project.folder, {"a/references/x.md": "thunder"})
    assert load_skills("demo").search("hail") == []
    assert len(load_skills("demo").search("thunder")) == 1


def test_a_project_around_site_packages_is_not_consulted(tmp_path, on_path):
    site = tmp_path / ".venv/lib/site-packages"
    write(tmp_path, {"pyproject.toml": "[tool.hatch.build.hooks.skills]\n[broken"})
    on_path(write(site, {"demo/__init__.py": "", "demo/skills/a.md": markdown()}))
    assert list(load_skills("demo")) == ["a"]


def test_only_a_checkout_needs_hatchling(project):
    site = project.create({"a.md": markdown()}).install()
    write(site, {"acme/__init__.py": "", "acme/skills/b.md": markdown()})
    script = f"""
import sys
sys.modules["hatchling"] = None
from hatch_skills import SkillSet, load_skills
print(*load_skills("demo"), *load_skills("acme"), *SkillSet.from_path({str(project.folder)!r}))
"""
    assert python("-c", script, cwd=site).stdout == "a b a\n"


def test_agents_share_one_reading_of_the_project_and_still_see_changes(project, on_path):
    files = {f"src/demo/{each}/skills/{each}.md": markdown() for each in "abcd"}
    on_path(
        project.create({}, 'paths = ["src/demo/*/skills", "src/demo/*/more"]', files).root / "src"
    )
    write(project.root, {"src/demo/d/more/x.md": markdown()})
    with patch.object(hatch_project, "read_project", wraps=hatch_project.read_project) as reading:
        assert [list(load_skills(f"demo.{each}")) for each in "ab"] == [["a"], ["b"]]
    assert reading.call_count == 1

    write(project.root, {"src/demo/a/more/y.md": markdown(), "src/demo/e/skills/e.md": markdown()})
    assert list(load_skills("demo.a")) == ["a", "y"]
    assert list(load_skills("demo.e")) == ["e"]
    with open(project.root / "pyproject.toml", "a") as stream:
        stream.write('\nexclude = ["x.md"]\n')
    assert list(load_skills("demo.d")) == ["d"]
