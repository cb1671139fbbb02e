"""Strands needs an older MCP SDK than the other tests, so it has an environment of its own."""

import json

import pytest
from strands.models import Model

from support.recipes import (
    ANSWER,
    run_recipe,
)

pytestmark = pytest.mark.usefixtures("weather_agent")

CALLS = [("skills", {"skill_name": "severe-weather"})]


class ScriptedModel(Model):
    update_config = structured_output = None

    def __init__(self):
        self.seen = []

    def get_config(self):
        return {}

    async def stream(self, messages, tool_specs=None, system_prompt=None, **options):
        step = len(self.seen)
        self.seen.append(repr((system_prompt, messages)))
        yield {"messageStart": {"role": "assistant"}}
        if step < len(CALLS):
            name, arguments = CALLS[step]
            yield {"contentBlockStart": {"start": {"toolUse": {"name": name, "toolUseId": name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(arguments)}}}}
        else:
            yield {"contentBlockDelta": {"delta": {"text": ANSWER}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if step < len(CALLS) else "end_turn"}}


def test_its_own_skills_take_ours():
    model = ScriptedModel()
    assert run_recipe("Strands", model=model)["answer"] == ANSWER
    assert ["Say what to do first" in request for request in model.seen] == [False, True]
    assert "/users/{id}" in model.seen[0]
    assert "Deploys" not in model.seen[0]
