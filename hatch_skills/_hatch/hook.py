"""The build hook."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.plan import ArchivePlan, plan_sdist, plan_wheel, plan_withholding_only
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import Report
from hatch_skills._hatch import patches
from hatch_skills._hatch.archive import ArchiveError, applying, withholding
from hatch_skills._hatch.project import project_of_build
from hatch_skills._hatch.search_index import search_index
from hatch_skills._model.problems import Code, FatalProblemError, Problem

_STOPPED = "hatch-skills: the build is stopped"


# No type arguments, because their number differs between releases of hatchling.
class SkillsBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "skills"

    _is_pending = False

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._is_pending = isinstance(self.build_config.builder, WheelBuilder | SdistBuilder)
        if self._is_pending:
            # Wait until the archive is due, so that what other hooks generate is found too.
            context = self._editable if version == "editable" else self._with_skills
            with self._stopping_on_problems():
                patches.around_archive(self.build_config, context)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._is_pending:
            Path(artifact_path).unlink(missing_ok=True)
            self._stop([patches.unsupported("no longer calls `set_build_data`")])

    @contextmanager
    def _editable(self) -> Iterator[None]:
        """The reader goes to the sources, so a broken skill can be fixed without reinstalling."""
        with self._stopping_on_problems():
            _, report = self._discover()
            with withholding(plan_withholding_only(report.bundles), self.build_config.builder):
                yield

    @contextmanager
    def _with_skills(self) -> Iterator[None]:
        builder = self.build_config.builder
        with self._stopping_on_problems(), applying(self._plan(), builder, self.directory):
            yield

    def _plan(self) -> ArchivePlan:
        """Let the report go before the archive is written, which lowers the peak of memory."""
        project, report = self._discover()
        if project is None or report.fails:
            raise ArchiveError  # Its problems have been printed.
        if not isinstance(self.build_config.builder, WheelBuilder):
            return plan_sdist(report.bundles, self.build_config.get_distribution_path, project)
        indexes = {b.package: search_index(b) for b in report.bundles if b.wants_index}
        return plan_wheel(report.bundles, self.metadata.core.name, self.metadata.version, indexes)

    def _discover(self) -> tuple[Project | None, Report]:
        self._is_pending = False
        try:
            project = project_of_build(self.build_config.builder, self.config)
            report = discover_project(project)
        except FatalProblemError as fatal:
            project, report = None, Report([], [fatal.problem])
        if report.problems:
            self._print(*report.problems, f"hatch-skills: {report.summary()}")
        return project, report

    @contextmanager
    def _stopping_on_problems(self) -> Iterator[None]:
        try:
            yield
        except FatalProblemError as fatal:
            self._stop([fatal.problem])
        except ArchiveError as failure:
            self._stop(list(failure.args))
        except OSError as error:
            cause = f"the {self.target_name} cannot be written: {error.strerror or error}"
            fix = "check the free space and that the file is there and readable, then build again"
            place = str(error.filename or self.directory).replace(os.sep, "/")
            self._stop([Code.BUILD_IO(place, cause, fix)])

    def _stop(self, problems: list[Problem]) -> None:
        self._print(*problems)
        self.app.abort(_STOPPED)

    def _print(self, *messages: object) -> None:
        # Not through `app`, which hides even the reasons for a failure under `hatch -q`.
        for message in messages:
            print(message, file=sys.stderr)
