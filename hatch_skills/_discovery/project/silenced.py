"""Decides which problems the options `ignore` and `per-file-ignores` silence."""

from collections.abc import Callable

from hatch_skills._discovery.project.config import Project
from hatch_skills._discovery.project.options import Options
from hatch_skills._discovery.project.outside import configured_paths
from hatch_skills._discovery.scan.gitignore import Patterns
from hatch_skills._model.names import ancestors
from hatch_skills._model.problems import Problem


def silencer(project: Project, options: Options) -> Callable[[Problem], bool]:
    """Return a test for whether the project silences a problem."""
    by_path = [(Patterns([pattern]), codes) for pattern, codes in options.per_file_ignores]
    project_path = configured_paths(project)

    def is_silenced(problem: Problem) -> bool:
        if problem.code in options.ignore:
            return True
        path = project_path(problem.path)
        for pattern, codes in by_path:
            # A problem may be at a folder, so its path is matched as one.
            places = (path, *ancestors(path)) if problem.code in codes else ()
            if any(pattern.decide(place, is_folder=True) for place in places):
                return True
        return False

    return is_silenced
