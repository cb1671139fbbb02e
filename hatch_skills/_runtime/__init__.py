"""From a manifest or a source tree to a `SkillSet`. Start-up needs only the standard library."""
