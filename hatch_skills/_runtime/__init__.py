"""Loads a `SkillSet` from a manifest or sources. Start-up needs only the standard library."""
