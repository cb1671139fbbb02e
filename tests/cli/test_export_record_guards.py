"""What `export --sync` records, and whose entries it takes them for."""

import json
import shutil

import pytest

from support.archives import project_folder, wheel
from support.importing import importable
from support.projects import markdown, module, tree, write

RECORD = ".hatch-skills.json"
A, B = markdown(name="a"), markdown(name="b")
COMPUTED_NAME = module("m").replace("'m'", "'M'.lower()")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sync(cli, out):
    return lambda source, *flags: cli("export", source, "--to", out, "--sync", *flags)


def recorded(out, form="folders"):
    owners = json.loads((out / RECORD).read_text())["formats"][form]
    return {owner: set(entries) for owner, entries in owners.items()}


def test_the_record_is_not_listed_among_the_changes(sync, tmp_path):
    skills = write(tmp_path / "skills", {"a.md": A})
    assert json.loads(sync(skills, "--json").out)["changed"] == ["a"]


def test_a_plugin_that_has_changed_its_source_needs_force_only_once(sync, project, tmp_path):
    other = wheel(tmp_path, {"acme/__init__.py": "", "acme/skills/b/SKILL.md": B})
    assert sync(other, "--format", "plugin").status == 0
    assert sync(project.create({"a.md": A}).root, "--format", "plugin", "--force").status == 0
    assert sync(project.root, "--format", "plugin").status == 0


def test_an_index_is_recorded_under_the_first_package_that_has_skills(sync, tmp_path, out):
    files = {f"{name}/__init__.py": "" for name in ("one", "two")}
    root = project_folder(
        tmp_path, files | {"one/skills/a/SKILL.md": A, "two/skills/b/SKILL.md": B}
    )
    site, flags = ".well-known/agent-skills", ("--format", "well-known")
    sync(root, *flags)
    assert f"{site}/index.json" in recorded(out, "well-known")["one"]
    shutil.rmtree(root / "one/skills")
    sync(root, *flags)
    assert f"{site}/index.json" in recorded(out, "well-known")["two"]
    shutil.rmtree(root / "two/skills")
    sync(root, *flags, "--package", "two")
    assert recorded(out, "well-known") == {"one": set(), "two": {f"{site}/index.json"}}


def test_a_bare_folder_owns_its_shared_files(sync, tmp_path, out):
    sync(write(tmp_path / "skills", {"a.md": A, "_s/x": "X"}))
    assert recorded(out) == {"../skills": {"a", "_s/x"}}


def test_a_bare_folder_s_module_skill_that_stays_keeps_its_shared_files(sync, tmp_path, out):
    sync(skills := write(tmp_path / "skills", {"m.md": markdown(), "_s/x": "X"}))
    (skills / "m.md").unlink()
    sync(write(skills, {"m.py": module("m")}))
    assert (out / "_s/x").exists()


def test_a_module_skill_that_stays_keeps_no_other_skill(sync, project, out):
    project.create({"a.md": A, "b.md": B, "m.py": COMPUTED_NAME})
    with importable(project.root / "src"):
        assert sync("demo").status == 0
    (project.folder / "b.md").unlink()
    sync(project.root)
    assert set(tree(out)) == {RECORD, "a/SKILL.md", "m/SKILL.md"}


def test_a_module_skill_that_is_gone_is_removed(sync, project, out):
    project.create({"a.md": A, "m.py": module("m")})
    with importable(project.root / "src"):
        assert sync("demo").status == 0
    (project.folder / "m.py").unlink()
    assert sync(project.root).status == 0
    assert set(tree(out)) == {RECORD, "a/SKILL.md"}


def test_the_record_learns_that_a_skill_has_changed_its_kind(sync, project, out):
    project.create({"a.md": A, "m.py": COMPUTED_NAME})
    with importable(project.root / "src"):
        sync("demo")
        record = (out / RECORD).read_text()
        write(out, {RECORD: record.replace('"module"', '"packaged"')})
        assert sync("demo").status == 0
    assert (out / RECORD).read_text() == record


def test_a_file_that_was_deleted_on_both_sides_is_stale_until_the_record_knows(sync, tmp_path, out):
    sync(skills := write(tmp_path / "skills", {"a/SKILL.md": A, "a/x.txt": "X"}))
    (skills / "a/x.txt").unlink()
    (out / "a/x.txt").unlink()
    assert sync(skills, "--check").status == 1
    assert sync(skills).status == 0
    assert sync(skills, "--check").status == 0


def test_an_empty_folder_does_not_answer_for_a_package_of_its_name(sync, project, tmp_path, out):
    sync(project.create({"a.md": A}).root)
    (empty := tmp_path / "elsewhere/demo").mkdir(parents=True)
    assert sync(empty).status != 0
    assert (out / "a/SKILL.md").exists()


@pytest.mark.parametrize("make", [wheel, project_folder])
def test_a_project_answers_only_for_the_packages_that_it_has(sync, tmp_path, out, make):
    sync(write(tmp_path / "acme", {"__init__.py": "", "skills/b/SKILL.md": B}))
    assert sync(make(tmp_path, {"demo/__init__.py": "", "demo/skills/a/SKILL.md": A})).status == 0
    assert (out / "b/SKILL.md").exists()


def test_a_wheel_s_metadata_names_its_project(sync, tmp_path, out):
    files = {"demo/__init__.py": "", "demo/skills/a/SKILL.md": A}
    sync(wheel(tmp_path, files | {"demo-1.dist-info/METADATA": "Name: My_Demo\n"}))
    assert json.loads((out / RECORD).read_text())["projects"] == {"demo": "my-demo"}


def test_the_record_learns_of_a_change_to_a_file_that_is_named_like_junk(sync, project, out):
    def export_with(text):
        code = module("m", f"'Body', files={{'x.pyc': '{text}'}}")
        with importable(project.create({"m.py": code}).root / "src"):
            return json.loads(sync("demo", "--json").out)

    export_with("Old")
    before = (out / RECORD).read_text()
    write(out, {"m/x.pyc": "Newer"})
    assert export_with("Newer")["changed"] == []
    assert (out / RECORD).read_text() != before


def test_a_module_skill_that_stays_does_not_keep_the_record_from_changing(sync, project, out):
    project.create({"z.md": markdown(), "m.py": module("m")})
    with importable(project.root / "src"):
        assert sync("demo").status == 0
    (project.folder / "z.md").unlink()
    sync(project.root)
    assert recorded(out) == {"demo": {"m"}}
