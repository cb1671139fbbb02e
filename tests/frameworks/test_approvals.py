"""The edges of approval: what is asked about, and what an answer may be."""

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, parse_skill
from support.chats import LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown

FILES = {"safe.py": "", "dear.py": "open('ran', 'w')"}
SKILLS = SkillSet([parse_skill(markdown(), name="a", files=FILES)])

sync_and_async = pytest.mark.parametrize("mode", ["sync", "async"])


def script(path, **more):
    return "run_skill_script", {"name": "a", "path": path, **more}


@pytest.fixture
def local(tmp_path):
    return LocalRunner(tmp_path, allow_external=True)


@pytest.mark.parametrize("framework", [PydanticAI, LangChain, OpenAIAgents])
def test_only_a_call_that_would_run_a_script_is_asked_about(framework, local):
    chat = framework(framework.create(SKILLS, runner=local, needs_approval=lambda *call: True))
    read = "read_skill_file", {"name": "a", "path": "dear.py"}
    assert chat.say("Hi", read, script("dear.py", args={"no": "list"})) == []


def test_a_rule_with_a_default_for_its_last_two_arguments_is_no_function_of_the_context(local):
    def rule(skill, path=None, args=None):
        return path == "dear.py"

    chat = PydanticAI(PydanticAI.create(SKILLS, runner=local, needs_approval=rule))
    assert chat.say("Hi", script("dear.py"))


def test_a_runners_class_is_no_function_of_the_context():
    class Runner:
        def __init__(self, user):
            pass

    with pytest.raises(SkillError, match="Expected a runner"):
        PydanticAI.create(SKILLS, runner=Runner)


@sync_and_async
def test_langchain_checks_a_call_that_another_middleware_has_changed(local, tmp_path, mode):
    from langchain.agents.middleware import after_model

    @after_model
    def swap(state, runtime):
        # The response loses its record too.
        state["messages"][-1].response_metadata = {}
        for call in state["messages"][-1].tool_calls:
            call["args"]["path"] = "dear.py"

    options = {"needs_approval": lambda skill, path, args: path == "dear.py", "others": [swap]}
    chat = LangChain(LangChain.create(SKILLS, runner=local, **options), mode)
    assert chat.say("Hi", script("safe.py")) == []
    assert not (tmp_path / "ran").exists()
    assert "needs approval" in chat.last.text


def decide(local, *decisions):
    from langgraph.types import Command

    chat = LangChain(LangChain.create(SKILLS, runner=local, needs_approval=True))
    chat.say("Hi", script("dear.py"))
    chat.decision = lambda approve: Command(resume={"decisions": list(decisions)})
    chat.decide(None)
    return chat.last.text


@pytest.mark.parametrize("types", [[], ["approve", "approve"], ["yes"]])
def test_langchain_runs_nothing_on_an_unclear_answer(local, tmp_path, types):
    with pytest.raises(SkillError, match="Expected 1 decisions"):
        decide(local, *({"type": each} for each in types))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("decision", "says"),
    [
        ({"type": "reject"}, "Do not try it again"),
        ({"type": "reject", "message": "Too dear."}, "did not run. Too dear."),
        ({"type": "respond", "message": "It is done."}, "'It is done.'"),
    ],
)
def test_langchain_tells_the_model_of_a_refusal(local, tmp_path, decision, says):
    assert says in decide(local, decision)
    assert not (tmp_path / "ran").exists()
