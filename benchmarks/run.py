"""Measures hatch-skills, and prints the tables of docs/performance.md."""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import generate
from conversations import conversation_rows
from frontend import uv_build_rows
from measure import Cost, build, command, install, medians, ms, snippet, wheel_of
from scripts import script_times, tenant_costs
from search_quality import query_groups, read_skills
from search_scale import quality_rows, scale_rows
from startup import FLOOR, OURS, PEERS, startup
from uploads import upload_rows
from workspace import workspace_rows

from hatch_skills import SkillSet, create_skill

_TABLES = ("loading", "building", "frontend", "search", "conversations", "workspace", "uploads")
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


# What was done, and what was measured.
Row = tuple[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", nargs="*", type=Path, help="the collections of docs/search.md")
    parser.add_argument("--only", choices=_TABLES, help="one table")
    parser.add_argument("--chart", type=Path, help="draw the start-up times to this PNG file")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, to see that it runs")
    options = parser.parse_args()
    plan = Plan(2, 10, 50, 1, 1) if options.smoke else Plan(10, 1000, 10_000, 500, 5)
    tables: dict[str, Callable[[Path], Iterator[Row]]] = {
        "loading": partial(_loading_rows, plan=plan, chart=options.chart),
        "building": partial(_build_rows, plan=plan, real=options.real[:2]),
        "frontend": partial(uv_build_rows, count=plan.few, real=options.real, runs=3 * plan.runs),
        "search": partial(_search_rows, plan=plan, real=options.real),
        "conversations": partial(
            conversation_rows,
            counts=(plan.few, max(plan.many // 5, 3)),
            conversations=plan.most,
            runs=plan.runs,
        ),
        "workspace": partial(workspace_rows, runs=plan.runs),
        "uploads": partial(
            upload_rows, real=options.real, counts=(plan.many // 10, plan.many), runs=3 * plan.runs
        ),
    }
    for title in [options.only] if options.only else tables:
        print(f"\n## {title.title()}\n\n| Work | Measured |\n|---|---|")
        with tempfile.TemporaryDirectory() as scratch:
            for work, measured in tables[title](Path(scratch)):
                print(f"| {work} | {measured} |", flush=True)


def _loading_rows(scratch: Path, plan: Plan, chart: Path | None) -> Iterator[Row]:
    roots = {count: scratch / f"typical-{count}" for count in (plan.few, plan.many, plan.most)}
    for count, root in roots.items():
        generate.typical_skills(generate.project(root), count)
    sites = {count: install(root) for count, root in roots.items()}
    yield from _startup_rows(sites, plan, chart)
    yield from _request_rows(sites[plan.many], plan)
    ours, bare = script_times(scratch / "script", 40 * plan.runs)
    yield (
        "Run a script that only prints",
        f"{ms(ours)}: {ours / bare:.2f} times a bare `subprocess.run`",
    )
    yield from _tenant_rows(scratch, plan)
    yield from _agent_rows(scratch, plan)
    yield from _growth_rows(roots, sites, plan)


def _agent_rows(scratch: Path, plan: Plan) -> Iterator[Row]:
    layouts = {"glob": "a glob in `paths`", "list": "a list in `paths`", "packages": "`packages`"}
    counts = 2 * plan.few, 20 * plan.few
    # The imports would make the small checkout look slow, and so flatter the ratio.
    setup = "from hatch_skills import load_skills\nimport hatch_skills._hatch.build"
    for layout, label in layouts.items():
        contenders = {}
        for count in counts:
            names = generate.agents(root := scratch / f"{layout}-{count}", count, layout)
            code = f"for name in {names}: assert len(load_skills(name)) == 3"
            contenders[str(count)] = partial(snippet, code, root, setup)
        few, many = (cost.seconds for cost in medians(contenders, 3 * plan.runs).values())
        yield (
            f"`load_skills` for each of {counts[0]} and then {counts[1]} agents of a checkout, "
            f"named by {label}",
            f"{many / few:.1f} times the time ({ms(few)} to {ms(many)})",
        )


def _tenant_rows(scratch: Path, plan: Plan) -> Iterator[Row]:
    counts = plan.most // 20, plan.most // 2
    (few, early), (many, late) = tenant_costs(scratch / "tenants", counts)
    yield (
        f"After {counts[0]:,} and {counts[1]:,} tenants have each run a script",
        f"memory {few:.0f} and {many:.0f} MiB, disk {early:.1f} and {late:.1f} MiB",
    )


def _search_rows(scratch: Path, plan: Plan, real: list[Path]) -> Iterator[Row]:
    skills = read_skills(real) if real else _stand_in_for_real_text()
    yield from scale_rows(scratch, skills, (plan.many, plan.most), plan.most, plan.runs)
    if real:
        yield from quality_rows(scratch, skills)


def _stand_in_for_real_text() -> SkillSet:
    texts = (query["text"] for query in query_groups()["all"])
    return SkillSet(
        create_skill(name=f"skill-{n}", description=f"Use in Python: {text}", instructions=text)
        for n, text in enumerate(texts)
    )


def _startup_rows(sites: dict[int, Path], plan: Plan, chart: Path | None) -> Iterator[Row]:
    for count in (plan.many, plan.few):
        costs = startup([OURS, *PEERS], sites[count], count, 5 * plan.runs)
        gain = min(costs[peer].seconds for peer in PEERS) / costs[OURS].seconds
        peers = ", ".join(f"{peer} {ms(costs[peer].seconds)}" for peer in PEERS)
        work = f"Import and list {count:,} skills"
        measured = f"{ms(costs[OURS].seconds)}: {gain:.1f} times as fast ({peers})"
        yield work, measured
        # These two are only milliseconds apart, so they need many more runs.
        ours, floor = startup([OURS, FLOOR], sites[count], count, 20 * plan.runs).values()
        loss = ours.seconds / floor.seconds
        measured = f"{ms(ours.seconds)}: {loss:.2f} times its {ms(floor.seconds)}"
        yield f"{work}, against the floor", measured
        if chart and count == plan.many:
            from chart import draw

            draw(costs, count, chart)


def _request_rows(site: Path, plan: Plan) -> Iterator[Row]:
    code = 'for _ in range(1000): load_skills("agent", config=config)'
    later = partial(snippet, code, site, _LOADED + _COUNT_READS, check="assert not reads")
    cost = medians({"": later}, plan.runs)[""]
    work = f"A later `load_skills`, {plan.many:,} skills and 5 in the config"
    # The measured process fails, and this one with it, if it reads any file.
    yield work, f"{1000 * cost.seconds:.0f} µs, no file read"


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
    cases: list[tuple[str, Callable[[Path], None]]] = [
        ("real skills", copy_real) if real else (f"{plan.many // 5} skills", typical),
        (f"{plan.most:,} tiny skills", partial(tiny, flat=False)),
        (f"{plan.most:,} tiny skills, all rewritten", partial(tiny, flat=True)),
    ]
    for number, (label, fill) in enumerate(cases):
        root = scratch / f"build-{number}"
        fill(generate.project(root))
        contenders = {str(hook): partial(build_with, root, hook) for hook in (True, False)}
        ours, plain = medians(contenders, plan.runs * (1 if number else 3)).values()
        ratio = ours.seconds / plain.seconds
        measured = f"{ms(ours.seconds)}: {ratio:.2f} times plain hatchling's {ms(plain.seconds)}"
        yield f"Build a wheel of {label}", measured
    yield from _many_folders_rows(scratch / "folders", plan)
    yield from _ignored_rows(scratch / "ignored", plan)
    yield from _asset_rows(scratch / "asset", plan)
    yield from _foreign_wheel_rows(scratch / "foreign", plan)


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
        yield (
            f"From {plan.many:,} to {plan.most:,} skills: {label}",
            f"time {slower:.1f} times ({ms(small.seconds)} to {ms(large.seconds)}), "
            f"peak memory {larger:.1f} times ({small.mebibytes:.0f} to {large.mebibytes:.0f} MiB)",
        )


def _many_folders_rows(scratch: Path, plan: Plan) -> Iterator[Row]:
    counts = plan.many // 5, 2 * plan.many

    def export(root: Path) -> Cost:
        shutil.rmtree(root / "out", ignore_errors=True)
        return command("hatch_skills", "export", "--to", "out", cwd=root)

    for label, option, work in ("export", "", export), ("build", "keep-layout = true", build):
        contenders = {}
        for count in counts:
            generate.project(root := scratch / f"{label}-{count}")
            generate.tiny_skills(root / "skills", count, flat=False)
            generate.set_hook(root, on=True, options=f'paths = ["skills/*"]\n{option}')
            contenders[str(count)] = partial(work, root)
        few, many = (cost.seconds for cost in medians(contenders, plan.runs).values())
        how = f"{label} with `keep-layout`" if option else label
        yield (
            f'From {counts[0]:,} to {counts[1]:,} skills in `paths = ["skills/*"]`: {how}',
            f"time {many / few:.1f} times ({ms(few)} to {ms(many)})",
        )


def _ignored_rows(scratch: Path, plan: Plan) -> Iterator[Row]:
    counts = plan.most, 10 * plan.most
    for count in counts:
        generate.ignored_files(scratch / str(count), count)
    few, many = (build(scratch / str(count)).mebibytes for count in counts)
    yield (
        f"From {counts[0]:,} to {counts[1]:,} ignored files in a skill: build",
        f"peak memory {many / few:.2f} times ({few:.0f} to {many:.0f} MiB)",
    )


def _foreign_wheel_rows(root: Path, plan: Plan) -> Iterator[Row]:
    generate.typical_skills(generate.project(root), plan.many // 20 + 1)
    generate.set_hook(root, on=False)
    build(root)
    alone = wheel_of(root).rename(root / "alone.whl")
    generate.other_files(root / generate.PACKAGE / "static", plan.many * 2, 20_000)
    build(root)
    wheels = {"whole": wheel_of(root), "alone": alone}
    checks = {
        k: partial(command, "hatch_skills", "check", str(w), cwd=root) for k, w in wheels.items()
    }
    whole, skills = (cost.seconds for cost in medians(checks, 3 * plan.runs).values())
    work = f"`check` a {wheels['whole'].stat().st_size / 1e6:.0f} MB wheel from another backend"
    yield work, f"{ms(whole)}: {whole / skills:.2f} times a wheel of its skills alone"


def _asset_rows(root: Path, plan: Plan) -> Iterator[Row]:
    generate.large_asset(generate.project(root), plan.asset_mebibytes)
    costs = {"build": build(root)}
    wheel = str(wheel_of(root))
    costs["verify"] = command("hatch_skills", "verify", wheel, cwd=root)
    costs["export"] = command("hatch_skills", "export", wheel, "--to", "exported", cwd=root)
    measured = ", ".join(f"{name} {cost.mebibytes:.0f} MiB" for name, cost in costs.items())
    work = f"Peak memory with a {plan.asset_mebibytes} MiB asset"
    yield work, measured


if __name__ == "__main__":
    main()
