import pickle

import pytest

from hatch_skills import SkillError, create_skill
from hatch_skills._model.skill import content_of
from support.invariants import assert_portable

PLAIN = {"name": "a", "description": "Use it.", "instructions": "Go."}


def full():
    return create_skill(
        name="tides",
        description="  Use when: --- tides turn\n",
        instructions="\r\nOne\r\n\r\n---\r\nTwo\n\n",
        references={"b.md": "B\r\n"},
        files={"references/map.png": b"\x89\xff", "references/deep/c.md": "C", "a.sh": "A"},
        license="MIT",
        compatibility="3.10",
        metadata={"version": "1.10", "tags": ["x"]},
        allowed_tools=["Read", "Bash(git add:*)"],
    )


def test_every_field():
    skill = full()
    assert skill.name == "tides"
    assert skill.description == "Use when: --- tides turn"
    assert skill.instructions == "One\n\n---\nTwo"
    assert skill.references == {"b.md": "B\r\n"}
    assert skill.files == ("a.sh", "references/b.md", "references/deep/c.md", "references/map.png")
    assert skill.license == "MIT"
    assert skill.compatibility == "3.10"
    assert skill.metadata == {"version": "1.10", "tags": ["x"]}
    assert skill.allowed_tools == ("Read", "Bash(git add:*)")
    assert "test_skill.py:" in skill.origin
    assert_portable(skill.read_bytes("SKILL.md"), content_of(skill).frontmatter)


def test_defaults():
    skill = create_skill(**PLAIN)
    assert skill.license is None
    assert skill.compatibility is None
    assert skill.allowed_tools == ()
    assert skill.files == ()
    assert skill.references == {}
    assert skill.metadata == {}


def test_nothing_can_change_a_skill():
    metadata = {"tags": ["x"]}
    skill = create_skill(**PLAIN, metadata=metadata)
    metadata["tags"].append("later")
    skill.metadata["tags"].append("through the view")
    assert skill.metadata == {"tags": ["x"]}
    with pytest.raises(AttributeError):
        skill.name = "b"
    for mapping in (skill.frontmatter, skill.frontmatter["metadata"], skill.references):
        with pytest.raises(TypeError):
            mapping["key"] = "value"


def test_equality_and_pickle_go_by_value():
    assert pickle.loads(pickle.dumps(full())) == full()
    assert len({full(), full()}) == 1
    assert create_skill(**PLAIN, files={"a": "1"}) != create_skill(**PLAIN, files={"a": "2"})
    assert create_skill(**PLAIN) != create_skill(**PLAIN | {"instructions": "Stop."})


def test_only_listed_files_can_be_read():
    with pytest.raises(SkillError, match=r"Did you mean 'a\.sh'"):
        full().read_bytes("./a.sh")
    with pytest.raises(SkillError, match="read_bytes"):
        full().read_text("references/map.png")


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"name": "My Skill"}, "like 'my-skill'"),
        ({"name": ""}, "no letter"),
        ({"name": None}, "name must be a string"),
        ({"description": " \n"}, "when to use"),
        ({"instructions": b"Go."}, "instructions must be a string"),
        ({"instructions": "\ud800"}, "surrogates"),
        ({"license": 3}, "license must be a string"),
        ({"metadata": {"a": 1}}, "metadata must be a string"),
        ({"metadata": ["a"]}, "must be a mapping"),
        ({"allowed_tools": [1]}, "allowed_tools must be a string"),
        ({"references": {"a/b.md": ""}}, "pass it in `files`"),
        ({"references": {"a.md": b""}}, "must be a string"),
        ({"references": {"..": ""}}, "inside the skill"),
        ({"files": {"../a": ""}}, "inside the skill"),
        ({"files": {"a\\b": ""}}, "with slashes"),
        ({"files": {"skill.md": ""}}, "same file"),
        ({"files": {"references/a": ""}, "references": {"a": ""}}, "same file"),
        ({"files": {"a": "", "a/b": ""}}, "is a file"),
    ],
)
def test_bad_values(values, says):
    with pytest.raises(SkillError, match=says):
        create_skill(**PLAIN | values)


def test_metadata_is_text_and_frontmatter_keeps_the_types():
    metadata = {"inject": True, "host": {"retries": 3, "always": False}}
    skill = create_skill(**PLAIN, metadata=metadata)
    assert skill.frontmatter["metadata"] == metadata
    assert skill.metadata == {"inject": "true", "host": {"retries": "3", "always": "false"}}
