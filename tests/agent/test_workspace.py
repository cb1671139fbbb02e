"""Copying skills into a workspace, with a real shell and `tar`."""

import asyncio
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, Workspace, create_skill, load_skills
from support.platforms import is_executable, posix_only
from support.projects import markdown, tree, write

pytestmark = posix_only

ODD = "assets/-it's $(touch oops) é.bin"
FILES = {
    "plain.md": markdown(body="Only words, and ${SKILL_DIR}."),
    "sums/SKILL.md": markdown(body="Run ${SKILL_DIR}/add $ARGUMENTS, ../rates/a, ../staff/pay."),
    "sums/add": "#!/bin/sh\n",
    f"sums/{ODD}": bytes(range(256)),
    "rates/SKILL.md": markdown(body="See ../other/a."),
    "other/SKILL.md": markdown(),
    "staff/SKILL.md": markdown(disable_model_invocation="true"),
    "_shared/rate.txt": "1",
}

# Stands in for a program, and ends the shell that calls it once too often.
KILLER = """#!/bin/sh
[ $(wc -l < {calls}) -lt {passes} ] || {{ kill -9 $PPID; exit; }}
echo >> {calls}
exec {program} "$@"
"""
SLOW_RECORD = """#!/bin/sh
[ "$1" != -f ] || sleep 0.5
exec {program} "$@"
"""


class Sandbox:
    def __init__(self, folder):
        self.folder, self.calls = write(folder, {"mine.txt": "Mine"}), []
        self.copies = folder / ".hatch-skills"

    def run(self, command):
        self.calls.append(command)
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True)
        return done.returncode, f"Welcome!\n{done.stdout}{done.stderr}"

    def write(self, path, data):
        self.calls.append(path)
        (self.folder / path).write_bytes(data)

    def copy(self, skills, *loaded):
        """Act as a new run of a conversation."""
        self.calls.clear()
        return Workspace(self.run, self.write).copy(skills.conversation(loaded=loaded))

    def entries(self):
        return sorted(each.name for each in self.copies.iterdir() if each.name[0] != ".")


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox(tmp_path / "a sandbox")


@pytest.fixture
def release(tmp_path_factory):
    return lambda files: SkillSet.from_path(write(tmp_path_factory.mktemp("skills"), files))


def one_file(name="a", **files):
    return SkillSet([create_skill(name=name, description="A.", instructions="Go.", files=files)])


@pytest.mark.parametrize("options", ["", "keep-layout = true"])
@pytest.mark.parametrize("way", ["installed", "zip", "checkout"])
def test_the_copy_has_the_layout_of_as_directory(project, on_path, sandbox, way, options):
    (project.create(FILES, options).folder / "sums/add").chmod(0o755)
    ways = {"installed": project.install, "zip": project.wheel}
    on_path(ways[way]() if way in ways else project.root / "src")
    skills = load_skills("demo")
    assert sandbox.copy(skills, "sums") == ""
    with skills.select("sums", "rates").as_directory() as expected:
        copied = {path: data for path, data in tree(sandbox.copies).items() if path[0] != "."}
        assert copied == tree(expected)
    assert is_executable(sandbox.copies / "sums/add")
    assert not is_executable(sandbox.copies / "sums" / ODD)
    assert not (sandbox.copies / "sums/add").stat().st_mode & 0o022, "only its owner may change it"
    assert (sandbox.copies / "sums/add").stat().st_mtime > 1e9, "zip refuses a date before 1980"
    assert (sandbox.copies / ".gitignore").read_text() == "*\n"
    assert sorted(os.listdir(sandbox.folder)) == [".hatch-skills", "mine.txt"]
    assert len(sandbox.calls) == 3
    assert not [call for call in sandbox.calls if "sums" in call or "_shared" in call]


def test_a_load_names_the_folder_and_inserted_text_stays(release):
    chat = release(FILES).conversation(workspace=True)
    text = chat.command("/sums ${SKILL_DIR}")
    assert text.startswith("Run .hatch-skills/sums/add ${SKILL_DIR},")
    assert "PYTHONPATH" in text
    assert chat.load("plain") == "Only words, and ${SKILL_DIR}."
    assert "run_skill_script" not in chat.tool_names


def test_a_workspace_excludes_a_runner(tmp_path):
    with pytest.raises(SkillError, match="not both"):
        one_file().conversation(LocalRunner(tmp_path), workspace=True)


def test_calls_are_made_only_for_what_is_new_to_the_run(release, sandbox):
    chat, workspace = release(FILES).conversation(), Workspace(sandbox.run, sandbox.write)
    counts = []
    for name in ("plain", "staff", "sums", "rates", "other"):
        chat.load(name)
        sandbox.calls.clear()
        assert workspace.copy(chat) == ""
        counts.append(len(sandbox.calls))
    assert counts == [0, 0, 3, 3, 0]
    assert sandbox.entries() == ["_shared", "other", "rates", "staff", "sums"]
    sandbox.copy(release(FILES), *chat.loaded)
    assert len(sandbox.calls) == 1
    assert not list(sandbox.copies.glob(".state/tmp-*"))


@pytest.mark.parametrize("change", [None, "sums/new", "_shared/rate.txt", "mode"])
def test_only_another_version_replaces_the_models_work(release, sandbox, tmp_path, change):
    sandbox.copy(release(FILES), "sums")
    write(sandbox.copies, {"sums/own": ""})
    folder = write(tmp_path / "next", FILES | ({change: "2"} if change and "/" in change else {}))
    if change == "mode":
        (folder / "sums/add").chmod(0o755)
    assert sandbox.copy(SkillSet.from_path(folder), "sums") == ""
    assert (sandbox.copies / "sums/own").exists() == (change is None)
    assert tree(sandbox.copies / "_shared") == tree(folder / "_shared")


def test_a_copy_that_the_model_removed_comes_back(sandbox):
    sandbox.copy(one_file(x="1"), "a")
    shutil.rmtree(sandbox.copies / "a")
    sandbox.copy(one_file(x="1"), "a")
    assert (sandbox.copies / "a/x").exists()


@pytest.mark.parametrize("stop", ["upload", "tar", "first mv", "second mv", "third mv"])
@pytest.mark.parametrize("then", ["old", "new"])
def test_a_copy_that_was_cut_off_is_made_again(sandbox, tmp_path, monkeypatch, stop, then):
    sandbox.copy(one_file(old=""), "a")
    with monkeypatch.context() as patch:
        if stop == "upload":
            patch.setattr(sandbox, "write", lambda p, data: Sandbox.write(sandbox, p, data[:1200]))
        else:
            order, _, program = stop.rpartition(" ")
            passes = ["first", "second", "third"].index(order or "first")
            killer = KILLER.format(
                passes=passes, calls=tmp_path / "calls", program=shutil.which(program)
            )
            write(tmp_path, {f"bin/{program}": killer, "calls": ""})
            (tmp_path / "bin" / program).chmod(0o755)
            patch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        assert "could not be copied" in sandbox.copy(one_file(new=""), "a")
    assert sandbox.copy(one_file(**{then: ""}), "a") == ""
    assert sorted(os.listdir(sandbox.copies / "a")) == ["SKILL.md", then]


def test_only_old_scratch_folders_are_removed(sandbox):
    write(sandbox.copies, {".state/tmp-1/files.tar": "", ".state/tmp-2/files.tar": ""})
    os.utime(sandbox.copies / ".state/tmp-1", (0, 0))
    sandbox.copy(one_file(x=""), "a")
    assert [each.name for each in sandbox.copies.glob(".state/tmp-*")] == ["tmp-2"]


def test_runs_that_share_a_workspace_may_copy_at_once(release, sandbox):
    skills = release(FILES)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: sandbox.copy(skills, "sums"), range(8))) == {""}
    assert sorted(os.listdir(sandbox.copies / "sums")) == ["SKILL.md", "add", "assets"]


def test_a_copy_under_way_is_not_replaced_by_another_run(sandbox, tmp_path, monkeypatch):
    # The first run stalls after it has moved the skill into place, before it records the version.
    write(tmp_path, {"bin/mv": SLOW_RECORD.format(program=shutil.which("mv"))})
    (tmp_path / "bin/mv").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(sandbox.copy, one_file(x=""), "a")
        while not (sandbox.copies / "a").exists() and not first.done():
            time.sleep(0.01)
        write(sandbox.copies, {"a/own": ""})
        assert sandbox.copy(one_file(x=""), "a") == ""
    assert first.result() == ""
    assert (sandbox.copies / "a/own").exists()


@pytest.mark.parametrize("link", ["", "/.gitignore", "/.state", "/a", "/.state/version-a"])
def test_nothing_is_written_through_a_link(sandbox, link):
    users = write(sandbox.folder / "users", {"a/x": "Mine"})
    (path := sandbox.folder / f".hatch-skills{link}").parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(users / "new" if link == "/.gitignore" else users)
    message = sandbox.copy(one_file(x="Ours"), "a")
    assert tree(users) == {"a/x": b"Mine"}
    if link.endswith("a"):  # The link itself is replaced.
        assert (sandbox.copies / "a/x").read_text() == "Ours"
    else:
        assert f".hatch-skills{link} is a link" in message


@pytest.mark.parametrize(("path", "entries"), [("rate.txt", ["_shared", "a"]), ("more.txt", None)])
def test_two_packages_share_a_folder_unless_a_file_differs(release, sandbox, path, entries):
    first = release({"a/SKILL.md": markdown(), "a/x": "", "_shared/rate.txt": "1"})
    second = release({"b/SKILL.md": markdown(), "b/x": "", f"_shared/{path}": "2"})
    chat, workspace = (first | second).conversation(), Workspace(sandbox.run, sandbox.write)
    chat.load("a")
    workspace.copy(chat)
    chat.load("b")
    assert ("differs" in workspace.copy(chat)) == bool(entries)
    assert sandbox.entries() == (entries or ["_shared", "a", "b"])
    assert (sandbox.copies / "_shared/rate.txt").read_text() == "1"


def test_a_skill_over_the_limit_fails_alone(release, sandbox, tmp_path, caplog):
    folder = write(tmp_path / "big", {"SKILL.md": markdown(), "weights": ""})
    os.truncate(folder / "weights", 100 << 20)
    message = sandbox.copy(SkillSet.from_path(folder) | one_file(x=""), "big", "a")
    assert "skill big could not be copied" in message
    assert "100 MiB. Open them with read_skill_file" in message
    assert "100 MiB" in caplog.text
    assert sandbox.entries() == ["a"]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("refused", ["relative", "all"])
def test_async_operations_that_refuse_a_path(sandbox, is_async, refused):
    async def run(command):
        return sandbox.run(command)

    async def upload(path, data):
        if refused == "all" or not path.startswith("/"):
            raise OSError("token=sesame")
        sandbox.write(path, data)

    chat, workspace = one_file(x="").conversation(loaded=["a"]), Workspace(run, upload)
    message = asyncio.run(workspace.acopy(chat)) if is_async else workspace.copy(chat)
    assert (sandbox.copies / "a/x").exists() == (refused == "relative")
    assert ("the workspace raised OSError" in message) == (refused == "all")
    assert "sesame" not in message
    assert workspace.copy(chat) == "", "a failure is reported once"


@pytest.mark.parametrize(
    ("result", "reason"),
    [((0, "Who?"), "answered 'Who?'"), ((127, "sh:\n gone"), ": sh: gone."), ((9, ""), "status 9")],
)
def test_a_shell_that_does_not_work(result, reason):
    workspace = Workspace(lambda command: result, print)
    assert reason in workspace.copy(one_file(x="").conversation(loaded=["a"]))
