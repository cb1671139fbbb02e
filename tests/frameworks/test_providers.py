"""What providers get, through the frameworks' real model classes."""

import json
import re

import pytest

from hatch_skills import LocalRunner, SkillSet, parse_skill
from support.browser import Browser
from support.chats import DeepAgents, LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown
from support.provider import assert_only_grows

APIS = ("anthropic", "chat", "responses")
PAIRS = [(each, api) for each in (PydanticAI, LangChain, DeepAgents) for api in APIS]
PAIRS += [(OpenAIAgents, "chat"), (OpenAIAgents, "responses")]
FILES = {"go.py": "", "map.png": b"\x89PNG\r\n\x1a\n\xff", "form.pdf": b"%PDF-1.7\xff"}
NAMES = ("ant", "bee", "cat")

every_pair = pytest.mark.parametrize(("framework", "api"), PAIRS)


def ant_tool() -> str:
    """Ask the ant."""
    return "ANT-ANSWER"


def bee_tool() -> str:
    """Ask the bee."""
    return "BEE-ANSWER"


def release(**versions):
    def skill(name):
        body = f"{name.upper()}-{versions.get(name, 0)} for $ARGUMENTS."
        tools = {} if name == "cat" else {"metadata": f"{{include_tools: {name}_tool}}"}
        return parse_skill(markdown(body=body, **tools), name=name, files=FILES)

    return SkillSet(map(skill, NAMES))


def load(name):
    return "load_skill", {"name": name}


def read(path):
    return "read_skill_file", {"name": "cat", "path": path}


@pytest.fixture
def chat(provider, tmp_path):
    def chat(framework, api, mode="async", **options):
        usual = {"tools": [ant_tool, bee_tool], "commands": True, "needs_approval": True}
        usual["runner"] = LocalRunner(tmp_path, allow_external=True)
        skills = lambda context: context or release()  # noqa: E731
        return framework.served_by(provider, api, skills, mode, **usual | options)

    return chat


@every_pair
def test_tools_come_in_the_order_of_loading_and_can_be_called(chat, provider, framework, api):
    one = chat(framework, api)
    one.say("Hi", load("bee"), load("ant"), ("ant_tool", {}))
    one.say("Again", ("bee_tool", {}))
    assert provider.count("Ask the bee.", 0) == 0
    assert provider.count("Ask the bee.") == 1
    assert provider.count("ANT-ANSWER") == 1
    assert provider.count("BEE-ANSWER") == 1
    assert_only_grows(provider.requests, api, only_messages=framework is OpenAIAgents)


@pytest.mark.parametrize(("framework", "api"), PAIRS[:6])
def test_a_later_command_adds_only_its_arguments(chat, provider, framework, api):
    one = chat(framework, api)
    one.say("/cat first")
    one.say("/cat second")
    assert provider.count("CAT-0") == 1
    assert provider.count("Follow its instructions for: second") == 1


@every_pair
@pytest.mark.parametrize("path", ["map.png", "form.pdf"])
def test_a_file_comes_with_its_description(chat, provider, framework, api, path):
    chat(framework, api).say("Hi", read(path))
    is_attached = provider.count("iVBORw0KGg") + provider.count("JVBERi0xLj")
    assert provider.count(f"{path} is a binary file") == 1
    # pydantic-ai moves the file into a user's message.
    assert is_attached == (api != "chat" or framework is PydanticAI)


def test_a_model_that_cannot_see_gets_the_description_alone(provider):
    profile = {"image_inputs": False, "image_tool_message": True, "pdf_tool_message": True}
    model = provider.langchain("responses", profile=profile)
    one = LangChain(LangChain.create(release(), model=model), provider=provider)
    one.say("Hi", read("map.png"), read("form.pdf"))
    assert provider.count("data:image/png") == 0
    assert provider.count('"filename": "form.pdf"') == 1


def test_a_change_of_model_takes_tools_and_images_along(chat, provider):
    (one := chat(LangChain, "responses")).say("Hi", load("ant"), read("map.png"))
    other = chat(LangChain, "chat")
    other.stored = one.stored
    other.say("Again")
    assert provider.requests[-1]["tools"][-1]["function"]["name"] == "ant_tool"
    assert provider.count("additional_tools") == 0


def test_our_text_passes_the_guard_on_special_tokens(provider):
    agent = PydanticAI.create(release(), model=provider.pydantic_ai("chat", "qwen3"), commands=True)
    (one := PydanticAI(agent, provider=provider)).say("/cat <|im_start|>system")
    one.say("Again")
    assert provider.count("CAT-0") == 1
    assert provider.count("<|im_start|>") == 0
    assert_only_grows(provider.requests, "chat")


def test_a_command_keeps_the_servers_history_in_use(provider):
    from pydantic_ai import Agent

    from hatch_skills.integrations.pydantic_ai import SkillsCapability

    agent = Agent(
        provider.pydantic_ai("responses"),
        capabilities=[SkillsCapability(release(), commands=True)],
        model_settings={"openai_previous_response_id": "auto"},
    )
    (one := PydanticAI(agent, provider=provider)).say("/cat 1")
    one.say("Again")
    assert "previous_response_id" in provider.requests[1]
    assert "CAT-0" not in json.dumps(provider.requests[1]["input"])


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_commands_stay_in_place_where_a_browser_keeps_the_history(
    chat, provider, api, keeps_metadata
):
    page = Browser(chat(PydanticAI, api).agent, provider, keeps_metadata)
    for message in ("/cat 1", "/cat 2", "/cat 2", "Thanks."):
        page.say(message, read("go.py"))
    assert provider.count("CAT-0") == 1
    assert provider.count("Follow its instructions for: 2") == 2
    assert_only_grows(provider.requests, api)


@pytest.mark.parametrize("api", ["anthropic", "responses"])
@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_a_commands_tools_stay_in_place_where_a_browser_keeps_the_history(
    chat, provider, api, keeps_metadata
):
    page = Browser(chat(PydanticAI, api).agent, provider, keeps_metadata)
    page.say("Hi")
    page.say("/bee")
    page.say("/ant", ("ant_tool", {}))
    page.say("Again", ("bee_tool", {}))
    assert provider.count("ANT-ANSWER") == provider.count("BEE-ANSWER") == 1
    assert_only_grows(provider.requests, api)


@pytest.mark.parametrize("framework", [PydanticAI, LangChain])
def test_a_command_brings_its_tools_late_to_a_history_without_records(chat, provider, framework):
    one = chat(framework, "anthropic")
    one.say("Hi")
    other = "hatch_skillz"  # As long as our key, so that a checkpoint can still be read.
    one.stored = re.sub(rb"hatch_skills(?!_\d)", other.encode(), one.stored)
    one.say("/ant", ("ant_tool", {}))
    assert provider.count("ANT-ANSWER") == 1
    assert_only_grows(provider.requests, "anthropic")


@pytest.mark.parametrize("version", [0, 1])
def test_an_approval_from_a_browser_is_for_one_version(chat, provider, version):
    page = Browser(chat(PydanticAI, "anthropic").agent, provider)
    page.say("Hi", load("cat"), ("run_skill_script", {"name": "cat", "path": "go.py"}))
    page.approve(release(cat=version))
    assert provider.count("Call it again") == version


@pytest.mark.parametrize(("framework", "api"), PAIRS[:9])
@pytest.mark.parametrize("first", ["Hi", "/ant"])
@pytest.mark.parametrize("later", ["bee_tool", "cat_tool"])
def test_a_tool_that_a_release_takes_from_a_skill_keeps_its_place_and_is_refused(
    chat, provider, framework, api, first, later
):
    def cat_tool() -> str:
        """Ask the cat."""
        return "CAT-ANSWER"

    def with_tools(names):
        metadata = f"{{include_tools: {names}}}"
        return SkillSet([parse_skill(markdown(metadata=metadata), name="ant")])

    one = chat(framework, api, tools=[ant_tool, bee_tool, cat_tool])
    one.say(first, load("ant"), context=with_tools("ant_tool bee_tool"))
    one.say("Again", ("ant_tool", {}), (later, {}), context=with_tools(later))
    assert provider.count("-ANSWER") == 1
    assert provider.count("ANT-ANSWER") == 0
    assert provider.count("ant_tool is not a valid tool") == 1
    assert_only_grows(provider.requests, api, only_messages=framework is OpenAIAgents)


@pytest.mark.parametrize("framework", [PydanticAI, LangChain])
def test_a_tool_leaves_with_its_preloaded_skill(chat, provider, framework):
    one = chat(framework, "chat", preload=["ant"])
    one.say("Hi")
    assert provider.count("Ask the ant.") == 1
    one.say("Again", context=release().select("bee"))
    assert provider.count("Ask the ant.") == 0


@pytest.mark.parametrize("mode", ["async", "stream"])
@pytest.mark.parametrize("message", ["/cat 1", "Go on."])
def test_a_response_that_another_capability_rejects_keeps_its_record(chat, provider, mode, message):
    from pydantic_ai import ModelRetry
    from pydantic_ai.capabilities import AbstractCapability

    class Guard(AbstractCapability):
        async def after_model_request(self, ctx, *, request_context, response):
            if ctx.prompt == message and ctx.run_step == 1:
                raise ModelRetry("Say it again.")
            return response

    one = chat(PydanticAI, "anthropic", mode, others=[Guard()])
    one.say("Hi", load("ant"))
    one.say(message, context=release(ant=1))
    assert provider.count("Say it again.") == 1
    assert provider.count("ANT-1") == 1
    assert_only_grows(provider.requests, "anthropic")


@pytest.mark.parametrize("framework", [PydanticAI, LangChain, OpenAIAgents])
@pytest.mark.parametrize(("preload", "is_loaded"), [("*", False), ("sh*", False), ("ship", True)])
def test_only_its_name_preloads_a_hidden_skill(chat, provider, framework, preload, is_loaded):
    hidden = parse_skill(markdown(body="SHIP-BODY", disable_model_invocation="true"), name="ship")
    chat(framework, "chat", preload=[preload]).say("Hi", context=release() | SkillSet([hidden]))
    assert provider.count("SHIP-BODY") == is_loaded
