"""The build hook.

A front end also loads this module just to ask for a build's requirements, so the rest of the
package is imported only when a build starts.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


# No type arguments, because their number differs between releases of hatchling.
class SkillsBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "skills"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        from hatch_skills._hatch.build import Build

        self._build = Build(self)
        self._build.start(is_editable=version == "editable")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._build.finish(artifact_path)
