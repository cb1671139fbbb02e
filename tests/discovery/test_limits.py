"""Just below each limit a wheel is built, and just past it none is; all in 512 MiB of memory."""

import os

import pytest

from hatch_skills._model import limits
from support.faults import in_little_memory
from support.projects import markdown, write


def markdown_bytes(folder, over):
    write(folder, {"a.md": markdown().ljust((4 << 20) + over, "x")})


def frontmatter_bytes(folder, over):
    frontmatter = "description: A.\nk: ".ljust((64 << 10) - 1 + over, "x")
    write(folder, {"a.md": f"---\n{frontmatter}\n---\nBody"})


def frontmatter_levels(folder, over):
    write(folder, {"a.md": markdown(k="[" * (31 + over) + "]" * (31 + over))})


def levels_through_an_alias(folder, over):
    write(
        folder,
        {
            "a.md": markdown(
                a="&a " + "[" * 30 + "]" * 30, b=f"{'[' * (1 + over)}*a{']' * (1 + over)}"
            )
        },
    )


def frontmatter_values(folder, over):
    # 100 in `a`, 1 + 98 * 100 + 98 in `b`, and the description.
    aliases = ", ".join(["*a"] * 98 + ["x"] * (98 + over))
    write(folder, {"a.md": markdown(a=f"&a [{'x, ' * 99}]", b=f"[{aliases}]")})


def expanded_text(folder, over):
    write(folder, {"a.md": markdown(a="&a " + "x" * 50_000, b=f"[{'*a, ' * (19 + over)}]")})


def files(folder, over):
    write(folder, {"a/SKILL.md": markdown()} | {f"a/{n}": "" for n in range(9999 + over)})


def depth(folder, over):
    write(folder, {"a/SKILL.md": markdown(), "a/" + "d/" * (32 + over) + "x": ""})


def skill_bytes(folder, over):
    write(folder, {"a/SKILL.md": markdown(), "a/big": ""})
    os.truncate(folder / "a/big", (1 << 30) - len(markdown()) + over)


LIMITS = {
    markdown_bytes: "4 MiB",
    frontmatter_bytes: "64 KiB",
    frontmatter_levels: "32 levels",
    levels_through_an_alias: "32 levels",
    frontmatter_values: "10,000 values",
    expanded_text: "1 MiB of text",
    files: "10,000 files",
    depth: "32 folders deep",
    skill_bytes: "1 GiB",
}


@pytest.mark.parametrize("fill", LIMITS)
def test_just_past(project, fill):
    fill(project.create().folder, over=1)
    build = project.build(**in_little_memory)
    assert build.artifact is None
    assert "error[limit]" in build.output
    assert f"limit of {LIMITS[fill]}" in build.output


@pytest.mark.parametrize("fill", LIMITS)
def test_just_below(project, fill):
    fill(project.create().folder, over=0)
    build = project.build(**in_little_memory)
    assert build.artifact, build.output


@pytest.mark.parametrize("opener", ["[", "{a: ", "- "])
def test_extreme_nesting_does_not_crash(project, opener):
    assert project.create({"a.md": markdown(k=f"\n - {opener * 15_000}")}).codes() == ["limit"]


def test_extreme_nesting_is_not_taken_for_text_to_repair(project):
    skill = markdown(a="b: c", k="[" * 5000 + "]" * 5000)
    assert project.create({"a.md": skill}).codes() == ["limit"]


@pytest.mark.parametrize(
    ("path", "options", "codes"),
    [
        pytest.param("huge.py", "", ["limit"], id="module skill"),
        pytest.param("huge.py", "keep-layout = true", [], id="ordinary code"),
        pytest.param("a/scripts/huge.py", "", [], id="script"),
    ],
)
def test_a_huge_python_file_is_not_parsed(project, path, options, codes):
    project.create({"a/SKILL.md": markdown(), path: "skill = 1\n"}, options)
    os.truncate(project.folder / path, limits.CODE_BYTES + 1)
    assert project.codes() == codes
    assert project.report().find_notes() == []
