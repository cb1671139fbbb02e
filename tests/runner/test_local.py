import json
import os
import subprocess
import sys
import time
import tracemalloc

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, create_skill, load_skills
from support.platforms import posix_only
from support.projects import markdown, module, write
from support.tools import by_name

REPORT = """\
import json, os, sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parents[2] / "_shared"))
from demo.limits import N
from ports import HOME
from scripts.units import KNOT
Path("out.txt").write_text("done")
print(json.dumps([sys.argv[1:], sys.stdin.read(), [N, HOME, KNOT], os.environ["SKILL_DIR"]]))
"""


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def run(workspace):
    def run(code, path="go.py", args=(), stdin="", **options):
        skill = create_skill(name="a", description="A.", instructions="A", files={path: code})
        return LocalRunner(workspace, allow_external=True, **options)(skill, path, args, stdin)

    return run


def test_a_script_finds_its_helpers_and_its_package_by_every_route(project, install, workspace):
    skills = {
        "sea/tides/SKILL.md": markdown(),
        "sea/tides/scripts/report.py": REPORT,
        "sea/tides/scripts/units.py": "KNOT = 1.852",
        "_shared/ports.py": "HOME = 'Brest'",
    }
    install(project.create(skills, files={"src/demo/limits.py": "N = 3"}))
    tides = load_skills("demo")["tides"]
    folder = tides.directory()
    args = ["a b", "; echo $HOME", "${SKILL_DIR}/x", "{baseDir}", "${CLAUDE_SKILL_DIR}", ""]
    done = LocalRunner(workspace)(tides, "scripts/report.py", args, stdin="é")
    expanded = ["a b", "; echo $HOME", f"{folder}/x", str(folder), str(folder), ""]
    assert json.loads(done.stdout) == [expanded, "é", [3, "Brest", 1.852], str(folder)], done
    assert (workspace / "out.txt").read_text() == "done"
    assert list(folder.parent.rglob("__pycache__")) == []


def test_a_module_skill_runs_beside_the_shared_files(project, install, workspace):
    script = "import os; print(open(os.environ['SKILL_DIR'] + '/../_shared/x.txt').read())"
    code = module("m", f"'Go.', files={{'go.py': {script!r}}}")
    install(project.create({"m.py": code, "_shared/x.txt": "X"}))
    assert LocalRunner(workspace)(load_skills("demo")["m"], "go.py").stdout == "X\n"


def test_a_skill_that_no_package_ships_needs_permission(tmp_path, workspace):
    [skill] = SkillSet.from_path(
        write(tmp_path / "t", {"a/SKILL.md": markdown(), "a/go.py": "print(1)"})
    ).values()
    with pytest.raises(SkillError, match="allow_external"):
        LocalRunner(workspace)(skill, "go.py")
    with pytest.raises(SkillError, match="has no file"):
        LocalRunner(workspace, allow_external=True)(skill, "../a/go.py")
    assert LocalRunner(workspace, allow_external=True)(skill, "go.py").stdout == "1\n"


def test_the_agent_keeps_its_keys(run, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "secret")
    monkeypatch.setenv("LC_TIME", "C")
    code = "import os; print(*map(os.environ.get, ['AGENT_KEY', 'LC_TIME', 'GIVEN']))"
    assert run(code, env={"GIVEN": "yes"}).stdout == "None C yes\n"


def test_nothing_in_the_workspace_is_imported_or_run(run, workspace, monkeypatch):
    planted = "raise SystemExit('planted')"
    write(workspace, {"json.py": planted, "lib/json.py": planted})
    monkeypatch.setattr(sys, "path", ["", ".", str(workspace), str(workspace / "lib"), *sys.path])
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.environ["PATH"]]))
    done = run("import json, os; print(all(map(os.path.isabs, os.get_exec_path())))")
    assert done.returncode == 0
    assert done.stdout == "True\n"


def test_another_interpreter_is_not_shown_this_one_s_library(run):
    done = run("import os; print(os.environ['PYTHONPATH'])", python=sys.executable)
    shown = done.stdout.strip().split(os.pathsep)
    assert os.path.dirname(os.__file__) not in shown
    assert os.path.dirname(pytest.__path__[0]) not in shown


def test_status_and_output_that_is_not_utf8(run):
    done = run(
        "import sys; sys.stdout.buffer.write(b'caf\\xe9'); print('雨', file=sys.stderr); exit(3)"
    )
    assert done.returncode == 3
    assert done.stdout == "caf\ufffd"
    assert done.stderr == "雨\n"


def test_a_flood_keeps_its_start_and_end_in_constant_memory(run):
    code = "print('first')\nfor _ in range(40): print('x' * 1_000_000)\nprint('last')"
    run("")
    tracemalloc.start()
    output = run(code, stdin="unread" * 100_000).stdout
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert output[:6] == "first\n"
    assert output[-5:] == "last\n"
    assert len(output) < 21_000
    assert "bytes left out" in output
    assert peak < 5_000_000


CHILD = """
import subprocess, sys, time
beat = "import time\\nwhile True: open('beat', 'a').write('.'); time.sleep(0.02)"
subprocess.Popen([sys.executable, "-c", beat], stdout=sys.stdout)
while not __import__("os").path.exists("beat"): time.sleep(0.02)
print("started")
"""


def assert_the_child_has_ended(workspace):
    time.sleep(0.2)
    size = (workspace / "beat").stat().st_size
    time.sleep(0.3)
    assert (workspace / "beat").stat().st_size == size


def test_a_timeout_ends_the_children_and_gives_the_output_so_far(run, workspace):
    # Two Pythons must start before the timeout, and under Wine that takes seconds.
    timeout = 20 if os.name == "nt" else 4
    with pytest.raises(SkillError, match=rf"(?s)stopped after {timeout} seconds.*started"):
        run(CHILD + "time.sleep(60)", timeout=timeout)
    assert_the_child_has_ended(workspace)


def test_a_child_that_holds_the_output_open_cannot_hang_the_call(run, workspace):
    assert run(CHILD).stdout == "started\n"
    assert_the_child_has_ended(workspace)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("go", "#!/usr/bin/env python3\r\nprint('ran')"),
        ("go", "#!/usr/bin/env -S python -O\nprint('debug' if __debug__ else 'ran')"),
        ("go.PY", "#!/no/such/python\nprint('ran')"),
        pytest.param("go.sh", "python -c 'import pytest' && echo ran", marks=posix_only),
        pytest.param("go.txt", "#!/elsewhere/sh\necho ran", marks=posix_only),
    ],
)
def test_the_interpreter_comes_from_the_shebang_or_the_suffix(run, path, code):
    assert run(code, path).stdout == "ran\n"


def test_no_input_is_an_empty_input(run):
    assert run("import sys; print(repr(sys.stdin.read()))", stdin=None).stdout == "''\n"


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (
            {"code": "#!/usr/bin/env no-such-shell", "path": "go"},
            "needs no-such-shell, which is not",
        ),
        ({"code": "echo hi", "path": "go.bat"}, "not a script"),
        ({"code": "", "python": "/no/such/python"}, "needs .*python, which is not"),
        ({"code": "", "args": "a b"}, "list of strings"),
        ({"code": "", "args": ["a", 1]}, "list of strings"),
        ({"code": "", "args": ["\0"]}, "cannot be started"),
        ({"code": "", "timeout": 0}, "above 0"),
        ({"code": "", "env": {"N": 1}}, "must be a string"),
    ],
)
def test_what_cannot_run_says_why(run, call, says):
    with pytest.raises(SkillError, match=says):
        run(**call)


def test_a_frozen_application_needs_an_interpreter(run, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(SkillError, match=r"frozen.*python="):
        run("print(1)")
    assert run("print(1)", python=sys.executable).stdout == "1\n"


def test_a_python_that_is_gone_is_not_replaced_by_another_of_its_name(run, tmp_path):
    folder, name = os.path.split(sys.executable)
    with pytest.raises(SkillError, match="gone"):
        run("print(1)", python=tmp_path / "gone" / name, env={"PATH": folder})


def test_proxies_and_certificates_are_passed_on_but_no_password(run, monkeypatch):
    settings = {"HTTPS_PROXY": "http://proxy.invalid", "no_proxy": "a", "CURL_CA_BUNDLE": "/ca"}
    for name, value in (settings | {"ALL_PROXY": "socks5://me:key@proxy.invalid"}).items():
        monkeypatch.setenv(name, value)
    code = f"import os; print(*map(os.environ.get, {[*settings, 'ALL_PROXY']}))"
    assert run(code).stdout.split() == [*settings.values(), "None"]


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        '-S A="good day" sh -eu',
        "-S -u HOME A='it is' B=b sh",
        "-iS A=${HOME} /bin/sh # a comment",
        "--split-string=--unset=HOME --chdir=/ -- A= sh -e",
        '-SA="x \\"y" sh',
        '-S A="issue #12" B=a#b sh # it\'s a comment',
        "-S A='${HOME}' B=\\${HOME} sh",
        "-S A='x' B=${HOME} sh",
        "-vS A='x y' sh",
        "-iSsh",
        "-S -iu HOME sh",
    ],
)
def test_a_shebang_is_read_as_env_reads_it(run, workspace, line):
    script = f'#!/usr/bin/env {line}\necho "${{A-unset}}|${{B-}}|${{HOME-}}|$-"; pwd -P\n'
    write(workspace, {"go": script})
    by_env = subprocess.run(
        ["env", line, workspace / "go"], cwd=workspace, capture_output=True, text=True
    )
    if sys.platform != "linux" and by_env.returncode:
        pytest.skip("This env lacks some of GNU's options")
    assert run(script, "go").stdout == by_env.stdout
    assert by_env.returncode == 0


def test_settings_need_the_systems_env(run, tmp_path, monkeypatch):
    monkeypatch.setattr("os.defpath", "")
    options = {"env": {"PATH": str(tmp_path)}}
    assert run("#!/usr/bin/env -S python -O\nprint(1)", "go", **options).stdout == "1\n"
    with pytest.raises(SkillError, match="sets A=1, which needs the program env"):
        run("#!/usr/bin/env -S A=1 python\n", "go", **options)


@posix_only
@pytest.mark.parametrize("line", ["-iS python3", "-i -S python3", "--split-string A=1 python3"])
def test_env_does_not_split_the_interpreter_s_path(run, tmp_path, line):
    python = write(tmp_path, {"my env/python": "#!/bin/sh\necho ran"}) / "my env/python"
    python.chmod(0o755)
    assert run(f"#!/usr/bin/env {line}\n", "go", python=python).stdout == "ran\n"


@posix_only
def test_env_does_not_take_the_interpreter_for_a_variable(run, tmp_path):
    python = write(tmp_path, {"k=v/python": ""}) / "k=v/python"
    python.chmod(0o755)
    with pytest.raises(SkillError, match="for a variable"):
        run("#!/usr/bin/env -S A=1 python3\n", "go", python=python)


def test_a_shebang_that_cannot_be_followed(run):
    with pytest.raises(SkillError, match="#! line of go"):
        run('#!/usr/bin/env -S "open\n', "go")


@posix_only
@pytest.mark.parametrize(
    ("program", "prints"), [("deno", "run"), ("tsx", "ran"), ("node", "true"), ("node", "false")]
)
def test_typescript_runs_with_what_is_installed(run, tmp_path, program, prints):
    write(tmp_path, {f"bin/{program}": f"#!/bin/sh\necho {prints}\n"})
    (tmp_path / "bin" / program).chmod(0o755)
    options = {"path": "go.ts", "env": {"PATH": str(tmp_path / "bin")}}
    if prints == "false":
        with pytest.raises(SkillError, match=r"needs bun or deno .* node 22.18"):
            run("", **options)
    else:
        assert run("", **options).stdout == f"{prints}\n"


def test_no_call_is_advised_that_would_be_refused(workspace):
    def advice(files, **options):
        skills = SkillSet([create_skill(name="a", description="A.", instructions="A", files=files)])
        return (
            by_name(skills.tools(runner=LocalRunner(workspace, **options)))
            .load_skill("a")
            .rpartition("\n\n")[2]
        )

    missing, external = {"scripts/a": "#!/usr/bin/env no-such-thing\n"}, {"allow_external": True}
    assert "run_skill_script" not in advice({"scripts/data.json": "{}"}, **external)
    assert "needs no-such-thing" in advice(missing, **external)
    assert 'path="scripts/b.py"' in advice(missing | {"scripts/b.py": ""}, **external)
    assert "may not run" in advice({"scripts/b.py": ""})
