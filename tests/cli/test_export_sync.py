import json
import shutil

import pytest

from support.faults import obey_permissions
from support.platforms import windows_lacks
from support.projects import PYPROJECT, Project, markdown, module, python, tree, write

SKILLS = {"a/SKILL.md": markdown(), "a/x.txt": "X", "b.md": markdown("B."), "_s/same": "Same"}
RECORD = ".hatch-skills.json"
every_format = pytest.mark.parametrize("form", ["folders", "plugin", "well-known", "zip"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sync(cli, project, out):
    project.create(SKILLS)
    return lambda *flags, source=project.root: cli("export", source, "--to", out, "--sync", *flags)


@pytest.fixture
def other(tmp_path):
    files = {"pyproject.toml": PYPROJECT.replace("demo", "acme")}
    return Project(tmp_path / "other").create(
        {"c.md": markdown(), "_s/same": "Same"}, "", files, "acme"
    )


@every_format
def test_it_follows_the_source(sync, cli, project, out, tmp_path, form):
    flags = "--format", form
    assert sync(*flags, "--check").status == 1
    assert not out.exists()
    assert [
        sync(*flags).status,
        sync(*flags, "--check").status,
        sync(*flags, "--check", source=project.wheel()).status,
    ] == [0] * 3
    write(out, {"mine/SKILL.md": "Mine"})
    shutil.rmtree(project.folder / "_s")
    (project.folder / "b.md").unlink()
    write(project.folder, {"a/x.txt": "New"})
    before = tree(out)
    assert sync(*flags, "--check").status == 1
    assert tree(out) == before
    assert sync(*flags).status == 0
    cli("export", project.root, "--to", fresh := tmp_path / "fresh", *flags)
    assert tree(out) | {RECORD: b""} == tree(fresh) | {RECORD: b"", "mine/SKILL.md": b"Mine"}
    assert list(out.rglob("_s")) == []


@pytest.mark.parametrize("path", ["a/mine.txt", "a/x.txt", "b/mine.txt", "_s/same"])
def test_an_edit_is_named_and_kept_unless_forced(sync, project, out, path):
    sync()
    (project.folder / "b.md").unlink()
    before = tree(write(out, {path: "Mine", "a/__pycache__/x.pyc": ""}))
    status, _, errors = sync()
    assert status == 1
    assert errors.endswith(f"would be lost:\n  {path}\n")
    assert tree(out) == before
    assert path in sync("--force").err
    assert sync("--check").status == 0


def test_a_repository_in_a_skill_is_the_users_work(sync, project, out):
    sync()
    write(project.folder, {"a/x.txt": "Newer"})
    before = tree(write(out, {"a/.git/HEAD": "", "a/.git/config": "", "a/node_modules/x.js": ""}))
    status, _, errors = sync()
    assert status == 1
    assert errors.endswith("would be lost:\n  a/.git\n")
    assert tree(out) == before


@pytest.mark.parametrize(
    "name", ["SKILL.md.bak", "x.txt~", ".x.txt.swp", "#x.txt#", ".ipynb_checkpoints/x.ipynb"]
)
def test_a_backup_in_a_skill_is_the_users_work(sync, project, out, name):
    sync()
    write(project.folder, {"a/x.txt": "Newer"})
    before = tree(write(out, {f"a/{name}": "Mine", "a/.DS_Store": "", "a/.#x.txt": ""}))
    assert sync().err.endswith(f"would be lost:\n  a/{name}\n")
    assert tree(out) == before


def test_two_packages_share_a_folder(sync, project, other, out):
    assert sync().status == 0
    assert sync(source=other.root).status == 0
    for path in ("_s/same", "b.md"):
        (project.folder / path).unlink()
    assert sync().status == 0
    assert sync("--check", source=other.root).status == 0
    assert set(tree(out)) == {RECORD, "a/SKILL.md", "a/x.txt", "c/SKILL.md", "_s/same"}
    before = tree(out)
    write(project.folder, {"c.md": markdown("Mine too.")})
    assert "already has c," in sync().err
    assert tree(out) == before


def test_a_file_that_two_packages_share_is_changed_only_by_force(sync, project, other, out):
    sync()
    sync(source=other.root)
    write(project.folder, {"_s/same": "Changed"})
    assert "already has _s/same," in sync().err
    assert (out / "_s/same").read_text() == "Same"
    assert sync("--force").status == 0
    # The other package has lost its claim, so it does not take the file back unasked.
    assert "already has _s/same," in sync(source=other.root).err
    assert sync().status == 0


def test_a_copy_that_was_deleted_is_stale(sync, out):
    sync()
    shutil.rmtree(out / "b")
    assert sync("--check").status == 1


def test_a_record_cannot_have_itself_removed(sync, out):
    sync()
    write(out, {RECORD: (out / RECORD).read_text().replace('"b":', f'"{RECORD}":')})
    assert "already has a, b," in sync().err


def test_two_packages_share_a_folder_of_zips(sync, other, out):
    sync("--format", "zip")
    sync("--format", "zip", source=other.root)
    assert set(tree(out)) == {RECORD, "a.zip", "b.zip", "c.zip"}


def test_two_bare_folders_of_one_name_are_two_sources(sync, tmp_path, out):
    for name in "xy":
        sync(source=write(tmp_path / name / "skills", {f"{name}.md": markdown()}))
    assert set(tree(out)) == {RECORD, "x/SKILL.md", "y/SKILL.md"}


def test_a_plugin_has_one_source(sync, other, out):
    sync("--format", "plugin")
    assert "one source" in sync("--format", "plugin", source=other.root).err
    assert sync("--format", "plugin", "--force", source=other.root).status == 0
    assert sorted(path.name for path in (out / "skills").iterdir()) == ["_s", "c"]


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "[]",
        '{"version": 1, "formats": {"folders": {"demo": {"b": {"files": {}, "with_lf": 1}}}}}',
        '{"version": 1, "formats": {"folders": {"demo": {"b": 1}}}}',
    ],
)
def test_without_a_sound_record_nothing_is_ours(sync, project, out, text):
    sync()
    (out / RECORD).unlink() if text is None else write(out, {RECORD: text})
    (project.folder / "b.md").unlink()
    assert sync().status == 1
    assert sync("--force").status == 0
    assert (out / "b/SKILL.md").exists()


@pytest.mark.parametrize(
    "path",
    [
        "../victim",
        "{victim}",
        "a/../../victim",
        pytest.param("link/victim", marks=windows_lacks("links")),
    ],
)
def test_no_path_in_a_record_leads_out(sync, out, tmp_path, path):
    sync()
    victim = write(tmp_path, {"victim": "Mine"}) / "victim"
    if path.startswith("link"):
        (out / "link").symlink_to(tmp_path)
    record = json.loads((out / RECORD).read_text())
    record["formats"]["folders"]["demo"][path.format(victim=victim)] = {"files": {}}
    write(out, {RECORD: json.dumps(record)})
    assert sync("--force").status == 0
    assert victim.read_text() == "Mine"


@every_format
@pytest.mark.parametrize(
    "code", [module("m"), module("m").replace("'m'", "'M'.lower()")], ids=range(2)
)
def test_a_module_skill_that_cannot_be_rendered_is_never_removed(
    sync, project, on_path, out, code, form
):
    on_path(write(project.folder, {"m.py": code}).parents[1])
    assert sync("--format", form, source="demo").status == 0
    before = tree(out)
    assert sync("--format", form, "--force").status == 1
    assert tree(out) | {RECORD: b""} == before | {RECORD: b""}
    assert json.loads(tree(out)[RECORD])["formats"] == json.loads(before[RECORD])["formats"]


def test_without_sync_the_refusal_names_what_force_would_lose(cli, project, out):
    call = "export", project.create(SKILLS).root, "--to", write(out, {"a/x.txt": "X", "a/mine": ""})
    assert cli(*call).err.endswith("would be lost:\n  a/mine\n")
    assert "a/mine" in cli(*call, "--force").err
    assert cli(*call, "--check").status == 2


@pytest.mark.parametrize(("file", "to"), [("out/_s", "out"), ("out", "out/below")])
def test_a_file_where_a_folder_belongs(cli, project, tmp_path, file, to):
    write(tmp_path, {file: "Mine"})
    status, _, errors = cli("export", project.create(SKILLS).root, "--to", tmp_path / to, "--force")
    assert status == 1
    assert "is not a folder" in errors
    assert "Errno" not in errors
    assert not list(tmp_path.glob("out/**/SKILL.md"))


@windows_lacks("links")
def test_a_linked_subfolder_is_kept_current_but_nothing_in_it_is_removed(
    sync, project, out, tmp_path
):
    sync()
    (out / "_s").symlink_to((out / "_s").rename(elsewhere := tmp_path / "elsewhere"))
    assert sync("--check").status == 0
    write(project.folder, {"a/x.txt": "New", "_s/same": "New"})
    assert sync().status == 0
    assert tree(elsewhere) == {"same": b"New"}
    shutil.rmtree(project.folder / "_s")
    assert "_s/same is no longer wanted, but a link" in sync("--force").err
    assert tree(elsewhere) == {"same": b"New"}


def test_a_copy_that_was_updated_by_hand_is_stale_until_the_record_knows(sync, project, out):
    sync()
    for folder in (project.folder, out):
        write(folder, {"a/x.txt": "New"})
    assert sync("--check").status == 1
    assert sync().status == 0
    assert sync("--check").status == 0


@pytest.mark.parametrize("path", [RECORD, "a/x.txt", "a"])
def test_what_another_user_has_made_unreadable_is_named_and_kept(sync, project, out, path):
    sync()
    before = tree(out)
    write(project.folder, {"a/x.txt": "New"})
    (out / path).chmod(0o100)
    call = ["export", project.root, "--to", out, "--sync", "--force"]
    done = python("-m", "hatch_skills", *call, check=False, preexec_fn=obey_permissions)
    (out / path).chmod(0o700)
    assert f"Cannot read {out / path}" in done.stderr
    assert tree(out) == before
