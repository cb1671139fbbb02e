"""The real agent. It needs the extra `model`."""

import os

from pydantic_ai import Agent
from pydantic_ai.models import Model

from hatch_skills import Runner, SkillSet
from weather_agent.forecasts import get_forecast
from weather_agent.instructions import INSTRUCTIONS


def create_agent(
    model: Model | str, skills: SkillSet, runner: Runner | None = None
) -> Agent[None, str]:
    return Agent(
        model,
        instructions=[INSTRUCTIONS, skills.catalog()],
        tools=[get_forecast, *skills.tools(runner=runner)],
    )


async def try_query(query: str, skills: SkillSet, model: Model | None = None) -> None:
    """For `hatch-skills test --agent`, which watches what the model loads."""
    await create_agent(model or os.environ["WEATHER_MODEL"], skills).run(query)
