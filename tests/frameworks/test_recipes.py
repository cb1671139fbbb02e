"""Each recipe of the docs, with the framework's fake model: catalog, then load, then read."""

import sys

import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from support.docs import blocks, run_recipe

CALLS = [
    ("load_skill", {"name": "severe-weather"}),
    (
        "read_skill_file",
        {"name": "severe-weather", "path": "shelter.md", "start_line": 1, "end_line": None},
    ),
]
pytestmark = pytest.mark.usefixtures("weather_agent")


def pydantic_ai_model(seen, calls=CALLS):
    parts = iter([*(ToolCallPart(*call) for call in calls), TextPart("Go indoors.")])

    def respond(messages, info):
        seen.append(repr(messages))
        return ModelResponse([next(parts)])

    return FunctionModel(respond)


def langchain_model(seen):
    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *arguments, **options):
            seen.append(repr(messages))
            return super()._generate(messages, *arguments, **options)

    calls = [AIMessage("", tool_calls=[{"name": n, "args": a, "id": n}]) for n, a in CALLS]
    return Model(messages=iter([*calls, AIMessage("Go indoors.")]))


def assert_the_model_saw_each_step(seen):
    marks = ["<name>severe-weather</name>", "Say what to do first", "skylights"]
    assert [[mark in request for mark in marks] for request in seen] == [
        [True, False, False],
        [True, True, False],
        [True, True, True],
    ]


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
    assert run_recipe(section, model=fake(seen))["answer"] == "Go indoors."
    assert_the_model_saw_each_step(seen)


def test_openai_agents():
    steps = [[function_call(name, arguments, call_id=name)] for name, arguments in CALLS]
    model = ScriptedModel([*steps, [assistant_message("Go indoors.")]])
    assert run_recipe("openai-agents", model=model)["answer"] == "Go indoors."
    assert_the_model_saw_each_step([repr((c.system_instructions, c.input)) for c in model.calls])


def test_adk():
    names = run_recipe("Google ADK")
    loaded = {skill.name: skill for skill in names["loaded"]}
    assert {n: s.instructions for n, s in loaded.items()} == {
        name: skill.instructions for name, skill in names["skills"].items()
    }
    assert "skylights" in loaded["severe-weather"].resources.get_reference("shelter.md")


def test_no_recipe_goes_untested():
    tested = [
        "",
        "pydantic-ai",
        "LangChain",
        "deepagents",
        "openai-agents",
        "Google ADK",
        "Strands",
    ]
    assert [block.section for block in blocks("docs/recipes.md")] == tested


def test_the_sample_agent_with_a_model():
    from hatch_skills import load_skills
    from weather_agent.agent import create_agent

    model = pydantic_ai_model(seen := [], [*CALLS, ("get_forecast", {"city": "Denver"})])
    agent = create_agent(model, load_skills("weather_agent"))
    assert agent.run_sync("Hail?").output == "Go indoors."
    assert_the_model_saw_each_step(seen[:3])
    assert "never invent one" in seen[0]
    assert "hail up to 4 cm" in seen[3]


def test_the_sample_command_with_a_model(monkeypatch, capsys):
    from weather_agent.cli import main

    # "test" is pydantic-ai's offline model, which calls every tool and repeats their answers.
    monkeypatch.setattr(sys, "argv", ["weather-agent", "Hail?", "--model", "test"])
    main()
    output = capsys.readouterr().out
    assert all(tool in output for tool in ("get_forecast", "load_skill", "search_skills"))
