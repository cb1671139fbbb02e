"""Runs things in fresh processes, and takes medians."""

import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

# The peers must not phone home.
_QUIET = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}

# A child starts with its parent's peak in ru_maxrss, so it has to report its own.
_REPORT_PEAK = """\
import atexit
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms" if seconds > 0.1 else f"{1000 * seconds:.1f} ms"


def snippet(code: str, cwd: Path, setup: str = "", check: str = "") -> Cost:
    """The time of `code` alone, without the interpreter's own start, and the process's peak."""
    clock = "__import__('time').perf_counter()"
    script = f"{setup}\n_began = {clock}\n{code}\nprint({clock} - _began)\n{check}"
    *_, seconds, kibibytes = output_of(script, cwd).split()
    return Cost(float(seconds), int(kibibytes) / 1024)


def command(module: str, *arguments: str, cwd: Path) -> Cost:
    """The whole of `python -m module arguments`."""
    script = f"import runpy, sys\nsys.argv[1:] = {list(arguments)}\n"
    began = time.perf_counter()
    output = output_of(script + f"runpy.run_module({module!r}, run_name='__main__')", cwd)
    return Cost(time.perf_counter() - began, int(output.split()[-1]) / 1024)


def build(root: Path) -> Cost:
    return command("hatchling", "build", "-t", "wheel", cwd=root)


def wheel_of(root: Path) -> Path:
    return next((root / "dist").glob("*.whl"))


def install(root: Path) -> Path:
    """Build a project, and unpack its wheel beside it."""
    build(root)
    site = Path(tempfile.mkdtemp(dir=root.parent))
    with zipfile.ZipFile(wheel_of(root)) as wheel:
        wheel.extractall(site)
    return site


def medians(contenders: Mapping[str, Callable[[], Cost]], runs: int) -> dict[str, Cost]:
    """They take turns in changing order, so that a slow spell hits all alike."""
    orders = [
        random.Random(seed).sample(list(contenders), len(contenders)) for seed in range(runs + 1)
    ]
    # The first round only warms the caches.
    rounds = [{name: contenders[name]() for name in order} for order in orders][1:]
    return {
        name: Cost(*map(median, zip(*(each[name] for each in rounds), strict=True)))
        for name in contenders
    }


def output_of(script: str, cwd: Path) -> str:
    return process([sys.executable, "-"], cwd, _REPORT_PEAK + script)


def process(arguments: list[str], cwd: Path, stdin: str = "") -> str:
    """Return a command's output, or exit if it fails."""
    environment = os.environ | _QUIET
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(
        arguments,
        input=stdin,
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"A measured process failed:\n{stdin or arguments}\n{done.stderr[-3000:]}")
    return done.stdout
