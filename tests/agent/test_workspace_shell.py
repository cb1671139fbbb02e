"""The two commands of a copy: in each shell, and where the workspace is in a bad state."""

import os
import shlex
import shutil
import subprocess

import pytest

from hatch_skills import SkillSet, Workspace
from support.platforms import is_executable, posix_only
from support.projects import markdown, tree, write
from support.sandbox import one_skill, relative_folder

pytestmark = posix_only

SKILLS = one_skill(x="")


class Shell:
    """Like a hosted sandbox, it takes only absolute paths."""

    def __init__(self, tmp_path):
        self.folder = write(tmp_path / "wörk 日本 \\t $x [a] ", {"mine": ""})
        self.copies, self.bin = self.folder / ".hatch-skills", tmp_path / "bin"
        self.bin.mkdir()
        self.env = {"PATH": f"{self.bin}:{os.environ['PATH']}", "LC_ALL": "C"}
        self.outputs, self.uploads = [], []

    def run(self, command):
        argv = ["/bin/sh", "-c", command]
        done = subprocess.run(argv, cwd=self.folder, env=self.env, capture_output=True, timeout=20)
        self.outputs.append((done.stdout + done.stderr).decode())
        return done.returncode, self.outputs[-1]

    def write(self, path, data):
        if not path.startswith("/"):
            raise ValueError(path)
        self.uploads.append(data)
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

    def keep_only(self, *programs, provider=None):
        for each in programs:
            (self.bin / each).symlink_to(provider or shutil.which(each))
        self.env["PATH"] = str(self.bin)

    def use(self, name):
        if not (program := shutil.which(name)):
            pytest.skip(f"needs {name}")
        if name == "busybox":
            self.keep_only(*PROGRAMS, "gzip", provider=program)
        else:
            (self.bin / "sh").symlink_to(program)  # By this name, bash keeps to POSIX.

    def own(self, skills=SKILLS):
        return self.folder / relative_folder(skills, "a")


PROGRAMS = ("sh", "cat", "find", "mkdir", "mv", "rm", "tar")


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.mark.parametrize("name", ["dash", "bash", "busybox"])
def test_odd_names_in_each_shell(shell, tmp_path, name):
    shell.use(name)
    decoy = write(tmp_path / "decoy", {".hatch-skills/mine": ""})
    shell.env |= {"CDPATH": str(decoy)}
    odd = ["a/-it's $(x)", f"a/{'é' * 100}/{'b' * 150}", "_a b/x", "_[ab]/x", "_é/x"]
    for content in "12":
        folder = write(tmp_path / content, {"a/SKILL.md": markdown()} | dict.fromkeys(odd, content))
        (folder / odd[0]).chmod(0o755)
        skills = SkillSet.from_path(folder)
        assert shell.copy(skills) == ""
        assert shell.outputs[1] == "hatch-skills:unpacked\n"
        copy = shell.own(skills).parent
        assert [tree(copy)[path] for path in odd] == [content.encode()] * len(odd)
    assert is_executable(copy / odd[0])
    assert shell.copy(skills) == ""
    assert len(shell.outputs) == 1
    assert not list(shell.copies.glob(".upload-*"))


@pytest.mark.parametrize("name", ["dash", "bash", "busybox"])
def test_a_folder_that_the_model_made_first_gets_the_skills_files(shell, name):
    shell.use(name)
    odd = dict.fromkeys([".env.example", "..x", "[a] b/-c", "scripts/x", "scripts/edited"], "Ours")
    skills, mine = one_skill(**odd), {"out.txt": "Mine", "scripts/edited": "Mine"}
    write(shell.own(skills), mine)
    assert shell.copy(skills) == ""
    expected = {path: text.encode() for path, text in (odd | mine).items()}
    assert tree(shell.own(skills)) == expected | {"SKILL.md": skills["a"].read_bytes("SKILL.md")}


def test_a_folder_is_not_filled_through_a_link(shell):
    skills, users = one_skill(**{"scripts/x": ""}), write(shell.folder / "users", {"mine": ""})
    (write(shell.own(skills), {"out.txt": ""}) / "scripts").symlink_to(users)
    assert "scripts is a link" in shell.copy(skills)
    assert os.listdir(users) == ["mine"]


def test_a_full_disk_leaves_no_empty_gitignore(shell):
    shell.precede("sh", "trap '' XFSZ; ulimit -f 0")
    assert "could not be copied" in shell.copy()
    (shell.bin / "sh").unlink()
    assert shell.copy() == ""
    assert (shell.copies / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("has_gzip", [True, False], ids=["gzip", "no gzip"])
def test_the_archive_is_compressed_if_the_sandbox_has_gzip(shell, has_gzip):
    shell.keep_only(*PROGRAMS, *["gzip"] * has_gzip)
    assert shell.copy(skills := one_skill(x="<a/>" * 9000)) == ""
    assert (len(shell.uploads[0]) < 9000) == has_gzip
    assert (shell.own(skills) / "x").stat().st_size == 36_000


def test_an_archive_that_is_cut_between_two_files_is_refused(shell):
    shell.keep_only(*PROGRAMS)
    shell.write = lambda path, data: Shell.write(shell, path, data[:1024])
    assert "cut off" in shell.copy()
    assert not shell.own().exists()


def test_a_digest_in_the_environment_does_not_count(shell):
    shell.env["present"] = " " + shell.own().parent.name[-12:]
    shell.copy()
    assert (shell.own() / "x").exists()


def test_the_users_gitignore_stays(shell):
    write(shell.copies, {".gitignore": "mine"})
    assert shell.copy() == ""
    assert (shell.copies / ".gitignore").read_text() == "mine"


def test_a_scratch_folder_that_has_become_a_link(shell):
    def write_and_link(path, data):
        Shell.write(shell, path, data)
        os.symlink(write(shell.folder / "users", {"x": ""}), path.removesuffix(".tar"))

    shell.write = write_and_link
    assert "could not be copied" in shell.copy()
    assert os.listdir(shell.folder / "users") == ["x"]


@pytest.mark.parametrize("program", ["tar", "mv"])
def test_a_failed_unpacking_leaves_no_file(shell, program):
    shell.precede(program, "exit 2")
    assert "could not be copied" in shell.copy()
    assert sorted(tree(shell.copies)) == [".gitignore", ".ignore"]


def test_a_copy_that_is_killed_between_two_moves_is_made_again(shell, tmp_path):
    files = {"a/SKILL.md": markdown(), "a/x": "", "_shared/x": "", "z/SKILL.md": markdown()}
    files["a/SKILL.md"] = markdown(body="See ../z/.")
    skills = SkillSet.from_path(write(tmp_path / "skills", files))
    shell.precede("mv", "case $1 in */z) kill -9 $PPID; exit ;; esac")
    assert "could not be copied" in shell.copy(skills)
    (shell.bin / "mv").unlink()
    assert shell.copy(skills) == ""
    assert sorted(tree(shell.own(skills).parent)) == sorted(files)


@pytest.mark.parametrize(
    ("program", "code"),
    [("mv", 'cp -R "$1" "$2"'), ("find", "exit 1")],
    ids=["it moves the skill in first", "it removes its upload during the sweep"],
)
def test_another_run_that_comes_between_fails_no_copy(shell, program, code):
    shell.precede(program, code)
    assert shell.copy() == ""
    assert sorted(os.listdir(shell.own())) == ["SKILL.md", "x"]


def test_the_sweep_takes_only_old_uploads_and_needs_no_free_space(shell):
    shell.precede("tar", "exit 2")
    write(shell.copies, {".upload-1.tar": "", ".upload-2.tar": "", "b/.upload-own": ""})
    for path in (".upload-1.tar", "b/.upload-own", "b"):
        os.utime(shell.copies / path, (0, 0))
    shell.copy()
    assert sorted(each.name for each in shell.copies.rglob(".upload-*")) == [
        ".upload-2.tar",
        ".upload-own",
    ]
