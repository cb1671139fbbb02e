"""Runs each page from top to bottom, in a copy of the sample agent."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import jsonschema
import pytest

from hatch_skills._model.problems import Code
from support.docs import blocks, copy_of
from support.platforms import HAS_MCP, WINDOWS
from support.projects import PYPROJECT, REPOSITORY, Project, python, write

PAGES = sorted(path.relative_to(REPOSITORY) for path in REPOSITORY.glob("docs/*.md"))
OTHER_PAGES = ["README.md", "CHANGELOG.md", "sample_agent/README.md"]
HEAD = PYPROJECT.replace("demo", "weather-agent").replace("[tool.hatch.build.hooks.skills]\n", "")
# tests/frameworks runs the recipes; tests/frontends the deployment and the shell commands. The page
# on scripts is shared between tests/runner and tests/frameworks.
WITH_EXAMPLES = [
    p for p in PAGES if blocks(p) and p.stem not in ("recipes", "scripts", "deploying")
]


def project_for(page, root):
    """The README starts from an adopted project, the tutorial from a new one."""
    if page.stem == "libraries":
        return write(
            root, {"src/my_lib/__init__.py": "", "pyproject.toml": '[project]\nname = "my-lib"'}
        )
    if page.stem not in ("README", "tutorial"):
        copy_of("sample_agent/weather_agent", root / "weather_agent")
        hook = "[tool.hatch.build.hooks.skills]\nexclude = ['evals/']"
        vendored = {"vendor/theirs/skills/brand-guidelines/SKILL.md": "Broken"}
        return write(root, {"pyproject.toml": HEAD + hook} | vendored)
    write(root, {"src/my_agent/__init__.py": "", "pyproject.toml": '[project]\nname = "my-agent"'})
    if page.stem == "README":
        policy = "src/my_agent/skills/refunds/references/policy.md"
        write(root, {"pyproject.toml": PYPROJECT.replace("demo", "my-agent"), policy: ""})
    return root


def run_console(text, root, env):
    """`...` in the output stands for any text. A command fails if it shows an error."""
    for command, expected in re.findall(r"\$ hatch-skills (.*)\n((?:(?!\$ ).*\n)*)", text):
        call = ["-m", "hatch_skills", *shlex.split(command)]
        done = python(*call, cwd=root, env=env, stdin=subprocess.DEVNULL, check=False)
        assert done.returncode == ("error[" in expected), done
        assert "Traceback" not in done.stderr, done
        pattern = ".*".join(map(re.escape, expected.split("...")))
        assert re.fullmatch(pattern, done.stdout.replace(os.sep, "/"), re.DOTALL), done.stdout


@pytest.mark.parametrize("page", [Path("README.md"), *WITH_EXAMPLES], ids=str)
def test_examples(tmp_path, page):
    if page.stem == "mcp" and not HAS_MCP:
        pytest.skip("The MCP SDK needs Python 3.11")
    root = project_for(page, write(tmp_path, {".git/HEAD": ""}) / "packages/project")
    installed, script = {"PYTHONPATH": f"{root}{os.pathsep}{root / 'src'}", "PYTHONUTF8": 1}, ""
    for _, language, file, text in blocks(page):
        if WINDOWS and '["sh", "-c"' in text:
            continue
        if file:
            write(root, {file: text})
        elif language == "toml":
            build = Project(write(root, {"pyproject.toml": HEAD + text})).build("wheel")
            assert build.artifact, build.output
            assert "warning" not in build.output
        elif language == "python":
            python("-c", script := script + text, env=installed)
        elif language == "console":
            run_console(text, root, installed)
        elif language == "json":
            schema = json.loads((REPOSITORY / "docs/manifest.schema.json").read_text())
            jsonschema.validate(json.loads(text), schema)
        else:
            assert language == "text" or (language == "sh" and page.stem in ("README", "libraries"))


def test_the_readme_gives_libraries_the_command_that_is_tested_with_each_backend():
    [command] = [block.text for block in blocks("docs/libraries.md") if block.language == "sh"]
    assert command in [block.text for block in blocks("README.md")]


def test_every_problem_has_its_row():
    page = (REPOSITORY / "docs/problems.md").read_text("utf-8")
    documented = {
        code: severity
        for severity, table in zip(
            ("error", "error", "warning", "note"), page.split("\n## ")[1:], strict=True
        )
        for code in re.findall(r"^\| `(.*?)` \|", table, re.MULTILINE)
    }
    assert documented == {each.code: each.severity for each in Code}


@pytest.mark.parametrize("page", [*OTHER_PAGES, *PAGES], ids=str)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$", "", (REPOSITORY / page).read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = (REPOSITORY / page).parent / path if path else REPOSITORY / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub("[^\\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
