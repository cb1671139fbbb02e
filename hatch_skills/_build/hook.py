"""The build hook."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

from hatch_skills._build import audit, cargo, intercept, withhold
from hatch_skills._build.workspace import workspace
from hatch_skills._discovery import Report, discover_project, project_of_build
from hatch_skills._model.problems import Code, FatalProblemError, Problem

BUILD_IO = Code("error", "build-io")

_STOPPED = "hatch-skills: the build is stopped"


class SkillsBuildHook(BuildHookInterface[Any]):
    PLUGIN_NAME = "skills"

    _pending = False
    _cargo: cargo.Cargo | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._pending, self._cargo = False, None
        if version == "editable":
            # The reader goes to the sources, so a broken skill can be mended without reinstalling.
            self._show(self._discover())
        elif self.target_name in ("wheel", "sdist"):
            # Wait until the archive is due, so that what other hooks generate is found too.
            with self._stopping_on_problems():
                intercept.around_archive(self.build_config, self._with_skills)
            self._pending = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._pending and (problems := audit.audit(self._cargo, artifact_path)):
            os.remove(artifact_path)
            self._stop(problems)

    @contextmanager
    def _with_skills(self) -> Iterator[None]:
        report = self._discover()
        self._show(report)
        if report.fails:
            self.app.abort(_STOPPED)
        builder = self.build_config.builder
        with self._stopping_on_problems(), workspace(self.directory, builder) as scratch:
            if self.target_name == "wheel":
                name, version = self.metadata.core.name, self.metadata.version
                ours = cargo.for_wheel(report.bundles, name, version)
            else:
                ours = cargo.for_sdist(report.bundles, self.build_config.get_distribution_path)
            files = ours.files + withhold.other_files(builder, report.bundles, ours)
            with intercept.archiving(builder, files, scratch):
                yield
            self._cargo = ours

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
            self._stop([BUILD_IO(str(error.filename or self.directory), cause, fix)])

    def _show(self, report: Report) -> None:
        if report.problems:
            self._say(*report.problems, f"hatch-skills: {report.summary()}")

    def _stop(self, problems: list[Problem]) -> None:
        self._say(*problems)
        self.app.abort(_STOPPED)

    def _say(self, *messages: object) -> None:
        # Not through `app`, which hides even the reasons for a failure under `hatch -q`.
        print(*messages, sep="\n", file=sys.stderr)
