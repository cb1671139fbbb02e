"""Each way to say that a skill is hidden from a model, or from a user."""

import pytest

from hatch_skills import SkillSet, create_skill
from support.projects import markdown, write


@pytest.mark.parametrize("value", ["true", "'True'", "'yes'", "'on'", "1"])
def test_any_word_for_true_hides_a_skill_from_the_model(tmp_path, value):
    skills = SkillSet.from_path(write(tmp_path, {"a.md": markdown(disable_model_invocation=value)}))
    assert not skills["a"].model_invocable
    assert skills.conversation().command("/a") is not None


@pytest.mark.parametrize("value", ["false", "'False'", "'no'", "'off'", "0"])
def test_any_word_for_false_hides_a_skill_from_the_user(tmp_path, value):
    skills = SkillSet.from_path(write(tmp_path, {"a.md": markdown(user_invocable=value)}))
    assert skills["a"].model_invocable
    assert skills.conversation().command("/a") is None


def test_a_codex_file_with_no_policy_hides_nothing():
    files = {"agents/openai.yaml": "interface:\n  display_name: A\n"}
    assert create_skill(name="a", description="A.", instructions="A", files=files).model_invocable
