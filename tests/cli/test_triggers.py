import json

import pytest

from support.projects import markdown, write

SHORE = {"query": "can I walk on the shore?", "should_trigger": True}
SOAP = {"query": "tide detergent prices", "should_trigger": False}
AGENTS = """
import asyncio, threading, time
barrier, turns = threading.Barrier(2, timeout=30), iter(range(99))

def name_for(query):
    return "tides" if "shore" in query else "wind"

def threaded(query, skills):
    barrier.wait()
    thread = threading.Thread(target=skills.tools()[0], args=[name_for(query)])
    thread.start(), thread.join(), barrier.wait()

TOOLS = []
async def cached(query, skills):
    TOOLS.extend(skills.tools())
    await asyncio.sleep(0.01)
    TOOLS[0](f"weather:{name_for(query)}")

def one_in_three(query, skills):
    print("noise")
    skills.tools()[0]("tides" if next(turns) % 3 == 0 else "wind")

def eager(query, skills):
    assert len(skills.tools()) == 3
    skills.tools()[0]("tides")

def broken(query, skills):
    raise KeyError("API_KEY")
"""


@pytest.fixture
def run(project, cli, on_path):
    def run(*arguments, description="Use for walks on the shore.", files=None):
        skills = {"tides/SKILL.md": markdown(description), "wind.md": markdown("Walk in gales.")}
        files = (
            {"tides/eval_queries.json": json.dumps([SHORE, SOAP], indent=1)}
            if files is None
            else files
        )
        project.create(skills | files, "exclude = ['evals/']", {"src/demo/agents.py": AGENTS})
        on_path(project.scratch())  # So that the package is forgotten afterwards.
        return cli("test", project.root, *arguments)

    return run


def test_search_judges_only_what_should_trigger(run):
    status, output, _ = run()
    assert status == 0
    assert output.splitlines()[1] == "Queries: 1 passed, 0 failed, 1 skipped"
    assert "not a model" in output
    assert "1 skill without queries: wind" in output


def test_a_failure_says_what_was_listed_instead(run):
    status, output, _ = run(description="Lunar tables.")
    assert status == 1
    assert output.splitlines()[0] == (
        "src/demo/skills/tides/eval_queries.json:2: error[not-triggered]: search does not list "
        "tides for 'can I walk on the shore?': no word matches it. It lists wind"
    )
    rivals = {f"s{n}.md": markdown("Walk the shore.") for n in range(5)}
    assert (
        "it ranks 7. It lists s0, s1, s2, s3, s4"
        in run(description="A long walk, tables of the moon.", files=rivals).out
    )


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("evals/a.json", json.dumps({"queries": [SHORE]})),
        (
            "evals/deep/a.json",
            json.dumps({"evals": [{"id": 1, "prompt": "shore", "should_trigger": True}]}),
        ),
        (
            "eval_queries.json",
            json.dumps([SHORE], indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        ),
        ("eval_queries.json", json.dumps([SHORE]).encode("utf-16")),
    ],
    ids=range(4),
)
def test_where_and_how_queries_may_be_written(run, path, content):
    others = {
        "tides/evals/x.json": '{"evals": [{"prompt": "should_trigger"}]}',
        "tides/evals/y.json": "{",
    }
    status, output, _ = run("--json", files=others | {f"tides/{path}": content})
    assert status == 0
    assert json.loads(output)["queries"]["passed"] == 1


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (
            '[\n{"query": "a", "should_trigger": True}]',
            ":2: error[bad-queries]: it is not valid JSON",
        ),
        (
            '[{"query": "a", "should_trigger": true},\n{"query": "b"}]',
            ":2: error[bad-queries]: `should_trigger` of item 2",
        ),
        (
            '[\n\n{"query": "a", "should_trigger": "yes"}]',
            ":3: error[bad-queries]: `should_trigger`",
        ),
        ('[{"should_trigger": true}]', "item 1 has no `query`"),
        (b'[{"query": "caf\xe9", "should_trigger": true}]', "UTF-8"),
    ],
    ids=range(5),
)
def test_a_malformed_file(run, content, says):
    status, output, _ = run(files={"tides/evals/a.json": content})
    assert status == 1, output
    assert says in output, output


def test_a_folder_of_queries_and_a_hidden_skill(run, tmp_path):
    write(
        tmp_path / "q", {f"{name}.json": json.dumps([SHORE]) for name in ("wind", "manual", "wnd")}
    )
    hidden = {"manual.md": markdown(disable_model_invocation="true")}
    result = json.loads(run("--json", "--queries", tmp_path / "q", files=hidden).out)
    assert result["queries"] == {"passed": 1, "failed": 0, "skipped": 1, "error": 0}
    assert [problem["cause"] for problem in result["problems"]] == ["there is no skill 'wnd'"]


def test_a_wheel_s_own_queries(run, project, cli):
    run()
    assert "1 passed, 0 failed, 1 skipped" in cli("test", project.wheel()).out


def test_a_run_that_tested_nothing_says_so(run):
    assert "Nothing was tested" in run(files={}).out


@pytest.mark.parametrize("agent", ["threaded", "cached"])
def test_runs_at_once_keep_their_observations_apart(run, agent):
    status, output, _ = run("--agent", f"demo.agents:{agent}", "--jobs", "2", "--runs", "1")
    assert status == 0
    assert "2 passed, 0 failed, 0 skipped" in output
    assert "not a model" not in output


@pytest.mark.parametrize(
    ("agent", "says", "summary"),
    [
        ("one_in_three", "loaded tides in 1 of 3 runs. It loaded wind (2)", "1 passed, 1 failed"),
        ("eager", "'tide detergent prices' the agent loaded tides in 3 of 3", "1 passed, 1 failed"),
        ("broken", "raised KeyError('API_KEY'), at ", "0 passed, 0 failed, 0 skipped, 2 errors"),
    ],
)
def test_an_agent_that_fails(run, agent, says, summary):
    status, output, _ = run("--agent", f"demo.agents:{agent}")
    assert status == 1
    assert says in output
    assert summary in output
    assert "noise" not in output


@pytest.mark.parametrize("reference", ["demo.agents", "demo.agents:gone", "demo.agents:TOOLS"])
def test_an_agent_that_is_none(run, reference):
    assert run("--agent", reference).status == 2
