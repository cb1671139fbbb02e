"""Skills that other loaders refuse as written, read from our wheel by those loaders."""

import sys
from pathlib import Path

import pytest
from google.adk.skills import list_skills_in_dir
from library_skills.scanner import scan_python_distributions
from mcp.extensions.skills.catalog import SkillCatalog

from hatch_skills import load_skills
from support.projects import PYPROJECT, Project, markdown, run, write

WRITTEN = {
    "bom/SKILL.md": markdown("Use in a café.", name="bom")
    .replace("\n", "\r\n")
    .encode("utf-8-sig"),
    "colon/SKILL.md": markdown("Use when: mail piles up", name="colon"),
    "folder/SKILL.md": markdown(name="Other Name"),
    "tools/SKILL.md": markdown(name="tools", allowed_tools="[Read, 'Bash(git add:*)']"),
    "flat.md": markdown("Splits on --- lines", metadata="{version: 1.10, on: yes}"),
}
EXPECTED = {
    "bom": "Use in a café.",
    "colon": "Use when: mail piles up",
    "other-name": "Use for tests.",
    "tools": "Use for tests.",
    "flat": "Splits on --- lines",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("loaders") / "project")
    return project.create(WRITTEN, "target = '.agents/skills'").install()


def test_the_mcp_sdk(site):
    skills = SkillCatalog(site / "demo/.agents/skills").skills.values()
    assert {skill.name: skill.description for skill in skills} == EXPECTED


def test_adk(site):
    skills = list_skills_in_dir(site / "demo/.agents/skills")
    assert {name: skill.description for name, skill in skills.items()} == EXPECTED
    assert skills["tools"].allowed_tools == "Read Bash(git add:*)"


def test_adk_takes_its_own_metadata(project):
    metadata = "{adk_inject_state: true, adk_additional_tools: [search]}"
    site = project.create({"a.md": markdown(metadata=metadata)}, "strict = true").install()
    assert list_skills_in_dir(site / "demo/skills")["a"].metadata["adk_inject_state"] is True


def test_what_the_readme_says_of_adk_s_loader(tmp_path):
    files = {"flat.md": markdown(name="flat"), "a/SKILL.md": markdown(name="b")}
    assert list(
        list_skills_in_dir(write(tmp_path, files | {"c/SKILL.md": markdown(name="c")}))
    ) == ["c"]


def test_what_the_readme_says_of_force_include(project):
    text = PYPROJECT.replace("hooks.skills]", "force-include]\nskills = 'demo/skills'")
    files = {"skills/.env": "", "skills/x": "", ".gitignore": "x", "pyproject.toml": text}
    assert {"demo/skills/.env", "demo/skills/x"} <= project.create(files=files).shipped()


def test_library_skills(site):
    result = scan_python_distributions(site)
    assert {skill.name: skill.description for skill in result.skills} == EXPECTED
    assert not result.warnings


@pytest.mark.parametrize("name", EXPECTED)
def test_the_reference_validator(site, name):
    # skills-ref calls its command `agentskills`.
    command = Path(sys.executable).with_name("agentskills")
    assert "Valid skill" in run(command, "validate", site / "demo/.agents/skills" / name).stdout


def test_we_read_the_skill_that_fastapi_ships():
    assert "FastAPI" in load_skills("fastapi")["fastapi"].instructions
