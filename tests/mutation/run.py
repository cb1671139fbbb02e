"""Breaks the guards one change at a time, and prints the changes that no test notices.

    python tests/mutation/run.py [GROUP ...] [--seconds N] [--retry OUTPUT]

The groups are in groups.toml. This needs Linux, Python 3.11, the extra `test`, cosmic-ray and
coverage. A broken guard may write or delete where it should not, so the tests run in a copy of the
repository, with a home and a temporary folder of their own. Root first becomes the user `nobody`,
who must be able to read the environment and its Python.

cosmic-ray's own runner starts all the tests afresh for each mutant. This one forks, and runs only
the tests that reach the changed statement, so that most mutants take under a second. A survivor
runs all those tests, so for a quick look pass `--seconds 2`, then `--retry` the output without it.
"""

import argparse
import compileall
import difflib
import importlib
import json
import os
import pwd
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path
from py_compile import PycInvalidationMode

import coverage
import pytest
import tomllib
from mutants import mutants_of

REPOSITORY = Path(__file__).resolve().parents[2]
GROUPS = tomllib.loads(Path(__file__).with_name("groups.toml").read_text())
# Imported once, before the forks.
LIBRARIES = ["hypothesis.strategies", "hatchling.builders.wheel", "tomlkit", "yaml"]
FRAMEWORKS = ["agents.testing", "deepagents", "langchain.agents", "pydantic_ai", "langchain_openai"]
# A broken guard may loop while it reads or writes. This bounds its memory and each of its files.
MAX_BYTES = 4 << 30
# A test's child processes are measured too, and learn the test's name from their environment.
COVERAGE_CONFIG = """\
[run]
include = {0}/copy/hatch_skills/*
data_file = {0}/coverage/data
parallel = true
context = ${{MUTATION_TEST-}}
"""


class Survey:
    """A pytest plugin that records each test's duration, and the lines that it runs."""

    def __init__(self, scratch):
        self.scratch, self.seconds = scratch, Counter()

    def pytest_sessionstart(self):
        os.environ["COVERAGE_PROCESS_START"] = config = str(self.scratch / "coverage.ini")
        self.coverage = coverage.Coverage(config_file=config)
        self.coverage.start()

    def pytest_runtest_logstart(self, nodeid):
        os.environ["MUTATION_TEST"] = nodeid
        self.coverage.switch_context(nodeid)

    def pytest_runtest_logreport(self, report):
        self.seconds[report.nodeid] += report.duration

    def pytest_sessionfinish(self):
        self.coverage.stop()
        self.coverage.save()
        (self.scratch / "seconds.json").write_text(json.dumps(self.seconds))


class Selection:
    """A pytest plugin that runs the given tests in their order, and records the one that fails."""

    def __init__(self, scratch, tests, budget):
        self.scratch, self.tests, self.budget = scratch, tests, budget

    def pytest_collection_modifyitems(self, items):
        self.deadline = time.monotonic() + self.budget
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[test] for test in self.tests]

    def pytest_runtest_logreport(self, report):
        if report.failed:
            (self.scratch / "killer").write_text(report.nodeid)
        elif report.when == "setup" and time.monotonic() > self.deadline:
            pytest.exit("The time is up.", returncode=0)


def passes(scratch, files, plugin, seconds):
    """Run pytest in a child process, and return whether it succeeds in time."""
    temporary = tempfile.mkdtemp(dir=scratch / "tmp")
    if not (child := os.fork()):
        try:
            os.setsid()
            for limit in (resource.RLIMIT_DATA, resource.RLIMIT_FSIZE):
                resource.setrlimit(limit, (MAX_BYTES, MAX_BYTES))
            log = os.open(scratch / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os.dup2(log, 1)
            os.dup2(log, 2)
            os.environ["TMPDIR"] = tempfile.tempdir = temporary
            signal.signal(signal.SIGINT, signal.default_int_handler)  # `&` in a shell ignores it.
            options = ["-x", "-q", "--tb=line", "--import-mode=importlib", "-o", "addopts="]
            status = pytest.main([*options, "-p", "no:cacheprovider", *files], [plugin])
            sys.stdout.flush()
            os._exit(status)
        finally:
            os._exit(1)
    try:
        select.select([handle := os.pidfd_open(child)], [], [], seconds)
        os.close(handle)
    finally:
        os.kill(child, signal.SIGKILL)
        os.killpg(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    shutil.rmtree(temporary, ignore_errors=True)
    return status == 0


@cache
def survey(scratch, file):
    """Run a test file with no mutant. Return its tests' durations, and what each line is run by."""
    shutil.rmtree(scratch / "coverage", ignore_errors=True)
    if not passes(scratch, [file], Survey(scratch), 900):
        sys.exit(f"{file} fails with no mutant:\n{(scratch / 'log').read_text()}")
    measured = coverage.Coverage(data_file=scratch / "coverage/data", config_file=False)
    measured.combine()
    data = measured.get_data()
    lines = {Path(path): data.contexts_by_lineno(path) for path in data.measured_files()}
    return json.loads((scratch / "seconds.json").read_text()), lines


def survives(scratch, module, mutant, files, kills, budget):
    """`kills` has the line at which each test last killed a mutant of this module."""
    seconds = {}
    for durations, lines in (survey(scratch, file) for file in files):
        by_line = lines.get(module, {})
        names = {name for line in mutant.statement or by_line for name in by_line.get(line, ())}
        tests = {name.partition("|")[0] for name in names} & durations.keys()
        seconds |= {test: durations[test] for test in tests}
    if not seconds:
        return True
    tests = likely_killers_first(seconds, mutant.line, kills)
    original, killer = module.read_bytes(), scratch / "killer"
    killer.write_text("")
    module.write_text(mutant.code, encoding="utf-8")
    try:
        # A timeout counts as a kill, so allow for a slow test that starts as the budget ends.
        limit = 10 + 2 * min(sum(seconds.values()), budget + max(seconds.values()))
        needed = sorted({test.partition("::")[0] for test in tests})
        if passes(scratch, needed, Selection(scratch, tests, budget), limit):
            return True
    finally:
        module.write_bytes(original)
    kills[killer.read_text()] = mutant.line
    return False


def likely_killers_first(seconds, line, kills):
    """Prefer quick tests, one case of each test function, and what killed a mutant nearby."""
    costs, cases = {}, Counter()
    for test in sorted(seconds, key=seconds.get):
        cases[function := test.partition("[")[0]] += 1
        factor = min(line - kills[test] + 1, 30) / 60 if test in kills else cases[function] ** 2
        costs[test] = seconds[test] * factor
    return sorted(costs, key=costs.get)


def run_row(scratch, key, patterns, retried, budget):
    """Print the survivors of one row of groups.toml, and return the counts."""
    name, _, functions = key.partition(":")
    module, counts, kills = scratch / "copy/hatch_skills" / name, Counter(), {}
    source, files = module.read_text(encoding="utf-8"), test_files(patterns)
    for mutant in mutants_of(source, functions.split(",") if functions else []):
        diff = list(difflib.unified_diff(source.splitlines(), mutant.code.splitlines(), n=0))
        change = "\n".join(line for line in diff[2:] if not line.startswith("@@"))
        report = f"{name}:{mutant.line}\n{change}\n"
        if retried is None or report in retried:
            counts["tried"] += 1
            if survives(scratch, module, mutant, files, kills, budget):
                counts["survived"] += 1
                print(report, flush=True)
    return counts


def test_files(patterns):
    files = []
    for pattern in patterns:
        if not (paths := sorted(Path("tests").glob(pattern))):
            sys.exit(f"groups.toml names tests that do not exist: {pattern}")
        files += (file for path in paths for file in sorted(path.rglob("test_*.py")) or [path])
    return list(map(str, files))


def enter_copy(scratch):
    """Copy the repository, give up root, and point imports and the environment at the copy."""
    copy = scratch / "copy"
    shutil.copytree(REPOSITORY, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    (scratch / "home").mkdir()
    (scratch / "tmp").mkdir()
    (scratch / "coverage.ini").write_text(COVERAGE_CONFIG.format(scratch))
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        for path in [scratch, *scratch.rglob("*")]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
        if not os.access(sys.executable, os.X_OK):
            sys.exit(f"The user `nobody` cannot run {sys.executable}. Use the system's Python.")
    os.chdir(copy)
    sys.path.insert(0, str(copy))
    path = os.pathsep.join(each for each in os.get_exec_path() if os.access(each, os.X_OK))
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(scratch / "home"), LANG="C.UTF-8", PYTHONPATH=str(copy))
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # By default Python compares only the size and the second, which two mutants may share.
    by_hash = PycInvalidationMode.CHECKED_HASH
    compileall.compile_dir(copy / "hatch_skills", quiet=1, invalidation_mode=by_hash)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--retry", type=Path, help="try only the survivors in this earlier output")
    parser.add_argument(
        "--seconds", type=float, default=float("inf"), help="give up on a mutant after so long"
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    retried = options.retry.read_text() if options.retry else None
    os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"
    for library in LIBRARIES + FRAMEWORKS * ("approval" in (options.groups or GROUPS)):
        importlib.import_module(library)
    with tempfile.TemporaryDirectory(prefix="mutation-") as folder:
        enter_copy(scratch := Path(folder).resolve())
        for group in options.groups or GROUPS:
            rows = (
                run_row(scratch, *row, retried, options.seconds) for row in GROUPS[group].items()
            )
            counts = sum(rows, Counter())
            tried, left = counts["tried"], counts["survived"]
            print(
                f"== {group}: {tried} tried, {tried - left} killed, {left} survived\n", flush=True
            )


if __name__ == "__main__":
    main()
