"""What an export may claim, replace and remove, and the modes that it gives its files."""

import json
import os
import signal
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills._tasks import replace
from support.platforms import is_executable, windows_lacks
from support.projects import markdown, tree, write

RECORD = ".hatch-skills.json"
SCRIPT = "#!/bin/sh\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(cli, out):
    return lambda source, *flags: cli("export", source, "--to", out, *flags)


def test_sync_does_not_write_a_current_skill_again(export, tmp_path, out):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "b.md": markdown()})
    export(skills, "--sync")
    os.utime(out / "a/SKILL.md", (0, 0))
    write(skills, {"b.md": markdown(body="New")})
    assert export(skills, "--sync").status == 0
    assert "New" in (out / "b/SKILL.md").read_text()
    assert (out / "a/SKILL.md").stat().st_mtime == 0


def test_sync_does_not_claim_an_identical_file_of_the_user_s(export, tmp_path, out):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "_s/same": "Same"})
    write(out, {"_s/same": "Same"})
    assert export(skills, "--sync").status == 0
    (skills / "_s/same").unlink()
    assert export(skills, "--sync", "--force").status == 0
    assert (out / "_s/same").read_text() == "Same"


@pytest.mark.parametrize("flags", [[], ["--sync"]], ids=["plain", "sync"])
def test_an_identical_skill_of_the_user_s_is_replaced_only_by_force(export, tmp_path, out, flags):
    files = {"a/SKILL.md": markdown(name="a")}
    write(out, files)
    status, _, errors = export(write(tmp_path / "skills", files), *flags)
    assert status == 1
    assert "already has a," in errors
    assert os.listdir(out) == ["a"]


def test_a_file_that_two_sources_share_is_replaced_only_by_force(export, tmp_path, out):
    one, two = (write(tmp_path / n, {f"{n}.md": markdown(), "_s/x": "Same"}) for n in "ab")
    export(one, "--sync")
    export(two, "--sync")
    write(one, {"_s/x": "New"})
    status, _, errors = export(one, "--sync")
    assert status == 1
    assert "already has _s/x," in errors
    assert errors.endswith("would be lost:\n  _s/x\n")
    assert export(one, "--sync", "--force").status == 0
    # The file is now the first source's alone.
    (one / "_s/x").unlink()
    assert export(one, "--sync").status == 0
    assert not (out / "_s").exists()


@pytest.mark.parametrize(
    "flags", [[], ["--sync"], ["--format", "plugin"]], ids=["plain", "sync", "plugin"]
)
def test_only_a_script_is_executable(export, tmp_path, out, flags):
    files = {"a/SKILL.md": markdown(), "a/run.sh": SCRIPT, "_s/shared.sh": SCRIPT}
    skills = write(tmp_path / "skills", files)
    (skills / "a/run.sh").chmod(0o755)
    (skills / "_s/shared.sh").chmod(0o755)
    assert export(skills, *flags).status == 0
    executable = {path.name for path in out.rglob("*") if path.is_file() and is_executable(path)}
    assert executable == {"run.sh", "shared.sh"}


def test_only_a_script_is_executable_in_a_site_s_archive(export, tmp_path, out):
    skills = write(tmp_path / "skills", {"a/SKILL.md": markdown(), "a/run.sh": SCRIPT})
    (skills / "a/run.sh").chmod(0o755)
    export(skills, "--format", "well-known")
    with tarfile.open(out / ".well-known/agent-skills/a.tar.gz") as archive:
        assert {each.name: each.mode for each in archive} == {"SKILL.md": 0o644, "run.sh": 0o755}


@windows_lacks("executable bit")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o755), (0o077, 0o700)])
def test_whoever_may_read_a_script_may_run_it(export, tmp_path, out, umask, mode):
    skills = write(tmp_path / "skills", {"a/SKILL.md": markdown(), "a/run.sh": SCRIPT})
    (skills / "a/run.sh").chmod(0o755)
    before = os.umask(umask)
    try:
        export(skills)
    finally:
        os.umask(before)
    assert stat.S_IMODE((out / "a/run.sh").stat().st_mode) == mode


@windows_lacks("executable bit")
def test_sync_restores_a_lost_executable_bit(export, tmp_path, out):
    skills = write(tmp_path / "skills", {"a/SKILL.md": markdown(), "a/run.sh": SCRIPT})
    (skills / "a/run.sh").chmod(0o755)
    export(skills, "--sync")
    assert export(skills, "--sync", "--check").status == 0
    (out / "a/run.sh").chmod(0o644)
    assert export(skills, "--sync", "--check").status == 1
    assert export(skills, "--sync").status == 0
    assert is_executable(out / "a/run.sh")


def test_not_even_force_puts_a_file_in_place_of_a_folder(export, tmp_path, out):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "_s/x": "X"})
    write(out, {"_s/x/mine": "Mine"})
    status, _, errors = export(skills, "--force")
    assert status == 1
    assert "is a folder" in errors
    assert tree(out) == {"_s/x/mine": b"Mine"}


@pytest.mark.parametrize(("source", "to"), [("skills", "skills/in"), ("out/a/skills", "out")])
def test_not_even_force_writes_into_the_source_or_over_it(cli, tmp_path, source, to):
    before = tree(write(tmp_path, {f"{source}/a.md": markdown()}))
    status, _, errors = cli("export", tmp_path / source, "--to", tmp_path / to, "--force")
    assert status == 2
    assert "overlaps" in errors
    assert tree(tmp_path) == before


def test_a_record_cannot_have_the_source_removed(export, out):
    skills = write(out / "skills", {"a.md": markdown()})
    export(skills, "--sync")
    record = json.loads((out / RECORD).read_text())
    record["formats"]["folders"]["skills"]["skills"] = {"files": {}}
    write(out, {RECORD: json.dumps(record)})
    assert export(skills, "--sync", "--force").status == 2
    assert (skills / "a.md").exists()


@pytest.mark.parametrize(
    ("version", "entry"),
    [
        (2, {}),
        (1, {RECORD: {"files": {}}}),
        (1, {"c": {"files": []}}),
        (1, {"../c": {"files": {}}}),
    ],
    ids=["newer", "lists itself", "no digests", "leads out"],
)
def test_a_record_with_one_fault_is_not_trusted_at_all(export, tmp_path, out, version, entry):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "b.md": markdown()})
    export(skills, "--sync")
    record = json.loads((out / RECORD).read_text()) | {"version": version}
    record["formats"]["folders"]["../skills"] |= entry
    write(out, {RECORD: json.dumps(record)})
    (skills / "b.md").unlink()
    assert export(skills, "--sync", "--force").status == 0
    assert (out / "b/SKILL.md").exists()


def test_a_file_that_the_user_has_deleted_is_not_reported_as_removed(export, tmp_path, out):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "_s/x": "X"})
    export(skills, "--sync")
    (skills / "_s/x").unlink()
    (out / "_s/x").unlink()
    assert json.loads(export(skills, "--sync", "--json").out)["removed"] == []


@windows_lacks("symbolic links without a privilege")
@pytest.mark.parametrize("kind", ["link", "dangling link", "pipe"])
def test_what_is_no_regular_file_is_the_user_s_work(export, tmp_path, out, kind):
    skills = write(tmp_path / "skills", {"a/SKILL.md": markdown(), "a/x.txt": "X"})
    export(skills, "--sync")
    (copy := out / "a/x.txt").unlink()
    if kind == "pipe":
        os.mkfifo(copy)
    else:
        copy.symlink_to(skills / ("a/x.txt" if kind == "link" else "gone"))
    assert export(skills, "--sync").err.endswith("would be lost:\n  a/x.txt\n")


def test_an_export_gives_the_signal_handlers_back(export, tmp_path):
    def handler(number, frame):
        pass

    before = signal.signal(signal.SIGTERM, handler)
    export(write(tmp_path / "skills", {"a.md": markdown()}))
    assert signal.signal(signal.SIGTERM, before) is handler


@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_signal_stops_the_writing_unless_ignored(export, tmp_path, out, monkeypatch, is_ignored):
    written, delivered, write_file = [], [], replace.write_file

    def write_and_signal(file, path):
        written.append(write_file(file, path))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(replace, "write_file", write_and_signal)
    handler = signal.SIG_IGN if is_ignored else lambda number, _: delivered.append(number)
    before = signal.signal(signal.SIGTERM, handler)
    try:
        status = export(write(tmp_path / "skills", {"a.md": markdown(), "b.md": markdown()})).status
    finally:
        signal.signal(signal.SIGTERM, before)
    assert status == (0 if is_ignored else 130)
    assert len(written) == (2 if is_ignored else 1)
    assert delivered == ([] if is_ignored else [signal.SIGTERM])
    assert sorted(os.listdir(out)) == (["a", "b"] if is_ignored else [])


def test_an_export_may_run_in_a_thread(export, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(export, write(tmp_path / "skills", {"a.md": markdown()}))
    assert done.result()[0] == 0


def test_the_folders_above_the_destination_are_made(cli, tmp_path):
    skills = write(tmp_path / "skills", {"a.md": markdown()})
    assert cli("export", skills, "--to", tmp_path / "x/y/z").status == 0


@pytest.mark.parametrize(("file", "to"), [("out/_s", "out"), ("out", "out/x/y")])
def test_the_file_that_is_in_the_way_is_named(cli, tmp_path, file, to):
    write(tmp_path, {file: "Mine", "skills/a.md": markdown(), "skills/_s/x/y": ""})
    errors = cli("export", tmp_path / "skills", "--to", tmp_path / to).err
    assert f"{tmp_path / file} is not a folder" in errors


def test_a_subpackage_is_not_taken_for_a_package_of_the_same_name(export, project, tmp_path, out):
    assert export(project.create({"a.md": markdown()}).root, "--sync").status == 0
    write(tmp_path, {"acme/__init__.py": "", "acme/demo/__init__.py": ""})
    assert export(tmp_path / "acme/demo", "--sync").status == 1
    assert (out / "a/SKILL.md").exists()


@windows_lacks("symbolic links without a privilege")
@pytest.mark.parametrize("flags", [[], ["--sync"]], ids=["plain", "sync"])
@pytest.mark.parametrize(
    ("loop", "to"),
    [("out", "out"), ("out", "out/below"), ("out/_s", "out")],
    ids=["the destination", "above it", "inside it"],
)
def test_a_link_loop_is_named(cli, tmp_path, loop, to, flags):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "_s/x": "X"})
    (link := tmp_path / loop).parent.mkdir(exist_ok=True)
    link.symlink_to(link)
    status, _, errors = cli("export", skills, "--to", tmp_path / to, "--force", *flags)
    assert status != 0
    assert f"{link} is not a folder" in errors
