"""`hatch-skills verify`."""

from argparse import Namespace

from hatch_skills._cli.source import Source, open_source
from hatch_skills._cli.terminal import FAILURE, SUCCESS, UsageError, print_json, print_text
from hatch_skills._model.problems import counted
from hatch_skills._runtime.verify import differences


def run(options: Namespace) -> int:
    source = open_source(options.source)
    if source.report:
        raise UsageError(
            f"{source.label} has no manifest to verify against. Give a wheel or an installed "
            "package; for sources, use `hatch-skills check`."
        )
    return verify_source(source, options.json)


def verify_source(source: Source, as_json: bool) -> int:
    skills = list(filter(source.is_rendered, source.skills))
    changes = list(differences(skills, source.bundles))
    files = sum(1 + len(skill.files) for skill in skills)
    files += sum(len(bundle.loose_files().listing()) for bundle in source.bundles)
    if as_json:
        rows = [change._asdict() for change in changes]
        print_json({"ok": not changes, "files": files, "differences": rows})
    else:
        summary = f"{counted(files, 'file')} in the manifest, {counted(len(changes), 'difference')}"
        print_text("\n".join([*map(str, changes), summary]))
    return FAILURE if changes else SUCCESS
