"""Each stored record was written by the release that introduced its keys. Never write one again."""

import json
import shutil
from pathlib import Path

import pytest

from support.projects import markdown, tree, write

RECORD = ".hatch-skills.json"
STORED = Path(__file__).with_name("export-records")
BOTH = '[tool.hatch.build.targets.wheel]\npackages = ["src/demo", "src/two"]\n'
SOURCES = {
    "demo/skills/a/SKILL.md": markdown(name="a"),
    "demo/skills/a/mixed.txt": "One\r\nTwo\n",
    "two/skills/b/SKILL.md": markdown(name="b"),
    "two/skills/_s/x.md": "X\n",
}
COPIES = {path.partition("/skills/")[2]: text for path, text in SOURCES.items()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(params=["first.json", "with-projects.json"])
def sync(request, cli, project, out):
    write(project.create({}, BOTH).root / "src", SOURCES | {"two/__init__.py": ""})
    write(out, COPIES | {RECORD: (STORED / request.param).read_bytes()})
    return lambda *flags: cli("export", project.root, "--to", out, "--sync", *flags)


def test_the_copy_is_current(sync):
    assert sync("--check").status == 0


def test_the_copy_follows_the_source(sync, project, out):
    write(project.folder, {"a/mixed.txt": "New"})
    shutil.rmtree(project.root / "src/two/skills")
    assert sync().status == 0
    assert set(tree(out)) == {RECORD, "a/SKILL.md", "a/mixed.txt"}
    assert (out / "a/mixed.txt").read_text() == "New"


def test_an_edit_is_kept(sync, out):
    write(out, {"_s/x.md": "Mine"})
    assert sync().err.endswith("would be lost:\n  _s/x.md\n")


def test_a_shared_file_is_its_own_packages(sync, project, out):
    """The first release recorded every shared file under the project's first package."""
    assert sync("--package", "demo").status == 0
    write(project.root, {"src/two/skills/_s/x.md": "New"})
    assert (out / "_s/x.md").exists()
    assert sync("--package", "two").status == 0


def test_what_is_written_today_has_the_stored_shape(sync, out):
    shutil.rmtree(out)
    sync()
    stored = (STORED / "with-projects.json").read_text()
    assert json.loads((out / RECORD).read_text()) == json.loads(stored)


def test_a_key_from_a_later_release_is_kept(sync, project, out):
    record = json.loads((out / RECORD).read_text())
    record["formats"]["folders"]["two"]["b"]["later"] = [1]
    write(out, {RECORD: json.dumps(record)})
    write(project.folder, {"a/mixed.txt": "New"})
    assert sync().status == 0
    assert json.loads((out / RECORD).read_text())["formats"]["folders"]["two"]["b"]["later"] == [1]


def test_a_stored_zip_is_its_source_s_to_remove(cli, tmp_path, out):
    write(out, {RECORD: (STORED / "with-zips.json").read_bytes()})
    shutil.copy(STORED / "a.zip", out)
    skills = write(tmp_path / "skills", {"b.md": markdown()})
    assert cli("export", skills, "--to", out, "--format", "zip", "--sync").status == 0
    assert set(tree(out)) == {RECORD, "b.zip"}
