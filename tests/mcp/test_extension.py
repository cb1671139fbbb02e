"""The SDK's own client against our server."""

import asyncio
import logging
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.extensions.skills.client import SkillsClientExtension
from mcp.server.mcpserver import MCPServer
from mcp.shared.exceptions import MCPError

from hatch_skills import LocalRunner, SkillSet, create_skill, load_skills
from hatch_skills.mcp import skills_extension
from support.mcp_client import read_everything
from support.platforms import WINDOWS
from support.projects import markdown, module, python, write

CONFIG = """
from hatch_skills import create_skill
print("Noise that must not reach the protocol.")
skills = [create_skill(name="mine", description="Mine.", instructions="From config.")]
"""


def talk(server, conversation):
    async def main():
        async with Client(server, extensions=[SkillsClientExtension()]) as client:
            return await conversation(client, client.extension(SkillsClientExtension))

    return asyncio.run(main())


def test_an_installed_wheel_over_stdio(project):
    files = {
        "map.png": b"\x89PNG\0\xff",
        f"references/crlf & é #1{'' if WINDOWS else '?'}.md": b"\xef\xbb\xbfhigh\r\n",
        "references/wide.txt": "é".encode("utf-16"),
        "empty": b"",
    }
    skills = {f"tides/{path}": data for path, data in files.items()}
    skills |= {"tides/SKILL.md": markdown(name="tides"), "style.py": module("style")}
    site = project.create(skills, files={"src/demo/config.py": CONFIG}).install()
    arguments = ["-m", "hatch_skills", "serve", "demo", "--config", "demo.config:skills"]

    async def conversation(client, extension):
        served = await read_everything(client)
        assert list(served) == ["style", "tides", "mine"]
        assert served["tides"] == files | {"SKILL.md": markdown(name="tides").encode()}
        assert (await extension.get_skill("skill://mine/SKILL.md")).skill.description == "Mine."
        children = (await extension.read_directory("skill://tides")).resources
        assert [each.name for each in children] == ["tides", "empty", "map.png", "references"]
        assert "<name>tides</name>" in client.instructions
        calls = {
            "load_skill": ({"name": "mine"}, "From config."),
            "read_skill_file": ({"name": "tides", "path": "wide.txt"}, "é"),
            "search_skills": ({"query": "high"}, "- tides:"),
        }
        assert [tool.name for tool in (await client.list_tools()).tools] == list(calls)
        for name, (values, says) in calls.items():
            assert says in (await client.call_tool(name, values)).content[0].text

    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=site)
    talk(server, conversation)


def test_what_the_sdk_would_refuse_is_served_with_changes(tmp_path, caplog):
    skills = {
        "long.md": markdown("a" * 2000, compatibility="b" * 600),
        "nested.md": markdown(metadata="{tags: [a, b]}"),
        "huge.md": markdown(a="&a " + "x" * 40_000, b="*a"),
        "天气.md": markdown(body="雨"),
        "天候.md": markdown(),
        "café/SKILL.md": markdown(),
    } | ({} if WINDOWS else {"café/a\\b": "odd"})
    skills = SkillSet.from_path(write(tmp_path, skills))
    caplog.clear()
    server = MCPServer("mine", extensions=[skills_extension(skills)])
    assert sum("to fit MCP" in record.message for record in caplog.records) == 6

    async def conversation(client, extension):
        served = await read_everything(client)
        listed = dict(zip(skills, (await extension.list_skills()).skills, strict=True))
        assert len(listed["long"].description) == 1024
        assert listed["nested"].frontmatter["metadata"] == {"tags": '["a", "b"]'}
        assert listed["café"].name.startswith("cafe-")
        assert served[listed["café"].name].get("a_b") == (None if WINDOWS else b"odd")
        for name in ("天气", listed["天气"].name):
            assert (await client.call_tool("load_skill", {"name": name})).content[0].text == "雨"

    talk(server, conversation)


def test_files_are_read_on_demand_and_only_listed_ones(project, on_path, caplog):
    caplog.set_level(logging.CRITICAL)
    on_path(site := project.create({"a/SKILL.md": markdown(), "a/x.md": "X"}).install())
    (site / "demo/skills/a/x.md").unlink()
    server = MCPServer("mine", extensions=[skills_extension(load_skills("demo"), tools=False)])
    server.resource("notes://mine", name="notes")(lambda: "Still served.")

    async def conversation(client, extension):
        [skill] = (await extension.list_skills()).skills
        assert len(skill.resources) == 2
        assert (await client.list_tools()).tools == []
        assert (await client.read_resource("notes://mine")).contents[0].text == "Still served."
        with pytest.raises(MCPError, match="missing"):
            await client.read_resource("skill://a/x.md")
        with pytest.raises(MCPError):
            await client.read_resource("skill://a/..%2F..%2F__init__.py")
        with pytest.raises(MCPError, match="no skill"):
            await extension.get_skill("skill://b/SKILL.md")

    talk(server, conversation)


def test_without_the_extra_the_command_says_how_to_get_it():
    script = "import sys, hatch_skills._cli as c; sys.modules['mcp'] = None; sys.exit(c.main())"
    done = python("-c", script, "serve", check=False)
    assert done.returncode == 1
    assert 'pip install "mcp[skills]' in done.stderr


def test_scripts_over_stdio_do_not_block_other_requests(tmp_path):
    waits = """import os, time
open("began", "w")
while not os.path.exists("go"): time.sleep(0.02)
print("done")"""
    write(tmp_path, {"skills/a/SKILL.md": markdown(), "skills/a/wait.py": waits, "work/x": ""})
    arguments = ["-m", "hatch_skills", "serve", "skills/", "--run-scripts", "work"]

    async def conversation(client, extension):
        tools = (await client.list_tools()).tools
        hints = [(t.annotations.read_only_hint, t.annotations.open_world_hint) for t in tools]
        assert hints == [(True, False)] * 3 + [(False, True)]
        assert tools[1].input_schema["properties"]["start_line"]["type"] == "integer"
        values = {"name": "a", "path": "wait.py", "args": "one string"}
        running = asyncio.create_task(client.call_tool("run_skill_script", values))
        while not (tmp_path / "work/began").exists() and not running.done():
            await asyncio.sleep(0.02)
        values = {"name": "a", "path": "wait.py", "start_line": None}
        assert (await client.call_tool("read_skill_file", values)).content[0].text == waits
        write(tmp_path, {"work/go": ""})
        assert (await running).content[0].text.startswith("Exit status: 0\n\nOutput:\ndone")

    talk(StdioServerParameters(command=sys.executable, args=arguments, cwd=tmp_path), conversation)


def test_a_served_folder_may_be_edited(tmp_path, caplog):
    files = {"SKILL.md": markdown(), "x.csv": "Old", "y.unknown": ""} | {
        f"n/{n}": "" for n in range(510)
    }
    write(tmp_path / "a", files)
    server = MCPServer("mine", extensions=[skills_extension(SkillSet.from_path(tmp_path))])
    assert "513 files" in caplog.text

    async def conversation(client, extension):
        await extension.list_skills()
        write(tmp_path / "a", {"x.csv": "Newer"})
        skill = (await extension.get_skill("skill://a/SKILL.md")).skill
        assert (await extension.read_file(skill, "x.csv")).content == b"Newer"
        children = (await extension.read_directory("skill://a")).resources
        assert [each.mime_type for each in children[-2:]] == ["text/csv", None]

    talk(server, conversation)


@pytest.mark.parametrize(("flags", "limit"), [([], 2048), (["--catalog-budget", "9000"], 27_000)])
def test_the_instructions_fit_and_say_first_how_to_search(tmp_path, flags, limit):
    write(tmp_path, {f"s{n}.md": markdown("查询天气" * 20) for n in range(100)})

    async def conversation(client, extension):
        assert "search_skills" in client.instructions[:50]
        assert limit / 3 < len(client.instructions.encode()) <= limit
        assert client.instructions.endswith("</available_skills>")

    arguments = ["-m", "hatch_skills", "serve", str(tmp_path), *flags]
    talk(StdioServerParameters(command=sys.executable, args=arguments), conversation)


def test_calls_are_logged(tmp_path, caplog):
    caplog.set_level("INFO", "hatch_skills.tools")
    skills = SkillSet.from_path(write(tmp_path, {"a.md": markdown()}))
    server = MCPServer("mine", extensions=[skills_extension(skills)])
    talk(server, lambda client, _: client.call_tool("load_skill", {"name": "a"}))
    records = [record for record in caplog.records if record.name == "hatch_skills.tools"]
    assert [(record.tool, record.skill, record.outcome) for record in records] == [
        ("load_skill", "a", "ok")
    ]


def test_a_cancelled_request_ends_its_script(tmp_path):
    slow = (
        "import pathlib, time; pathlib.Path('began').touch(); time.sleep(1.5); open('ended', 'w')"
    )
    skills = SkillSet(
        [create_skill(name="a", description="A.", instructions="", files={"s.py": slow})]
    )
    extension = skills_extension(skills, runner=LocalRunner(tmp_path, allow_external=True))

    async def main():
        async with Client(MCPServer("test", extensions=[extension])) as client:
            task = asyncio.create_task(
                client.call_tool("run_skill_script", {"name": "a", "path": "s.py"})
            )
            while not (tmp_path / "began").exists() and not task.done():
                await asyncio.sleep(0.02)
            task.cancel()
            await asyncio.sleep(2)

    asyncio.run(main())
    assert [path.name for path in tmp_path.iterdir()] == ["began"]


def test_json_in_stdin_arrives_as_sent(tmp_path):
    files = {"s.py": "print(input())"}
    skills = SkillSet([create_skill(name="a", description="A.", instructions="", files=files)])
    extension = skills_extension(skills, runner=LocalRunner(tmp_path, allow_external=True))

    async def main(stdin):
        async with Client(MCPServer("test", extensions=[extension])) as client:
            result = await client.call_tool(
                "run_skill_script", {"name": "a", "path": "s.py", "stdin": stdin}
            )
        return result.content[0].text

    for stdin in ('{"price":1.10}', "null", "[ 1e3 ]"):
        assert asyncio.run(main(stdin)).endswith(f"Output:\n{stdin}")
