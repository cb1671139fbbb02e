"""What a failed copy leaves in the workspace, and what the model is told."""

import os

import pytest

from hatch_skills import SkillError, SkillSet, Workspace
from support.platforms import posix_only
from support.projects import markdown, write
from support.sandbox import Sandbox, one_skill

pytestmark = posix_only

SKILLS = one_skill(x="")


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox(tmp_path / "sandbox")


def raising(error):
    def operation(*arguments):
        raise error

    return operation


@pytest.mark.parametrize(
    ("operation", "error", "reason"),
    [
        ("run", TimeoutError(), "the workspace raised TimeoutError"),
        ("write", SkillError("the disk is full"), ": the disk is full."),
    ],
    ids=["a command raises", "the upload raises"],
)
def test_an_operation_that_raises_ends_no_run(sandbox, operation, error, reason):
    setattr(sandbox, operation, raising(error))
    assert reason in sandbox.copy(SKILLS)


def test_a_load_whose_copy_fails_names_no_folder(sandbox):
    workspace = Workspace(sandbox.run, raising(SkillError("the disk is full")))
    assert "the disk is full" in workspace.ensure(SKILLS.conversation(workspace=True), "a")


@pytest.mark.parametrize(
    ("result", "reason"),
    [((0, "Who?"), "answered 'Who?'"), ((127, "sh:\n gone"), ": sh: gone."), ((9, ""), "status 9")],
    ids=["no marker", "an error", "silence"],
)
def test_a_shell_that_does_not_work(result, reason):
    workspace = Workspace(lambda command: result, print)
    assert reason in workspace.copy(SKILLS.conversation(loaded=["a"]))


def test_a_failure_is_noticed_without_an_exit_status(sandbox):
    sandbox.run = lambda command: (0, f"{command}\n{Sandbox.run(sandbox, command)[1]}")
    sandbox.write = lambda path, data: Sandbox.write(sandbox, path, b"No archive.")
    assert "could not be copied" in sandbox.copy(SKILLS)
    assert sandbox.uploads() == []


@pytest.mark.parametrize(("over", "calls"), [(0, 1), (1, 0)], ids=["at", "over"])
def test_no_sandbox_is_started_for_a_skill_over_100_mib(tmp_path, over, calls, caplog):
    folder, commands = write(tmp_path / "big", {"SKILL.md": markdown(name="big"), "x": ""}), []
    os.truncate(folder / "x", (100 << 20) - (folder / "SKILL.md").stat().st_size + over)
    workspace = Workspace(lambda command: commands.append(command) or (1, "Stop."), print)
    message = workspace.copy(SkillSet.from_path(folder).conversation(loaded=["big"]))
    assert len(commands) == calls
    assert message.count("could not be copied") == 1
    assert ("100 MiB" in caplog.text) == bool(over)


def test_an_upload_that_fills_the_disk_costs_no_other_skill_and_is_removed(sandbox):
    def write_until_full(path, data):
        Sandbox.write(sandbox, path, data[:5000])
        if len(data) > 5000:
            raise OSError("No space left")

    sandbox.write = write_until_full
    message = sandbox.copy(one_skill("big", noise=os.urandom(9000)) | SKILLS)
    assert "skill big could not be copied" in message
    assert sandbox.names() == ["a"]
    assert sandbox.uploads() == []


def test_the_next_load_tries_again(sandbox):
    chat, workspace = SKILLS.conversation(workspace=True), Workspace(sandbox.run, sandbox.write)
    sandbox.copies.write_text("In the way.")
    chat.load("a")
    assert "load it again" in workspace.copy(chat)
    sandbox.copies.unlink()
    chat.load("a")
    assert workspace.copy(chat) == ""
    assert (sandbox.folder_of(SKILLS) / "x").exists()


def test_a_file_in_place_of_the_skills_folder_stays(sandbox):
    write(sandbox.folder_of(SKILLS).parent, {"a": "Mine"})
    assert "is in the way" in sandbox.copy(SKILLS)
    assert sandbox.folder_of(SKILLS).read_text() == "Mine"


def test_a_skill_with_an_unreadable_file_still_loads(sandbox, tmp_path):
    source = write(tmp_path / "a", {"SKILL.md": markdown(body="BODY"), "x": ""})
    skills = SkillSet.from_path(source)
    (source / "x").unlink()
    assert skills.conversation(workspace=True).load("a").startswith("BODY")
    assert "the file is missing" in sandbox.copy(skills)
