import json

import pytest

from support.platforms import windows_lacks
from support.projects import PYPROJECT, markdown, module


def notes(project, files, body="Body"):
    pyproject = PYPROJECT.replace('"hatch-skills"', '"hatch-skills", "rich==13.0"')
    skills = {"SKILL.md": markdown(body=body)} | files
    project.create(
        {f"a/{path}": text for path, text in skills.items()}, files={"pyproject.toml": pyproject}
    )
    assert project.problems() == []
    return [(n.code, n.path.rpartition("/")[2], n.line) for n in project.report().find_notes()]


def test_a_script_must_compile_and_a_template_need_not(project):
    files = {"go.py": "\nreturn", "assets/t.py": "{{ x }} =", "odd.py": "'\\d' is 1"}
    assert notes(project, files | {"../_shared/u.py": "("}) == [
        ("script-syntax", "u.py", 1),
        ("script-syntax", "go.py", 2),
    ]


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        (
            "go.py",
            '# /// script\r\n# dependencies = [\r\n#  "Rich",\r\n#  "pypdf>=5"]\r\n# ///\r\n',
            [4],
        ),
        ("go.py", '\n# /// script\n# dependencies = ["a"\n# ///\n', [2]),
        ("go.py", '# /// script\n# dependencies = "rich"\n# ///\n', [1]),
        ("go.py", '# /// other\n# dependencies = ["pypdf"]\n# ///\n', []),
        (
            "requirements.txt",
            "# Why\nrich # this\n-r more.txt\n./local\nrich>=14\npypdf\n?",
            [5, 6, 7],
        ),
        ("requirements.txt", "rich==13.0 \\\n  --hash=sha256:00\n".encode("utf-16"), []),
        ("examples/app/requirements.txt", "django", []),
    ],
)
def test_requirements_that_the_project_lacks(project, path, text, lines):
    assert notes(project, {path: text}) == [("script-requirement", path, line) for line in lines]


@pytest.mark.parametrize(
    "body",
    [
        "Run `python scripts/gone.py --all`.",
        "Run `scripts/gone.sh`, then `./scripts/gone.sh`.",
        "```sh\npython -m scripts.gone\n```",
        "Read `{baseDir}/references/gone.md`.",
        "```\nbash ~/.claude/skills/a/scripts/gone.sh\n```",
    ],
)
def test_a_file_that_the_instructions_name_and_the_skill_lacks(project, body):
    line = 4 + body.startswith("```")
    assert notes(project, {"scripts/go.py": ""}, body) == [("missing-file", "SKILL.md", line)]


@pytest.mark.parametrize(
    "body",
    [
        "Run `python scripts/go.py`, or `python -m scripts.go`. Prose: scripts/gone.py.",
        "Write `references/notes.md` and `my/scripts/gone.py`.",
        "A skill might have `scripts/rotate.py`.",
        "Run `scripts/*.py`, `scripts/<name>.py` or `scripts/go.{py,sh}`.",
        "Report like this:\n```\nscripts/gone.py:15: unused import\nscripts/a.test.js:3:1\n```",
        "`scripts/gone.py#L15`, `scripts/gone.ts(15,3)` or `File 'scripts/gone.py', line 15`",
        "It writes `{baseDir}/out/result.json`. See `../b/scripts/gone.py`.",
    ],
)
def test_paths_that_are_there_or_mean_something_else(project, body):
    assert notes(project, {"scripts/go.py": ""}, body) == []


def test_notes_fail_nothing_and_can_be_ignored(project, cli):
    project.create({"a/SKILL.md": markdown(), "a/go.py": "("}, "strict = true")
    status, output, _ = cli("check", project.root)
    assert status == 0
    assert output.splitlines()[-1] == "1 skill, 0 errors, 0 warnings, 1 note"
    result = json.loads(cli("check", project.root, "--json").out)
    assert result["ok"] is True
    assert result["problems"] == []
    assert result["notes"][0]["code"] == "script-syntax"
    assert "go.py" not in project.build().output
    project.create(options="ignore = ['script-syntax']")
    assert "note" not in cli("check", project.root).out


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.md": markdown("Use  IT."), "b.py": module("b")}, ["duplicate-description"]),
        (
            {"a.md": markdown(body="Step\n" * 501), "b.md": markdown("B.", "x" * 20_001)},
            ["long-body"] * 2,
        ),
        (
            {
                "a.md": markdown(body="Step\n" * 500),
                "b.md": markdown("If a < b > c.", "x" * 20_000),
            },
            [],
        ),
        ({"a.md": markdown("Use for <file> tags.")}, ["tag-in-description"]),
    ],
    ids=["same description", "over the limits", "at the limits", "tag"],
)
def test_advice(project, files, expected):
    assert [note.code for note in project.create(files).report().find_notes()] == expected


def test_the_text_from_new_is_noted_until_all_of_it_is_edited(project, cli, monkeypatch):
    monkeypatch.chdir(project.create().root)
    cli("new", "a"), cli("new", "b", "--format", "module")
    assert [(n.code, n.line) for n in project.report().find_notes()] == [
        ("template-text", 3),
        ("template-text", None),
    ]
    path = project.folder / "a.md"
    path.write_text(path.read_text().replace("Use when ...", "Use it"))
    assert project.report().find_notes()[0].line == 6


def test_nested_metadata_is_advice_and_fails_no_strict_build(project):
    report = project.create({"a.md": markdown(metadata="{tags: [x]}")}, "strict = true").report()
    assert report.problems == []
    assert [note.code for note in report.find_notes()] == ["nested-metadata"]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("| Topic | File |\n|---|---|\n| API | `references/api.md` | references/examples.md |", 2),
        ("- `references/api.md`: the API, with examples\n1. **Errors**: references/errors.md", 2),
        ("- **Examples**: `references/finance.md`\n- A skill could have `references/x.md`", 0),
        (
            "`python scripts/x0.py` "
            + " ".join(f"run `python scripts/x{n}.py`" for n in range(9000)),
            200,
        ),
    ],
    ids=range(4),
)
def test_a_reference_that_a_table_or_a_list_names(project, body, count):
    assert [code for code, *_ in notes(project, {}, body)].count("missing-file") == count


@pytest.mark.parametrize(
    ("target", "keys", "is_noted"),
    [
        (".agents/skills", {}, True),
        (".agents/skills", {"argument_hint": "x"}, False),
        ("skills", {}, False),
    ],
)
def test_a_dollar_before_a_digit_for_coding_agents(project, target, keys, is_noted):
    project.create({"a.md": markdown(body="It costs $15.", **keys)}, f"target = '{target}'")
    assert [note.code for note in project.report().find_notes()] == [
        "argument-placeholder"
    ] * is_noted


@pytest.mark.parametrize(
    ("requires", "codes"), [(">=3.99", []), (">=3.8", ["module-syntax", "script-syntax"])]
)
def test_syntax_is_not_judged_for_a_newer_python(project, requires, codes):
    pyproject = PYPROJECT.replace("[project]", f"[project]\nrequires-python = '{requires}'")
    files = {"a/SKILL.md": markdown(), "a/go.py": "new syntax", "b.py": module("b") + "new syntax"}
    report = project.create(files, files={"pyproject.toml": pyproject}).report()
    assert [each.code for each in [*report.problems, *report.find_notes()]] == codes
    assert (project.build().artifact is None) == bool(codes)


@pytest.mark.parametrize(
    "folder",
    ["${CLAUDE_SKILL_DIR}", "${SKILL_DIR}", "{baseDir}", "${CLAUDE_PLUGIN_ROOT}/skills/a"],
)
def test_a_dead_link_behind_a_placeholder(project, folder):
    text = f"[Here]({folder}/docs/here.md)\n[Gone]({folder}/docs/gone.md)"
    assert notes(project, {"docs/here.md": text}, text) == [
        ("dead-link", "SKILL.md", 5),
        ("dead-link", "here.md", 2),
    ]


@pytest.mark.parametrize("options", ["", "keep-layout = true"])
def test_a_dead_link_in_a_reference(project, options):
    page = "\r\n[Gone](gone.md), [again](./gone.md#top)\r\n\r\n[Out](../../../README.md)"
    files = {"a/SKILL.md": markdown(), "a/references/api.md": page.encode("utf-16")}
    report = project.create(files, options).report()
    gone, outside = report.find_notes()
    assert report.problems == []
    assert gone.place == "src/demo/skills/a/references/api.md:2"
    assert "the link to gone.md leads to no file" in gone.cause
    assert outside.line == 4
    assert "outside the skill" in outside.cause


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("references/a.md", "[Beside](b.md), [up](../SKILL.md), [folder](../references/)"),
        ("references/a.md", "[From the top](references/b.md)"),
        ("references/a.md", "[Skill](../../other/SKILL.md), [shared](../../_shared/c.md)"),
        ("references/a.md", "`[Code](gone.md)`\n```\n[Code](gone.md)\n```\n[Slot]({name}.md)"),
        ("references/a.txt", "[Not Markdown](gone.md)"),
        ("assets/readme.md", "[Licence](LICENSE.md)"),
        ("references/adr-template.md", "[Earlier](0001-first.md)"),
    ],
)
def test_links_in_a_reference_that_work_or_are_samples(project, path, text):
    others = {"references/b.md": "", "../other.md": markdown("Other."), "../_shared/c.md": ""}
    assert notes(project, others | {path: text}) == []


def test_the_fix_for_a_link_across_categories_starts_from_the_reference(project):
    files = {
        "sea/a/SKILL.md": markdown(),
        "sea/a/references/more.md": "[Fog](../../../fog/SKILL.md)",
        "fog/SKILL.md": markdown("Use for fog."),
    }
    [note] = project.create(files).report().find_notes()
    assert note.fix.startswith("link to ../../fog/SKILL.md:")


def test_a_link_that_has_a_warning_gets_no_note_too(project):
    report = project.create({"a.md": markdown(body="[A](gone.md) [B]({baseDir}/gone.md)")}).report()
    assert [each.code for each in [*report.problems, *report.find_notes()]] == ["broken-link"]


def test_dead_links_do_not_flood_the_output(project):
    assert len(notes(project, {"b.md": "".join(f"[A]({n}.md)\n" for n in range(300))})) == 200


def key_notes(project, keys):
    report = project.create({"a.md": f"---\ndescription: Use it.\n{keys}\n---\nBody"}).report()
    assert report.problems == []
    return report.find_notes()


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ("disable-model-invokation: true", "`disable-model-invocation` at the top level"),
        ("disableModelInvocation: true", "`disable-model-invocation` at the top level"),
        ("user_invocalbe: false", "`user-invocable` at the top level"),
        ("allowed-toolss: Read", "`allowed-tools` at the top level"),
        ("licence: MIT", "`license` at the top level"),
        ("metadata:\n  include_tool: x", "`include_tools` under `metadata`"),
        ("requires-dist: rich", "`requires-dist` under `metadata`"),
        ("metadata:\n  user-invocable: false", "`user-invocable` at the top level"),
    ],
)
def test_a_key_that_is_one_slip_from_a_known_key(project, keys, fix):
    [note] = key_notes(project, keys)
    assert note.code == "mistyped-key"
    assert note.line == 3
    assert fix in note.fix


@pytest.mark.parametrize(
    "keys",
    [
        "when-to-use: Often.\nuser-invocable: true\nmetadata:\n  include_tools: x",
        "name: a\ngame: chess",
        "disallowed-tools: Bash\nexclude_tools: x\nversion: 1\n1: a",
        "metadata:\n  license: MIT\n  names: x\n  2: b",
    ],
)
def test_keys_that_are_right_or_the_authors_own(project, keys):
    assert key_notes(project, keys) == []


@windows_lacks("long paths by default")
@pytest.mark.parametrize(("length", "codes"), [(160, []), (161, ["long-path"])])
def test_a_path_that_is_too_long_for_windows(project, length, codes):
    name = "x" * (length - len("demo/skills/a/"))
    project.create({"group/a/SKILL.md": markdown(), f"group/a/{name}": ""})
    assert [note.code for note in project.report().find_notes()] == codes
