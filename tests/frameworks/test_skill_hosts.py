"""The manual's upload of a zip, with the providers' real clients and a server on 127.0.0.1."""

import email
import email.policy
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from anthropic import Anthropic
from openai import OpenAI

from hatch_skills import SkillSet, load_skills
from support.docs import blocks


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = email.message_from_bytes(head + body, policy=email.policy.HTTP)
        self.server.uploads += [(self.path, part) for part in form.iter_parts()]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"id": "skill_1"}')

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.uploads = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.usefixtures("weather_agent")
@pytest.mark.parametrize(
    ("client_class", "prefix"), [(Anthropic, ""), (OpenAI, "/v1")], ids=["anthropic", "openai"]
)
def test_the_host_receives_the_skill(host, tmp_path, client_class, prefix):
    [example] = [each for each in blocks("docs/coding-agents.md") if each.language == "python"]
    exec(example.text, names := {})
    url = f"http://127.0.0.1:{host.server_port}{prefix}"
    with client_class(base_url=url, api_key="dummy", max_retries=0) as client:
        assert names["upload"](client).id == "skill_1"

    [(path, part)] = host.uploads
    assert path == "/v1/skills"
    assert part.get_filename() == "feels-like.zip"
    zipfile.ZipFile(io.BytesIO(part.get_payload(decode=True))).extractall(tmp_path / "received")
    assert SkillSet.from_path(tmp_path / "received") == load_skills("weather_agent").select(
        "feels-like"
    )
