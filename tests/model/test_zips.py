"""`Skill.to_zip()`."""

import io
import os
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatch_skills import SkillError, SkillSet, create_skill, load_skills, parse_skill
from support.projects import markdown, module, write

SKILLS = {
    "sea/Tally/SKILL.md": markdown(name="tally").replace("\n", "\r\n").encode("utf-8-sig"),
    "sea/Tally/scripts/run.sh": "#!/bin/sh\n",
    "sea/Tally/assets/café.png": b"\x89\0\r\n",
    "flat.md": markdown("Use when: it is flat", allowed_tools="[Read, Grep]"),
    "code.py": module("code"),
    "_shared/x.txt": "X",
}


def read_back(skill):
    """Unpack a skill's zip, and compare what the folder holds with the skill."""
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(skill.to_zip())).extractall(folder)
        assert os.listdir(folder) == [skill.name]
        assert SkillSet.from_path(Path(folder, skill.name))[skill.name] == skill


@pytest.fixture
def demo(project):
    (project.create(SKILLS).folder / "sea/Tally/scripts/run.sh").chmod(0o755)
    return project


@pytest.mark.parametrize("options", ["", "keep-layout = true"], ids=["portable", "keep-layout"])
def test_every_kind_of_skill_reads_back_equal(project, install, options):
    install(project.create(SKILLS, options))
    skills = load_skills("demo")
    assert list(skills) == ["code", "flat", "tally"]
    for skill in skills.values():
        read_back(skill)


def test_a_parsed_skill_reads_back_equal():
    read_back(parse_skill(markdown("Use when: parsed"), name="a", files={"x/y.txt": "Y"}))


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)


@given(TEXT, TEXT, TEXT, TEXT, st.dictionaries(TEXT, TEXT | st.lists(TEXT, max_size=2), max_size=2))
def test_a_created_skill_reads_back_equal(description, instructions, licence, tools, metadata):
    skill = create_skill(
        name="a",
        description=f"Use{description}",
        instructions=instructions,
        license=licence,
        allowed_tools=tools,
        metadata=metadata,
        files={"empty": b""},
    )
    read_back(skill)


def test_the_members_have_only_a_name_and_a_mode_of_their_own(demo, install):
    install(demo)
    members = zipfile.ZipFile(io.BytesIO(load_skills("demo")["tally"].to_zip())).infolist()
    assert [(member.filename, member.external_attr >> 16) for member in members] == [
        ("tally/SKILL.md", 0o100644),
        ("tally/assets/café.png", 0o100644),
        ("tally/scripts/run.sh", 0o100755),
    ]
    assert {member.date_time for member in members} == {(1980, 1, 1, 0, 0, 0)}
    assert {member.create_system for member in members} == {3}


def test_a_wheel_and_its_sources_give_the_same_bytes(demo, on_path):
    on_path(demo.wheel())
    from_sources = SkillSet.from_path(demo.folder)["tally"]
    assert load_skills("demo")["tally"].to_zip() == from_sources.to_zip()


def test_a_missing_file_is_named(tmp_path):
    skill = SkillSet.from_path(write(tmp_path, {"a/SKILL.md": markdown(), "a/x.txt": "X"}))["a"]
    (tmp_path / "a/x.txt").unlink()
    with pytest.raises(SkillError, match=r"'x\.txt' of skill 'a'.* is missing"):
        skill.to_zip()
