"""Makes `init` change nothing unless the wheel keeps all of its files and still builds."""

from collections.abc import Collection, Iterable

from hatch_skills._discovery.project.config import HATCHLING, HOOK, Project, table_name
from hatch_skills._discovery.results import Report, SourceFile
from hatch_skills._discovery.scan.ignored import summarize_paths
from hatch_skills._discovery.scan.junk import is_junk
from hatch_skills._hatch.prediction import shipped_files
from hatch_skills._model.names import basename
from hatch_skills._model.problems import Code
from hatch_skills._tasks.init.options import Choice
from hatch_skills._tasks.init.setuptools import wheel_of_setuptools
from hatch_skills._tasks.init.toml_file import Configuration
from hatch_skills._tasks.init.uv_build import UV_BUILD, wheel_of_uv
from hatch_skills.exceptions import SkillError


def require_working_wheel(
    config: Configuration,
    project: Project,
    choice: Choice,
    first_skill: SourceFile | None,
    advice: Iterable[str],
) -> None:
    """Raise unless the edited configuration builds a wheel with every file of the current wheel.

    `first_skill` is about to be written, if there is one. `advice` is shown if the wheel would
    have no skill.
    """
    today = _wheel_on_disk(Configuration(config.root))
    wheel_table = table_name(config.root, "targets.wheel")
    hook_table = table_name(config.root, f"hooks.{HOOK}")
    if lost := today - shipped_files(config.root, config.read).keys():
        raise _refusal(
            f"Hatchling's wheel would lack {_named(lost)}",
            f"Say what ships in {wheel_table}: `only-include` and `sources` for code, and "
            "`artifacts` for what git ignores.",
        )
    if not project.packages and not choice.report.bundles:
        raise _refusal(
            "The wheel has no importable package to hold skills",
            f"Make a folder with an __init__.py, and list it in `packages` of {wheel_table}.",
        )
    report = choice.report
    problems = [p for p in report.problems if not (first_skill and p.code == Code.NO_SKILLS.code)]
    if report._replace(problems=problems).fails:
        if any(each.code == Code.NO_SKILLS.code for each in problems):
            raise _refusal(
                "The wheel has no skill to list, which would stop the build",
                *advice,
                f"Add a skill that ships, or set `paths` in {hook_table}.",
            )
        raise _refusal("With the hook, the build would stop", *map(str, problems))
    if changed := today.intersection(choice.changed):
        raise _refusal(
            f"The hook would move, rewrite or leave out {_named(changed)}",
            *map(str, problems),
            f"Correct that, or accept it by adding {hook_table}.",
        )
    _require_skill_in_sdist(project, report, first_skill)


def _require_skill_in_sdist(
    project: Project, report: Report, first_skill: SourceFile | None
) -> None:
    """Front ends build the wheel from the sdist, and that build stops if it finds no skill."""
    files = [first_skill] if first_skill else []
    for bundle in report.bundles:
        files += (each.file for each in bundle.contents.skills)
        files += (each.file for each in bundle.contents.modules)
    if project.sdist_excludes and all(map(project.sdist_excludes, files)):
        raise _refusal(
            "The sdist would lack every skill, which would stop the build of a wheel from it",
            f"Let {_named([each.display_path for each in files])} pass the sdist's `exclude`, "
            f"or list it in `artifacts` of {table_name(project.root, 'targets.sdist')}.",
        )


def _wheel_on_disk(config: Configuration) -> set[str]:
    """Return the paths in the wheel that the unedited configuration builds, without junk."""
    backend = config.pyproject.get("build-system", "build-backend")
    paths: Iterable[str]
    if backend == HATCHLING:
        paths = shipped_files(config.root, config.read)
    elif backend == UV_BUILD:
        paths = wheel_of_uv(config).values()
    else:
        paths = wheel_of_setuptools(config.root)
    return {path for path in paths if not is_junk(basename(path))}


def _named(paths: Collection[str]) -> str:
    return summarize_paths(sorted(paths), single=min(paths))


def _refusal(cause: str, *fixes: str) -> SkillError:
    lines = [f"{cause}, so nothing was changed.", *fixes, "Then run `hatch-skills init` again."]
    return SkillError("\n".join(lines))
