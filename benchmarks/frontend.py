"""A whole `uv build`: the sdist and the wheel from it, each in an isolated environment."""

import shutil
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import generate
from measure import Cost, command, medians, ms, process
from uv import find_uv_bin

_REPOSITORY = Path(__file__).parents[1]
_TARGET = 1.6


def uv_build_rows(
    scratch: Path, count: int, real: list[Path], runs: int
) -> Iterator[tuple[str, str]]:
    """Time a project of `count` skills, which are the first of `real` if that names any folder."""
    command("hatchling", "build", "-t", "wheel", "-d", str(scratch), cwd=_REPOSITORY)
    # By its URL, so that no index is asked for this name.
    requirement = f"hatch-skills @ {next(scratch.glob('*.whl')).as_uri()}"
    contenders = {}
    for name in ("hook", "plain"):
        _add_skills(generate.project(root := scratch / name), count, real)
        has_hook = name == "hook"
        generate.set_hook(root, on=has_hook, requires=[requirement] if has_hook else [])
        _uv_build(root)  # This fills uv's cache, so that the network stays out of the times.
        contenders[name] = partial(_uv_build, root, "--offline")
    ours, plain = (cost.seconds for cost in medians(contenders, runs).values())
    yield (
        f"`uv build` of {count} {'real ' if real else ''}skills",
        f"{ms(ours)}: {ours / plain:.2f} times plain hatchling's {ms(plain)} (target {_TARGET})",
    )


def _add_skills(folder: Path, count: int, real: list[Path]) -> None:
    if not real:
        generate.typical_skills(folder, count)
    for main in [path for each in real for path in sorted(each.rglob("SKILL.md"))][:count]:
        shutil.copytree(main.parent, folder / main.parent.name, copy_function=shutil.copyfile)
    for directory in folder.glob("**/"):
        directory.chmod(0o755)


def _uv_build(root: Path, *options: str) -> Cost:
    began = time.perf_counter()
    process([find_uv_bin(), "build", "--python", sys.executable, *options], root)
    return Cost(time.perf_counter() - began, mebibytes=0)
