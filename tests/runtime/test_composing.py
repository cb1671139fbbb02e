import pickle

import pytest

from hatch_skills import SkillError, SkillSet, create_skill, parse_skill
from support.projects import markdown, module, write


def skills_called(*names, body="Ours"):
    return SkillSet(
        create_skill(name=name, description="Use it.", instructions=body) for name in names
    )


LIBRARY = skills_called("tone", "billing-us", "legal", "billing-eu")


def test_select_and_without_keep_the_order():
    assert list(LIBRARY.select("billing-*", "tone")) == ["tone", "billing-us", "billing-eu"]
    assert list(LIBRARY.without("billing-[e]?", "tone")) == ["billing-us", "legal"]
    assert LIBRARY.select() == SkillSet()
    assert LIBRARY.without() == LIBRARY


@pytest.mark.parametrize("method", [LIBRARY.select, LIBRARY.without])
@pytest.mark.parametrize(
    ("pattern", "says"),
    [("tones", "mean 'tone'"), ("biling-*", "mean 'billing"), (["tone"], "of its own")],
)
def test_a_pattern_that_matches_nothing(method, pattern, says):
    with pytest.raises(SkillError, match=says):
        method("legal", pattern)


def test_a_composed_set_is_a_full_one_and_reaches_nothing_that_it_lacks(caplog):
    skills = LIBRARY.without("legal") | skills_called("tone", "units", body="Mine")
    assert "'tone'" in caplog.text
    assert skills["tone"].instructions == "Mine"
    assert LIBRARY["tone"].instructions == "Ours"
    assert LIBRARY.search("legal")
    for each in (skills, pickle.loads(pickle.dumps(skills))):
        load, read, search = each.tools()
        assert list(each) == ["billing-us", "billing-eu", "tone", "units"]
        assert "There is no skill" in load("legal")
        assert "has no file" in read("tone", "../legal/SKILL.md")
        assert "No skill matches" in search("legal")
    with pytest.raises(TypeError):
        LIBRARY | {"a": LIBRARY["tone"]}


def test_missing_ok_covers_no_error_but_emptiness(tmp_path):
    write(tmp_path, {"empty/README.md": "", "broken/a.md": "Text"})
    assert [len(SkillSet.from_path(tmp_path / n, missing_ok=True)) for n in ("empty", "gone")] == [
        0,
        0,
    ]
    with pytest.raises(SkillError, match="no-header"):
        SkillSet.from_path(tmp_path / "broken", missing_ok=True)


def test_parse_skill_follows_the_rules_of_a_file(tmp_path, caplog):
    text = "\ufeff---\r\nname: other\r\ndescription: Use when: asked\r\n---\r\nSee [it](a.md)\r\n"
    assert (
        parse_skill(text, name="Tone")
        == SkillSet.from_path(write(tmp_path, {"Tone.md": text}))["tone"]
    )
    caplog.clear()
    skill = parse_skill(text.encode("utf-16-le"), files={"a.md": "A"})
    assert skill.name == "other"
    assert skill.read_text("a.md") == "A"
    assert skill.package is None
    assert [record.message.split(": ")[1] for record in caplog.records] == [
        "warning[unquoted-value]"
    ]


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        ("Text", {"name": "a"}, r"name='a'\):1: error\[no-header"),
        (markdown(), {}, "has no name"),
        (markdown(), {"name": ""}, "no letter"),
        (markdown(body="\ud800"), {"name": "a"}, "not UTF-8"),
        (markdown(body="x" * (4 << 20)), {"name": "a"}, "limit"),
        (markdown(), {"name": "a", "files": {"../x": ""}}, "inside the skill"),
        (None, {}, "NoneType"),
    ],
    ids=range(7),
)
def test_parse_skill_refuses(text, options, says):
    with pytest.raises(SkillError, match=says):
        parse_skill(text, **options)


def test_entry_points(project, on_path):
    options = """
[project.entry-points."demo.skills"]
b = "demo.extra:skills"
a = "demo"
[project.entry-points."demo.broken"]
c = "demo.extra:absent"
"""
    extra = module("x", "'B'") + "skills = [skill]"
    skills = {"x.md": markdown(), "y.md": markdown()}
    on_path(project.create(skills, options, {"src/demo/extra.py": extra}).install())
    loaded = SkillSet.from_entry_points("demo.skills")
    assert {name: skill.instructions for name, skill in loaded.items()} == {"x": "B", "y": "Body"}
    assert SkillSet.from_entry_points("demo.none") == SkillSet()
    with pytest.raises(SkillError, match=r"(?s)distribution demo 1\.0.*absent"):
        SkillSet.from_entry_points("demo.broken")
