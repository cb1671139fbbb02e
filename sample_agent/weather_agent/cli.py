"""The `weather-agent` command."""

import argparse
import io
import sys

from hatch_skills import LocalRunner, SkillSet, load_skills
from weather_agent import config
from weather_agent.instructions import INSTRUCTIONS


def main() -> None:
    parser = argparse.ArgumentParser(description="A weather agent. Alone, it shows its skills.")
    parser.add_argument("question", nargs="?", help='such as "hail is forecast, what do I do?"')
    parser.add_argument("--model", help="a pydantic-ai model, as PROVIDER:NAME; else none runs")
    options = parser.parse_args()
    if options.model and not options.question:
        parser.error("--model needs a question")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    # Replacing a skill that is still in the set would log a warning.
    skills = load_skills("weather_agent").without("what-to-wear") | SkillSet(config.skills)
    if not options.question:
        show_skills(skills)
        show_a_script_running(skills)
    elif not options.model:
        show_what_a_model_would_get(skills, options.question)
    else:
        print(ask(options.model, skills, options.question))


def show_skills(skills: SkillSet) -> None:
    print(f"== The agent has {len(skills)} skills ==")
    for skill in skills.values():
        print(f"{skill.name}\n  {skill.description}\n  from {skill.origin}")


def show_a_script_running(skills: SkillSet) -> None:
    *_, run_skill_script = skills.tools(runner=LocalRunner(cwd="."))
    call = "feels-like", "scripts/feels_like.py", ["${SKILL_DIR}/assets/readings.csv"]
    print(f"\n== run_skill_script{call} gives ==\n{run_skill_script(*call)}")


def show_what_a_model_would_get(skills: SkillSet, question: str) -> None:
    print("No model ran. This is what one would be given; pass --model to ask one.")
    print(f"\n== Always, in the system prompt ==\n{INSTRUCTIONS}{skills.catalog()}")
    hits = skills.search(question, limit=1)
    if not hits:
        print("\nSearch finds no skill for this question.")
        return
    load_skill, *_ = skills.tools()
    name = hits[0].skill.name
    print(f"\n== Search finds {name}; load_skill({name!r}) gives ==\n{load_skill(name)}")


def ask(model: str, skills: SkillSet, question: str) -> str:
    try:
        from pydantic_ai.exceptions import AgentRunError, UserError

        from weather_agent.agent import create_agent
    except ImportError:
        sys.exit('--model needs the extra `model`: pip install "./sample_agent[model]"')
    try:
        return create_agent(model, skills, LocalRunner(cwd=".")).run_sync(question).output
    except (AgentRunError, ImportError, UserError) as error:
        sys.exit(f"The model {model} cannot answer: {error}")
