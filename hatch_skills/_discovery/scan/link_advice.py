"""Says how to ship what a link in a skills folder leads to."""

import json
import os
import posixpath
from pathlib import Path

from hatch_skills._discovery.results import Directory, SourceFile
from hatch_skills._discovery.scan.links import RESTORE_LINK, has_skill_below, is_link
from hatch_skills._discovery.scan.submodules import FETCH_SUBMODULES, is_unfetched
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.problems import Code, Problem


def link_problem(link: SourceFile, target: str, parent: Directory) -> Problem:
    """Report a link that is left out, with the way to ship what it leads to."""
    how = (
        ", and links are never followed" if is_link(link.path) else " that git checked out as text"
    )
    cause, fix = f"it is a link to {target}{how}, so it is left out", RESTORE_LINK
    real = Path(os.path.realpath(os.path.join(parent.path, target)))
    if any(map(is_unfetched, (real, *real.parents))):
        fix = f"{FETCH_SUBMODULES}, and build again"
    elif not os.path.isabs(target) and _is_another_skills_folder(real, parent):
        folder = posixpath.normpath(f"{parent.display_path}/{target.replace(os.sep, '/')}")
        quoted = json.dumps(folder, ensure_ascii=False)
        fix = f"delete it, and list {quoted} in the hook's `paths`, beside your skills folder"
    return Code.SYMLINK(link.display_path, cause, f"{fix}; or add it to the hook's `exclude`")


def _is_another_skills_folder(target: Path, parent: Directory) -> bool:
    """Whether `paths` can ship the target of a link in `parent` as the link would."""
    real = Path(os.path.realpath(parent.path))
    up_to_top = [real, *real.parents][: parent.inner.count("/") + 1]
    is_in_skill = any((folder / SKILL_FILE).is_file() for folder in up_to_top)
    overlaps = target.is_relative_to(up_to_top[-1]) or up_to_top[-1].is_relative_to(target)
    return not (is_in_skill or overlaps) and has_skill_below(str(target))
