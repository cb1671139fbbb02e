import pytest

from support.projects import markdown, module

IMPORT = "from hatch_skills import create_skill\n"
CALL = "(name='a', description=' A. ', instructions=text)"
BOTH = {"name": "a", "description": "A."}


@pytest.mark.parametrize(
    ("code", "literals"),
    [
        (f"{IMPORT}raise SystemExit\nskill = create_skill{CALL}", BOTH),
        (f"import hatch_skills as h\nskill: h.Skill = h.create_skill{CALL}", BOTH),
        (f"{IMPORT}skill = create_skill(name='a', **rest)", {"name": "a"}),
        (f"{IMPORT}skill = create_skill(name=N, description=f'{{N}}', instructions='')", {}),
        (f"{IMPORT}skill = create_skill{CALL}\nif x:\n    skill = other", {}),
        (f"from ._mine import create_skill\nskill = create_skill{CALL}", {}),
        ("from ..shared import house_style as skill", {}),
        ("try:\n    skill, _ = pair()\nfinally:\n    pass", {}),
        (b"# coding: latin-1\nskill = make('caf\xe9')", {}),
    ],
)
def test_literals_are_read_without_running_anything(project, code, literals):
    report = project.create({"a.py": code}).report()
    assert report.problems == []
    assert report.bundles[0].contents.modules[0].literals == literals


@pytest.mark.parametrize(
    ("code", "expected", "line"),
    [
        ("\nskill = (", "module-syntax", 2),
        ("skill = 1\nreturn", "module-syntax", 2),
        ("skill = 1\0", "module-syntax", 1),
        ("def f():\n    skill = 1", "module-without-skill", 1),
        ("skill: object", "module-without-skill", 1),
        ("if __name__ == '__main__':\n    skill = 1", "module-without-skill", 1),
        ("names = [skill for skill in others]", "module-without-skill", 1),
        (module("Bad Name"), "bad-name", 3),
        (module("a").replace("Use it.", " "), "no-description", 3),
        (module("a").replace("Use it.", "a" * 1025), "long-description", 3),
        (f"{IMPORT}skill = create_skill(name='a', instructions='')", "no-description", 2),
        (f"{IMPORT}skill = create_skill('a', 'b', 'c')", "module-call", 2),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_problems(project, code, expected, line):
    [problem] = project.create({"a.py": code}).problems()
    assert problem.code == expected
    assert problem.line == line


def test_a_helper_is_offered_its_name(project):
    assert "_util.py" in project.create({"util.py": "X = 1"}).problems()[0].fix


def test_a_name_that_cannot_be_imported(project):
    assert project.create({"a.b.py": module("a")}).codes() == ["file-name"]


def test_a_literal_name_can_be_a_duplicate(project):
    assert project.create({"a.md": markdown(), "b.py": module("a")}).codes() == ["duplicate-name"]


def test_an_unrelated_skills_module_clashes_only_with_module_skills(project):
    project.create(files={"skills/a.md": markdown(), "src/demo/skills.py": ""})
    assert project.codes() == []
    assert project.create(files={"skills/b.py": module("b")}).codes() == ["skills-module-clash"]
