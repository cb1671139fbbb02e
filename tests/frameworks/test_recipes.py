"""Each recipe of the docs, with the framework's fake model: catalog, then load, then read."""

import asyncio
import logging
import sys

import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from fastapi.testclient import TestClient
from google.adk.models import BaseLlm, LlmResponse
from google.genai.types import Content, Part
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from opentelemetry.sdk.trace import TracerProvider
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from support.docs import blocks
from support.projects import REPOSITORY, python
from support.recipes import (
    ANSWER,
    CALLS,
    assert_the_model_saw_each_step,
    run_recipe,
)
from support.tools import by_name

pytestmark = pytest.mark.usefixtures("weather_agent")


def pydantic_ai_model(seen, calls=CALLS):
    parts = iter([*(ToolCallPart(*call) for call in calls), TextPart(ANSWER)])

    def respond(messages, info):
        seen.append(repr(messages))
        return ModelResponse([next(parts)])

    return FunctionModel(respond)


def langchain_model(seen, calls=CALLS, answers=1):
    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *arguments, **options):
            seen.append(repr(messages))
            return super()._generate(messages, *arguments, **options)

    calls = [AIMessage("", tool_calls=[{"name": n, "args": a, "id": n}]) for n, a in calls]
    return Model(messages=iter([*calls, *[ANSWER] * answers]))


@pytest.mark.parametrize(
    ("section", "fake"),
    [
        ("pydantic-ai", pydantic_ai_model),
        ("LangChain", langchain_model),
        ("deepagents", langchain_model),
    ],
)
def test_recipe(section, fake):
    seen = []
    assert run_recipe(section, model=fake(seen))["answer"] == ANSWER
    assert_the_model_saw_each_step(seen)


def test_a_stored_history_keeps_a_skill_loaded():
    agent = run_recipe("pydantic-ai", model=pydantic_ai_model([]))["agent"]
    say = run_recipe(page="conversations")["say"]
    with agent.override(model=pydantic_ai_model([], CALLS[:1])):
        _, history = say(agent, "Hail?")
    with agent.override(model=pydantic_ai_model(seen := [], CALLS[:1])):
        say(agent, "And now?", history)
    assert "already loaded" in seen[-1]


def test_the_general_purpose_sub_agent_has_the_skills():
    task = "task", {"description": "Hail?", "subagent_type": "general-purpose"}
    run_recipe("deepagents", model=langchain_model(seen := [], [task, *CALLS], answers=2))
    assert_the_model_saw_each_step(seen[1:5])
    assert "Say what to do first" not in seen[5], "its loads are not the parent's"


def test_plain_functions_in_pydantic_ai():
    names = run_recipe("Other frameworks")
    agent = Agent(
        pydantic_ai_model(seen := []), instructions=names["system_prompt"], tools=names["tools"]
    )
    assert agent.run_sync("Hail?").output == ANSWER
    assert_the_model_saw_each_step(seen)


def test_plain_functions_with_the_schema_that_langchain_infers():
    run = tool(run_recipe("Other frameworks")["tools"][-1])
    [name] = [each for each in run.args if each.endswith("args")]
    values = CALLS[-1][1]
    call = {"name": values["name"], "path": values["path"], name: values["args"]}
    assert "-20,wind chill" in run.invoke(call)


@pytest.mark.parametrize("approve", [True, False])
def test_approval_in_a_server(approve):
    names = run_recipe("Approval in a server", model=pydantic_ai_model(seen := []))
    client = TestClient(names["app"])
    [(call, shown)] = client.post("/2/messages?message=Hail").json()["approve"].items()
    assert shown == CALLS[-1][1]
    assert client.post("/2/messages?message=Hurry").status_code == 409
    assert client.post("/2/approvals", json={"other": approve}).status_code == 409
    assert client.post("/1/approvals", json={call: approve}).status_code == 409
    assert client.post("/2/approvals", json={call: approve}).json() == {"answer": ANSWER}
    assert ("-20,wind chill" in seen[-1]) == approve
    assert [each.name for each in names["homes"].iterdir()] == ["2"]


def test_the_skill_and_its_digest_are_on_the_span(monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED")
    monkeypatch.setattr(logging.getLogger("hatch_skills.tools"), "handlers", [])
    skills = run_recipe("Tracing")["skills"]
    with TracerProvider().get_tracer("test").start_as_current_span("tool") as span:
        asyncio.run(by_name(skills.conversation().atools()).load_skill("units"))
    assert span.attributes == {"gen_ai.skill.name": "units", "skill.digest": skills["units"].digest}


def test_openai_agents():
    steps = [[function_call(name, arguments, call_id=name)] for name, arguments in CALLS]
    model = ScriptedModel([*steps, [assistant_message(ANSWER)]])
    assert run_recipe("openai-agents", model=model)["answer"] == ANSWER
    assert_the_model_saw_each_step([repr((c.system_instructions, c.input)) for c in model.calls])


def test_adk():
    seen = []
    calls = [
        ("list_skills", {}),
        ("load_skill", {"skill_name": "severe-weather"}),
        (
            "load_skill_resource",
            {"skill_name": "severe-weather", "file_path": "references/shelter.md"},
        ),
    ]
    parts = iter([*(Part.from_function_call(name=n, args=a) for n, a in calls), Part(text=ANSWER)])

    class Model(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            seen.append(llm_request.model_dump_json())
            yield LlmResponse(content=Content(role="model", parts=[next(parts)]))

    assert run_recipe("Google ADK", model=Model(model="fake"))["answer"] == ANSWER
    assert all(mark in seen[-1] for mark in ("/users/{id}", "Say what to do first", "skylights"))
    assert "Deploys" not in seen[-1]


def test_no_recipe_goes_untested():
    assert {block.section for block in blocks("docs/recipes.md") if block.language == "python"} == {
        *("", "pydantic-ai", "LangChain", "deepagents", "openai-agents", "Google ADK", "Strands"),
        *("Approval in a server", "Durable runs", "Tracing", "Other frameworks"),
    }


def test_the_sample_s_offline_example():
    lines = python(
        "-m", "weather_agent.offline", cwd=REPOSITORY / "sample_agent"
    ).stdout.splitlines()
    assert ["get_warnings" in line for line in lines if "offered" in line] == [False, True, True]
    assert "severe thunderstorm warning for Denver" in lines[-1]


def test_the_sample_agent_with_a_model():
    from hatch_skills import LocalRunner, load_skills
    from weather_agent.agent import create_agent

    model = pydantic_ai_model(seen := [], [*CALLS, ("get_forecast", {"city": "Denver"})])
    agent = create_agent(model, load_skills("weather_agent"), LocalRunner("."))
    assert agent.run_sync("Hail?").output == ANSWER
    assert_the_model_saw_each_step(seen[:4])
    assert "never invent one" in seen[0]
    assert "hail up to 4 cm" in seen[4]


def test_the_sample_command_with_a_model(monkeypatch, capsys):
    from weather_agent.cli import main

    # "test" is pydantic-ai's offline model, which calls every tool and repeats their answers.
    monkeypatch.setattr(sys, "argv", ["weather-agent", "Hail?", "--model", "test"])
    main()
    output = capsys.readouterr().out
    assert all(tool in output for tool in ("get_forecast", "load_skill", "search_skills"))
