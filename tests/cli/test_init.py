import json

import pytest

from hatch_skills._discovery.compat import tomllib
from hatch_skills._tasks.init import url as urls
from support.projects import markdown, tree, write

URL = "git+https://example.invalid/hatch-skills@v1"
OURS = f"hatch-skills @ {URL}"
PROJECT = """\
# Ours.
[project]
name = "My.Agent"
version = "1"
dependencies = [
    "httpx",  # Keep this.
]
"""
UV = '\n[build-system]\nrequires = ["uv_build>=0.9,<1"]\nbuild-backend = "uv_build"\n'
HATCH = UV.replace("uv_build>=0.9,<1", "hatchling").replace("uv_build", "hatchling.build")
SCATTERED = "[tool.hatch.envs.a]\n[tool.ruff]\n[tool.hatch.metadata]\n"
INLINE = "[tool.hatch]\nbuild = { hooks = {} }\nmetadata.x = 1\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path, {"src/my_agent/__init__.py": ""})


def document(root):
    return tomllib.loads((root / "pyproject.toml").read_text())


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PROJECT},
        {"pyproject.toml": PROJECT + UV},
        {"pyproject.toml": (PROJECT + HATCH).replace("\n", "\r\n")},
        {"pyproject.toml": PROJECT + SCATTERED + HATCH},
        {"pyproject.toml": PROJECT + INLINE + HATCH},
        {"pyproject.toml": PROJECT + HATCH, "hatch.toml": "[build]\n[metadata]\n"},
    ],
    ids=range(6),
)
def test_it_makes_a_project_ready_once(cli, root, files):
    before = tree(write(root, files))
    status, diff, errors = cli("init", "--from", URL, "--dry-run")
    assert status == 0
    assert errors == ""
    assert f'+    "{OURS}",' in diff
    assert tree(root) == before
    assert cli("init", "--from", URL).status == 0
    text, after = (root / "pyproject.toml").read_bytes().decode(), tree(root)
    assert text.startswith("# Ours.")
    assert '"httpx",  # Keep this.' in text
    assert text.count("\r\n") == text.count("\n") * ("\r" in files["pyproject.toml"])
    assert document(root)["build-system"] == {
        "requires": ["hatchling", OURS],
        "build-backend": "hatchling.build",
    }
    assert "allow-direct-references = true" in text + after.get("hatch.toml", b"").decode()
    status, output, _ = cli("check", "--strict")
    assert status == 0
    assert output.splitlines()[-1].startswith("1 skill, 0 errors, 0 warnings")
    for again in (["--from", URL], []):
        assert json.loads(cli("init", "--json", *again).out)["changed"] == []
        assert tree(root) == after


def test_uv_s_settings_are_carried_over_and_no_skill_is_added_beside_others(cli, root):
    settings = '[tool.uv.build-backend]\nmodule-name = "acme.bot"\nmodule-root = ""\n'
    write(
        root,
        {
            "pyproject.toml": PROJECT + UV + settings,
            "acme/bot/__init__.py": "",
            "acme/bot/skills/a.md": markdown(),
        },
    )
    assert json.loads(cli("init", "--json", "--from", URL).out)["changed"] == ["pyproject.toml"]
    tool = document(root)["tool"]
    assert tool["hatch"]["build"]["targets"] == {
        "wheel": {"only-include": ["acme/bot"]},
        "sdist": {"only-include": ["acme/bot"]},
    }
    assert "build-backend" not in tool.get("uv", {})


def test_what_uv_add_left_is_noted_and_gets_its_url(cli, root):
    source = (
        '[tool.uv.sources]\nhatch-skills = { path = "../x" }\n[tool.hatch.build.hooks.skills]\n'
    )
    text = PROJECT.replace('"httpx"', "\"hatch-skills[mcp]>=0.1; os_name != 'x'\"") + HATCH + source
    write(root, {"pyproject.toml": text, "skills/a.md": markdown()})
    assert "note[bare-dependency]" in cli("check").out
    cli("init", "--from", URL)
    assert document(root)["project"]["dependencies"] == [
        f"hatch-skills[mcp] @ {URL} ; os_name != 'x'"
    ]
    assert "note" not in cli("check").out


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (
            {"pyproject.toml": PROJECT + UV.replace("uv_build", "setuptools.build_meta")},
            "setuptools",
        ),
        ({"pyproject.toml": f"{PROJECT}[build-system]\nrequires = ['setuptools']"}, "check dist/*"),
        ({"pyproject.toml": PROJECT + UV, ".gitignore": ".env", "src/my_agent/.env": ""}, ".env"),
        ({"pyproject.toml": PROJECT + UV, "src/my_agent/.hatch/x": ""}, "would lack"),
        ({"pyproject.toml": "[tool.poetry]\nname = 'a'"}, "poetry"),
        ({"pyproject.toml": PROJECT, "setup.py": ""}, "setuptools"),
        (
            {"pyproject.toml": f"{PROJECT}{UV}[tool.uv.build-backend]\nwheel-exclude = []"},
            "wheel-exclude",
        ),
        ({"pyproject.toml": PROJECT.replace("My.Agent", "other")}, "`packages = "),
        ({"pyproject.toml": "[project]\nname = 'a'\ndependencies = 1"}, "cannot be edited"),
        ({"pyproject.toml": "[project"}, "cannot be read as TOML"),
    ],
    ids=range(10),
)
def test_what_it_cannot_carry_over_stays_untouched(cli, root, files, says):
    before = tree(write(root, files))
    status, _, errors = cli("init", "--from", URL)
    assert status == 1
    assert says in errors
    assert tree(root) == before


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("https://example.invalid/a.git", "git+https://example.invalid/a.git"),
        ("git@example.invalid:a/b.git", "git+ssh://git@example.invalid/a/b.git"),
        ("hatch-skills @ git+file:///srv/a", "git+file://localhost/srv/a"),
        ("https://example.invalid/a.whl#sha256=0", "https://example.invalid/a.whl#sha256=0"),
    ],
)
def test_a_url_is_written_as_pip_and_uv_want_it(given, url):
    assert urls.normalize_url(given) == url


def test_the_url_comes_from_the_installation(cli, root, on_path):
    record = {
        "url": "file:///srv/a",
        "vcs_info": {"vcs": "git", "commit_id": "abc"},
        "subdirectory": "x",
    }
    on_path(
        write(
            root / "site", {"hatch_skills-9.dist-info/METADATA": "Name: hatch-skills\nVersion: 9"}
        )
    )
    write(root, {"pyproject.toml": PROJECT})
    status, _, errors = cli("init")
    assert status == 2
    assert "Pass --from" in errors
    write(root / "site", {"hatch_skills-9.dist-info/direct_url.json": json.dumps(record)})
    assert "hatch-skills @ git+file://localhost/srv/a@abc#subdirectory=x" in cli("init").out
