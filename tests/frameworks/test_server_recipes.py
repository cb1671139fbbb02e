"""The two servers of the manual, with planted files, requests at once and a failing provider."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from hatch_skills import load_skills
from support.projects import markdown, write
from support.recipes import run_recipe
from support.sandbox import relative_folder

pytestmark = pytest.mark.usefixtures("weather_agent")
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


class Server:
    """A recipe's app. Its model takes `steps` in turn: a call to make, or an error to raise."""

    def __init__(self, section, page):
        self.steps, self.seen = [], ""
        self.names = run_recipe(section, page=page, model=FunctionModel(self._respond))

    async def _respond(self, messages, info):
        self.seen = repr(messages)
        await asyncio.sleep(0.05)  # So that requests overlap.
        step = self.steps.pop(0) if self.steps else None
        if isinstance(step, Exception):
            raise step
        return ModelResponse([ToolCallPart(*step) if step else TextPart("Done.")])

    def at_once(self, method, urls, **options):
        async def send():
            transport = httpx.ASGITransport(self.names["app"], raise_app_exceptions=False)
            async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
                return await asyncio.gather(*(client.request(method, u, **options) for u in urls))

        return asyncio.run(send())

    def send(self, method, url, **options):
        return self.at_once(method, [url], **options)[0]

    def shell(self, command):
        self.steps.append(("run_command", {"command": command}))
        self.send("POST", "/1/messages?message=Go").raise_for_status()


@pytest.fixture
def sandboxed():
    return Server("An agent with a sandbox", "scripts")


@pytest.fixture
def approving(project, on_path):
    """The approval recipe, whose skill writes a mark each time that its script runs."""
    files = {
        "pay/SKILL.md": markdown(),
        "pay/go.py": "open('paid', 'a').write('x'); print(6 * 7070)",
    }
    on_path(project.create(files).wheel())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hatch_skills.load_skills", lambda name: load_skills("demo"))
        return Server("Approval in a server", "recipes")


def pause(server):
    server.steps = [("run_skill_script", {"name": "pay", "path": "go.py"})]
    [call] = server.send("POST", "/2/messages?message=Pay").json()["approve"]
    return {call: True}


@needs_bubblewrap
def test_from_an_upload_to_a_download(sandboxed):
    skills = load_skills("weather_agent")
    readings = skills["feels-like"].read_bytes("assets/readings.csv")
    sandboxed.send("PUT", "/1/files/in.csv", content=readings).raise_for_status()
    sandboxed.steps = [("load_skill", {"name": "feels-like"})]
    folder = relative_folder(skills, "feels-like")
    sandboxed.shell(f"{sys.executable} {folder}/scripts/feels_like.py in.csv > out.csv")
    assert "-20,wind chill" in sandboxed.send("GET", "/1/files/out.csv").text
    assert sandboxed.send("GET", "/2/files/out.csv").status_code == 404


@needs_bubblewrap
@pytest.mark.parametrize(
    "name",
    ["", "%2E%2E/2/in.csv", os.path.realpath(sys.executable)],
    ids=["a folder", "another user's file", "a file of the system"],
)
def test_a_download_is_a_file_of_that_user(sandboxed, name):
    sandboxed.send("PUT", "/2/files/in.csv", content=b"Theirs").raise_for_status()
    assert sandboxed.send("GET", f"/1/files/{name}").status_code == 404


@needs_bubblewrap
def test_a_command_sees_no_file_of_the_server_or_of_another_user(sandboxed):
    sandboxed.send("PUT", "/2/files/in.csv", content=b"SECRET").raise_for_status()
    sandboxed.send("PUT", "/1/files/in.csv", content=b"Mine").raise_for_status()
    # The sandbox hides /tmp in any case, so the server's files are planted elsewhere.
    with TemporaryDirectory(dir="/var/tmp") as server:
        write(Path(server), {".env": "SECRET", "chats.db": "SECRET"})
        sandboxed.shell(f"cat in.csv ../2/in.csv {server}/.env {server}/chats.db > out")
    assert sandboxed.send("GET", "/1/files/out").text == "Mine"


@needs_bubblewrap
def test_a_command_sees_no_other_command_line(sandboxed):
    with subprocess.Popen(["sh", "-c", "read line", "PLANTED"], stdin=subprocess.PIPE):
        sandboxed.shell("cat /proc/[0-9]*/cmdline > out")
    seen = sandboxed.send("GET", "/1/files/out").text
    assert "cmdline" in seen
    assert "PLANTED" not in seen


@pytest.mark.parametrize("server", ["approving", pytest.param("sandboxed", marks=needs_bubblewrap)])
def test_two_messages_at_once_lose_no_turn(request, server):
    server = request.getfixturevalue(server)
    server.at_once("POST", ["/1/messages?message=FIRST", "/1/messages?message=SECOND"])
    server.send("POST", "/1/messages?message=Well?")
    assert "FIRST" in server.seen
    assert "SECOND" in server.seen


def test_a_double_click_runs_the_script_once(approving):
    answers = approving.at_once("POST", ["/2/approvals"] * 2, json=pause(approving))
    assert sorted(each.status_code for each in answers) == [200, 409]
    assert (approving.names["homes"] / "2/paid").read_text() == "x"


def test_a_retry_after_a_providers_error_runs_the_script_once(approving):
    approvals = pause(approving)
    approving.steps = [ModelHTTPError(529, "model")]
    assert approving.send("POST", "/2/approvals", json=approvals).status_code == 500
    assert approving.send("POST", "/2/approvals", json=approvals).status_code == 409
    assert approving.send("POST", "/2/messages?message=Well?").json() == {"answer": "Done."}
    assert "42420" in approving.seen, "the model learns that the script has run"
    assert (approving.names["homes"] / "2/paid").read_text() == "x"


def test_a_double_click_approves_no_later_call_with_the_same_id(approving):
    call = "run_skill_script", {"name": "pay", "path": "go.py"}, "call_0"
    approving.steps = [call, call]
    [key] = approving.send("POST", "/2/messages?message=Pay").json()["approve"]
    approving.at_once("POST", ["/2/approvals"] * 2, json={key: True})
    assert (approving.names["homes"] / "2/paid").read_text() == "x"


def test_a_chat_goes_on_after_an_approval_that_failed_before_its_script(approving):
    approvals, home = pause(approving), approving.names["homes"] / "2"
    home.rmdir()
    home.write_text("In the way of the runner.")
    assert approving.send("POST", "/2/approvals", json=approvals).status_code == 500
    home.unlink()
    assert approving.send("POST", "/2/messages?message=Well?").text == '{"answer":"Done."}'
    assert not (home / "paid").exists()


def test_a_client_that_lost_the_question_is_asked_again(approving):
    approvals = pause(approving)
    refusal = approving.send("POST", "/2/messages?message=Well?").json()
    assert refusal["detail"]["approve"].keys() == approvals.keys()


@needs_bubblewrap
def test_a_providers_error_loses_no_command_that_has_run(sandboxed):
    sandboxed.steps = [("run_command", {"command": "echo $((6 * 7070))"}), ModelHTTPError(529, "m")]
    assert sandboxed.send("POST", "/1/messages?message=Go").status_code == 500
    sandboxed.send("POST", "/1/messages?message=Well?").raise_for_status()
    assert "42420" in sandboxed.seen


def test_the_file_tools_write_a_scripts_input():
    rows = load_skills("weather_agent")["feels-like"].read_text("assets/readings.csv")
    script = {"name": "feels-like", "path": "scripts/feels_like.py", "args": ["in.csv"]}
    calls = [("write_file", {"path": "in.csv", "content": rows}), ("run_skill_script", script)]

    def respond(messages, info):
        return ModelResponse([ToolCallPart(*calls.pop(0)) if calls else TextPart(repr(messages))])

    sections = "An agent without a sandbox", "Files beside a runner"
    agent = run_recipe(*sections, page="scripts", model=FunctionModel(respond))["agent"]
    assert "-20,wind chill" in asyncio.run(agent.run("How cold?")).output
