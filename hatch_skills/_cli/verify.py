"""`hatch-skills verify`."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from hatch_skills._cli.terminal import FAILURE, SUCCESS, print_json, print_text
from hatch_skills._model.problems import FatalProblemError, counted
from hatch_skills._runtime.verify import Difference, differences
from hatch_skills._sources.archives import is_upload
from hatch_skills._sources.opening import open_source
from hatch_skills._sources.source import Source, UsageError
from hatch_skills.exceptions import SkillError


class Verification(NamedTuple):
    files: int
    differences: list[Difference]

    def __str__(self) -> str:
        files, changes = counted(self.files, "file"), counted(len(self.differences), "difference")
        return "\n".join([*map(str, self.differences), f"{files} in the manifest, {changes}"])

    def as_json(self) -> dict[str, Any]:
        return {"files": self.files, "differences": [each._asdict() for each in self.differences]}


def run(options: Namespace) -> int:
    source = open_source(options.source)
    is_packed = source.archive is not None or is_upload(Path(source.label))
    if is_packed and source.errors and not source.bundles:  # It could not be read.
        raise FatalProblemError(source.errors[0])
    if not source.built:
        kind = SkillError if is_packed else UsageError
        raise kind(
            f"{source.label} has no manifest to verify against. Give a wheel or an "
            "installed package that has one; for anything else, use `hatch-skills check`."
        )
    result = verify_source(source)
    if options.json:
        print_json({"ok": not result.differences, **result.as_json()})
    else:
        print_text(str(result))
    return FAILURE if result.differences else SUCCESS


def verify_source(source: Source) -> Verification:
    skills = [skill for bundle in source.built for skill in bundle.markdown_skills.values()]
    files = sum(1 + len(skill.files) for skill in skills)
    files += sum(len(bundle.shared_and_module_files().listing()) for bundle in source.built)
    skills.sort(key=lambda skill: (skill.package or "", skill.name))
    return Verification(files, list(differences(skills, source.built)))
