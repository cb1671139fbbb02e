"""Each recipe of docs/deploying.md. Our name is only ever looked up with --no-index."""

import json
import os
import sys

import pytest
from library_skills.scanner import scan_python_distributions

from support.docs import blocks
from support.projects import PYPROJECT, Project, commit, markdown, module, python, run, write

HOOK = "[tool.hatch.build.hooks.skills]\n"
HEAD = (
    PYPROJECT.replace("demo", "my-agent")
    .replace(HOOK, "")
    .replace('"hatchling"]', '"hatchling", "hatch-skills"]')
)
MAIN = """
from hatch_skills import LocalRunner, load_skills
def main():
    skills = load_skills("my_agent")
    print(*skills, skills.search("tides")[0].skill.name)
    print(skills.tools(runner=LocalRunner("."))[-1]("a", "go.py"))
"""
FILES = {
    "pyproject.toml": HEAD + HOOK,
    "main.py": "from my_agent import main\nmain()",
    "src/my_agent/__init__.py": MAIN,
    "src/my_agent/skills/a/SKILL.md": markdown("Use for tides.", name="a"),
    "src/my_agent/skills/a/go.py": "print(6 * 7)",
    "src/my_agent/skills/m.py": module("m"),
}
OUTPUT = "a m a\nExit status: 0\n\nOutput:\n42\n"


def recipe(section, language, page="docs/deploying.md"):
    [text] = [b.text for b in blocks(page) if (b.section, b.language) == (section, language)]
    return text


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "project", FILES)


def test_a_wheelhouse_then_the_smallest_install_then_a_zip(root, tmp_path, urls):
    python("-m", "venv", environment := tmp_path / "env")
    env = {"PATH": f"{environment}/bin:{os.environ['PATH']}", "UV_PYTHON": environment}
    commands = recipe("A wheelhouse or a private index", "sh")
    run(
        "sh", "-ec", commands.replace("/path/to/hatch-skills", str(urls["path"])), cwd=root, env=env
    )
    assert "--hash=sha256:" in (root / "requirements.txt").read_text()
    assert run(environment / "bin/python", "main.py", cwd=root).stdout == OUTPUT

    for section in ("The smallest install", "One zip"):
        run("sh", "-ec", recipe(section, "sh"), cwd=root, env=env)
    # Without `site`, nothing can be imported but the standard library and these two.
    work = write(tmp_path / "work", {"x": ""})
    assert (
        python("-S", root / "main.py", cwd=work, env={"PYTHONPATH": root / "app"}).stdout == OUTPUT
    )
    assert python("-S", root / "agent.pyz", cwd=work).stdout == OUTPUT


def test_what_a_release_changes(root):
    (root / "src/my_agent/skills/m.py").unlink()
    write(root, {"released/my_agent-1.0-py3-none-any.whl": Project(root).wheel().read_bytes()})
    write(root, {"src/my_agent/skills/a/go.py": "print(43)"})
    write(root, {"dist/my_agent-1.0-py3-none-any.whl": Project(root).wheel().read_bytes()})
    env = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    commands = recipe("See what a release changes", "sh")
    changes = run("sh", "-ec", commands, cwd=root, env=env, check=False).stdout
    assert "+++ b/after/a/go.py" in changes
    assert "+print(43)" in changes
    assert "SKILL.md" not in changes


def test_pyinstaller(root, tmp_path, urls):
    uv = ["uv", "--quiet"]
    run(*uv, "venv", "--python", sys.executable, environment := tmp_path / "env")
    run(*uv, "pip", "install", "--python", environment, "pyinstaller", urls["wheel"])
    run(
        *uv,
        "pip",
        "install",
        "--python",
        environment,
        "--no-deps",
        "--no-index",
        Project(root).wheel(),
    )
    env, command = {"PATH": f"{environment}/bin:{os.environ['PATH']}"}, recipe("PyInstaller", "sh")
    run("sh", "-ec", command, cwd=root, env=env)
    output = run(root / "dist/main/main").stdout
    assert output.splitlines()[0] == "a m a"
    assert "LocalRunner(python=" in output
    run("sh", "-ec", command.replace("--collect-all my_agent", "--noconfirm"), cwd=root, env=env)
    assert "pass `--collect-all my_agent`" in run(root / "dist/main/main", check=False).stderr


def test_the_standard_library_alone(root):
    text = HEAD.replace('dependencies = ["hatch-skills"]', "") + HOOK
    options = "strict = true\nignore = ['no-runtime-dependency']"  # The module skill needs it.
    wheel = Project(
        write(root, {"pyproject.toml": text + options, "src/my_agent/__init__.py": ""})
    ).wheel()
    code = recipe("Without depending on hatch-skills", "python") + "print(skills)"
    output = python("-S", "-c", code, cwd=root, env={"PYTHONPATH": wheel}).stdout
    assert output == "{'a': ('Use for tides.', 'Body')}\n"


def test_a_submodule(root, tmp_path):
    theirs = {
        "skills/open/SKILL.md": markdown(license="MIT"),
        "skills/proprietary-skill/SKILL.md": markdown(),
    }
    commit(write(tmp_path / "theirs", theirs))
    commit(write(root, {"pyproject.toml": HEAD + recipe("Other people's skills", "toml")}))
    command = recipe("Other people's skills", "sh")
    local = {"GIT_ALLOW_PROTOCOL": "file"}
    run(
        "sh",
        "-ec",
        command.replace("https://example.com/their-skills.git", str(tmp_path / "theirs")),
        cwd=root,
        env=local,
    )
    rows = json.loads(python("-m", "hatch_skills", "list", "--json", Project(root).wheel()).stdout)
    assert {row["name"]: row["license"] for row in rows} == {"a": None, "m": None, "open": "MIT"}
    run("git", "submodule", "deinit", "--force", "--all", cwd=root)
    assert "git submodule update" in Project(root).build().output


@pytest.mark.parametrize(
    ("folder", "editable", "names"),
    [("skills", False, ["b"]), ("skills", True, []), (".agents/skills", True, ["b"])],
)
def test_library_skills(tmp_path, folder, editable, names):
    text = HEAD.replace('dependencies = ["hatch-skills"]', "") + recipe(
        "In the wheel, for library-skills", "toml", "docs/coding-agents.md"
    )
    files = {
        "src/my_agent/__init__.py": "",
        f"src/my_agent/{folder}/b/SKILL.md": markdown(name="b"),
    }
    project = Project(write(tmp_path / "project", files | {"pyproject.toml": text}))
    assert project.problems() == []
    assert [
        skill.name for skill in scan_python_distributions(project.install(editable)).skills
    ] == names
