"""Releases, packages, failed uploads and the model's own files, in one workspace."""

import random
import shutil

import pytest

from hatch_skills import SkillSet, Workspace
from support.platforms import posix_only
from support.projects import markdown, tree, write
from support.sandbox import Sandbox, folder_in

pytestmark = posix_only


class Killed(BaseException):
    """The agent's process ends, with no chance to clean up."""


class FlakySandbox(Sandbox):
    fault, share = None, 1.0

    def write(self, path, data):
        super().write(path, data[: int(len(data) * self.share)] if self.fault else data)
        if self.fault in (OSError, Killed):
            raise self.fault


class Chat:
    """A run on one release of one package. Both packages have `_shared`, and a skill `common`."""

    def __init__(self, sandbox, root, package, release):
        self.files = {"_shared/rate.txt": f"{package} {release}".encode()}
        for name in (package, "common"):
            self.files[f"{name}/SKILL.md"] = markdown(name=name).encode()
            self.files[f"{name}/data/own.txt"] = f"{name} {release}".encode()
        self.skills = SkillSet.from_path(write(root / f"{package}-{release}", self.files))
        self.chat = self.skills.conversation(workspace=True)
        self.workspace = Workspace(sandbox.run, sandbox.write)

    def load(self, name):
        """Return the skill's folder, or None if the model is told that the copy failed."""
        self.chat.load(name)
        if "could not be copied" in self.workspace.ensure(self.chat, name):
            return None
        return folder_in(self.skills.conversation(workspace=True).load(name), name)

    def copy_of(self, name):
        return {p: data for p, data in self.files.items() if p.startswith((f"{name}/", "_"))}


@pytest.mark.parametrize("seed", range(8))
def test_no_file_of_the_model_is_lost_and_each_folder_holds_its_version(tmp_path, seed):
    rng, sandbox = random.Random(seed), FlakySandbox(tmp_path / "sandbox")
    chats = [Chat(sandbox, tmp_path, package, n) for package in ("eu", "us") for n in (1, 2)]
    expected = {}  # By each folder that a load has named: all that its copy must hold.
    for step in range(40):
        action = rng.choice(["load", "load", "load", "write", "write", "remove"])
        if action == "load" or not expected:
            sandbox.fault = rng.choice([None, None, "silent", OSError, Killed])
            sandbox.share = rng.random()
            chat = rng.choice(chats)
            name = rng.choice(list(chat.skills))
            try:
                folder = chat.load(name)
            except Killed:
                folder = None
            assert folder or sandbox.fault
            if folder:
                expected[folder] = chat.copy_of(name) | expected.get(folder, {})
        else:
            folder = rng.choice(list(expected))
            own = sandbox.folder / folder
            if action == "write":
                path = f"{rng.choice([own.name, '_shared'])}/mine-{step}"
                write(own.parent, {path: b"Mine"})
                expected[folder][path] = b"Mine"
            else:  # The model removes the skill's folder, and a later load must bring it back.
                shutil.rmtree(own, ignore_errors=True)
                expected[folder] = {p: d for p, d in expected[folder].items() if p[0] == "_"}
        for folder, files in expected.items():
            assert tree((sandbox.folder / folder).parent) == files
