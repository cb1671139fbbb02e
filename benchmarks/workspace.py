"""What `workspace=` costs in LangChain, with a sandbox that adds 50 ms to each call."""

import asyncio
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from measure import Cost, medians, ms

from hatch_skills import Skill, SkillSet, Workspace, create_skill

_LATENCY = 0.05
_FILES, _BYTES = 60, 1_000_000


def workspace_rows(scratch: Path, runs: int) -> Iterator[tuple[str, str]]:
    os.environ["LANGSMITH_TRACING"] = "false"
    rng = random.Random(0)
    files = {f"assets/{number}.bin": rng.randbytes(_BYTES // _FILES) for number in range(_FILES)}
    large = create_skill(name="large", description="Use it.", instructions="Go.", files=files)
    plain = create_skill(name="plain", description="Use it.", instructions="Go.")
    with_workspace = _Chat(SkillSet([large, plain]), scratch, has_workspace=True)
    without = _Chat(SkillSet([large, plain]), scratch, has_workspace=False)

    def timed(count: int, **contenders: Callable[[], float]) -> list[float]:
        costs = {name: partial(_cost, each) for name, each in contenders.items()}
        return [each.seconds for each in medians(costs, count).values()]

    ours, bare = timed(
        40 * runs, ours=partial(with_workspace.start, "plain"), bare=partial(without.start, "plain")
    )
    yield (
        "A conversation that loads no skill with files",
        f"{_calls(with_workspace)}, {ms(ours)}: {ours / bare:.2f} times as long as without",
    )
    ours, baseline = timed(
        runs,
        ours=partial(with_workspace.start, "large"),
        baseline=lambda: without.start("large") + _write_file_by_file(large, without.sandbox),
    )
    yield (
        f"Load a skill of {_FILES} files and 1 MB",
        f"{_calls(with_workspace)}, {ms(ours)}: {baseline / ours:.1f} times as fast as "
        f"file by file ({_calls(without)}, {ms(baseline)})",
    )
    [later] = timed(runs, ours=with_workspace.go_on)
    yield "A later run of that conversation", f"{_calls(with_workspace)}, {ms(later)}"
    yield (
        f"{_FILES} files of XML, 1 MB, over a backend that writes 48 KiB a command",
        f"{asyncio.run(_commands_to_copy(_xml_skill(rng), scratch))} commands",
    )


def _xml_skill(rng: random.Random) -> Skill:
    """Return a skill of XML schemas, whose names are drawn from a few hundred words."""
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(4, 10))) for _ in range(300)]
    files = {}
    for number in range(_FILES):
        text = ""
        while len(text) < _BYTES // _FILES:
            name, kind = rng.choices(words, k=2)
            text += f'  <xsd:element name="{name}" type="CT_{kind}" minOccurs="0" maxOccurs="1"/>\n'
        files[f"schemas/{number}.xsd"] = text
    return create_skill(name="xml", description="Use it.", instructions="Go.", files=files)


async def _commands_to_copy(skill: Skill, scratch: Path) -> int:
    """Count the commands of a copy to a pydantic-ai backend that has only a shell."""
    from pydantic_ai import workspaces

    local = workspaces.LocalWorkspaceBackend(tempfile.mkdtemp(dir=scratch))
    commands = []

    class OnlyShell(workspaces.WorkspaceBackend, workspaces.SupportsCommands):
        ref = local.ref

        async def working_dir(self) -> str:
            return await local.working_dir()

        async def run(self, command: Any, **options: Any) -> Any:
            commands.append(command)
            return await local.run(command, **options)

    async def run(command: str) -> tuple[int, str]:
        done = await sandbox.run(command, shell=True)
        return done.exit_code, done.stdout

    sandbox = workspaces.Workspace(OnlyShell())
    chat = SkillSet([skill]).conversation(loaded=[skill.name])
    if failure := await Workspace(run, sandbox.write_bytes).acopy(chat):
        raise SystemExit(failure)
    return len(commands)


class _Chat:
    """An agent whose fake model answers at once. Each conversation gets a new sandbox."""

    def __init__(self, skills: SkillSet, scratch: Path, has_workspace: bool) -> None:
        from langchain.agents import create_agent
        from langchain_core.language_models import GenericFakeChatModel

        from hatch_skills.integrations.langchain import SkillsMiddleware

        class Model(GenericFakeChatModel):
            def bind_tools(self, *tools: Any, **options: Any) -> Any:
                return self

        self._scratch = scratch
        self._replies: list[Any] = []
        self._messages: list[Any] = []
        self.sandbox = _slow_sandbox(scratch)
        workspace = (lambda _: self.sandbox) if has_workspace else None
        model = Model(messages=iter(self._replies.pop, None))
        self._agent = create_agent(
            model, middleware=[SkillsMiddleware(skills, workspace=workspace)]
        )

    def start(self, skill: str) -> float:
        from langchain_core.messages import AIMessage

        self.sandbox, self._messages = _slow_sandbox(self._scratch), []
        call = {"name": "load_skill", "args": {"name": skill}, "id": "load"}
        return self.go_on(AIMessage("", tool_calls=[call]))

    def go_on(self, *replies: Any) -> float:
        self._replies[:] = ["Done.", *replies]
        self.sandbox.calls = 0
        began = time.perf_counter()
        request: Any = {"messages": [*self._messages, ("user", "Hi")]}
        self._messages = self._agent.invoke(request)["messages"]
        seconds = time.perf_counter() - began
        if "could not be copied" in repr(self._messages):
            raise SystemExit("The copy failed.")
        return seconds


def _slow_sandbox(scratch: Path) -> Any:
    from deepagents.backends import LocalShellBackend

    class Slow(LocalShellBackend):
        calls = 0

        def execute(self, *arguments: Any, **options: Any) -> Any:
            self._wait()
            return super().execute(*arguments, **options)

        def upload_files(self, files: list[tuple[str, bytes]]) -> Any:
            self._wait()
            return super().upload_files(files)

        def _wait(self) -> None:
            self.calls += 1
            time.sleep(_LATENCY)

    return Slow(tempfile.mkdtemp(dir=scratch), env={"PATH": os.environ["PATH"]})


def _write_file_by_file(skill: Skill, sandbox: Any) -> float:
    began = time.perf_counter()
    for path in ("SKILL.md", *skill.files):
        sandbox.upload_files([(f"/skills/{skill.name}/{path}", skill.read_bytes(path))])
    return time.perf_counter() - began


def _cost(work: Callable[[], float]) -> Cost:
    return Cost(work(), mebibytes=0)


def _calls(chat: _Chat) -> str:
    return f"{chat.sandbox.calls} call{'s' * (chat.sandbox.calls != 1)}"
