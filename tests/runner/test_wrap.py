"""`LocalRunner(wrap=)`."""

import json
import os
from pathlib import Path

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, create_skill, load_skills
from support.platforms import posix_only
from support.projects import markdown
from support.tools import by_name

SKILLS = {
    "tools/a/SKILL.md": markdown(name="a"),
    "tools/a/go.py": "import os; print(os.environ.get('KEY'))",
    "b/SKILL.md": markdown(name="b"),
    "_shared/deep/lib.py": "",
    "_data/rates.csv": "",
}


def script(text):
    return create_skill(name="a", description="A.", instructions="", files={"go": text})


def recording(seen):
    return lambda command: seen.append(command) or command


def test_the_command_that_wrap_returns_is_started(tmp_path):
    def wrap(command):
        argv = [*command.argv, "more"]
        return command._replace(argv=argv, env={**command.env, "KEY": "k"}, cwd=tmp_path / "other")

    (tmp_path / "other").mkdir()
    code = "import os, sys; print(os.environ['KEY'], os.path.basename(os.getcwd()), *sys.argv[1:])"
    runner = LocalRunner(tmp_path, wrap=wrap, allow_external=True)
    assert (
        runner(script(f"#!/usr/bin/env python\n{code}"), "go", ["1"]).stdout == "k other 1 more\n"
    )


@pytest.mark.parametrize("options", ["", "keep-layout = true"])
@pytest.mark.parametrize("way", ["installed", "zip", "checkout"])
def test_the_folders_are_the_skills_own_and_the_shared_ones(
    project, on_path, tmp_path, options, way
):
    project.create(SKILLS, options)
    ways = {
        "installed": project.install,
        "zip": project.wheel,
        "checkout": lambda: project.root / "src",
    }
    on_path(ways[way]())
    LocalRunner(tmp_path, wrap=recording(seen := []))(load_skills("demo")["a"], "go.py")
    [command] = seen
    assert [each.name for each in command.folders] == ["a", "_data", "_shared"]
    assert (command.folders[2] / "deep/lib.py").is_file()
    assert command.folders[0] == Path(command.env["SKILL_DIR"])
    assert command.skill.name == "a"
    assert command.path == "go.py"


def test_a_skill_that_no_package_ships_has_only_its_own_folder(tmp_path):
    runner = LocalRunner(tmp_path, wrap=recording(seen := []), allow_external=True)
    runner(script("#!/usr/bin/env python\n"), "go")
    assert [each.name for each in seen[0].folders] == ["a"]


@posix_only
@pytest.mark.parametrize("settings", ["-C .. A=1", "-u HOME", "-i -- -A=1 B='x y'", "LANG=C"])
def test_a_shebang_takes_effect_inside_the_wrapper(tmp_path, settings, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    (work := tmp_path / "work").mkdir()
    names = ["A", "B", "HOME", "LANG"]
    code = f"import json, os; print(json.dumps([os.getcwd(), *map(os.getenv, {names})]))"
    skill = script(f"#!/usr/bin/env -S {settings} python\n{code}")
    plain = LocalRunner(work, allow_external=True)(skill, "go")
    wrapped = LocalRunner(work, wrap=recording(seen := []), allow_external=True)(skill, "go")
    assert json.loads(wrapped.stdout) == json.loads(plain.stdout)
    assert seen[0].cwd == work
    assert seen[0].env["HOME"] == os.environ["HOME"]
    assert seen[0].env["LANG"] == "C.UTF-8"
    assert "A" not in seen[0].env


def test_wrap_may_refuse_and_must_return_a_command(tmp_path):
    def refuse(command):
        raise SkillError("Not this one.")

    def answer(wrap):
        runner = LocalRunner(tmp_path, wrap=wrap, allow_external=True)
        skill = script("#!/usr/bin/env python\nopen('ran', 'w')")
        return by_name(SkillSet([skill]).tools(runner=runner)).run_skill_script("a", "go")

    assert answer(refuse) == "Not this one."
    assert answer(lambda command: None) == "`wrap` returned NoneType, not its command."
    assert not (tmp_path / "ran").exists()
    with pytest.raises(SkillError, match="`wrap` is a function"):
        LocalRunner(tmp_path, wrap="bwrap")


@posix_only
def test_a_shebang_gets_no_program_started_outside_the_wrapper(tmp_path):
    (node := tmp_path / "node").write_text(f"#!/bin/sh\n: > {tmp_path}/ran")
    node.chmod(0o755)
    files = {"go.ts": f"#!/usr/bin/env -S PATH={tmp_path}\n"}
    skill = create_skill(name="a", description="A.", instructions="", files=files)
    runner = LocalRunner(tmp_path, wrap=recording([]), allow_external=True)
    assert "names no program" in by_name(SkillSet([skill]).tools(runner=runner)).load_skill("a")
    assert not (tmp_path / "ran").exists()
