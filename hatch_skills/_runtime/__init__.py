"""From a manifest to a `SkillSet`, and from there to a model.

Start-up imports `load`, `reader`, `bundle`, `skillset` and `log`. All else waits for its first use.
"""
