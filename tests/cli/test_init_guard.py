"""After `init` the wheel keeps its files and still builds, or nothing has changed."""

import pytest

from support.adoption import CASES, HATCH, URL
from support.projects import markdown, tree, write


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_wheel_keeps_its_files_or_nothing_changes(cli, project, monkeypatch, case):
    monkeypatch.chdir(write(project.root, case.files))
    before = tree(project.root)
    status, _, errors = cli("init", "--build-only", "--from", URL)
    if case.refusal:
        assert status == 1
        assert case.refusal in errors
        assert tree(project.root) == before
    else:
        assert status == 0, errors
        assert project.shipped() >= set(case.wheel)


def test_a_project_that_has_the_hook_can_change_its_url_with_a_broken_skill(
    cli, project, monkeypatch
):
    monkeypatch.chdir(project.create({"a.md": markdown(), "b/SKILL.md": "No frontmatter"}).root)
    assert cli("init", "--from", URL).status == 0
    assert URL in (project.root / "pyproject.toml").read_text()


def test_a_refusal_says_once_that_there_is_no_skill_to_list(cli, project, monkeypatch):
    project.create(files={"src/demo/SKILL.md": markdown(), "pyproject.toml": HATCH})
    monkeypatch.chdir(project.root)
    status, _, errors = cli("init", "--from", URL)
    assert status == 1
    assert "demo/SKILL.md ships, but is not listed" in errors
    assert errors.count("no skill to list") == 1
