"""Which history proves that an approved script is still the same code. No framework is needed."""

import pytest

from hatch_skills import LocalRunner, SkillSet, create_skill
from hatch_skills.integrations._approval import Evidence, resolved_arguments, versions_of
from hatch_skills.integrations._loaded import LoadedSkills
from hatch_skills.integrations._setup import Setup

SCRIPT = {"name": "a", "path": "go.py", "args": ["x"], "stdin": "Input"}


@pytest.fixture
def skills(tmp_path):
    one = create_skill(name="a", description="A.", instructions="Go.", files={"go.py": ""})
    runner = LocalRunner(tmp_path, allow_external=True)
    setup = Setup(SkillSet([one]), (), runner, True, None, (), True, None, False)
    return LoadedSkills(setup.inputs_for(None), {"a": None})


def allows(skills, evidence, name="a", is_approved=True):
    call = skills.chat.resolve("run_skill_script", arguments := SCRIPT | {"name": name})
    assert call.skill.name == "a"
    return evidence.allows_running(call, arguments, skills, is_approved=is_approved)


def script_version(skills):
    return skills.chat.resolve("run_skill_script", SCRIPT).version


def test_the_record_proves_a_version(skills):
    assert allows(skills, Evidence({"a": script_version(skills)}, {"a": "older"}))
    assert not allows(skills, Evidence({"a": "older"}, {"a": skills.version("a")}))


def test_without_a_record_the_latest_load_proves_it(skills):
    assert allows(skills, Evidence({}, {"a": skills.version("a")}))
    assert not allows(skills, Evidence({}, {"a": "older"}))
    assert not allows(skills, Evidence({}, {}))


def test_a_call_that_needs_no_approval_needs_no_proof(skills):
    assert allows(skills, Evidence({}, {}), is_approved=False)


def test_a_skill_that_cannot_be_read_proves_nothing(skills, monkeypatch):
    monkeypatch.setattr(skills, "version", lambda name: None)
    assert not allows(skills, Evidence({}, {}))


def test_a_loose_spelling_needs_a_record_of_which_no_skill_has_left(skills):
    recorded = {"a": script_version(skills)}
    assert allows(skills, Evidence(recorded, {}), "plugin:a")
    assert not allows(skills, Evidence(recorded | {"gone": "1"}, {}), "plugin:a")
    assert not allows(skills, Evidence({}, {"a": skills.version("a")}), "plugin:a")


def test_after_records_were_lost_only_the_loaded_version_may_pause(skills):
    call = skills.chat.resolve("run_skill_script", SCRIPT)
    assert Evidence({}, {"a": "older"}).allows_pausing(call, skills)
    assert not Evidence({}, {"a": "older"}, True).allows_pausing(call, skills)
    assert Evidence({}, {"a": skills.version("a")}, True).allows_pausing(call, skills)


@pytest.mark.parametrize("mistake", [{"name": "unknown"}, {"path": "unknown.py"}], ids=str)
def test_a_call_that_would_run_nothing_gets_its_answer(skills, mistake):
    call = skills.chat.resolve("run_skill_script", arguments := SCRIPT | mistake)
    evidence = Evidence({"a": "older"}, {}, True)
    assert evidence.allows_running(call, arguments, skills, is_approved=True)
    assert evidence.allows_pausing(call, skills)
    assert versions_of([call]) == {}


def test_whoever_approves_sees_the_input_too(skills):
    assert resolved_arguments(skills.chat.resolve("run_skill_script", SCRIPT)) == SCRIPT
