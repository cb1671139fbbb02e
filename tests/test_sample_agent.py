import pytest

from support.projects import REPOSITORY, python


def weather_agent(*arguments, before="", check=True):
    script = f"{before}\nfrom weather_agent.cli import main\nmain()"
    return python("-c", script, *arguments, cwd=REPOSITORY / "sample_agent", check=check)


def test_alone_it_shows_its_skills_and_their_origins():
    done = weather_agent()
    lines = done.stdout.partition("\n\n")[0].splitlines()[1:]
    origins = dict(zip(lines[::3], lines[2::3], strict=True))
    assert list(origins) == [
        "feels-like",
        "forecast-style",
        "severe-weather",
        "units",
        "small-boats",
        "what-to-wear",
    ]
    assert "skills/units.md" in origins["units"]
    assert "config.py" in origins["what-to-wear"]
    assert done.stdout.splitlines()[0] == "== The agent has 6 skills =="
    assert done.stderr == ""


def test_alone_it_runs_a_script():
    assert weather_agent().stdout.splitlines()[-3:] == [
        "Tromso,-10,30,70,-20,wind chill",
        "Amsterdam,14,20,80,14,air temperature",
        "Singapore,32,10,70,40,heat index",
    ]


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("hail is forecast, what do I do?", "Search finds severe-weather"),
        ("what temperature is it?", "both Celsius and Fahrenheit"),
        ("zebra", "finds no skill"),
    ],
)
def test_offline_it_shows_what_a_model_would_get(question, says):
    output = weather_agent(question).stdout
    assert output.startswith("No model ran.")
    assert says in output


def test_without_the_extra_it_says_how_to_get_it():
    before = "import sys; sys.modules['pydantic_ai'] = None"
    assert "[model]" in weather_agent("Hi", "--model", "test", before=before, check=False).stderr


def test_its_trigger_queries_pass_against_search():
    # tests/frameworks runs them against the agent.
    output = python("-m", "hatch_skills", "test", cwd=REPOSITORY / "sample_agent").stdout
    assert "Queries: 4 passed, 0 failed, 2 skipped" in output
