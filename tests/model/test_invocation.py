import pytest

from hatch_skills import create_skill


@pytest.mark.parametrize(
    ("policy", "is_invocable"),
    [
        ("policy:\n  allow_implicit_invocation: false\n", False),
        (
            "a: b\r\npolicy: # why\r\n\r\n# note\r\n  allow_implicit_invocation: False",
            False,
        ),
        ('policy: {"allow_implicit_invocation": false}'.encode("utf-16"), False),
        ("policy:\n  allow_implicit_invocation: true\n", True),
        ("policy:\n  # allow_implicit_invocation: false\n", True),
        ("policy:\n  a: b\nother:\n  allow_implicit_invocation: false\n", True),
    ],
    ids=range(6),
)
def test_codex_s_policy(policy, is_invocable):
    files = {"agents/openai.yaml": policy}
    skill = create_skill(name="a", description="A.", instructions="A", files=files)
    assert skill.model_invocable == is_invocable
