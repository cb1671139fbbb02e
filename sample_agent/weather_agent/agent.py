"""The real agent. It needs the extra `model`."""

import os

from pydantic_ai import Agent
from pydantic_ai.models import Model

from hatch_skills import Runner, SkillSet
from hatch_skills.integrations.pydantic_ai import SkillsCapability
from weather_agent.forecasts import get_forecast, get_warnings
from weather_agent.instructions import INSTRUCTIONS


def create_agent(
    model: Model | str, skills: SkillSet, runner: Runner | None = None
) -> Agent[None, str]:
    # The model sees get_warnings only once it has loaded severe-weather, which names that tool.
    capability = SkillsCapability(skills, tools=[get_warnings], runner=runner)
    return Agent(
        model, instructions=INSTRUCTIONS, tools=[get_forecast], capabilities=[capability], retries=3
    )


async def try_query(query: str, skills: SkillSet, model: Model | None = None) -> None:
    """For `hatch-skills test --agent`, which watches what the model loads."""
    await create_agent(model or os.environ["WEATHER_MODEL"], skills).run(query)
