import asyncio
import functools
import sys

import pytest

from hatch_skills import SkillError, SkillSet, aload_skills, create_skill, load_skills
from support.projects import markdown, module, python, write


def skill(name, instructions="Mine"):
    return create_skill(name=name, description="From config.", instructions=instructions)


@pytest.fixture(autouse=True)
def demo(project, on_path):
    on_path(project.create({"a.md": markdown(), "b.py": module("b")}).root / "src")


def test_config_comes_last_and_wins_with_one_warning(caplog):
    config = [skill("z", "First"), skill("a"), skill("c"), skill("z", "Last")]
    for _ in range(2):
        skills = load_skills("demo", config=config)
    assert list(skills) == ["b", "a", "c", "z"]
    assert skills["a"].instructions == "Mine"
    assert skills["z"].instructions == "Last"
    first, second = caplog.records
    assert first.name == "hatch_skills"
    assert first.levelname == "WARNING"
    assert all(each in first.message for each in ("'a'", "skills/a.md", "test_load.py"))
    assert "'z'" in second.message
    assert load_skills("demo")["a"].instructions == "Body"


def test_warnings_show_with_no_logging_set_up(project):
    script = "import hatch_skills; hatch_skills.load_skills('demo', config=lambda: [])"
    assert "ignored" in python("-c", script, cwd=project.root / "src").stderr


def test_config_may_hold_sets_and_paths_which_are_read_on_each_call(tmp_path):
    path = write(tmp_path, {"p.md": markdown(body="Old")}) / "p.md"
    once = SkillSet.from_path(path)
    assert list(load_skills("demo", config=(SkillSet([skill("s")]), path))) == ["a", "b", "s", "p"]
    path.write_text(markdown(body="New"))
    assert load_skills("demo", config=str(path))["p"].instructions == "New"
    assert load_skills("demo", config=once)["p"].instructions == "Old"


@pytest.mark.parametrize("config", [3, [None], {"a": "b"}, [[]], b"path", lambda: [list]])
def test_a_config_of_the_wrong_type(config):
    with pytest.raises(SkillError, match="The config holds a value of type"):
        load_skills("demo", config=config)


def test_a_function_replaces_the_discovered_skills_without_importing_them(caplog):
    for name in "xy":
        assert list(load_skills("demo", config=lambda user: [skill(user)], context=name)) == [name]
    assert "demo.skills.b" not in sys.modules
    [record] = caplog.records
    assert "ignored (2 in all)" in record.message


def test_a_function_for_a_package_without_skills_is_quiet(caplog):
    assert list(load_skills("json", config=lambda: [skill("x")])) == ["x"]
    assert caplog.records == []


@pytest.mark.parametrize(
    "function",
    [
        lambda: skill("x"),
        lambda *, context: [skill(context)],
        lambda context="default": (skill(each) for each in [context]),
        functools.partial(lambda first, second: [skill(second)], "first"),
    ],
)
def test_the_context_goes_to_a_function_that_takes_it(function):
    assert list(load_skills("demo", config=function, context="x")) == ["x"]


def test_an_async_function():
    async def function(context):
        return [skill(context)]

    assert list(asyncio.run(aload_skills("demo", config=function, context="x"))) == ["x"]
    assert list(asyncio.run(aload_skills("demo", config=[skill("x")]))) == ["a", "b", "x"]
    with pytest.raises(SkillError, match="aload_skills"):
        load_skills("demo", config=function)


def test_a_function_keeps_its_default_and_cannot_fail_on_the_skills_that_it_ignores(project):
    write(project.folder, {"broken.md": "Text"})
    assert list(load_skills("demo", config=lambda language="en": [skill(language)])) == ["en"]
    write(project.root, {"pyproject.toml": "[tool.hatch.build.hooks.skills"})
    assert list(load_skills("demo", config=lambda user: [skill(str(user).lower())])) == ["none"]


def test_a_function_that_returns_the_package_s_skills_is_quiet(caplog):
    assert list(load_skills("demo", config=lambda: [load_skills("demo")["a"]])) == ["a"]
    assert caplog.records == []
