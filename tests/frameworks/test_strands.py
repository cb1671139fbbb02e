"""Strands needs an older MCP SDK than the other tests, so it has an environment of its own."""

import pytest

from support.docs import run_recipe


@pytest.mark.usefixtures("weather_agent")
def test_strands():
    names = run_recipe("Strands")
    assert {skill.name: skill.instructions for skill in names["loaded"]} == {
        name: skill.instructions for name, skill in names["skills"].items()
    }
