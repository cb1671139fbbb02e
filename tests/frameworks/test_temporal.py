"""pydantic-ai in a Temporal workflow, against the real development server."""

import asyncio
import os
import shutil
import socket
import subprocess
import uuid
from datetime import timedelta

import pytest
from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.capabilities import LocalWorkspace
from pydantic_ai.durable_exec.temporal import AgentPlugin, PydanticAIPlugin, TemporalDurability
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from temporalio.client import Client
from temporalio.worker import Replayer, Worker

from hatch_skills import LocalRunner, SkillSet
from hatch_skills.integrations.pydantic_ai import SkillsCapability
from support import workflows
from support.deployed import agents
from support.projects import markdown, write
from support.recipes import run_recipe

pytestmark = [
    pytest.mark.usefixtures("weather_agent"),
    pytest.mark.skipif(not shutil.which("temporal"), reason="needs the program temporal"),
]

CALLS = [
    ("load_skill", {"name": "stock"}),
    ("count", {}),
    ("read_skill_file", {"name": "stock", "path": "map.png"}),
    ("run_skill_script", {"name": "stock", "path": "go.py"}),
]


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
    # Else the server asks its makers for a newer version.
    command.append("--dynamic-config-value=frontend.enableServerVersionCheck=false")
    environment = os.environ | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any(str(port) in line for line in server.stdout)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def count() -> str:
    """Count the stock."""
    return "COUNTED"


def respond(messages, info):
    step = sum(isinstance(each, ModelResponse) for each in messages)
    contents = [getattr(part, "content", "") for each in messages for part in each.parts]
    return ModelResponse([ToolCallPart(*CALLS[step]) if CALLS[step:] else TextPart(repr(contents))])


def in_sandbox(workflow):
    """Return the options with which a worker or a replayer runs a workflow as the recipe says."""
    return {"workflows": [workflow], "workflow_runner": run_recipe("Durable runs")["sandbox"]}


def deploy(folder, mark):
    """Make the agent of a release whose script writes `mark`."""
    files = {
        "stock/SKILL.md": markdown(body="STOCK-BODY", metadata="{include_tools: count}"),
        "stock/map.png": b"\x89PNG\r\n\x1a\n\xff",
        "stock/go.py": f"open('runs', 'a').write({mark!r})",
        "ship.md": markdown(body="SHIP-BODY $ARGUMENTS."),
    }
    skills = SkillSet.from_path(write(folder / uuid.uuid4().hex, files))
    runner = LocalRunner(folder, allow_external=True)
    ours = SkillsCapability(
        skills, tools=[count], runner=runner, needs_approval=True, commands=True
    )
    agent = Agent(
        FunctionModel(respond),
        name="desk",
        capabilities=[ours, TemporalDurability()],
        output_type=[str, DeferredToolRequests],
    )
    agents.append(agent)
    return AgentPlugin(agent)


@pytest.mark.parametrize(("later", "runs"), [("first", "first"), ("second", "")])
def test_an_approval_outlasts_its_worker_and_a_replay_runs_no_script(
    address, tmp_path, later, runs
):
    (tmp_path / "runs").touch()
    queue = uuid.uuid4().hex
    sandboxed = in_sandbox(workflows.Chat)

    async def main():
        client = await Client.connect(address, plugins=[PydanticAIPlugin()])

        def worker(mark):
            # With no cache, each step replays the workflow from its start.
            options = {"plugins": [deploy(tmp_path, mark)], "max_cached_workflows": 0}
            return Worker(client, task_queue=queue, **sandboxed, **options)

        async with worker("first"):
            limit = {"execution_timeout": timedelta(seconds=120)}
            handle = await client.start_workflow(
                "Chat", "/ship 1", id=queue, task_queue=queue, **limit
            )
            while not await handle.query("is_paused"):
                await asyncio.sleep(0.2)
        async with worker(later):
            await handle.signal("approve")
            answer = await handle.result()
        replayer = Replayer(**sandboxed, plugins=[PydanticAIPlugin()])
        await replayer.replay_workflow(await handle.fetch_history())
        return answer

    seen = asyncio.run(asyncio.wait_for(main(), 60))
    assert (tmp_path / "runs").read_text() == runs
    assert seen.count("SHIP-BODY 1.") == 1
    assert seen.count("STOCK-BODY") == (1 if runs else 2)
    assert "COUNTED" in seen
    assert "image/png" in seen


def test_a_skill_over_the_payload_limit_reaches_the_workspace_and_a_replay_copies_nothing(
    address, tmp_path
):
    def load_and_look(messages, info):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("load_skill", {"name": "stock"})])
        copied = sorted(each.parent.name for each in tmp_path.glob(".hatch-skills/*/*/data"))
        return ModelResponse([TextPart(" ".join(copied))])

    def release(files):
        skills = SkillSet.from_path(write(tmp_path / uuid.uuid4().hex, files))
        ours = SkillsCapability(skills, workspace=True, commands=True)
        capabilities = [LocalWorkspace(tmp_path), ours, TemporalDurability()]
        agents.append(Agent(FunctionModel(load_and_look), name="desk", capabilities=capabilities))
        return AgentPlugin(agents[-1])

    words = {"stock/SKILL.md": markdown(), "ship/SKILL.md": markdown()}
    queue = uuid.uuid4().hex
    sandboxed = in_sandbox(workflows.OneRun)

    async def main():
        client = await Client.connect(address, plugins=[PydanticAIPlugin()])
        plugin = release(words | {"stock/data": os.urandom(3_000_000), "ship/data": ""})
        async with Worker(client, task_queue=queue, **sandboxed, plugins=[plugin]):
            handle = await client.start_workflow("OneRun", "/ship", id=queue, task_queue=queue)
            assert await handle.result() == "ship stock"
        shutil.rmtree(tmp_path / ".hatch-skills")
        release(words)  # Its skills need no copy, and the history must still fit.
        replayer = Replayer(**sandboxed, plugins=[PydanticAIPlugin()])
        await replayer.replay_workflow(await handle.fetch_history())

    asyncio.run(asyncio.wait_for(main(), 60))
    assert not (tmp_path / ".hatch-skills").exists()
