"""`hatch-skills serve`."""

import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from importlib.metadata import version

from hatch_skills._cli.skills import open_skills, skill_set
from hatch_skills._cli.terminal import SUCCESS
from hatch_skills._runner.local import LocalRunner
from hatch_skills._runtime.load import merge_config
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills._sources.source import UsageError
from hatch_skills._tasks.importing import resolve_reference
from hatch_skills.exceptions import InvalidValueError, SkillError

# Claude Code cuts a server's instructions here.
_MAX_INSTRUCTION_BYTES = 2048
_LEAD = "Before a task, call search_skills with its topic, then load_skill on a skill that fits.\n"


def run(options: Namespace) -> int:
    # Import our module first: if the extra is missing, its error says how to install it.
    from hatch_skills.mcp import skills_extension  # noqa: I001
    from mcp.server.mcpserver import MCPServer

    runner = None
    if options.run_scripts is not None:
        if not os.path.isdir(options.run_scripts):
            raise UsageError(f"--run-scripts takes a folder, and {options.run_scripts} is none.")
        # Whoever starts the server has chosen these skills, wherever they come from.
        runner = LocalRunner(options.run_scripts, allow_external=True)
    # Standard output carries the protocol, so whatever the config prints must go elsewhere.
    with redirect_stdout(sys.stderr):
        skills = _skills(options)
    server = MCPServer(
        "hatch-skills",
        version=version("hatch-skills"),
        # A client without the extension learns of the skills only from the instructions.
        instructions=_instructions(skills, options.catalog_budget),
        extensions=[skills_extension(skills, runner=runner)],
    )
    server.run("stdio")
    return SUCCESS


def _instructions(skills: SkillSet, budget: int | None) -> str | None:
    """Return the server's instructions. Without a `budget`, they fit Claude Code's byte limit."""
    room = _MAX_INSTRUCTION_BYTES - len(_LEAD)
    try:
        catalog = skills.catalog(budget or room)
    except InvalidValueError as error:
        raise UsageError(f"--catalog-budget is too small. {error}") from None
    while budget is None and len(catalog.encode()) > room:
        catalog = skills.catalog(len(catalog) * room // len(catalog.encode()))
    return _LEAD + catalog if catalog else None


def _skills(options: Namespace) -> SkillSet:
    source = open_skills(options, allow_errors=False)
    if options.config is None:
        return skill_set(source)
    config = resolve_reference("--config", options.config)
    # Imported here, so that the other commands do not pay for it when they start.
    import asyncio

    try:
        return asyncio.run(merge_config(skill_set(source), config, source.label))
    except (SkillError, UsageError):
        raise
    except (Exception, SystemExit) as error:
        raise SkillError(f"The config {options.config} raised {error!r}.") from error
