"""`export --only`."""

import json

import pytest

from support.importing import importable
from support.projects import markdown, module, tree, write

RECORD = ".hatch-skills.json"
SKILLS = {"pdf-read.md": markdown(), "pdf-fill.md": markdown(), "b.md": markdown(), "_s/x": "X"}
BOTH = '[tool.hatch.build.targets.wheel]\npackages = ["src/demo", "src/two"]\n'
TWO = {"src/two/__init__.py": "", "src/two/skills/c.md": markdown(), "src/two/skills/_t/x": "X"}
COMPUTED_NAME = module("m").replace("'m'", "'M'.lower()")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(cli, project, out):
    project.create(SKILLS)
    return lambda *flags, source=project.root: cli("export", source, "--to", out, *flags)


def test_names_and_patterns_add_up(export, project, out):
    write(project.folder, {"other.md": markdown()})
    status, _, _ = export("--only", "pdf-*", "--only", "b")
    assert status == 0
    assert set(tree(out)) == {"pdf-read/SKILL.md", "pdf-fill/SKILL.md", "b/SKILL.md", "_s/x"}


def test_a_pattern_that_matches_nothing_removes_nothing(export, out):
    export("--sync")
    before = tree(out)
    status, _, errors = export("--sync", "--only", "b", "--only", "pdf-raed")
    assert status == 1
    assert "No skill matches 'pdf-raed'" in errors
    assert tree(out) == before


@pytest.mark.parametrize("form", ["folders", "plugin", "well-known", "zip"])
def test_sync_leaves_what_a_first_export_of_the_choice_would(export, project, out, form):
    project.create(SKILLS, BOTH, TWO)
    flags = "--sync", "--format", form
    export(*flags, "--only", "b")
    chosen = tree(out)
    export(*flags)
    assert export(*flags, "--only", "b", "--check").status == 1
    assert export(*flags, "--only", "b").status == 0
    assert tree(out) | {RECORD: b""} == chosen | {RECORD: b""}
    assert export(*flags, "--only", "b", "--check").status == 0


def test_an_edited_copy_of_another_skill_is_kept(export, out):
    export("--sync")
    write(out, {"pdf-read/mine.txt": "Mine"})
    _, _, errors = export("--sync", "--only", "b")
    assert errors.endswith("would be lost:\n  pdf-read/mine.txt\n")


def test_with_package_the_other_package_stays(export, project, out):
    project.create(SKILLS, BOTH, TWO)
    export("--sync")
    export("--sync", "--package", "demo", "--only", "b")
    assert set(tree(out)) == {RECORD, "b/SKILL.md", "_s/x", "c/SKILL.md", "_t/x"}


def test_a_name_that_two_packages_have_matters_only_if_it_is_chosen(export, project):
    project.create(SKILLS, BOTH, TWO | {"src/two/skills/b.md": markdown()})
    assert export("--only", "b").status == 2
    assert export("--only", "c").status == 0


def test_a_link_to_a_skill_that_is_not_chosen_is_named(export, project):
    write(project.folder, {"a/SKILL.md": markdown(body="[b](../b/SKILL.md)")})
    _, _, errors = export("--only", "a")
    assert "a: the link to ../b/SKILL.md in SKILL.md does not work" in errors


@pytest.mark.parametrize(
    ("code", "pattern", "is_wanted"),
    [
        pytest.param(module("m"), "b", False, id="another name"),
        pytest.param(module("m"), "b*", False, id="another pattern"),
        pytest.param(module("m"), "[bm]", True, id="matched"),
        pytest.param(COMPUTED_NAME, "b", False, id="computed, and another name"),
        pytest.param(COMPUTED_NAME, "[bm]", True, id="computed, and a pattern"),
    ],
)
def test_a_module_skill_that_cannot_be_rendered_stays_if_it_may_be_wanted(
    export, project, out, code, pattern, is_wanted
):
    write(project.folder, {"m.py": code})
    with importable(project.root / "src"):
        export("--sync", source="demo")
    status, output, _ = export("--sync", "--only", pattern, "--json")
    assert status == int(is_wanted)
    assert bool(json.loads(output)["not_rendered"]) == is_wanted
    assert (out / "m").exists() == is_wanted
