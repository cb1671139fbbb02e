"""The real agent. It needs the extra `model`."""

from pydantic_ai import Agent
from pydantic_ai.models import Model

from hatch_skills import LocalRunner, SkillSet
from weather_agent.forecasts import get_forecast
from weather_agent.instructions import INSTRUCTIONS


def create_agent(model: Model | str, skills: SkillSet) -> Agent[None, str]:
    return Agent(
        model,
        instructions=[INSTRUCTIONS, skills.catalog()],
        tools=[get_forecast, *skills.tools(runner=LocalRunner(cwd="."))],
    )
