import json
import os
import signal
import threading
from pathlib import Path
from unittest.mock import Mock

import pytest

from hatch_skills._tasks import replace
from hatch_skills._tasks.export import sync
from support.faults import obey_permissions
from support.platforms import windows_lacks
from support.projects import markdown, python, tree, write


def test_shared_files_are_replaced_one_by_one_and_only_with_force(cli, tmp_path):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "_s/x": "New", "_s/same": "Same"})
    out = write(tmp_path / "out", {"_s/x": "Old", "_s/same": "Same", "_s/theirs": "Theirs"})
    status, _, errors = cli("export", skills, "--to", out)
    assert status == 1
    assert "already has _s/x," in errors
    assert os.listdir(out) == ["_s"]
    assert cli("export", skills, "--to", out, "--force").out.startswith(
        "1 skill and 2 shared files"
    )
    assert tree(out / "_s") == {"x": b"New", "same": b"Same", "theirs": b"Theirs"}


SIGNALLED = """
import os, pathlib, signal, sys
from hatch_skills._cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
step, calls = pathlib.Path.{step}, []
def signalling(*arguments, **options):
    calls.append(step(*arguments, **options))
    if len(calls) >= 3:
        signal.raise_signal({number})
pathlib.Path.{step} = signalling
sys.exit(main(["export", "skills/", "--to", "out", "--force"]))
"""


@pytest.fixture
def export(tmp_path):
    write(
        tmp_path,
        {f"skills/{n}.md": markdown() for n in "abcd"} | {f"out/{n}/old": n for n in "abcd"},
    )
    return lambda step, number: python(
        "-c", SIGNALLED.format(step=step, number=int(number)), cwd=tmp_path, check=False
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("step", "file"), [("mkdir", "old"), ("rename", "SKILL.md")])
def test_repeated_signals_leave_all_the_old_or_all_the_new(export, tmp_path, number, step, file):
    done = export(step, number)
    assert done.returncode != 0
    assert done.stderr == ""
    assert sorted(os.listdir(tmp_path / "out")) == list("abcd")
    assert sorted(tree(tmp_path / "out")) == [f"{name}/{file}" for name in "abcd"]


@windows_lacks("SIGKILL")
def test_after_a_kill_nothing_is_lost_and_the_next_export_says_where_it_is(
    export, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(replace, "_WAIT_SECONDS", 0.1)
    export("rename", signal.SIGKILL)
    status, _, errors = cli("export", tmp_path / "skills", "--to", tmp_path / "out", "--force")
    assert status == 1
    assert ".hatch-skills-export exists" in errors
    assert sorted(
        path.read_text() for path in (tmp_path / "out").rglob("old") if path.is_file()
    ) == list("abcd")


def test_a_second_run_waits_for_one_that_has_read_the_record(cli, tmp_path, monkeypatch):
    out, read_export_record = tmp_path / "out", sync.read_export_record
    first, second = (
        ["export", write(tmp_path / name, {f"{name}.md": markdown()}), "--to", out, "--sync"]
        for name in "xy"
    )
    other_run = threading.Thread(target=cli, args=second)

    def overtaken(folder):
        record = read_export_record(folder)
        if other_run.ident is None:
            other_run.start()
            other_run.join(1)
        return record

    monkeypatch.setattr(sync, "read_export_record", overtaken)
    assert cli(*first).status == 0
    other_run.join()
    record = json.loads((out / ".hatch-skills.json").read_text())
    assert list(record["formats"]["folders"]) == ["../x", "../y"]
    assert sorted(os.listdir(out)) == [".hatch-skills.json", "x", "y"]


def test_a_signal_ends_the_wait_and_leaves_the_other_runs_lock(cli, tmp_path, monkeypatch):
    write(tmp_path, {"skills/a.md": markdown(), "out/.hatch-skills-export/old/a": "Old"})
    naps = []
    monkeypatch.setattr("time.sleep", lambda _: naps.append(signal.raise_signal(signal.SIGINT)))
    assert cli("export", tmp_path / "skills", "--to", tmp_path / "out").status == 130
    assert len(naps) == 1
    assert tree(tmp_path / "out") == {".hatch-skills-export/old/a": b"Old"}


@pytest.fixture
def sync_as_user(tmp_path):
    """Syncs `skills` to `out`, which starts with a current copy, without root's privileges."""

    def sync_as_user():
        call = "-m", "hatch_skills", "export", "skills/", "--to", "out", "--sync"
        return python(*call, cwd=tmp_path, check=False, preexec_fn=obey_permissions)

    write(tmp_path / "skills", {"a/SKILL.md": markdown(), "a/deep/er/x.txt": "Old"})
    assert sync_as_user().returncode == 0
    return sync_as_user


def test_a_read_only_subfolder_is_replaced_and_leaves_nothing(sync_as_user, tmp_path):
    for folder in ("deep/er", "deep"):
        (tmp_path / "out/a" / folder).chmod(0o555)
    write(tmp_path, {"skills/a/deep/er/x.txt": "New"})
    done = sync_as_user()
    assert done.returncode == 0
    assert done.stderr == ""
    assert sorted(os.listdir(tmp_path / "out")) == [".hatch-skills.json", "a"]


@pytest.mark.parametrize(
    ("folder", "said"), [("out", "write to out:"), ("out/a", "replace out/a:")]
)
def test_a_read_only_folder_fails_only_a_run_that_must_change_it(
    sync_as_user, tmp_path, folder, said
):
    (tmp_path / folder).chmod(0o555)
    assert sync_as_user().returncode == 0
    before = tree(write(tmp_path, {"skills/a/deep/er/x.txt": "New"}))
    assert f"Cannot {said} Permission denied" in sync_as_user().stderr
    assert tree(tmp_path) == before
    assert sorted(os.listdir(tmp_path / "out")) == [".hatch-skills.json", "a"]


@windows_lacks("symbolic links without a privilege")
def test_deleting_a_read_only_folder_changes_nothing_behind_its_links(tmp_path):
    (mine := tmp_path / "mine").mkdir(0o500)
    (old := tmp_path / "old").mkdir()
    (old / "link").symlink_to(mine)
    replace._make_deletable(old)
    assert mine.stat().st_mode & 0o777 == 0o500


def test_what_cannot_be_deleted_is_named_and_blocks_no_later_run(cli, tmp_path, monkeypatch):
    write(tmp_path, {"skills/a.md": markdown(), "out/a/old": ""})
    call = "export", tmp_path / "skills", "--to", tmp_path / "out", "--force"
    with monkeypatch.context() as patch:
        patch.setattr(replace, "shutil", Mock())
        status, _, errors = cli(*call)
    [rest] = (tmp_path / "out").glob(".*")
    assert status == 0
    assert f"remain in {rest}" in errors
    assert cli(*call).status == 0


def test_old_files_that_cannot_be_moved_back_are_kept(cli, tmp_path, monkeypatch):
    write(tmp_path, {"skills/a.md": markdown(), "out/a/old": "Mine"})

    def only_away(origin, destination):
        if destination == tmp_path / "out/a":
            raise PermissionError
        os.rename(origin, destination)

    monkeypatch.setattr(Path, "rename", only_away)
    assert cli("export", tmp_path / "skills", "--to", tmp_path / "out", "--force").status == 1
    assert (tmp_path / "out/.hatch-skills-export/old/a/old").read_text() == "Mine"
