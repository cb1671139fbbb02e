"""`hatch-skills test`."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from hatch_skills._cli.importing import import_modules, importable
from hatch_skills._cli.script_checks import check_scripts
from hatch_skills._cli.source import open_source
from hatch_skills._cli.terminal import (
    FAILURE,
    SUCCESS,
    as_json,
    print_json,
    print_problems,
    print_text,
)
from hatch_skills._model.problems import count_by_severity, counted, errors_in, sorted_problems


def run(options: Namespace) -> int:
    source = open_source(options.source)
    source.keep_package(options.package)
    # Whatever the project's code prints must not mix with the results.
    with importable(source), redirect_stdout(sys.stderr):
        skills, problems = import_modules(source)
        modules = len(problems) + sum(skill.kind == "module" for skill in skills)
        scripts, script_problems = check_scripts(source, skills)
    problems = sorted_problems([*source.errors, *problems, *script_problems])
    passes = not errors_in(problems)
    if options.json:
        counts = {"skills": len(source.skills), "modules": modules, "scripts": scripts}
        print_json({"ok": passes, **counts, **as_json(problems)})
    else:
        print_problems(source.report.root if source.report else Path(), problems, sys.stdout)
        checked = f"{counted(modules, 'module')} and {counted(scripts, 'script')}"
        print_text(f"{checked}: {count_by_severity(problems)}")
    return SUCCESS if passes else FAILURE
