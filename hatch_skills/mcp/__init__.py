"""Serves a `SkillSet` over the Model Context Protocol. Needs the extra `mcp`."""

from hatch_skills.mcp._extension import skills_extension

__all__ = ["skills_extension"]
