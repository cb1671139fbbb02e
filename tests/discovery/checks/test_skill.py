import pytest

from support.invariants import read
from support.projects import PYPROJECT, markdown


def codes(text):
    return [problem.code for problem in read(text)[1]]


def test_lengths_warn_and_nothing_is_cut():
    assert codes(markdown("a" * 1024, compatibility="b" * 500)) == []
    skill, problems = read(markdown("a" * 1025, compatibility="b" * 501))
    assert [problem.code for problem in problems] == ["long-description", "long-compatibility"]
    assert len(skill.frontmatter["description"]) == 1025


def test_empty_body():
    assert codes(markdown(body=" \n")) == ["empty-body"]


def test_nested_metadata_is_kept_with_one_warning():
    skill, problems = read(markdown(metadata="{a: [1], b: {c: no}, d: e}"))
    assert skill.frontmatter["metadata"] == {"a": [1], "b": {"c": "no"}, "d": "e"}
    assert [problem.code for problem in problems] == ["nested-metadata"]


def test_what_adk_needs_in_metadata_ships_as_typed_and_earns_no_warning():
    metadata = "\n  adk_inject_state: true\n  adk_additional_tools:\n  - search"
    skill, problems = read(markdown(name="a", metadata=metadata))
    expected = {"adk_inject_state": True, "adk_additional_tools": ["search"]}
    assert skill.frontmatter["metadata"] == expected
    assert skill.rewritten is False
    assert problems == []


def test_references_that_are_not_text(project):
    references = {"old.txt": b"caf\xe9", "wide.md": "é".encode("utf-16"), "map.png": b"\xff"}
    project.create(
        {"a/SKILL.md": markdown()} | {f"a/references/{k}": v for k, v in references.items()}
    )
    [problem] = project.problems()
    assert problem.code == "binary-reference"
    assert problem.path.rpartition("/")[2] == "old.txt"


@pytest.mark.parametrize(
    "link",
    [
        "[a](gone.md)",
        '![a](./assets/gone.png "Title")',
        "[a](<gone too.md>)",
        "[`a`](gone.md#part)",
        "[a]: gone.md",
        '<img alt="a" src="gone.png">',
        "[a](../b/SKILL.md)",
        "[a](references/Here%20too.md)",
        "[a](gone.md) and [again](./gone.md)",
    ],
)
def test_broken_links(project, link):
    body = f"```\ncode\n```\n\n{link}"
    project.create({"a/SKILL.md": markdown(body=body), "a/references/here too.md": ""})
    assert [(problem.code, problem.line) for problem in project.problems()] == [("broken-link", 8)]


@pytest.mark.parametrize(
    "body",
    [
        "[a](references/here%20too.md?x#y) [b](references/) [c](SKILL.md) [d](#top) [e](.)",
        "[a](https://example.com/a.md) [b](mailto:a@example.com) [c](/etc/a.md) [d](~/a.md)",
        "[a](url) [b]({base}/a.md) [c](path/to/a.md) handlers[0](event) [^1]: a.md",
        "`[a](gone.md)` and ``a ` [b](gone.md)`` <!-- [c](gone.md) -->",
        "```md\n[a](gone.md)\n```sh\nls\n```\n[b](gone.md)\n```",
        "1. Step\n   ~~~\n   [a](gone.md)\n   ~~~",
        "Text\n\n    [a](gone.md)",
    ],
)
def test_links_that_are_fine_or_no_links(project, body):
    project.create({"a/SKILL.md": markdown(body=body), "a/references/here too.md": ""})
    assert project.problems() == []


def test_a_flood_of_broken_links_is_counted():
    problems = read(markdown(body="\n".join(f"[a]({n}.md)" for n in range(250))))[1]
    assert len(problems) == 201
    assert problems[-1].cause == "from here on, 50 more links lead nowhere"


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("Py_PDF>=5", []),
        ("demo", []),
        ('"py-pdf\\n\\nrich"', ["undeclared-requirement"]),
        ("py-pdf>=6", ["undeclared-requirement"]),
        ("not a requirement", ["bad-requirement"]),
    ],
)
def test_requirements(project, wanted, expected):
    pyproject = PYPROJECT.replace('"hatch-skills"', '"hatch-skills", "py.pdf==5.1"')
    skill = markdown(metadata=f"\n  requires-dist: {wanted}")
    assert project.create({"a.md": skill}, files={"pyproject.toml": pyproject}).codes() == expected


@pytest.mark.parametrize(
    ("link", "fix"),
    [
        ("../_shared/x.md", None),
        ("../_shared", None),
        ("../b/SKILL.md", None),
        ("cafe\u0301.md", None),
        ("../../_shared/x.md", "link to ../_shared/x.md"),
        ("../hidden/SKILL.md", "copy the file"),
        ("../README.md", "copy the file"),
    ],
    ids=ascii,
)
def test_a_link_must_resolve_in_the_wheel_s_layout(project, link, fix):
    files = {"_shared/x.md": "", "README.md": "", "b.md": markdown(), "sea/a/caf\xe9.md": ""}
    files["hidden.md"] = markdown(disable_model_invocation="true")
    problems = project.create(files | {"sea/a/SKILL.md": markdown(body=f"[x]({link})")}).problems()
    assert [problem.fix.startswith(fix) for problem in problems] == [True] * bool(fix)


@pytest.mark.parametrize(
    ("body", "is_link"),
    [
        ("[a]: gone.md\n\nSee [a].", True),
        ("- Item\n\n      [a](gone.md)", False),
        ("1. Item\n   - Inner\n\n\t\t\t[a](gone.md)", False),
        ("> Quote\n>\n>     [a](gone.md)", False),
        ("- > Quote\n  >\n  >     [a](gone.md)", False),
        ("-     [a](gone.md)", False),
        ("- Item\n\n    [a](gone.md)", True),
        ("- Item\n      [a](gone.md)", True),
        ("1. Item\n   - Inner\n\n     [a](gone.md)", True),
        ("> Quote\n>     [a](gone.md)", True),
    ],
)
def test_indented_code_counts_from_inside_its_list_or_quote(body, is_link):
    assert codes(markdown(body=body)) == ["broken-link"] * is_link
