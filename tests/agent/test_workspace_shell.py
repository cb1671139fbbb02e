"""The two commands of a copy: in each shell, and where the workspace is in a bad state."""

import os
import shlex
import shutil
import subprocess
import time

import pytest

from hatch_skills import SkillSet, Workspace, create_skill
from support.platforms import is_executable, posix_only
from support.projects import markdown, tree, write

pytestmark = posix_only

SKILLS = SkillSet([create_skill(name="a", description="A.", instructions="Go.", files={"x": ""})])


class Shell:
    """Like a hosted sandbox, it takes only absolute paths."""

    def __init__(self, tmp_path):
        self.folder = write(tmp_path / "wörk 日本 \\t $x [a] ", {"mine": ""})
        self.copies, self.bin = self.folder / ".hatch-skills", tmp_path / "bin"
        self.bin.mkdir()
        self.env = {"PATH": f"{self.bin}:{os.environ['PATH']}", "LC_ALL": "C"}
        self.outputs, self.before_each = [], ""

    def run(self, command):
        # With `exec`, what comes before the command has its process number.
        argv = ["/bin/sh", "-c", f"{self.before_each}\nexec {command}"]
        done = subprocess.run(argv, cwd=self.folder, env=self.env, capture_output=True, timeout=20)
        self.outputs.append((done.stdout + done.stderr).decode())
        return done.returncode, self.outputs[-1]

    def write(self, path, data):
        if not path.startswith("/"):
            raise ValueError(path)
        with open(path, "wb") as stream:
            stream.write(data)

    def copy(self, skills=SKILLS):
        self.outputs.clear()
        return Workspace(self.run, self.write).copy(skills.conversation(loaded=["a"]))

    def precede(self, program, code):
        """Run some code before each call of a program."""
        real = shlex.quote(shutil.which(program))
        write(self.bin, {program: f'#!/bin/sh\n{code}\nexec {real} "$@"'})
        (self.bin / program).chmod(0o755)

    def state(self):
        return sorted(os.listdir(self.copies / ".state"))


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.mark.parametrize("name", ["dash", "bash", "busybox"])
def test_odd_names_in_each_shell(shell, tmp_path, name):
    if not (program := shutil.which(name)):
        pytest.skip(f"needs {name}")
    (shell.bin / "sh").symlink_to(program)  # By this name, bash keeps to POSIX.
    if name == "busybox":
        for each in ("cat", "find", "mkdir", "mv", "rm", "rmdir", "sleep", "tar"):
            (shell.bin / each).symlink_to(program)
        shell.env["PATH"] = str(shell.bin)
    decoy = write(tmp_path / "decoy", {".hatch-skills/mine": ""})
    shell.env |= {"CDPATH": str(decoy), "missing": " ff"}
    odd = ["a/-it's $(x)", f"a/{'é' * 100}/{'b' * 150}", "_a b/x", "_[ab]/x", "_é/x"]
    for content in "12":
        folder = write(tmp_path / content, {"a/SKILL.md": markdown()} | dict.fromkeys(odd, content))
        (folder / odd[0]).chmod(0o755)
        assert shell.copy(skills := SkillSet.from_path(folder)) == ""
        assert shell.outputs[1] == ""
        assert [tree(shell.copies)[path] for path in odd] == [content.encode()] * len(odd)
    assert is_executable(shell.copies / odd[0])
    assert shell.copy(skills) == ""
    assert len(shell.outputs) == 1
    assert all(each.startswith("version-") for each in shell.state())


def test_a_version_in_the_environment_does_not_count(shell):
    shell.copy()
    shell.env["present"] = " " + (shell.copies / ".state/version-a").read_text()
    shutil.rmtree(shell.copies)
    shell.copy()
    assert (shell.copies / "a/x").exists()


def test_the_users_gitignore_stays(shell):
    write(shell.copies, {".gitignore": "mine"})
    assert shell.copy() == ""
    assert (shell.copies / ".gitignore").read_text() == "mine"


def test_a_scratch_folder_that_is_taken_is_left_alone(shell):
    # In containers, the shells of two runs often have the same process number.
    shell.before_each = "[ -d .hatch-skills ] || mkdir -p .hatch-skills/.state/tmp-$$/old"
    assert shell.copy() == ""
    assert len(list(shell.copies.glob(".state/tmp-*/old"))) == 1


def test_a_folder_that_cannot_be_written(shell):
    shell.copy()
    # Root ignores a folder's mode.
    shell.precede("mkdir", '[ "$1" = -p ] || exit 1')
    assert shell.copy() == ""
    shutil.rmtree(shell.copies / "a")
    assert "/.hatch-skills is not writable" in shell.copy()


def test_a_scratch_folder_that_has_become_a_link(shell, monkeypatch):
    def write_through_a_link(path, data):
        Shell.write(shell, path, data)
        os.rename(scratch := os.path.dirname(path), shell.folder / "users")
        os.symlink(shell.folder / "users", scratch)

    monkeypatch.setattr(shell, "write", write_through_a_link)
    assert "is a link" in shell.copy()
    assert os.listdir(shell.folder / "users") == ["files.tar"]


def test_a_failed_unpacking_leaves_nothing(shell):
    shell.precede("tar", "exit 2")
    assert "could not be copied" in shell.copy()
    assert shell.state() == []


@pytest.mark.parametrize("target", ["nowhere", "../users"])
def test_a_link_in_place_of_a_copy_is_replaced(shell, target):
    shell.copy()
    (shell.copies / "a").rename(shell.folder / "users")
    (shell.copies / "a").symlink_to(target)
    assert shell.copy() == ""
    assert not (shell.copies / "a").is_symlink()


def test_a_record_that_is_a_pipe_stalls_no_inventory(shell):
    write(shell.copies, {"b/x": "", ".state/mine": ""})
    os.mkfifo(shell.copies / ".state/version-b")
    assert shell.copy() == ""


def test_a_lock_that_was_left_is_waited_for_and_then_removed(shell):
    (shell.copies / ".state/lock").mkdir(parents=True)
    shell.env["tries"] = "99"
    started = time.monotonic()
    assert shell.copy() == ""
    assert time.monotonic() - started > 1
    assert shell.state() == ["version-a"]


def test_a_sleep_that_takes_only_whole_seconds(shell):
    (shell.copies / ".state/lock").mkdir(parents=True)
    shell.precede("sleep", '[ "$1" = 1 ] && rmdir .state/lock; exit')
    assert shell.copy() == ""


@pytest.mark.parametrize(
    ("program", "code"),
    [
        # What a run does that has stopped waiting for the lock.
        ("mv", '[ "$1" != -f ] || rmdir .state/lock'),
        ("mv", '[ "$1" != ./a ] || rm -r a'),
        ("mv", '[ "$2" != ./ ] || cp -R "$1" .'),
        # Another run removes its scratch folder during the sweep.
        ("find", "exit 1"),
    ],
)
def test_another_run_that_comes_between_fails_no_copy(shell, program, code):
    write(shell.copies, {"a/old": ""})
    shell.precede(program, code)
    assert shell.copy() == ""
    assert sorted(os.listdir(shell.copies / "a")) == ["SKILL.md", "x"]
    assert set(shell.state()) <= {"version-a"}


@pytest.mark.parametrize("refused", ['"$1" = ./a', '"$2" = ./'])
def test_a_move_that_fails_is_reported(shell, refused):
    write(shell.copies, {"a/old": ""})
    shell.precede("mv", f"[ ! {refused} ] || exit 1")
    assert "could not be copied" in shell.copy()


def test_an_old_copy_that_cannot_be_removed_fails_no_copy(shell):
    # The model has made one of its folders read-only.
    shell.precede("rm", '[ "$1" != -rf ] || exit 1')
    assert shell.copy() == ""


def test_the_sweep_takes_only_old_scratch_folders(shell):
    write(shell.copies, {".state/version-b": "", ".state/tmp-1/new/b/tmp-own": ""})
    for path in ("version-b", "tmp-1/new/b/tmp-own"):
        os.utime(shell.copies / ".state" / path, (0, 0))
    shell.copy()
    assert (shell.copies / ".state/version-b").exists()
    assert (shell.copies / ".state/tmp-1/new/b/tmp-own").exists()
