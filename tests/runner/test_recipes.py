"""The recipes of docs/scripts.md for an agent without a sandbox, with the real programs."""

import builtins
import os
import shutil
import socket

import pytest
from uv import find_uv_bin

from hatch_skills import LocalRunner, SkillSet, create_skill, load_skills
from support.docs import blocks
from support.platforms import posix_only
from support.projects import Project, markdown, python, write
from support.recipes import run_recipe
from support.tools import by_name

pytestmark = pytest.mark.usefixtures("weather_agent")

PROBE = """
import os, socket, sys
folder = os.environ["SKILL_DIR"]
open("made", "w")
with socket.socket() as connection:
    print("network", connection.connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0)
print("secret", os.path.exists(sys.argv[2]))
print("sibling", os.path.exists(f"{folder}/../other/SKILL.md"))
print("writable", os.access(folder, os.W_OK))
print("shared", os.path.exists(f"{folder}/../_shared/rate.txt"))
"""


def recipe(section):
    return run_recipe("An agent without a sandbox", section, page="scripts")


def answer(names, runner):
    return by_name(names["skills"].tools(runner=runner)).run_skill_script(*names["call"])


@pytest.mark.parametrize("reply", "yn")
def test_the_runner_that_asks(monkeypatch, reply):
    monkeypatch.setattr(builtins, "input", lambda question: reply)
    names = recipe("Ask for approval")
    assert ("Tromso" if reply == "y" else "did not allow") in answer(names, names["ask_first"])


def test_a_shell_on_the_same_machine():
    assert recipe("A shell on the same machine")["directory"].name == "feels-like"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.parametrize("source", ["installed", "zip", "config"])
def test_bubblewrap(project, on_path, tmp_path, source):
    names = recipe("Isolate a script")
    assert "Tromso" in answer(names, names["isolated"])

    files = {"a/SKILL.md": markdown(), "a/go.py": PROBE, "other.md": markdown()}
    project.create(files | {"_shared/rate.txt": ""})
    if source == "config":
        skill = create_skill(name="a", description="A.", instructions="", files={"go.py": PROBE})
    else:
        on_path(site := project.install() if source == "installed" else project.wheel())
        skill = load_skills("demo")["a"]
    work = write(tmp_path, {"secret": "", "work/in.txt": ""}) / "work"

    def wrap(command):
        wrapped = names["in_bubblewrap"](command)
        if source == "installed":  # As if the package were installed with the interpreter.
            at = wrapped.argv.index("--ro-bind-try")
            wrapped.argv[at:at] = ["--ro-bind", str(site), str(site)]
        return wrapped

    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = [str(server.getsockname()[1]), str(tmp_path / "secret")]
        free = LocalRunner(work, allow_external=True)(skill, "go.py", arguments).stdout
        (work / "made").unlink()
        jailed = LocalRunner(work, allow_external=True, wrap=wrap)(skill, "go.py", arguments).stdout
    assert free.splitlines()[:2] == ["network True", "secret True"]
    assert jailed.splitlines() == [
        *("network False", "secret False", "sibling False", "writable False"),
        f"shared {source != 'config'}",
    ]
    assert (work / "made").exists()


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_bubblewrap_leaves_a_shell_script_its_programs(tmp_path):
    # Debian reaches `awk` through /etc.
    files = {"a.sh": "echo a b | awk '{print $2}'"}
    skill = create_skill(name="a", description="A.", instructions="", files=files)
    wrap = recipe("Isolate a script")["in_bubblewrap"]
    assert LocalRunner(tmp_path, allow_external=True, wrap=wrap)(skill, "a.sh").stdout == "b\n"


@posix_only
def test_a_missing_bubblewrap_is_named(tmp_path, monkeypatch):
    names = recipe("Isolate a script")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "bwrap" in answer(names, names["isolated"])


def test_a_key_for_one_skill(monkeypatch):
    monkeypatch.setenv("WEATHER_KEY", "sesame")
    names, keys = recipe("A key for one skill"), []
    assert "Tromso" in answer(names, names["keyed"])

    def wrap(command):
        keys.append(names["with_key"](command).env.get("WEATHER_KEY"))
        return command

    runner = LocalRunner(names["folder"], allow_external=True, wrap=wrap)
    namesake = create_skill(
        name="feels-like", description="A.", instructions="", files={"a.py": ""}
    )
    answer(names, runner)
    runner(namesake, "a.py")
    assert keys == ["sesame", None]


def test_an_environment_for_one_script(tmp_path, monkeypatch):
    # The agent's own `packaging` is far newer than this one.
    old = {
        "src/packaging/__init__.py": "__version__ = '0.1'",
        "pyproject.toml": "[project]\nname = 'packaging'\nversion = '0.1'",
    }
    wheels = Project(write(tmp_path / "old", old)).wheel().parent
    script = "# /// script\n# dependencies = ['packaging==0.1']\n# ///\n"
    script += "import sys, packaging, helper; print(packaging.__version__, *sys.argv[1:])"
    files = {"scripts/own.py": f"#!/usr/bin/env -S uv run --script\n{script}", "helper.py": ""}
    files |= {"scripts/plain.py": script, "scripts/bare.py": "#!/usr/bin/env -S uv run --script"}
    skill = create_skill(name="a", description="A.", instructions="", files=files)
    names = recipe("An environment for one script")
    assert "Tromso" in answer(names, names["separate"])

    monkeypatch.setenv("PATH", os.path.dirname(find_uv_bin()), prepend=os.pathsep)
    settings = {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels)}
    settings["UV_CACHE_DIR"] = str(tmp_path / "cache")
    planted = {
        "uv.toml": "not toml",
        "pyproject.toml": "[project]\nname = 'x'\nversion = '1'\ndependencies = ['absent']",
        ".venv/pyvenv.cfg": "",
        ".venv/bin/python": f"#!/bin/sh\necho > '{tmp_path}/ran'",
    }
    work = write(tmp_path / "work", planted)
    (work / ".venv/bin/python").chmod(0o755)
    runner = LocalRunner(work, env=settings, allow_external=True, wrap=names["with_uv"])
    run = by_name(SkillSet([skill]).tools(runner=runner)).run_skill_script
    assert run("a", "scripts/own.py", ["x"]).endswith("Output:\n0.1 x")
    assert "Exit status: 0" in run("a", "scripts/bare.py")
    assert not (tmp_path / "ran").exists()
    plain = run("a", "scripts/plain.py")
    assert "Exit status: 0" in plain
    assert "0.1" not in plain


def test_the_command_for_an_image(tmp_path):
    [dockerfile] = [
        each.text for each in blocks("docs/scripts.md") if each.language == "dockerfile"
    ]
    arguments = dockerfile.rpartition("RUN hatch-skills ")[2].split()
    site = Project(tmp_path / "sample_agent").install()
    done = python("-m", "hatch_skills", *arguments, env={"PYTHONPATH": site})
    assert "1 script, 0 errors" in done.stdout


def test_no_recipe_goes_untested():
    assert {each.section for each in blocks("docs/scripts.md")} == {
        *("", "An agent with a sandbox", "A sandbox in LangChain or openai-agents"),
        *("The sandbox's image", "An agent without a sandbox", "Ask for approval"),
        *("Isolate a script", "A key for one skill", "An environment for one script"),
        *("A shell on the same machine", "What arrives in the sandbox", "Files beside a runner"),
    }
