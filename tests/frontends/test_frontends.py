"""The real front ends, with build isolation. hatch-skills always comes from a path or a URL."""

import shutil
import sys
from pathlib import Path

import pytest

from support.docs import blocks, copy_of
from support.projects import markdown, members, python, run, write

TOOLS = Path(sys.executable).parent
README = blocks("README.md")
URL_IN_DOCS = "git+file://localhost/path/to/hatch-skills"
BUILDERS = {
    "hatch": [TOOLS / "hatch", "build"],
    "build": [sys.executable, "-m", "build"],
    "uv": [TOOLS / "uv", "build", "--python", sys.executable],
}


@pytest.fixture(autouse=True)
def _keep_to_the_test_s_folder(tmp_path, monkeypatch):
    for name in ("HATCH_DATA_DIR", "HATCH_CACHE_DIR", "PRE_COMMIT_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")


def commit(root):
    run("git", "init", "-q", cwd=root)
    run("git", "add", "-A", cwd=root)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "commit", "-qm", "Test", cwd=root)
    return run("git", "rev-parse", "HEAD", cwd=root).stdout.strip()


@pytest.fixture
def clone(tmp_path):
    return copy_of(".", tmp_path / "clone")


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    clone = copy_of(".", tmp_path_factory.mktemp("published") / "clone")
    commit(clone)
    python("-m", "hatchling", "build", "-t", "wheel", cwd=clone)
    return {"git": f"git+file://localhost{clone}", "wheel": next(clone.glob("dist/*.whl")).as_uri()}


def readme_project(root, url):
    files = {block.file: block.text.replace(URL_IN_DOCS, url) for block in README if block.file}
    return write(root, files | {"my_agent/__init__.py": ""})


def test_the_readme_s_first_command_and_the_agent_outlives_the_clone(clone, tmp_path):
    assert "severe-weather" in run("sh", "-c", README[0].text, cwd=clone).stdout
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
    root = write(readme_project(tmp_path / "mine", urls["wheel"]), {"my_agent/skills/a.md": "Text"})
    done = run(*BUILDERS[builder], cwd=root, check=False)
    assert done.returncode
    assert "my_agent/skills/a.md:1: error[no-header]" in done.stdout + done.stderr
    assert list(root.glob("dist/*.whl")) == []


@pytest.mark.parametrize(
    ("installer", "url", "editable"),
    [("pip", "git", False), ("pip", "wheel", True), ("uv", "wheel", False), ("uv", "git", True)],
)
def test_the_readme_s_project(tmp_path, urls, installer, url, editable):
    root = readme_project(tmp_path / "mine", urls[url])
    python("-m", "venv", *["--without-pip"] * (installer == "uv"), tmp_path / "env")
    interpreter = tmp_path / "env/bin/python"
    install = {
        "pip": [interpreter, "-m", "pip", "install"],
        "uv": [TOOLS / "uv", "pip", "install", "--python", interpreter],
    }
    run(*install[installer], *["-e"] * editable, root)
    write(root, {"my_agent/skills/later.md": markdown()})
    [example] = [block.text for block in README if block.language == "python"]
    output = run(interpreter, "-c", f"{example}\nprint(*skills)", cwd=tmp_path).stdout
    assert output == ("later units\n" if editable else "units\n")


def test_the_pre_commit_hook(tmp_path, clone):
    [config] = [block for block in blocks("docs/command.md") if block.language == "yaml"]
    text = config.text.replace("/path/to/hatch-skills", str(clone)).replace("COMMIT", commit(clone))
    root = write(readme_project(tmp_path / "mine", URL_IN_DOCS), {config.file: text})
    commit(root)
    assert "Passed" in run(TOOLS / "pre-commit", "run", cwd=root).stdout
    write(root, {"my_agent/skills/a.md": markdown(name="b")})
    done = run(TOOLS / "pre-commit", "run", cwd=root, check=False)
    assert (done.returncode, "warning[name-mismatch]" in done.stdout) == (1, True)
