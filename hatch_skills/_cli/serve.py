"""`hatch-skills serve`."""

import pkgutil
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from importlib.metadata import version

from hatch_skills._cli.source import open_skills
from hatch_skills._cli.terminal import SUCCESS, UsageError
from hatch_skills._runtime.load import merge_config
from hatch_skills._runtime.skillset import SkillSet

_CATALOG_BUDGET = 16_000


def run(options: Namespace) -> int:
    # Ours comes first: without the extra, it says how to get it.
    from hatch_skills.mcp import skills_extension  # noqa: I001
    from mcp.server.mcpserver import MCPServer

    # Standard output carries the protocol, so whatever the config prints must go elsewhere.
    with redirect_stdout(sys.stderr):
        skills = _skills(options)
    server = MCPServer(
        "hatch-skills",
        version=version("hatch-skills"),
        # A client without the extension learns of the skills only from here.
        instructions=skills.catalog(_CATALOG_BUDGET) or None,
        extensions=[skills_extension(skills)],
    )
    server.run("stdio")
    return SUCCESS


def _skills(options: Namespace) -> SkillSet:
    source = open_skills(options, allow_errors=False)
    if options.config is None:
        return source.skill_set()
    if not all(options.config.partition(":")):
        raise UsageError(f"--config takes MODULE:ATTRIBUTE, not {options.config!r}.")
    # As `python -m` would, so that both ways to start the command find the same config.
    sys.path.append("")
    try:
        config = pkgutil.resolve_name(options.config)
    except Exception as error:
        raise UsageError(f"The config {options.config} cannot be loaded: {error!r}") from None
    # Imported here, so that the other commands do not pay for it when they start.
    import asyncio

    return asyncio.run(merge_config(source.skill_set(), config, source.label))
