"""`hatch-skills test --agent` on the sample's queries, with each framework's fake model."""

import pytest

from support.projects import REPOSITORY, python, write

CHOOSE = """
WORDS = {"severe-weather": ["hail", "lightning"], "feels-like": ["feel", "heat"]}
def choose(query):
    return [skill for skill, words in WORDS.items() if any(word in query for word in words)]
"""
PYDANTIC_AI = """
from functools import partial
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from weather_agent.agent import try_query

def respond(messages, info):
    names = choose(messages[0].parts[-1].content) if len(messages) == 1 else []
    calls = [ToolCallPart("load_skill", {"name": name}) for name in names]
    return ModelResponse(calls or [TextPart("Done.")])

ask = partial(try_query, model=FunctionModel(respond))
"""
LANGCHAIN = """
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from hatch_skills.integrations.langchain import SkillsMiddleware

class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self

def ask(query, skills):
    calls = [{"name": "load_skill", "args": {"name": n}, "id": n} for n in choose(query)]
    model = Model(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done.")]))
    agent = create_agent(model, middleware=[SkillsMiddleware(skills)])
    agent.invoke({"messages": [("user", query)]})
"""
OPENAI_AGENTS = """
from agents import Agent, Runner
from agents.testing import ScriptedModel, assistant_message, function_call
from hatch_skills.integrations.openai_agents import with_skills

async def ask(query, skills):
    calls = [[function_call("load_skill", {"name": n}, call_id=n)] for n in choose(query)]
    model = ScriptedModel([*calls, [assistant_message("Done.")]])
    await Runner.run(with_skills(Agent("weather", model=model), skills), query)
"""


@pytest.mark.parametrize("agent", [PYDANTIC_AI, LANGCHAIN, OPENAI_AGENTS], ids=range(3))
@pytest.mark.parametrize(
    ("choose", "summary"),
    [(CHOOSE, "6 passed, 0 failed"), (CHOOSE.replace('"heat"', '"CSV"'), "5 passed, 1 failed")],
    ids=["careful", "eager"],
)
def test_the_sample_s_queries(tmp_path, agent, choose, summary):
    call = ["test", REPOSITORY / "sample_agent", "--agent", "mine:ask", "--jobs", "4"]
    done = python(
        "-m", "hatch_skills", *call, cwd=write(tmp_path, {"mine.py": choose + agent}), check=False
    )
    assert f"Queries: {summary}, 0 skipped\n" in done.stdout, done.stdout + done.stderr
