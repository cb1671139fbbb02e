import os
import signal

import pytest

from support.platforms import windows_lacks
from support.projects import markdown, python, tree, write


def test_shared_files_are_replaced_one_by_one_and_only_with_force(cli, tmp_path):
    skills = write(tmp_path / "skills", {"a.md": markdown(), "_s/x": "New", "_s/same": "Same"})
    out = write(tmp_path / "out", {"_s/x": "Old", "_s/same": "Same", "_s/theirs": "Theirs"})
    status, _, errors = cli("export", skills, "--to", out)
    assert (status, "already has _s/x," in errors, os.listdir(out)) == (1, True, ["_s"])
    assert cli("export", skills, "--to", out, "--force")[1].startswith("1 skill and 2 shared files")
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
    assert (done.returncode != 0, done.stderr) == (True, "")
    assert sorted(os.listdir(tmp_path / "out")) == list("abcd")
    assert sorted(tree(tmp_path / "out")) == [f"{name}/{file}" for name in "abcd"]


@windows_lacks("SIGKILL")
def test_after_a_kill_nothing_is_lost_and_the_next_export_says_where_it_is(export, cli, tmp_path):
    export("rename", signal.SIGKILL)
    status, _, errors = cli("export", tmp_path / "skills", "--to", tmp_path / "out", "--force")
    assert (status, ".hatch-skills-export exists" in errors) == (1, True)
    assert sorted(
        path.read_text() for path in (tmp_path / "out").rglob("old") if path.is_file()
    ) == list("abcd")
