"""What a script is given of the agent's environment, import path and programs."""

import os
import shutil
import site
import sys
from pathlib import Path

import pytest

from hatch_skills import LocalRunner, SkillError, create_skill
from support.platforms import posix_only
from support.projects import write


def skill_with(text, path="go"):
    return create_skill(name="a", description="A.", instructions="", files={path: text})


def command_for(folder, text="", path="go.py", **options):
    """Return the command that a runner would start."""
    seen = []

    def wrap(command):
        seen.append(command)
        raise SkillError("Not now.")

    with pytest.raises(SkillError, match="Not now"):
        LocalRunner(folder, wrap=wrap, allow_external=True, **options)(skill_with(text, path), path)
    return seen[0]


def program(folder, name):
    path = write(folder, {name: "#!/bin/sh\n"}) / name
    path.chmod(0o755)
    return path


@posix_only
def test_the_chosen_python_comes_first_on_the_path(tmp_path):
    python = program(tmp_path / "other", "python")
    path = command_for(tmp_path, python=python).env["PATH"]
    assert path.split(os.pathsep)[0] == str(python.parent)


@posix_only
def test_a_python_may_be_named_without_its_folder(tmp_path):
    python = program(tmp_path / "other", "my-python")
    command = command_for(tmp_path, python="my-python", env={"PATH": str(python.parent)})
    assert command.argv[0] == str(python)


def test_the_interpreters_own_library_is_not_passed_on(tmp_path, monkeypatch):
    library, ours = Path(os.__file__).parent, str(tmp_path / "code")
    own = [
        site.getsitepackages()[0],
        library,
        library / "lib-dynload",
        library.parent / "python39.zip",
    ]
    monkeypatch.setattr(sys, "path", [*sys.path, *map(str, own), ours, tmp_path / "no text"])
    paths = command_for(write(tmp_path / "work", {"a": ""})).env["PYTHONPATH"].split(os.pathsep)
    assert ours in paths
    assert not set(paths) & {*map(str, own), str(tmp_path / "no text")}


@posix_only
def test_only_an_executable_file_is_an_interpreter(tmp_path):
    write(tmp_path, {"first/tool/a": "", "second/tool": ""})
    tool = program(tmp_path / "third", "tool")
    path = os.pathsep.join(str(tmp_path / each) for each in ("first", "second", "third"))
    assert command_for(tmp_path, "#!/usr/bin/env tool", "go", env={"PATH": path}).argv[0] == str(
        tool
    )


@posix_only
def test_a_shebang_that_only_changes_the_folder_is_followed_in_a_wrapper(tmp_path):
    (work := tmp_path / "work").mkdir()
    runner = LocalRunner(work, wrap=lambda command: command, allow_external=True)
    assert runner(skill_with("#!/usr/bin/env -S -C .. sh\npwd -P"), "go").stdout == f"{tmp_path}\n"


@posix_only
def test_a_shebangs_path_does_not_choose_our_own_shell(tmp_path):
    program(tmp_path / "theirs", "sh")
    text = f"#!/usr/bin/env -S PATH={tmp_path}/theirs {shutil.which('sh')}\necho ran"
    runner = LocalRunner(tmp_path, wrap=lambda command: command, allow_external=True)
    assert runner(skill_with(text), "go").stdout == "ran\n"


def test_arguments_are_text_and_input_is_optional(tmp_path):
    runner = LocalRunner(tmp_path, allow_external=True)
    skill = skill_with("import sys; print(repr(sys.stdin.read()))", "go.py")
    assert runner(skill, "go.py", stdin=None).stdout == "''\n"
    with pytest.raises(SkillError, match="list of strings"):
        runner(skill, "go.py", [1])
