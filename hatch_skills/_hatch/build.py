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
from hatch_skills._discovery.plan import ArchivePlan, plan_sdist, plan_wheel, plan_withholding_only
from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.results import DiscoveredBundle, Report
from hatch_skills._hatch import patches
from hatch_skills._hatch.archive import ArchiveError, applying, filtering
from hatch_skills._hatch.exclusion import SkillFileFilter
from hatch_skills._hatch.project import project_of_build
from hatch_skills._model.problems import Code, FatalProblemError, Problem
from hatch_skills.exceptions import SkillError

_STOPPED = "hatch-skills: the build is stopped"
_CHECK_THE_DISK = "check the free space and the permissions, then build again"
_ADD_THE_FILE = (
    "restore the file, or delete the link or the line of `force-include` that names it. "
    "An sdist lacks what git ignores, unless `artifacts` names it, and what lies outside the "
    "project, unless the hook's `paths` names it"
)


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
            project, report = self._discover()
            if project is None:
                yield
                return
            file_filter = SkillFileFilter(project, plan_withholding_only(report.bundles))
            with filtering(self._builder, file_filter):
                yield
            self._report_secrets(file_filter, report._replace(strict=False))

    @contextmanager
    def _with_skills(self) -> Iterator[None]:
        with self._stopping_on_problems():
            project, report = self._discover()
            if project is None or report.fails:
                raise ArchiveError  # Its problems have been printed.
            plan = self._plan(project, report.bundles)
            # Free the skills' text before the archive is written.
            report = Report([], [], strict=report.strict, is_silenced=report.is_silenced)
            file_filter = SkillFileFilter(project, plan)
            with applying(plan, self._builder, self._hook.directory, file_filter):
                yield
                if self._report_secrets(file_filter, report).fails:
                    raise ArchiveError

    def _report_secrets(self, file_filter: SkillFileFilter, report: Report) -> Report:
        """Print the secrets that were found outside the skills folders, and return their report."""
        secrets = report._replace(problems=[]).with_problems(file_filter.problems)
        self._print(*secrets.problems)
        if secrets.fails:
            self._print("hatch-skills: with `strict`, warnings count as errors")
        return secrets

    def _plan(self, project: Project, bundles: list[DiscoveredBundle]) -> ArchivePlan:
        if not isinstance(self._builder, WheelBuilder):
            return plan_sdist(bundles, self._builder.config.get_distribution_path, project)
        indexes = {b.package: _search_index(b) for b in bundles if b.wants_index}
        metadata = self._hook.metadata
        return plan_wheel(bundles, metadata.core.name, metadata.version, indexes)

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
            fix = _ADD_THE_FILE if isinstance(error, FileNotFoundError) else _CHECK_THE_DISK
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
    from hatch_skills._discovery.files import FolderFiles
    from hatch_skills._model.skill import Skill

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
