"""The real front ends, with build isolation. hatch-skills always comes from a path or a URL."""

import shutil
import sys
from pathlib import Path

import pytest

from support.docs import blocks
from support.projects import PYPROJECT, commit, markdown, members, python, run, write

TOOLS = Path(sys.executable).parent
README = blocks("README.md")
BUILDERS = {
    "hatch": [TOOLS / "hatch", "build"],
    "build": [sys.executable, "-m", "build"],
    "uv": [TOOLS / "uv", "build", "--python", sys.executable],
}


def new_project(folder, tool="uv"):
    """What `uv init --package` or `hatch new` makes."""
    uv = [TOOLS / "uv", "init", "--package", "--python", sys.executable, "--vcs", "none"]
    run(*(uv if tool == "uv" else [TOOLS / "hatch", "new"]), "my-agent", cwd=folder)
    return folder / "my-agent"


def adopted_project(folder, url):
    python("-m", "hatch_skills", "init", "--from", url, cwd=(root := new_project(folder)))
    return root


def test_the_readme_s_first_command_and_the_agent_outlives_the_clone(clone, tmp_path):
    assert (
        "severe-weather"
        in run("sh", "-c", next(b.text for b in README if b.language == "sh"), cwd=clone).stdout
    )
    environment = shutil.move(clone / ".venv-sample", tmp_path / "moved")
    shutil.rmtree(clone)
    script = "from weather_agent.cli import main; main()"
    assert (
        "Search finds severe-weather"
        in run(environment / "bin/python", "-c", script, "hail").stdout
    )


@pytest.mark.parametrize("builder", BUILDERS)
def test_building_the_sample(clone, builder):
    run(*BUILDERS[builder], cwd=clone / "sample_agent")
    wheel = members(next(clone.glob("sample_agent/dist/*.whl")))
    assert {"weather_agent/skills-manifest.json", "weather_agent/skills/units/SKILL.md"} <= set(
        wheel
    )


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_broken_skill_fails_the_build(tmp_path, urls, builder):
    root = write(adopted_project(tmp_path, urls["wheel"]), {"src/my_agent/skills/a.md": "Text"})
    done = run(*BUILDERS[builder], cwd=root, check=False)
    assert done.returncode
    assert "my_agent/skills/a.md:1: error[no-header]" in done.stdout + done.stderr
    assert list(root.glob("dist/*.whl")) == []


@pytest.mark.parametrize(
    ("tool", "installer", "url", "editable"),
    [
        ("uv", "pip", "git", False),
        ("hatch", "pip", "path", False),
        ("hatch", "pip", "wheel", True),
        ("uv", "uv", "wheel", False),
        ("hatch", "uv", "git", True),
    ],
)
def test_a_new_project_needs_only_init(tmp_path, urls, tool, installer, url, editable):
    root = new_project(tmp_path, tool)
    [adopt] = [block.text for block in README if block.text.endswith("hatch-skills init\n")]
    run("sh", "-c", adopt.replace("/path/to/hatch-skills", str(urls[url])), cwd=root)
    python("-m", "venv", *["--without-pip"] * (installer == "uv"), tmp_path / "env")
    interpreter = tmp_path / "env/bin/python"
    install = {
        "pip": [interpreter, "-m", "pip", "install"],
        "uv": [TOOLS / "uv", "pip", "install", "--python", interpreter],
    }
    run(*install[installer], *["-e"] * editable, root)
    write(root, {"src/my_agent/skills/later.md": markdown()})
    [example] = [block.text for block in README if block.language == "python"]
    output = run(interpreter, "-c", f"{example}\nprint(*skills)", cwd=tmp_path).stdout
    assert output == ("first-skill later\n" if editable else "first-skill\n")


def test_a_uv_workspace_shares_the_skills_at_its_root(tmp_path, urls):
    workspace = "[tool.uv.workspace]\nmembers = ['packages/*']"
    root = write(
        tmp_path / "repo", {"pyproject.toml": workspace, "skills/tone.md": markdown(body="Old")}
    )
    for name in ("one", "two"):
        text = PYPROJECT.replace("demo", name) + "paths = ['../../skills']"
        write(root / "packages" / name, {"pyproject.toml": text, f"src/{name}/__init__.py": ""})
        python("-m", "hatch_skills", "init", "--from", urls["wheel"], cwd=root / "packages" / name)
    uv = [TOOLS / "uv", "--directory", root]
    run(*uv, "build", "--all-packages", "--python", sys.executable)
    for name in ("one", "two"):
        assert f"{name}/skills/tone/SKILL.md" in members(next(root.glob(f"dist/{name}-*.whl")))
    run(*uv, "sync", "--all-packages", "--python", sys.executable)
    write(root, {"skills/tone.md": markdown(body="New")})
    script = """
from hatch_skills import load_skills
print(*(load_skills(name)["tone"].instructions for name in ("one", "two")))
"""
    assert run(root / ".venv/bin/python", "-c", script).stdout == "New New\n"


def test_the_pre_commit_hook(tmp_path, clone):
    [config] = [block for block in blocks("docs/command.md") if block.language == "yaml"]
    text = config.text.replace("/path/to/hatch-skills", str(clone)).replace("COMMIT", commit(clone))
    root = write(adopted_project(tmp_path, clone), {config.file: text})
    commit(root)
    assert "Passed" in run(TOOLS / "pre-commit", "run", cwd=root).stdout
    write(root, {"src/my_agent/skills/a.md": markdown(name="b")})
    done = run(TOOLS / "pre-commit", "run", cwd=root, check=False)
    assert done.returncode == 1
    assert "warning[name-mismatch]" in done.stdout
