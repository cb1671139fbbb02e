"""Our skills beside features that only one framework has."""

import asyncio
import contextvars
import gc
import json
import weakref

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, parse_skill
from support.chats import LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown


def skills(**bodies):
    return SkillSet(parse_skill(markdown(body=body), name=name) for name, body in bodies.items())


def test_pydantic_ai_with_prefixes_and_two_sets(provider):
    from pydantic_ai import Agent

    from hatch_skills.integrations.pydantic_ai import SkillsCapability

    sets = {"one": skills(a="A-BODY", b="B-BODY"), "two": skills(c="C-BODY", d="D-BODY")}
    both = [SkillsCapability(s, commands=True).prefix_tools(prefix) for prefix, s in sets.items()]
    chat = PydanticAI(
        Agent(provider.pydantic_ai("anthropic"), capabilities=both), provider=provider
    )
    chat.say("/a", ("one_load_skill", {"name": "b"}), ("two_load_skill", {"name": "c"}))
    chat.say("/d", ("one_load_skill", {"name": "b"}))
    chat.say("Again")
    assert [provider.count(f"{name}-BODY") for name in "ABCD"] == [1, 1, 1, 1]


def test_a_toolset_is_no_tool():
    from pydantic_ai import FunctionToolset

    for framework in (PydanticAI, LangChain, OpenAIAgents):
        for tools in (FunctionToolset(), [FunctionToolset()]):
            with pytest.raises(SkillError, match="one by one"):
                framework.create(skills(a="BODY"), tools=tools)


def test_langchains_tool_selector_sees_the_users_question():
    from langchain.agents.middleware import LLMToolSelectorMiddleware
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.runnables import RunnableLambda

    questions = []

    class Selecting(GenericFakeChatModel):
        def with_structured_output(self, *schema, **options):
            return RunnableLambda(lambda asked: questions.append(asked[-1].text) or {"tools": []})

    selector = LLMToolSelectorMiddleware(
        model=Selecting(messages=iter([])), always_include=["load_skill"]
    )
    chat = LangChain(LangChain.create(lambda each: each, commands=True, others=[selector]))
    chat.say("/a 1", context=skills(a="FIRST"))
    chat.say("And now?", context=skills(a="SECOND"))
    assert [each.rpartition("</skill>")[2] for each in questions] == ["/a 1", "And now?"]
    assert "SECOND" in chat.last.text


def test_langchain_needs_no_checkpointer(provider):
    agent = LangChain.create(skills(a="BODY"), model=provider.langchain("anthropic"), commands=True)
    messages = []
    for question in ("/a 1", "/a 2", "Thanks."):
        messages = agent.invoke({"messages": [*messages, ("user", question)]})["messages"]
    assert provider.count("BODY") == 1


def test_openai_agents_takes_an_output_without_a_call_id():
    chat = OpenAIAgents(OpenAIAgents.create(skills(a="BODY")))
    chat.stored = json.dumps([{"type": "function_call_output", "output": "Something."}])
    chat.say("Hi")
    assert len(chat.requests) == 1


@pytest.mark.parametrize("mode", ["async", "stream"])
def test_openai_agents_runs_a_commands_script_from_a_stored_state(mode, tmp_path):
    from agents import RunState

    text, files = markdown(disable_model_invocation="true"), {"go.py": "open('ran', 'w')"}
    agent = OpenAIAgents.create(
        SkillSet([parse_skill(text, name="a", files=files)]),
        runner=LocalRunner(tmp_path, allow_external=True),
        needs_approval=True,
        commands=True,
    )
    chat = OpenAIAgents(agent, mode)
    chat.say("/a", ("run_skill_script", {"name": "a", "path": "go.py"}))
    state = asyncio.run(RunState.from_string(agent, chat.decision(True).to_string()))
    chat.decision = lambda approve: state
    chat.decide(True)
    assert (tmp_path / "ran").exists()


def test_openai_agents_offers_a_tool_that_came_while_another_agent_had_the_turn():
    from agents import Agent

    def cancel() -> str:
        return "CANCELLED"

    skill = parse_skill(markdown(metadata="{include_tools: cancel}"), name="a")
    front, back = (
        OpenAIAgents.create(SkillSet([skill]), base=Agent(name), tools=[cancel])
        for name in ("front", "back")
    )
    front.handoffs, back.handoffs = [back], [front]
    steps = ("transfer_to_back", {}), ("load_skill", {"name": "a"}), ("transfer_to_front", {})
    (chat := OpenAIAgents(front)).say("Hi", *steps)
    assert "cancel" in chat.last.tools


@pytest.mark.parametrize("failing", ["skills", "model"])
def test_openai_agents_frees_the_context_of_a_failed_run(failing):
    from agents import Runner

    class User:
        pass

    def skills_of(user):
        return skills(a="BODY") if failing == "model" else 1 / 0

    async def run(user):
        # The fake model fails where no chat is speaking.
        with pytest.raises((ZeroDivisionError, LookupError)):
            await Runner.run(agent, "Hi", context=user)

    agent, user = OpenAIAgents.create(skills_of), User()
    contextvars.Context().run(asyncio.run, run(user))
    reference = weakref.ref(user)
    del user
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("ending", ["get_output", "cancel"])
def test_pydantic_ais_run_stream_stores_a_record(provider, ending):
    agent = PydanticAI.create(lambda each: each, model=provider.pydantic_ai("anthropic"))

    async def talk():
        history, provider.steps = [], [("load_skill", {"name": "a"})]
        for body in ("FIRST", "SECOND", "SECOND"):
            async with agent.run_stream("Hi", message_history=history, deps=skills(a=body)) as run:
                await getattr(run, ending)()
            history = run.all_messages()

    asyncio.run(talk())  # The provider refuses a request whose beginning has changed.
    assert provider.count("SECOND") == 1
