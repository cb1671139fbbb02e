"""What a model is told when a copy into the workspace fails."""

import io
import os
import tarfile

import pytest

from hatch_skills import SkillError, SkillSet, Workspace, create_skill
from support.projects import markdown, write

SKILLS = SkillSet([create_skill(name="a", description="A.", instructions="Go.", files={"x": ""})])


def raising(error):
    def operation(*arguments):
        raise error

    return operation


def lacking_everything(command):
    return 0, f"hatch-skills: {command.rpartition(' hatch-skills ')[2]}:1:/work"


@pytest.mark.parametrize(
    ("run", "upload", "reason"),
    [
        (raising(TimeoutError()), print, "the workspace raised TimeoutError"),
        (lacking_everything, raising(SkillError("the disk is full")), ": the disk is full."),
    ],
)
def test_an_operation_that_raises_ends_no_run(run, upload, reason):
    assert reason in Workspace(run, upload).copy(SKILLS.conversation(loaded=["a"]))


@pytest.mark.parametrize(("over", "calls"), [(0, 1), (1, 0)])
def test_no_sandbox_is_started_for_a_skill_over_100_mib(tmp_path, over, calls):
    folder, commands = write(tmp_path / "big", {"SKILL.md": markdown(name="big"), "x": ""}), []
    os.truncate(folder / "x", (100 << 20) - (folder / "SKILL.md").stat().st_size + over)
    workspace = Workspace(lambda command: commands.append(command) or (1, "Stop."), print)
    message = workspace.copy(SkillSet.from_path(folder).conversation(loaded=["big"]))
    assert len(commands) == calls
    assert message.count("could not be copied") == 1


def test_the_archive_lets_only_its_owner_write():
    uploads = []
    workspace = Workspace(lacking_everything, lambda path, data: uploads.append(data))
    assert workspace.copy(SKILLS.conversation(loaded=["a"])) == ""
    with tarfile.open(fileobj=io.BytesIO(uploads[0])) as archive:
        assert {member.mode for member in archive} == {0o644}
