"""Strands needs an older MCP SDK than the other tests, so it has an environment of its own."""

import json

import pytest
from strands import Skill
from strands.models import Model

from support.recipes import (
    ANSWER,
    CALLS,
    assert_a_loader_gets_the_visible_skills,
    assert_the_model_saw_each_step,
    run_recipe,
)

pytestmark = pytest.mark.usefixtures("weather_agent")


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


def test_a_whole_turn():
    model = ScriptedModel()
    assert run_recipe("Strands", model=model)["answer"] == ANSWER
    assert_the_model_saw_each_step(model.seen)


def test_its_own_loader():
    assert_a_loader_gets_the_visible_skills(Skill.from_directory)
