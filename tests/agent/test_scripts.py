"""The tools with a runner, with locations, and beyond a skill's own folder."""

from subprocess import CompletedProcess

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, create_skill
from support.projects import markdown, write
from support.tools import by_name

FILES = {
    "sea/tides/SKILL.md": markdown(body="Run {baseDir}/scripts/go.py."),
    "sea/tides/scripts/ask.py": "print(input())",
    "sea/tides/scripts/go.py": "import sys; print(sys.argv[1:]); sys.exit('oops')",
    "sea/tides/cafe\u0301.md": "Menu",
    "wind/SKILL.md": markdown(body="Wind rules."),
    "wind/gust.py": "",
    "plain.md": markdown(),
    "manual.md": markdown(body="HIDDEN", disable_model_invocation="true"),
    "_shared/style.md": "Be brief.",
    "_shared/tool.py": "",
    "_shared/.token": "HIDDEN",
    "notes.txt": "HIDDEN",
}


@pytest.fixture
def skills(tmp_path):
    return SkillSet.from_path(write(tmp_path / "skills", FILES))


@pytest.fixture
def calls():
    return []


@pytest.fixture
def recorded(skills, calls):
    def runner(skill, path, args, stdin):
        calls.append((skill.name, path, args, stdin))
        return CompletedProcess([], 0, "x" * 100_000, "")

    return by_name(skills.tools(runner=runner)).run_skill_script


def test_only_a_runner_adds_the_tool_and_the_advice(skills):
    load, *_, run = skills.tools(runner=print)
    assert len(skills.tools()) == 3
    assert run.__name__ == "run_skill_script"
    assert 'name="tides", path="scripts/go.py"' in load("tides")
    assert "run_skill_script" not in load("plain") + by_name(skills.tools()).load_skill("tides")
    with pytest.raises(SkillError, match="Expected a runner"):
        skills.tools(runner=LocalRunner)


def test_the_answer_has_the_status_and_both_outputs(skills, tmp_path):
    run = by_name(skills.tools(runner=LocalRunner(tmp_path, allow_external=True))).run_skill_script
    expected = "Exit status: 1\n\nOutput:\n['a b']\n\nError output:\noops"
    assert run("tides", "scripts/go.py", ["a b"]) == expected
    assert "Pass the answers in stdin" in run("tides", "scripts/ask.py")
    assert run("tides", "scripts/ask.py", stdin="yes") == "Exit status: 0\n\nOutput:\nyes"


@pytest.mark.parametrize(
    "path",
    [
        *("go.py", "scripts.go", ".\\scripts\\go.py", "../tides/scripts/go.py"),
        *(
            "${SKILL_DIR}/scripts/go.py",
            "${CLAUDE_SKILL_DIR}/scripts/go.py",
            "{baseDir}/scripts/go.py",
        ),
        *(".claude/skills/tides/scripts/go.py", "~/tides/.agents/skills/tides/scripts/go.py"),
    ],
)
def test_the_runner_gets_the_listed_path(recorded, calls, path):
    assert len(recorded("tides", path)) < 21_000
    assert calls == [("tides", "scripts/go.py", [], "")]


@pytest.mark.parametrize("args", ['"a b" 3', '["a b", 3]', ("a b", 3)])
def test_arguments_in_other_forms(recorded, calls, args):
    assert ("Pass a list" in recorded("tides", "go.py", args)) == isinstance(args, str)
    assert calls[0][2] == ["a b", "3"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("go.py", '"open'), "list of strings"),
        (("go.py", {"out": "a"}), "list of strings"),
        (("../_shared/tool.py",), "shared file"),
        (("python scripts/go.py",), "Did you mean 'scripts/go.py'"),
    ],
)
def test_bad_calls_run_nothing(recorded, calls, arguments, says):
    assert says in recorded("tides", *arguments)
    assert calls == []


def test_a_sibling_s_script_runs_as_that_skill(recorded, calls):
    recorded("tides", "../wind/gust.py")
    assert calls == [("wind", "gust.py", [], "")]


def test_a_runner_may_refuse_or_crash(skills, caplog):
    def run_with(error):
        def runner(*arguments, **options):
            raise error

        return by_name(skills.tools(runner=runner)).run_skill_script("tides", "go.py")

    assert run_with(SkillError("The user said no.")) == "The user said no."
    answer = run_with(RuntimeError("key=secret"))
    assert "RuntimeError" in answer
    assert "secret" not in answer + caplog.text


def test_locations(skills):
    folder = skills["tides"].directory()
    answer = by_name(skills.tools(locations=True)).load_skill("tides")
    assert answer.startswith(f"Run {folder}/scripts/go.py.\n\nThis skill's folder is {folder}.")
    assert "{baseDir}" in skills["tides"].instructions
    assert str(folder) not in by_name(skills.tools()).load_skill("tides")


def test_reading_beyond_the_skill(skills, tmp_path):
    other = SkillSet.from_path(write(tmp_path / "other", {"mine.md": markdown()}))
    read = by_name(SkillSet([*skills.values(), *other.values()]).tools()).read_skill_file
    assert (
        read("tides", "../_shared/style.md")
        == read("plain", "../../_shared/style.md")
        == "Be brief."
    )
    assert "Wind rules." in read("tides", "../wind/SKILL.md")
    assert "- ../_shared/tool.py" in read("tides", "../_shared")
    assert read("tides", "caf\xe9.md") == "Menu"
    assert "has no file" in read("mine", "../_shared/style.md")
    for path in (
        "../notes.txt",
        "../manual/SKILL.md",
        "../_shared/.token",
        "../_shared/../notes.txt",
    ):
        assert "has no file" in read("tides", path)


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("['--n', 'a b', 3]", ["--n", "a b", "3"]),
        ('("a",)', ["a"]),
        ("[1.10]", ["1.10"]),
        ("{baseDir}/x none", ["{baseDir}/x", "none"]),
        (["None"], ["None"]),
        (" [] ", []),
        *(
            (text, None)
            for text in ("null", "None", " undefined", '"null"', "{}", '{"n": "a b"}', "{n: 1}")
        ),
        *(
            (text, None)
            for text in ("[a, b]", '["a", ', "[['a']]", "[None]", '"[\\"a\\"]"', '```\n["a"]\n```')
        ),
        ("x" * (1 << 20), None),
        (["x"] * 100_000, None),
    ],
    ids=range(21),
)
def test_a_script_never_runs_on_garbled_arguments(recorded, calls, args, expected):
    answer = recorded("tides", "go.py", args)
    assert [call[2] for call in calls] == ([] if expected is None else [expected])
    assert len(answer) < (400 if expected is None else 21_000)


def test_what_is_echoed_is_short(skills, tmp_path):
    run = by_name(
        skills.tools(runner=lambda *call, stdin: CompletedProcess([], 0, "", ""))
    ).run_skill_script
    assert len(run("tides", "go.py", "word " * 10_000)) < 400


@pytest.mark.parametrize(
    "name", ["skills/wind", "/a/b/wind/SKILL.md", "C:\\skills\\wind\\", "wind.md"]
)
def test_a_skill_may_be_named_by_its_path(skills, name):
    assert by_name(skills.tools()).load_skill(name).startswith("Wind rules.")


@pytest.mark.parametrize("path", ["caf%C3%A9.md", "caf\xe9.md#top", "./caf%C3%A9.md#a%20b"])
def test_a_file_may_be_named_as_in_a_link(skills, path):
    assert by_name(skills.tools()).read_skill_file("tides", path) == "Menu"


def test_a_plugin_s_path_is_expanded_in_arguments(skills, tmp_path):
    arguments = ["${CLAUDE_PLUGIN_ROOT}/skills/tides/x", "${CLAUDE_PLUGIN_ROOT}/skills/tides-2"]
    done = LocalRunner(tmp_path, allow_external=True)(skills["tides"], "scripts/go.py", arguments)
    assert done.stdout.strip() == str([f"{skills['tides'].directory()}/x", arguments[1]])


LIBRARY = "#!/usr/bin/env python3\nimport sys\nsys.path.insert(0, '.')\ndef helper():\n    pass\n"


def advice(files):
    body = f"Import {next(iter(files))}."
    skill = create_skill(name="a", description="A.", instructions=body, files=files)
    return by_name(SkillSet([skill]).tools(runner=print)).load_skill("a").rpartition("\n\n")[2]


@pytest.mark.parametrize(
    "library",
    [
        {"a.py": LIBRARY},
        {"a/__init__.py": ""},
        {"a.js": "module.exports = {};"},
        {"config.py": "RATE = 1"},
        {"common.sh": "greet() {\n  echo Hello\n}"},
    ],
    ids=["module", "package", "JavaScript", "constants", "shell functions"],
)
@pytest.mark.parametrize(
    "program",
    ["print(1)", f"{LIBRARY}helper()", f"{LIBRARY}if __name__ == '__main__':\n    helper()"],
    ids=["statements", "a call", "a main guard"],
)
def test_the_example_names_a_program_and_no_library(library, program):
    assert 'path="z.py"' in advice(library | {"z.py": program})


def test_a_skill_with_only_libraries_gets_no_example():
    assert "path=" not in advice({"a.py": LIBRARY})


@pytest.mark.parametrize("code", [LIBRARY, "print(1)"], ids=["library", "program"])
def test_a_load_says_that_the_tools_reach_no_other_file(code):
    assert "cannot open or create other files" in advice({"a.py": code})
