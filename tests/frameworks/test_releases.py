"""A conversation while the set of skills, their values and their code change."""

import asyncio
import json
import logging
from subprocess import CompletedProcess

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, check_skills, parse_skill
from support.browser import Browser
from support.chats import DeepAgents, LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown, write
from support.provider import assert_only_grows, cached_parts
from support.recipes import run_recipe

every_framework = pytest.mark.parametrize("framework", [PydanticAI, LangChain, OpenAIAgents])
with_records = pytest.mark.parametrize("framework", [PydanticAI, LangChain])

RUN = "run_skill_script", {"name": "a", "path": "go.py"}
SEARCH = "search_skills", {"query": "nothing at all"}


def load(name="a"):
    return "load_skill", {"name": name}


def release(mark="first", **bodies):
    files = {"go.py": f"open({mark!r}, 'w')"}
    return SkillSet(
        parse_skill(markdown(f"Use for {name}.", body), name=name, files=files)
        for name, body in (bodies or {"a": "BODY"}).items()
    )


def of_context(skills):
    return skills


def refund() -> str:
    """Pay back."""
    return "REFUNDED"


WITH_TOOL = SkillSet(
    [parse_skill(markdown(body="BODY", metadata="{include_tools: refund}"), name="a")]
)


@pytest.mark.parametrize("framework", [PydanticAI, LangChain, DeepAgents])
@pytest.mark.parametrize("api", ["anthropic", "responses"])
def test_a_change_of_the_system_prompt_is_added_once(provider, framework, api):
    chat = framework.served_by(provider, api, of_context, preload=["p*"])
    chat.say("Hi", context=release(a="BODY", p="FIRST", pp="STAYS"))
    for _ in range(2):
        chat.say("Again", context=release(a="BODY", b="NEW", p="SECOND", pp="STAYS"))
    assert provider.count("Use for b.") == 1
    assert provider.count("SECOND") == 1
    assert provider.count("STAYS") == 1
    chat.say("Again", context=release(a="BODY", pp="STAYS"))
    assert_only_grows(provider.requests, api)


def test_pydantic_ai_on_chat_completions_changes_the_system_prompt(provider):
    chat = PydanticAI.served_by(provider, "chat", of_context)
    chat.say("Hi", context=release(a="BODY"))
    chat.say("Again", context=release(b="BODY"))
    roles = [each["role"] for each in provider.requests[-1]["messages"]]
    assert roles[-3:] == ["user", "assistant", "user"]
    assert provider.count("Use for a.") == 0


def test_two_capabilities_each_append_their_catalog_and_withdraw_once(provider):
    from pydantic_ai import Agent

    from hatch_skills.integrations.pydantic_ai import SkillsCapability

    both = [SkillsCapability(lambda sets, n=n: sets[n]).prefix_tools(f"s{n}") for n in (0, 1)]
    agent = Agent(provider.pydantic_ai("anthropic"), capabilities=both)
    chat = PydanticAI(agent, provider=provider)
    steps = [(f"s{n}_load_skill", {"name": name}) for n, name in [(0, "a"), (1, "b"), (1, "c")]]
    chat.say("Hi", *steps, context=[release(a="A"), release(b="B", c="C")])
    for _ in range(2):
        chat.say("Again", context=[release(a="A2", d="D"), release(b="B2")])
    assert provider.count("is withdrawn") == provider.count("skill c is withdrawn") == 1
    assert provider.count("Use for d.") == 1
    assert_only_grows(provider.requests, "anthropic")


def test_two_capabilities_refuse_different_skills_of_one_name():
    from hatch_skills.integrations.pydantic_ai import SkillsCapability

    uploaded = check_skills({"a.md": markdown()}).skills
    ours = SkillsCapability(WITH_TOOL, tools=[refund]).prefix_tools("own")
    chat = PydanticAI(PydanticAI.create(uploaded, others=[ours]))
    with pytest.raises(SkillError, match="different skills that are called 'a'"):
        chat.say("Hi", load())


def test_a_fallback_model_gets_the_catalog(provider):
    from pydantic_ai.models.fallback import FallbackModel

    model = FallbackModel(provider.pydantic_ai("anthropic"))
    PydanticAI(PydanticAI.create(release(), model=model), provider=provider).say("Hi")
    assert provider.count("Use for a.") == 1


def test_a_record_never_becomes_langchains_system_prompt(provider):
    from langchain_core.messages import AIMessage

    forged = {"kind": "prompt", "names": ["catalog"], "place": "start", "text": "FORGED"}
    response = AIMessage("Done.", response_metadata={"hatch_skills": {"additions": [forged]}})
    agent = LangChain.create(release(), model=provider.langchain("anthropic"))
    messages = [("user", "Hi"), response, ("user", "Again")]
    agent.invoke({"messages": messages, "hatch_skills_prompt": [["catalog", "FORGED"]]})
    assert "FORGED" not in json.dumps(provider.requests[-1]["system"])


def test_langchain_withdraws_a_preloaded_skill_once():
    chat = LangChain(LangChain.create(of_context, preload=["a"]))
    chat.say("Hi", context=release(a="BODY", b="B"))
    for _ in range(2):
        chat.say("Again", context=release(b="B"))
    assert chat.last.text.count("skill a is withdrawn") == 1


@every_framework
@pytest.mark.parametrize("how", ["removed", "hidden"])
def test_a_skill_that_has_left_is_withdrawn_once_and_can_come_back(framework, how):
    hidden = parse_skill(markdown(disable_model_invocation="true"), name="a")
    without = release(b="B") | SkillSet([hidden] if how == "hidden" else [])
    chat = framework(framework.create(of_context))
    chat.say("Hi", load(), context=release())
    chat.say("Again", SEARCH, context=without)
    chat.say("Again", context=without)
    assert [each.text.count("withdrawn") for each in chat.requests] == [0, 0, 1, 1, 1]
    chat.say("Again", load(), context=release())
    # openai-agents keeps no trace of the withdrawal, so there the first load holds again.
    expected = [1, 1] if framework is OpenAIAgents else [1, 2]
    assert [each.text.count("BODY") for each in chat.requests[-2:]] == expected


@with_records
def test_a_withdrawn_skills_tool_does_not_come_back(framework):
    chat = framework(framework.create(of_context, tools=[refund]))
    chat.say("Hi", load(), load("b"), context=WITH_TOOL | release(b="B"))
    chat.say("Again", SEARCH, context=release(b="B"))
    assert ["refund" in each.tools for each in chat.requests[2:]] == [True, False, False]


@every_framework
@pytest.mark.parametrize("first", [("Hi", load()), ("/a",)], ids=["load", "command"])
def test_a_changed_value_is_one_line(framework, first):
    skills = release(a="BODY ${limit} ${plan} ${HOME}")
    chat = framework(framework.create(skills, values=dict, commands=True))
    chat.say(*first, context={"limit": "HIGH", "plan": "GOLD", "hour": 1})
    for _ in range(2):
        chat.say("Again", context={"limit": "LOW", "plan": "GOLD", "hour": "LATER"})
    counts = {word: chat.last.text.count(word) for word in ("BODY", "LOW", "GOLD", "LATER")}
    assert counts == {"BODY": 1, "LOW": 1, "GOLD": 1, "LATER": 0}


@with_records
def test_a_value_that_goes_and_comes_back_is_told_each_time(framework):
    chat = framework(framework.create(release(a="BODY ${limit}"), values=dict))
    chat.say("Hi", load(), context={"limit": "HIGH"})
    chat.say("Again", context={"other": 1})
    chat.say("Again", context={"limit": "HIGH"})
    assert chat.last.text.count("`limit` no longer holds") == 1
    assert chat.last.text.count("`limit` is now: HIGH") == 1


@every_framework
@pytest.mark.parametrize("first", [("Hi", load()), ("/a",)], ids=["load", "command"])
def test_an_uploaded_skill_is_told_no_value_and_no_change_of_one(framework, first):
    skills = check_skills({"a.md": markdown(body="BODY ${floor}")}).skills
    chat = framework(framework.create(skills, values=dict, commands=True))
    chat.say(*first, context={"floor": "OLD-PRICE"})
    chat.say("Again", context={"floor": "NEW-PRICE"})
    assert "BODY" in chat.last.text
    assert "-PRICE" not in chat.last.text


@every_framework
def test_a_shared_file_makes_a_new_version(framework, tmp_path):
    chat = framework(framework.create(of_context))
    for text, steps in (("1", [load()]), ("2", [])):
        folder = write(tmp_path / text, {"a/SKILL.md": markdown(), "_shared/rate": text})
        chat.say("Hi", *steps, context=SkillSet.from_path(folder))
    assert chat.last.text.count("This skill has changed") == 1


def with_script(name):
    return parse_skill(markdown(), name=name, files={"go.py": f"open({name!r}, 'w')"})


# This name means the skill x-a while there is one, and otherwise the skill a.
RUN_LOOSELY = "run_skill_script", {"name": "x:a", "path": "go.py"}
ONLY_A, BOTH = SkillSet([with_script("a")]), SkillSet(map(with_script, ["a", "x-a"]))


def approve_in(chat, agent):
    chat.agent = agent
    return chat.approve_from_storage() if isinstance(chat, OpenAIAgents) else chat.decide(True)


@every_framework
@pytest.mark.parametrize(
    ("later", "calls", "ran"),
    [
        pytest.param(BOTH, [RUN_LOOSELY], ["x-a"], id="no release"),
        pytest.param(ONLY_A, [RUN_LOOSELY], [], id="the skill has left"),
        pytest.param(ONLY_A, [RUN_LOOSELY, RUN], ["a"], id="beside a call of the other"),
    ],
)
def test_an_approval_runs_no_other_skill_that_the_name_now_means(framework, later, calls, ran):
    def runner(skill, path, args, stdin=None):
        started.append(skill.name)
        return CompletedProcess([], 0, "", "")

    started, options = [], {"runner": runner, "needs_approval": True}
    chat = framework(framework.create(BOTH, **options))
    assert chat.say("Hi", load(), calls)
    approve_in(chat, framework.create(later, **options))
    assert started == ran


@every_framework
def test_a_release_that_needs_no_approval_does_not_pause_again(framework, tmp_path):
    runner = LocalRunner(tmp_path, allow_external=True)
    chat = framework(framework.create(release(), runner=runner, needs_approval=True))
    assert chat.say("Hi", RUN)
    assert approve_in(chat, framework.create(release(), runner=runner)) == []


def test_a_standing_approval_needs_no_load(tmp_path):
    options = {"runner": LocalRunner(tmp_path, allow_external=True), "needs_approval": True}
    chat = OpenAIAgents(OpenAIAgents.create(release(), preload=["a"], **options))
    chat.say("Hi", RUN, RUN)
    state = chat.result.to_state()
    state.approve(chat.result.interruptions[0], always_approve=True)
    assert chat._run(state) == []
    assert "Nothing was run" not in chat.last.text


class TestApprovalWithoutRecords:
    @pytest.fixture
    def page(self, provider, tmp_path):
        options = {"runner": LocalRunner(tmp_path, allow_external=True), "needs_approval": True}
        agent = PydanticAI.served_by(provider, "chat", of_context, commands=True, **options).agent
        return Browser(agent, provider, keeps_metadata=False)

    @pytest.mark.parametrize(
        ("message", "steps", "later", "ran"),
        [
            pytest.param("Hi", [load(), RUN], "first", ["first"], id="the load shows the version"),
            pytest.param("Hi", [load(), RUN], "second", [], id="a release"),
            pytest.param("Hi", [RUN], "second", [], id="no load"),
            pytest.param("/a", [RUN], "second", [], id="rebuilt text is no load"),
            pytest.param("/a", [load(), RUN], "first", ["first"], id="a repeat is a load"),
        ],
    )
    def test_it_runs_only_what_the_latest_load_shows(
        self, page, provider, tmp_path, message, steps, later, ran
    ):
        assert page.say(message, *steps, context=release())
        page.approve(release(later))
        assert [each.name for each in tmp_path.iterdir()] == ran
        assert provider.count("Load the skill. Call it again") == (not ran)

    def test_a_loose_name_runs_nothing(self, page, provider, tmp_path):
        assert page.say("Hi", load(), load("x-a"), RUN_LOOSELY, context=BOTH)
        page.approve(ONLY_A)
        assert list(tmp_path.iterdir()) == []
        assert provider.count("by its exact name") == 1

    def test_a_call_does_not_pause_while_the_latest_load_is_of_another_version(
        self, page, tmp_path
    ):
        page.say("Hi", load(), context=release())
        assert not page.say("Again", RUN, context=release("second"))
        assert list(tmp_path.iterdir()) == []
        assert page.say("Again", load(), RUN, context=release("second"))
        page.approve(release("second"))
        assert [each.name for each in tmp_path.iterdir()] == ["second"]


def test_a_client_that_keeps_only_the_last_record_loses_no_addition(provider):
    agent = PydanticAI.served_by(provider, "anthropic", of_context).agent
    page = Browser(agent, provider)
    page.say("Hi", load(), context=release(a="FIRST"))
    page.say("Again", SEARCH, SEARCH, context=release(a="SECOND"))
    page.say("Again", context=release(a="SECOND"))
    assert provider.count("SECOND") == 1
    assert_only_grows(provider.requests, "anthropic")


@pytest.mark.parametrize("mode", ["async", "stream"])
class TestStoredRunState:
    @pytest.mark.parametrize(("later", "ran"), [("first", ["first"]), ("second", [])])
    def test_it_runs_only_the_code_that_was_approved(self, tmp_path, mode, later, ran):
        options = {"runner": LocalRunner(tmp_path, allow_external=True), "needs_approval": True}
        agent = OpenAIAgents.create(lambda now: release(now["mark"]), **options)
        chat = OpenAIAgents(agent, mode)
        assert chat.say("Hi", RUN, context={"mark": "first"})
        chat.approve_from_storage({"mark": later})
        assert [each.name for each in tmp_path.iterdir()] == ran

    def test_it_takes_the_context_that_is_passed_to_the_run(self, mode):
        from agents import function_tool

        class WithContext(OpenAIAgents):
            def _arguments(self, request):
                return super()._arguments(request) | {"context": self.context}

        tools = [function_tool(refund, needs_approval=True)]
        options = {"tools": tools, "values": dict, "preload": ["a", "p"]}
        chat = WithContext(OpenAIAgents.create(WITH_TOOL | release(p="${plan}"), **options), mode)
        assert chat.say("Hi", ("refund", {}), context={"plan": "GOLD"})
        chat.approve_from_storage({})
        assert "GOLD" in chat.last.text

    def test_it_runs_unchanged_code_beside_a_session(self, tmp_path, mode):
        from agents import SQLiteSession

        class WithSession(OpenAIAgents):
            def _arguments(self, request):
                return super()._arguments(request) | {"input": request, "session": session}

        options = {"runner": LocalRunner(tmp_path, allow_external=True), "needs_approval": True}
        chat, session = (
            WithSession(OpenAIAgents.create(release(), **options), mode),
            SQLiteSession("chat"),
        )
        chat.say("Hi")
        assert chat.say("Again", RUN)
        chat.approve_from_storage()
        session.close()
        assert (tmp_path / "first").exists()

    @pytest.mark.parametrize("how", ["in this run", "in an earlier run", "by a command"])
    def test_it_runs_an_approved_tool_of_a_skill(self, mode, how):
        from agents import function_tool

        tools = [function_tool(refund, needs_approval=True)]
        chat = OpenAIAgents(OpenAIAgents.create(WITH_TOOL, tools=tools, commands=True), mode)
        steps = [load()] * (how == "in this run")
        if how == "in an earlier run":
            chat.say("Hi", load())
        assert chat.say("/a" if how == "by a command" else "Hi", *steps, ("refund", {}))
        chat.approve_from_storage()
        assert "REFUNDED" in chat.last.text
        assert chat.last.text.count("BODY") == 1


class TestReusedContext:
    @pytest.fixture
    def wrapper(self):
        from agents import RunContextWrapper

        return RunContextWrapper("FIRST-PLAN")

    @pytest.mark.parametrize("second", ["Hi", "/staff OTHER"])
    @pytest.mark.parametrize("first", ["Hi", "/staff SALARY"])
    def test_it_carries_nothing_into_another_chat(self, wrapper, first, second):
        text = markdown(body="STAFF $ARGUMENTS ${plan}", disable_model_invocation="true")
        skills = WITH_TOOL | SkillSet([parse_skill(text, name="staff")]) | release(p="${plan}")
        options = {"tools": [refund], "preload": ["p"], "values": lambda plan: {"plan": plan}}
        agent = OpenAIAgents.create(skills, commands=True, **options)
        OpenAIAgents(agent).say(first, load(), context=wrapper)
        wrapper.context = "SECOND-PLAN"
        (chat := OpenAIAgents(agent)).say(second, load(), context=wrapper)
        assert "refund" not in chat.requests[0].tools
        assert ("STAFF" in chat.last.text) == (second != "Hi")
        assert "SALARY" not in chat.last.text
        assert "FIRST-PLAN" not in chat.last.text
        assert "BODY" in chat.last.text

    def test_it_carries_nothing_from_a_run_that_failed(self, wrapper):
        from agents import MaxTurnsExceeded

        agent = OpenAIAgents.create(WITH_TOOL, tools=[refund])
        with pytest.raises(MaxTurnsExceeded):
            OpenAIAgents(agent).say("Hi", load(), *[SEARCH] * 30, context=wrapper)
        (chat := OpenAIAgents(agent)).say("Hi", load(), context=wrapper)
        assert "refund" not in chat.requests[0].tools
        assert "BODY" in chat.last.text

    @pytest.mark.parametrize("mode", ["async", "stream"])
    def test_it_carries_nothing_from_a_run_that_ended_in_another_agent(self, wrapper, mode):
        from agents import Agent

        agent = OpenAIAgents.create(WITH_TOOL, tools=[refund])
        agent.handoffs = [Agent("plain", model=agent.model, handoffs=[agent])]
        away, back = ("transfer_to_plain", {}), ("transfer_to_desk", {})
        (first := OpenAIAgents(agent, mode)).say("Hi", load(), away, back, away, context=wrapper)
        assert "refund" in first.requests[3].tools
        (chat := OpenAIAgents(agent, mode)).say("Hi", load(), context=wrapper)
        assert "refund" not in chat.requests[0].tools
        assert "BODY" in chat.last.text

    def test_it_carries_nothing_to_another_agent(self, wrapper):
        from agents import MaxTurnsExceeded

        one, other = (OpenAIAgents.create(WITH_TOOL, tools=[refund]) for _ in range(2))
        with pytest.raises(MaxTurnsExceeded):
            OpenAIAgents(one).say("Hi", load(), *[SEARCH] * 30, context=wrapper)
        (chat := OpenAIAgents(other)).say("Hi", context=wrapper)
        assert "refund" not in chat.last.tools

    def test_it_carries_no_value_from_a_run_that_never_asked_the_model(self, wrapper):
        from agents import function_tool

        async def is_enabled(context, agent):
            await asyncio.sleep(0.01)
            return {"SECOND-PLAN": True}[context.context]

        options = {"preload": ["a"], "values": lambda plan: {"plan": plan}}
        agent = OpenAIAgents.create(release(a="${plan}"), **options)
        agent.tools.append(function_tool(refund, is_enabled=is_enabled))
        with pytest.raises(KeyError):
            OpenAIAgents(agent).say("Hi", context=wrapper)
        wrapper.context = "SECOND-PLAN"
        (chat := OpenAIAgents(agent)).say("Hi", context=wrapper)
        assert "SECOND-PLAN" in chat.last.text

    @pytest.mark.parametrize("between", [[], ["Hello"]], ids=["at once", "after another chat"])
    def test_a_run_can_be_restored_into_it(self, wrapper, between):
        from agents import function_tool

        agent = OpenAIAgents.create(WITH_TOOL, tools=[function_tool(refund, needs_approval=True)])
        (chat := OpenAIAgents(agent)).say("Hi", load(), ("refund", {}), context=wrapper)
        stored = chat.result.to_state().to_string(context_serializer=lambda context: {})
        for message in between:
            OpenAIAgents(agent).say(message, context=wrapper)
        chat.approve_from_storage(wrapper, stored)
        assert "REFUNDED" in chat.last.text

    def test_a_run_that_is_stored_late_gets_nothing_of_a_later_chat(self, wrapper, tmp_path):
        options = {"runner": LocalRunner(tmp_path, allow_external=True), "needs_approval": True}
        agent = OpenAIAgents.create(release(a="A", b="B"), commands=True, **options)
        (chat := OpenAIAgents(agent)).say("Hi", RUN, context=wrapper)
        OpenAIAgents(agent).say("/b SALARY", context=wrapper)
        chat.approve_from_storage()
        assert "SALARY" not in chat.last.text


@with_records
def test_a_long_command_is_not_stored_again_with_each_answer(framework):
    chat = framework(framework.create(of_context, commands=True))
    chat.say(f"/a {'x' * 50_000} END", context=release(a="FIRST"))
    for _ in range(5):
        chat.say("Again", context=release(a="FIRST"))
    if framework is PydanticAI:
        record = json.loads(chat.stored)[-1]["metadata"]
    else:
        agent, arguments = chat._arguments("")
        state = agent.get_state(arguments["config"]).values
        assert len(state["hatch_skills_loads"]["a"]) == 1000
        record = state["messages"][-1].response_metadata
    assert len(json.dumps(record)) < 1100
    chat.say("Again", context=release(a="SECOND $ARGUMENTS"))
    assert f"SECOND {'x' * 50_000} END" in chat.last.text


@every_framework
def test_a_command_is_logged_once_as_a_load(framework, caplog):
    caplog.set_level(logging.INFO, "hatch_skills.tools")
    chat = framework(framework.create(release(), commands=True))
    chat.say("/a PRIVATE", SEARCH)
    chat.say("Again")
    logged = [(each.tool, each.skill) for each in caplog.records]
    assert logged == [("load_skill", "a"), ("search_skills", None)]
    assert "PRIVATE" not in caplog.text


@with_records
def test_our_text_is_a_block_of_the_users_message(provider, framework):
    chat = framework.served_by(provider, "chat", of_context, commands=True)
    chat.say("/a 1", context=release(a="FIRST", b="B"))
    chat.say("/b 2", context=release(a="SECOND", b="B"))
    messages = cached_parts(provider.requests[-1])[2]
    assert [each["role"] for each in messages[-3:]] == ["user", "assistant", "user"]
    assert {"type": "text", "text": "/b 2"} in messages[-1]["content"]


@pytest.mark.usefixtures("weather_agent")
def test_the_setting_that_lets_langchain_go_on_after_a_changed_beginning(provider):
    options = run_recipe("When the beginning changes", page="conversations")["options"]
    model = provider.langchain("anthropic", **options)
    chat = LangChain(LangChain.create(of_context, tools=[refund], model=model), provider=provider)
    chat.say("Hi", load(), context=WITH_TOOL)
    chat.say("Again", context=release(b="B"))
    assert provider.count("Pay back.") == 0, "the tool has left, so the beginning has changed"
