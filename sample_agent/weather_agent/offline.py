"""Runs the real agent with a scripted model: `python -m weather_agent.offline`.

It needs the extra `model`, but no key and no network.
"""

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from hatch_skills import load_skills
from weather_agent.agent import create_agent

_CALLS = [("load_skill", {"name": "severe-weather"}), ("get_warnings", {"city": "Denver"})]


def respond(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    print("The model is offered:", ", ".join(tool.name for tool in info.function_tools))
    answers = [part for each in messages for part in each.parts if isinstance(part, ToolReturnPart)]
    if len(answers) == len(_CALLS):
        return ModelResponse([TextPart(f"Go indoors. {answers[-1].content}")])
    name, arguments = _CALLS[len(answers)]
    print(f"It calls {name} with {arguments}.")
    return ModelResponse([ToolCallPart(name, arguments)])


if __name__ == "__main__":
    agent = create_agent(FunctionModel(respond), load_skills("weather_agent"))
    print(agent.run_sync("Hail is forecast in Denver. What do I do?").output)
