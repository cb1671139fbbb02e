"""The npm client `skills` reads an exported site from a server on this machine."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from hatch_skills import load_skills
from support.projects import REPOSITORY, run


def test_the_client_lists_the_sample_s_skills(cli, tmp_path, on_path):
    on_path(REPOSITORY / "sample_agent")
    assert (
        cli("export", "weather_agent", "--to", tmp_path / "site", "--format", "well-known").status
        == 0
    )
    run(
        "npm",
        "install",
        "--prefix",
        tmp_path,
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "skills@1.5.18",
    )

    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        quiet = {"DISABLE_TELEMETRY": 1, "DO_NOT_TRACK": 1, "NO_COLOR": 1, "HOME": tmp_path}
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            client = tmp_path / "node_modules/.bin/skills"
            output = run(client, "add", url, "--list", cwd=tmp_path, env=quiet, timeout=60).stdout
        finally:
            server.shutdown()
    skills = load_skills("weather_agent")
    assert f"Found {len(skills)} skills" in output
    assert all(
        name in output and skill.description[:30] in output for name, skill in skills.items()
    )
