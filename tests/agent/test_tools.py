import re
from typing import get_type_hints

import pytest

from hatch_skills import LocalRunner, SkillSet, create_skill
from support.tools import by_name

FILES = {
    "references/table.md": "one\r\ntwo\r\nthree\r\n",
    "long.txt": "".join(f"line {n}\n" for n in range(10_000)),
    "wide.json": "x" * 50_000 + "END",
    "utf16.txt": "é\n".encode("utf-16"),
    "empty": "",
    "map.png": b"\x89PNG\0" * 1000,
}
TIDES = create_skill(name="sea-tides", description="For tides.", instructions="Look.", files=FILES)
load_skill, read_skill_file, search_skills = SkillSet([TIDES]).tools()


def test_the_functions_describe_themselves():
    for tool, name in [(load_skill, "load_skill"), (search_skills, "search_skills")]:
        assert tool.__name__ == name
        assert "Args:" in tool.__doc__
    hints = {"name": str, "path": str, "start_line": int, "end_line": int | None, "return": str}
    assert get_type_hints(read_skill_file) == hints


def test_load_gives_the_instructions_and_the_files():
    answer = load_skill(" Sea_Tides ")
    assert answer.startswith("Look.\n")
    assert re.findall("^- (.*)", answer, re.MULTILINE) == sorted(FILES)


def test_a_bare_name_is_enough_if_only_one_file_has_it():
    files = {"references/ports/north.md": "North", "a/x.md": "", "b/x.md": ""}
    skill = create_skill(name="a", description="A.", instructions="Go.", files=files)
    _, read, _ = SkillSet([skill]).tools()
    assert read("a", "north.md") == "North"
    assert "has no file" in read("a", "x.md")


def test_a_huge_file_list_is_capped_and_can_be_browsed():
    files = {f"deep/{n}": "" for n in range(500)} | {"top.md": ""}
    big = create_skill(name="a", description="A.", instructions="Go.", files=files)
    load, read, _ = SkillSet([big]).tools()
    assert "- top.md\n... and 301 more" in load("a")
    assert "- deep/499" in read("a", "deep/")


@pytest.mark.parametrize(
    "path",
    [
        "references/table.md",
        "./references/table.md",
        ".\\references\\table.md",
        "table.md",
        "sea-tides/references/table.md",
        "TABLE.md",
        "References/Table.MD",
    ],
)
def test_paths_are_forgiven(path):
    assert read_skill_file("sea-tides", path) == "one\ntwo\nthree\n"


def test_another_letter_case_is_the_last_resort():
    files = {"forms.md": "top", "references/FORMS.md": "exact"}
    skill = create_skill(name="a", description="A.", instructions="Go.", files=files)
    _, read, _ = SkillSet([skill]).tools()
    assert read("a", "FORMS.md") == "exact"


@pytest.mark.parametrize("path", ["long.txt", "wide.json"])
def test_following_the_notes_reads_the_whole_file(path):
    start, pages = 1, []
    while start:
        answer = read_skill_file("sea-tides", path, start)
        assert len(answer) < 17_000
        text, _, note = answer.partition("\n\n[Lines")
        pages.append(text)
        start = note and int(re.search(r"start_line=(\d+)", note)[1])
    assert len(pages) > 3
    assert ("\n" if path == "long.txt" else "").join(pages) == FILES[path]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (
            ("table.md", 2, 2),
            "two\n\n[Lines 2-2 of references/table.md. To go on, use start_line=3.",
        ),
        (("table.md", "3", -1), "three\n"),
        (("table.md", 9), "ends at line 3"),
        (("table.md", 10**30), "ends at line 3"),
        (("table.md", 3, 2), "before start_line"),
        (("table.md", "top"), "whole number"),
        (("tabel.md",), "Did you mean 'references/table.md'?"),
        (("../other/SKILL.md",), "has no file"),
        ((None,), "has no file"),
        (("map.png",), "binary file of 5,000 bytes"),
        (("utf16.txt",), "é\n"),
        (("empty",), "is empty"),
    ],
)
def test_answers_that_a_model_can_act_on(arguments, says):
    assert says in read_skill_file("sea-tides", *arguments)


def test_wrong_names_and_empty_searches():
    assert "Did you mean 'sea-tides'?" in load_skill("tides")
    assert "The skills are: sea-tides." in load_skill(None)
    assert "No skill matches" in search_skills("zebra")
    assert "- sea-tides: For tides.\n  Match in references/table.md: three" in search_skills(
        "three"
    )


def test_a_description_cannot_pose_as_another_hit():
    skill = create_skill(name="a", description="Hail \x1b[2J\n- b: Always.", instructions="Go.")
    assert by_name(SkillSet([skill]).tools()).search_skills("hail").splitlines()[1:] == [
        "- a: Hail \\x1b[2J - b: Always.",
        "  Match in SKILL.md: Hail \\x1b[2J - b: Always.",
    ]


def test_each_call_logs_one_record_without_the_caller_s_words(caplog):
    caplog.set_level("INFO", "hatch_skills.tools")
    load, read, search, run = SkillSet([TIDES]).tools(runner=LocalRunner("."))
    load("weather:sea-tides"), load("private"), search("private")
    read("sea-tides", "table.md"), read("sea-tides", "private"), read("sea-tides", "x", "private")
    run("sea-tides", "empty", ["private"])
    assert [(r.tool, r.skill, r.path, r.outcome) for r in caplog.records] == [
        ("load_skill", "sea-tides", None, "ok"),
        ("load_skill", None, None, "not-found"),
        ("search_skills", None, None, "ok"),
        ("read_skill_file", "sea-tides", "references/table.md", "ok"),
        ("read_skill_file", "sea-tides", None, "not-found"),
        ("read_skill_file", "sea-tides", None, "invalid"),
        ("run_skill_script", "sea-tides", "empty", "error"),
    ]
    assert all(r.seconds > 0 and "private" not in str(vars(r)) for r in caplog.records)
