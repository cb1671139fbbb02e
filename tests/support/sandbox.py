"""A workspace that is a folder with a real shell."""

import re
import subprocess

from hatch_skills import SkillSet, Workspace, create_skill
from support.projects import write


def one_skill(name="a", body="Go.", **files):
    return SkillSet([create_skill(name=name, description="A.", instructions=body, files=files)])


def folder_in(text, name):
    """Return the relative path that a text gives last for a skill's folder."""
    return re.findall(rf"\.hatch-skills/{name}-[0-9a-f]{{12}}/{name}", text)[-1]


def relative_folder(skills, name):
    return folder_in(skills.conversation(workspace=True).load(name), name)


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
        """Act as a new run of a conversation, in which these skills or else all are loaded."""
        self.calls.clear()
        chat = skills.conversation(loaded=loaded or skills, workspace=True)
        return Workspace(self.run, self.write).copy(chat)

    def folder_of(self, skills, name="a"):
        return self.folder / relative_folder(skills, name)

    def names(self):
        """Return the skills that have a copy."""
        return sorted(each.name.rpartition("-")[0] for each in self.copies.glob("[!.]*"))

    def uploads(self):
        return sorted(each.name for each in self.copies.glob(".upload-*"))
