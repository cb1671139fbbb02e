"""Measures hatch-skills against its targets, and prints the table of docs/performance.md."""

import argparse
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import generate
from measure import Cost, build, command, install, medians, snippet, wheel_of
from scripts import script_times
from startup import FLOOR, OURS, PEERS, startup

_LOADED = 'from hatch_skills import create_skill, load_skills\nskills = load_skills("agent")'
_COUNT_READS = """
import sys
config = [create_skill(name=f"mine-{n}", description="Mine.", instructions="Go.") for n in range(5)]
reads = []
sys.addaudithook(lambda event, _: event in ("open", "os.scandir", "os.listdir") and reads.append(1))
"""


class Plan(NamedTuple):
    few: int
    many: int
    most: int
    asset_mebibytes: int
    runs: int


class Row(NamedTuple):
    work: str
    measured: str
    target: str
    met: bool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", nargs="*", type=Path, help="folders of real skills, for the build")
    parser.add_argument("--chart", type=Path, help="draw the start-up times to this PNG file")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, to see that it runs")
    options = parser.parse_args()
    plan = Plan(2, 5, 50, 1, 1) if options.smoke else Plan(10, 1000, 10_000, 500, 5)
    print("| Work | Measured | Target | Met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for work, measured, target, met in _rows(Path(scratch), plan, options.real, options.chart):
            print(f"| {work} | {measured} | {target} | {'yes' if met else '**no**'} |", flush=True)


def _rows(scratch: Path, plan: Plan, real: list[Path], chart: Path | None) -> Iterator[Row]:
    roots = {count: scratch / f"typical-{count}" for count in (plan.few, plan.many, plan.most)}
    for count, root in roots.items():
        generate.typical_skills(generate.project(root), count)
    sites = {count: install(root) for count, root in roots.items()}
    yield from _startup_rows(sites, plan, chart)
    yield from _request_rows(sites[plan.many], plan)
    ours, bare = script_times(scratch / "script", 40 * plan.runs)
    measured = f"{1000 * ours:.1f} ms: {ours / bare:.2f} times a bare `subprocess.run`"
    yield Row("Run a script that only prints", measured, "at most 1.2", ours / bare <= 1.2)
    yield from _build_rows(scratch, plan, real)
    yield from _growth_rows(roots, sites, plan)
    yield from _asset_rows(scratch / "asset", plan)


def _ms(cost: Cost) -> str:
    return (
        f"{1000 * cost.seconds:,.0f} ms" if cost.seconds > 0.1 else f"{1000 * cost.seconds:.1f} ms"
    )


def _startup_rows(sites: dict[int, Path], plan: Plan, chart: Path | None) -> Iterator[Row]:
    for count, factor in ((plan.many, 10.0), (plan.few, 1.5)):
        costs = startup([OURS, *PEERS], sites[count], count, 5 * plan.runs)
        gain = min(costs[peer].seconds for peer in PEERS) / costs[OURS].seconds
        peers = ", ".join(f"{peer} {_ms(costs[peer])}" for peer in PEERS)
        work = f"Import and list {count:,} skills"
        measured = f"{_ms(costs[OURS])}: {gain:.1f} times as fast ({peers})"
        yield Row(work, measured, f"{factor:g} times the fastest peer", gain >= factor)
        # These two are only milliseconds apart, so they need many more runs.
        ours, floor = startup([OURS, FLOOR], sites[count], count, 20 * plan.runs).values()
        loss = ours.seconds / floor.seconds
        measured = f"{_ms(ours)}: {loss:.2f} times its {_ms(floor)}"
        yield Row(f"{work}, against the floor", measured, "at most 1.3", loss <= 1.3)
        if chart and count == plan.many:
            from chart import draw

            draw(costs, count, chart)


def _request_rows(site: Path, plan: Plan) -> Iterator[Row]:
    code = 'for _ in range(1000): load_skills("agent", config=config)'
    later = partial(snippet, code, site, _LOADED + _COUNT_READS, check="assert not reads")
    cost = medians({"": later}, plan.runs)[""]
    work = f"A later `load_skills`, {plan.many:,} skills and 5 in the config"
    # The measured process fails, and this one with it, if it reads any file.
    yield Row(work, f"{1000 * cost.seconds:.0f} µs, no file read", "no file read", met=True)

    ready = f'{_LOADED}\nskills.search("warm")'
    for words in (5, 500):
        queries = [generate.prose(random.Random(seed), words) for seed in range(20)]
        code = f"for query in {queries!r}: assert skills.search(query)"
        cost = medians({"": partial(snippet, code, site, ready)}, plan.runs)[""]
        each = Cost(cost.seconds / len(queries), cost.mebibytes)
        work = f"A search of {words} words, {plan.many:,} skills"
        yield Row(work, _ms(each), "under 50 ms", each.seconds < 0.05)


def _build_rows(scratch: Path, plan: Plan, real: list[Path]) -> Iterator[Row]:
    def copy_real(folder: Path) -> None:
        for each in real:
            shutil.copytree(each, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for directory in (folder, *folder.glob("**/")):
            directory.chmod(0o755)

    def build_with(root: Path, hook: bool) -> Cost:
        generate.set_hook(root, on=hook)
        return build(root)

    typical = partial(generate.typical_skills, count=plan.many // 5)
    tiny = partial(generate.tiny_skills, count=plan.most)
    cases: list[tuple[str, Callable[[Path], None], float]] = [
        ("real skills", copy_real, 1.5) if real else (f"{plan.many // 5} skills", typical, 1.5),
        (f"{plan.most:,} tiny skills", partial(tiny, flat=False), 2.5),
        (f"{plan.most:,} tiny skills, all rewritten", partial(tiny, flat=True), 2.5),
    ]
    for number, (label, fill, limit) in enumerate(cases):
        root = scratch / f"build-{number}"
        fill(generate.project(root))
        contenders = {str(hook): partial(build_with, root, hook) for hook in (True, False)}
        ours, plain = medians(contenders, plan.runs * (1 if number else 3)).values()
        ratio = ours.seconds / plain.seconds
        measured = f"{_ms(ours)}: {ratio:.2f} times plain hatchling's {_ms(plain)}"
        yield Row(f"Build a wheel of {label}", measured, f"at most {limit}", ratio <= limit)


def _growth_rows(roots: dict[int, Path], sites: dict[int, Path], plan: Plan) -> Iterator[Row]:
    imported = "from hatch_skills import load_skills"
    works: dict[str, Callable[[int], Cost]] = {
        "build": lambda n: build(roots[n]),
        "load": lambda n: snippet('load_skills("agent")', sites[n], imported),
        "first search": lambda n: snippet('assert skills.search("bababa")', sites[n], _LOADED),
        "catalog": lambda n: snippet("skills.catalog()", sites[n], _LOADED),
    }
    for label, work in works.items():
        contenders = {str(count): partial(work, count) for count in (plan.many, plan.most)}
        small, large = medians(contenders, plan.runs).values()
        slower, larger = large.seconds / small.seconds, large.mebibytes / small.mebibytes
        yield Row(
            f"From {plan.many:,} to {plan.most:,} skills: {label}",
            f"time {slower:.1f} times ({_ms(small)} to {_ms(large)}), "
            f"peak memory {larger:.1f} times ({small.mebibytes:.0f} to {large.mebibytes:.0f} MiB)",
            "at most 12",
            max(slower, larger) <= 12,
        )


def _asset_rows(root: Path, plan: Plan) -> Iterator[Row]:
    generate.large_asset(generate.project(root), plan.asset_mebibytes)
    costs = {"build": build(root)}
    wheel = str(wheel_of(root))
    costs["verify"] = command("hatch_skills", "verify", wheel, cwd=root)
    costs["export"] = command("hatch_skills", "export", wheel, "--to", "exported", cwd=root)
    measured = ", ".join(f"{name} {cost.mebibytes:.0f} MiB" for name, cost in costs.items())
    peak = max(cost.mebibytes for cost in costs.values())
    work = f"Peak memory with a {plan.asset_mebibytes} MiB asset"
    yield Row(work, measured, "under 150 MiB", peak < 150)


if __name__ == "__main__":
    main()
