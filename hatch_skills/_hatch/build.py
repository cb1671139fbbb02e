"""What the hook does while one archive is written."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from hatch_skills._discovery.discover import discover_project
from hatch_skills._discovery.files import FolderFiles
from hatch_skills._discovery.plan import ArchivePlan, plan_sdist, plan_wheel, plan_withholding_only
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import DiscoveredBundle, Report
from hatch_skills._hatch import patches
from hatch_skills._hatch.archive import ArchiveError, applying, withholding
from hatch_skills._hatch.project import project_of_build
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills._model.skill import Skill
from hatch_skills.exceptions import SkillError

_STOPPED = "hatch-skills: the build is stopped"


class Build:
    """The build of one archive, from the hook's `initialize` to its `finalize`."""

    def __init__(self, hook: Any) -> None:
        self._hook, self._builder = hook, hook.build_config.builder
        self._is_pending = isinstance(self._builder, WheelBuilder | SdistBuilder)

    def start(self, is_editable: bool) -> None:
        if self._is_pending:
            # Discover only when the archive is written, to find what other hooks generate too.
            context = self._editable if is_editable else self._with_skills
            with self._stopping_on_problems():
                patches.around_archive(self._hook.build_config, context)

    def finish(self, artifact_path: str) -> None:
        """Discard an archive that was written without the skills."""
        if self._is_pending:
            Path(artifact_path).unlink(missing_ok=True)
            self._stop([patches.unsupported("no longer calls `set_build_data`")])

    @contextmanager
    def _editable(self) -> Iterator[None]:
        """Write an editable wheel. Errors in skills are printed, but do not stop the build.

        The reader loads from the sources, so a broken skill can be fixed without reinstalling.
        """
        with self._stopping_on_problems():
            _, report = self._discover()
            with withholding(plan_withholding_only(report.bundles), self._builder):
                yield

    @contextmanager
    def _with_skills(self) -> Iterator[None]:
        output = self._hook.directory
        with self._stopping_on_problems(), applying(self._plan(), self._builder, output):
            yield

    def _plan(self) -> ArchivePlan:
        """Discover the skills and plan the archive.

        This is a method of its own so that the report is freed before the archive is written.
        """
        project, report = self._discover()
        if project is None or report.fails:
            raise ArchiveError  # Its problems have been printed.
        if not isinstance(self._builder, WheelBuilder):
            return plan_sdist(report.bundles, self._builder.config.get_distribution_path, project)
        indexes = {b.package: _search_index(b) for b in report.bundles if b.wants_index}
        metadata = self._hook.metadata
        return plan_wheel(report.bundles, metadata.core.name, metadata.version, indexes)

    def _discover(self) -> tuple[Project | None, Report]:
        self._is_pending = False
        try:
            project = project_of_build(self._builder, self._hook.config)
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
            cause = f"the {self._hook.target_name} cannot be written: {error.strerror or error}"
            fix = "check the free space and that the file is there and readable, then build again"
            place = str(error.filename or self._hook.directory).replace(os.sep, "/")
            self._stop([Code.BUILD_IO(place, cause, fix)])

    def _stop(self, problems: list[Problem]) -> None:
        self._print(*problems)
        self._hook.app.abort(_STOPPED)

    def _print(self, *messages: object) -> None:
        # Not through `app`, which hides even the reasons for a failure under `hatch -q`.
        for message in messages:
            print(message, file=sys.stderr)


def _search_index(bundle: DiscoveredBundle) -> bytes | None:
    """Return a bundle's search index, or None if it has only module skills, which are not run."""
    skills = [
        Skill(each.frontmatter, FolderFiles.of_skill(each), each.file.display_path)
        for each in sorted(bundle.contents.skills, key=lambda each: each.name)
    ]
    errors: list[str] = []
    try:
        from hatch_skills._search.index import Index

        data = Index.build(skills, errors).dump() if skills else None
    except SkillError as error:
        errors.append(str(error))
    if errors:
        cause = f"the search index cannot be built: {errors[0]}"
        raise FatalProblemError(
            Code.BUILD_IO("pyproject.toml", cause, "or turn `search-index` off")
        )
    return data
