import os
import re
import subprocess
import sys

import pytest

from support.faults import C_LOCALE
from support.platforms import WINDOWS, skip_on_windows
from support.projects import markdown, python, write

COMMAND = [sys.executable, "-m", "hatch_skills"]
NASTY = "x\x1b]0;title\x07\x9b2J\u202e\x7f"
NASTY_FILE = "x\x9b2J\u202e.md" if WINDOWS else f"{NASTY}.md"


@pytest.mark.parametrize(
    "call",
    [
        ["check"],
        ["list"],
        ["list", "--json"],
        ["show", "a"],
        ["show", "a", "--json"],
        ["show", "a", NASTY_FILE],
        ["show", "a", NASTY],
        ["search", "title"],
        ["list", "--" + NASTY],
    ],
    ids=ascii,
)
def test_control_characters_never_get_through(cli, project, monkeypatch, call):
    skill = markdown('"x\\e[2J\\r\\x9b"', f"{NASTY} [a](gone.md)")
    project.create({"a/SKILL.md": skill, f"a/{NASTY_FILE}": f"{NASTY}\rhidden"})
    monkeypatch.chdir(project.root)
    _, output, errors = cli(*call)
    assert re.search(r"\\(x1b|u001b)", output + errors)
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", output + errors)


def on_a_terminal(*arguments, **environment):
    skip_on_windows("pseudo-terminals")
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    subprocess.run([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        return screen.read(10_000)


def test_colour_only_on_a_terminal_that_wants_it(tmp_path):
    write(tmp_path, {"a.md": "Text"})
    assert b"\x1b[1;31merror[no-header]" in on_a_terminal("check", tmp_path)
    assert b": error[no-header]: " in on_a_terminal("check", tmp_path, NO_COLOR="1")
    assert ": error[no-header]: " in python(*COMMAND[1:], "check", tmp_path, check=False).stdout


def test_a_binary_file_goes_to_a_pipe_but_not_to_a_terminal(tmp_path):
    write(tmp_path, {"a/SKILL.md": markdown(), "a/map.png": b"\x1b\xff"})
    call = ["show", "a", "map.png", "--source", tmp_path]
    assert b"is a binary file" in on_a_terminal(*call)
    assert subprocess.run([*COMMAND, *call], capture_output=True).stdout == b"\x1b\xff"


@pytest.mark.parametrize(("call", "status"), [(["list"], 0), (["check", "--strict"], 1)])
def test_a_closed_pipe_is_quiet_and_keeps_the_status(tmp_path, call, status):
    write(tmp_path, {"a.md": markdown(name="b")})
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *call, tmp_path], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == status
    assert done.stderr == b""


def test_the_c_locale(tmp_path):
    write(tmp_path, {"天气.md": markdown("雨")})
    assert (
        "\\u96e8"
        in python(
            *COMMAND[1:], "list", tmp_path, env=C_LOCALE | {"PYTHONIOENCODING": "ascii"}
        ).stdout
    )


def test_output_that_was_closed_from_the_start(tmp_path):
    script = "import sys; sys.stdout = None; from hatch_skills._cli import main; sys.exit(main())"
    assert python("-c", script, "list", write(tmp_path, {"a.md": markdown()})).stderr == ""


def test_redirected_output_is_utf8(tmp_path):
    call = ["show", "a", "--source", write(tmp_path, {"a.md": markdown(body="雨 é")})]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    assert subprocess.check_output([*COMMAND, *call], env=environment).strip() == "雨 é".encode()


def test_progress_shows_only_on_a_terminal(tmp_path):
    queries = '[{"query": "a", "should_trigger": false}]'
    write(tmp_path, {"a/SKILL.md": markdown(), "a/eval_queries.json": queries})
    call = ["test", tmp_path, "--agent", "operator:is_"]
    assert python(*COMMAND[1:], *call).stderr == ""
    assert b"\r3 of 3 runs" in on_a_terminal(*call)
