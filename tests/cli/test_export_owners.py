"""Which package an exported file belongs to, and what becomes of one that has no skills left."""

import json
import shutil

import pytest

from support.importing import importable
from support.projects import PYPROJECT, Project, markdown, module, tree, write

RECORD = ".hatch-skills.json"
WITHOUT_HOOK = PYPROJECT.partition("dependencies")[0]
BOTH = '[tool.hatch.build.targets.wheel]\npackages = ["src/demo", "src/two"]\n'
TWO = {
    "src/two/__init__.py": "",
    "src/two/skills/b/SKILL.md": markdown(name="b"),
    "src/two/skills/_s/x": "X",
}
ONLY_A = {RECORD, "a/SKILL.md"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sync(cli, project, out):
    project.create({"a/SKILL.md": markdown(name="a")}, BOTH, TWO)
    return lambda *flags, source=project.root: cli("export", source, "--to", out, "--sync", *flags)


def test_a_shared_file_belongs_to_the_packages_that_have_it(sync, project, out):
    sync()
    before = tree(out)
    assert sync("--package", "demo").status == 0
    assert tree(out) == before
    write(project.root, {"src/two/skills/_s/x": "New"})
    assert sync("--package", "two").status == 0
    write(project.folder, {"_s/x": "New"})
    sync()
    (project.root / "src/two/skills/_s/x").unlink()
    assert sync("--package", "two").status == 0
    assert (out / "_s/x").read_text() == "New"


@pytest.mark.parametrize("form", ["folders", "plugin"])
def test_a_module_skill_that_stays_keeps_its_shared_files(sync, project, on_path, out, form):
    shutil.rmtree(project.folder / "a")
    on_path(write(project.folder, {"m.py": module("m"), "_m/x": "X"}).parents[1])
    assert sync("--format", form, source="demo").status == 0
    sync("--format", form)
    assert list(out.rglob("_m/x"))


@pytest.mark.parametrize("form", ["folders", "plugin", "well-known"])
@pytest.mark.parametrize(
    "gone", [["two/skills"], ["demo/skills"], ["two/skills", "demo/skills"]], ids=" and ".join
)
def test_a_package_that_has_lost_its_last_skill_loses_its_copies(sync, project, out, form, gone):
    sync("--format", form)
    for path in gone:
        shutil.rmtree(project.root / "src" / path)
    assert sync("--format", form, "--check").status == 1
    assert sync("--format", form).status == 0
    assert sync("--format", form, "--check").status == 0
    left = {"a" if "demo/skills" not in gone else "", "b" if "two/skills" not in gone else ""}
    assert {path.parent.name for path in out.rglob("SKILL.md")} == left - {""}


@pytest.mark.parametrize("kind", ["project", "wheel", "sdist"])
@pytest.mark.parametrize("head", [PYPROJECT, WITHOUT_HOOK], ids=["hook", "no hook"])
@pytest.mark.parametrize("gone", ["two", "two/skills"])
def test_a_project_and_its_archives_know_its_former_packages(sync, project, out, kind, head, gone):
    """A package that is still there is known even if the record names no project for it."""
    sync(source=project.root if gone == "two" else project.root / "src/two")
    shutil.rmtree(project.root / "src" / gone)
    packages = BOTH.replace(', "src/two"', "") if gone == "two" else BOTH
    write(project.root, {"pyproject.toml": head.replace('"demo"', '"Demo"') + packages})
    assert sync(source=project.root if kind == "project" else project.wheel(kind)).status == 0
    assert set(tree(out)) == ONLY_A


def test_package_may_name_one_that_has_lost_its_skills(sync, project, out):
    sync()
    shutil.rmtree(project.root / "src/two/skills")
    sync("--package", "demo")
    assert (out / "b").exists()
    assert sync("--package", "two").status == 0
    assert set(tree(out)) == ONLY_A
    assert sync("--package", "three").status == 2


@pytest.mark.parametrize("kind", ["installed", "package", "bare", "repository"])
def test_any_source_may_lose_its_last_skill(sync, tmp_path, out, kind):
    sync("--package", "demo")
    home = write(tmp_path / "site/solo", {"skills/c/SKILL.md": markdown(name="c")})
    write(home, {".git/HEAD" if kind == "repository" else "__init__.py": ""})
    source = {"installed": "solo", "bare": home / "skills"}.get(kind, home)
    with importable(home.parent):
        assert sync(source=source).status == 0
        shutil.rmtree(home / ("skills/c" if kind == "bare" else "skills"))
        assert sync(source=source).status == 0
        assert set(tree(out)) == ONLY_A
        (out / RECORD).unlink()
        assert sync(source=source).status == 1


def test_a_package_answers_only_for_itself(sync, project, on_path, out):
    sync()
    before = tree(out)
    on_path(project.root / "src")
    for source in ("demo", project.root / "src/demo"):
        assert sync(source=source).status == 0
        assert tree(out) == before


def test_another_projects_package_is_left_alone(sync, project, tmp_path, out):
    sync()
    files = {"pyproject.toml": WITHOUT_HOOK.replace("demo", "acme"), "two/__init__.py": ""}
    other = Project(tmp_path / "other").create(
        {"c/SKILL.md": markdown(name="c")}, "", files, "acme"
    )
    assert sync(source=other.root).status == 0
    assert (out / "b").exists()
    projects = json.loads((out / RECORD).read_text())["projects"]
    assert projects == {"acme": "acme", "demo": "demo", "two": "demo"}


def test_a_folder_that_a_project_does_not_ship_is_another_source(sync, project, out):
    files = {"__init__.py": "", "skills/c/SKILL.md": markdown(name="c")}
    sync(source=write(project.root / "src/tools", files))
    assert sync().status == 0
    assert (out / "c").exists()


def test_skills_outside_any_package_are_known_by_their_projects_path(sync, tmp_path, out):
    root = write(tmp_path / "kit", {"skills/c/SKILL.md": markdown(name="c")})
    sync(source=root)
    write(root, {"pyproject.toml": WITHOUT_HOOK, "kit/__init__.py": ""})
    (root / "skills").rename(root / "kit/skills")
    assert sync(source=root).status == 0


def test_a_bare_folders_path_is_not_taken_for_a_package(sync, tmp_path, out):
    sync(source=write(out / "vendor/x", {"c.md": markdown()}))
    files = {"setup.py": "", "vendor/x/__init__.py": "", "kit/__init__.py": ""}
    root = write(tmp_path / "kit", files | {"kit/skills/d/SKILL.md": markdown(name="d")})
    assert sync(source=root).status == 0
    assert (out / "c").exists()


def test_skills_that_cannot_be_read_are_not_taken_for_gone(sync, project, out):
    sync()
    before = tree(out)
    write(project.root, {"src/two/skills/b/SKILL.md": "No frontmatter"})
    assert sync("--force").status == 1
    assert tree(out) == before


@pytest.mark.parametrize("packages", [["two"], ["demo", "two"]], ids=" and ".join)
@pytest.mark.parametrize("code", ["unfetched-submodule", "not-selected"])
def test_skills_that_a_checkout_leaves_out_are_not_taken_for_gone(
    sync, project, out, packages, code
):
    sync()
    before = tree(out)
    folders = [f"src/{name}/skills" for name in packages]
    if code == "not-selected":
        write(project.root, {".gitignore": "\n".join(folders)})
    else:
        entries = (f'[submodule "{each}"]\npath = {each}\n' for each in folders)
        write(project.root, {".git/HEAD": "", ".gitmodules": "".join(entries)})
        for folder in folders:
            shutil.rmtree(project.root / folder)
            (project.root / folder).mkdir()
    status, _, errors = sync()
    assert status == 1
    assert code in errors
    assert tree(out) == before
    # A loss is an error of the source, which `--force` does not lift.
    is_loss = code == "unfetched-submodule"
    assert sync("--force").status == is_loss
    assert (out / "b").exists() == is_loss


def test_two_projects_of_one_name_keep_their_own_copies(sync, project, tmp_path, out):
    other = Project(tmp_path / "other").create({"c/SKILL.md": markdown(name="c")}, "", {}, "acme")
    write(other.root, {"pyproject.toml": WITHOUT_HOOK})
    sync()
    for source in (other.root, project.root, other.root):
        assert sync(source=source).status == 0
        assert {path.parent.name for path in out.rglob("SKILL.md")} == {"a", "b", "c"}


@pytest.mark.parametrize("kind", ["project", "bare"])
def test_a_source_that_still_has_skills_syncs_though_a_file_is_left_out(sync, project, out, kind):
    folder = project.folder if kind == "project" else project.root / "notes"
    source = project.root if kind == "project" else folder
    write(folder, {"c/SKILL.md": markdown(name="c")})
    assert sync(source=source).status == 0
    project.link(folder / "c/references/link", "../SKILL.md")
    write(folder, {"c/new.txt": ""})
    assert sync(source=source).status == 0
    assert (out / "c/new.txt").exists()
