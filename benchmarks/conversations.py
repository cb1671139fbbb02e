"""A conversation's cost in each framework, with a fake model that answers at once."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import generate
from measure import Cost, install, medians, ms, output_of

_PYDANTIC_AI = """
from pydantic_ai import Agent
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel
async def respond(messages, info):
    seen[:] = [repr(info.instructions)]
    return ModelResponse([TextPart("Done.")])
{skills}
agent = Agent(FunctionModel(respond), capabilities=capabilities)
turn = [ModelRequest([UserPromptPart("Hi")]), ModelResponse([TextPart("Done.")])]
async def ask(turns=0):
    await agent.run("Hi", message_history=turn * turns)
"""
_LANGCHAIN = """
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
class Model(BaseChatModel):
    _llm_type = "fake"
    def bind_tools(self, tools, **options):
        return self
    def _generate(self, messages, *rest, **options):
        seen[:] = [messages[0].text]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Done."))])
{skills}
agent = create_agent(Model(), middleware=[middleware])
async def ask(turns=0):
    agent.invoke({{"messages": [("user", "Hi"), ("ai", "Done.")] * turns + [("user", "Hi")]}})
"""
_OPENAI_AGENTS = """
from agents import Agent, Model, ModelResponse, Runner, Usage
from agents.testing import assistant_message
from hatch_skills.integrations.openai_agents import with_skills
class Fake(Model):
    stream_response = None
    async def get_response(self, system_instructions, *rest, **options):
        seen[:] = [system_instructions]
        return ModelResponse([assistant_message("Done.")], Usage(), None)
agent = with_skills(Agent("agent", model=Fake()), skills)
async def ask(turns=0):
    turn = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Done."}]
    await Runner.run(agent, [*turn * turns, turn[0]])
"""
_OURS = {
    "pydantic-ai": _PYDANTIC_AI.format(
        skills="from hatch_skills.integrations.pydantic_ai import SkillsCapability\n"
        "capabilities = [SkillsCapability(skills)]"
    ),
    "LangChain": _LANGCHAIN.format(
        skills="from hatch_skills.integrations.langchain import SkillsMiddleware\n"
        "middleware = SkillsMiddleware(skills)"
    ),
    "openai-agents": _OPENAI_AGENTS,
}
_NATIVE = {
    "pydantic-ai": (
        "pydantic-ai-harness",
        _PYDANTIC_AI.format(
            skills="from pydantic_ai.capabilities import LocalWorkspace\n"
            "from pydantic_ai_harness.skills import Skills\n"
            "capabilities = [LocalWorkspace('.'), Skills('agent/skills')]"
        ),
    ),
    "LangChain": (
        "deepagents",
        _LANGCHAIN.format(
            skills="from deepagents.backends import FilesystemBackend\n"
            "from deepagents.middleware import SkillsMiddleware\n"
            "backend = FilesystemBackend('agent', virtual_mode=True)\n"
            "middleware = SkillsMiddleware(backend=backend, sources=['/skills/'])"
        ),
    ),
}
_START = """
import asyncio, gc, statistics, time
from hatch_skills import load_skills
skills, seen = load_skills("agent"), []
async def timed(turns, runs):
    times = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        await ask(turns)
        times.append(time.perf_counter() - began)
    assert all(name in seen[0] for name in skills), "The model was not shown every skill."
    print(statistics.median(times[1:]))
async def resident(*counts):
    for count in counts:
        for _ in range(count):
            await ask()
        gc.collect()
        print(open("/proc/self/status").read().split("VmRSS:")[1].split()[0])
"""
_RECORDS = """
async def records(runs):
    chat = Agent(FunctionModel(respond), capabilities=[SkillsCapability(skills, commands=True)])
    result = await chat.run(f"/{next(iter(skills))} {'x' * 50_000}")
    for _ in range(40):
        result = await chat.run("Hi", message_history=result.all_messages())
    print(len(result.all_messages_json()))
    for count in (2_000, 20_000):
        additions = [{"kind": "note", "place": "end", "text": str(n)} for n in range(count)]
        turn[1].metadata = {"hatch_skills": {"additions": additions}}
        await timed(1, runs)
"""


def conversation_rows(
    scratch: Path, counts: tuple[int, int], conversations: int, runs: int
) -> Iterator[tuple[str, str]]:
    sites = {}
    for count in counts:
        generate.typical_skills(generate.project(root := scratch / str(count)), count)
        sites[count] = install(root)
    for framework, (peer, native) in _NATIVE.items():
        for count, site in sites.items():
            codes = {"ours": _OURS[framework], peer: native}
            contenders = {name: partial(_request, code, site, runs) for name, code in codes.items()}
            ours, theirs = (cost.seconds for cost in medians(contenders, runs // 2 + 1).values())
            measured = f"{ms(ours)}: {theirs / ours:.1f} times as fast as {peer} ({ms(theirs)})"
            yield f"A new conversation's first request in {framework}, {count} skills", measured
    for framework, code in _OURS.items():
        yield from _growth_rows(framework, _START + code, sites[counts[0]], conversations, runs)
    yield from _record_rows(sites[counts[0]], runs)


def _record_rows(site: Path, runs: int) -> Iterator[tuple[str, str]]:
    script = f"{_START}{_OURS['pydantic-ai']}{_RECORDS}asyncio.run(records({runs}))"
    stored, few, many, _ = map(float, output_of(script, site).split())
    yield "A command of 50 KB, then 40 turns, in pydantic-ai", f"{stored / 1000:.0f} KB stored"
    yield (
        "From 2,000 to 20,000 additions in a client's record",
        f"time {many / few:.1f} times ({ms(few)} to {ms(many)})",
    )


def _request(code: str, site: Path, runs: int) -> Cost:
    seconds, _ = output_of(f"{_START}{code}asyncio.run(timed(0, {3 * runs}))", site).split()
    return Cost(float(seconds), 0)


def _growth_rows(
    framework: str, code: str, site: Path, conversations: int, runs: int
) -> Iterator[tuple[str, str]]:
    few = conversations // 10
    calls = (f"timed(50, {runs})", f"timed(500, {runs})", f"resident({few}, {conversations - few})")
    script = code + "".join(f"asyncio.run({call})\n" for call in calls)
    short, long, early, late, _ = map(float, output_of(script, site).split())
    yield (
        f"From 100 to 1,000 messages of history in {framework}",
        f"time {long / short:.1f} times ({ms(short)} to {ms(long)})",
    )
    yield (
        f"Memory after {few:,} and {conversations:,} conversations in {framework}",
        f"{early / 1024:.0f} and {late / 1024:.0f} MiB",
    )
