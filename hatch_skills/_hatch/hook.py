"""The build hook."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.plan import ArchivePlan, plan_sdist, plan_wheel
from hatch_skills._discovery.results import Report
from hatch_skills._hatch import patches
from hatch_skills._hatch.archive import applying
from hatch_skills._hatch.audit import audit
from hatch_skills._hatch.project import project_of_build
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_STOPPED = "hatch-skills: the build is stopped"


class SkillsBuildHook(BuildHookInterface[Any]):
    PLUGIN_NAME = "skills"

    _pending = False
    _plan: ArchivePlan | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._pending, self._plan = False, None
        if version == "editable":
            # The reader goes to the sources, so a broken skill can be fixed without reinstalling.
            self._show(self._discover())
        elif self.target_name in ("wheel", "sdist"):
            # Wait until the archive is due, so that what other hooks generate is found too.
            with self._stopping_on_problems():
                patches.around_archive(self.build_config, self._with_skills)
            self._pending = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._pending and (problems := audit(self._plan, artifact_path)):
            os.remove(artifact_path)
            self._stop(problems)

    @contextmanager
    def _with_skills(self) -> Iterator[None]:
        report = self._discover()
        self._show(report)
        if report.fails:
            self.app.abort(_STOPPED)
        with self._stopping_on_problems():
            if self.target_name == "wheel":
                plan = plan_wheel(report.bundles, self.metadata.core.name, self.metadata.version)
            else:
                plan = plan_sdist(report.bundles, self.build_config.get_distribution_path)
            with applying(plan, self.build_config.builder, self.directory):
                yield
            self._plan = plan

    def _discover(self) -> Report:
        try:
            return discover_project(project_of_build(self.build_config.builder, self.config))
        except FatalProblemError as fatal:
            return Report([], [fatal.problem])

    @contextmanager
    def _stopping_on_problems(self) -> Iterator[None]:
        try:
            yield
        except FatalProblemError as fatal:
            self._stop([fatal.problem])
        except OSError as error:
            cause = f"the {self.target_name} cannot be written: {error.strerror or error}"
            fix = "check the free space and that the file is there and readable, then build again"
            self._stop([Code.BUILD_IO(str(error.filename or self.directory), cause, fix)])

    def _show(self, report: Report) -> None:
        if report.problems:
            self._print(*report.problems, f"hatch-skills: {report.summary()}")

    def _stop(self, problems: list[Problem]) -> None:
        self._print(*problems)
        self.app.abort(_STOPPED)

    def _print(self, *messages: object) -> None:
        # Not through `app`, which hides even the reasons for a failure under `hatch -q`.
        print(*messages, sep="\n", file=sys.stderr)
