"""Search at a server's scale, on real text: the collections' skills, repeated."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import generate
from measure import install, medians, ms, output_of, snippet
from search_quality import markdown_files, query_groups

from hatch_skills import SkillSet

_QUERY = "retrying failed HTTP calls in Python"
_FIRST_HIT = f"from hatch_skills import load_skills\nassert load_skills('agent').search({_QUERY!r})"
_LOADED = "from hatch_skills import *\nshared = load_skills('agent')\nnames = list(shared)"
_SAVE_BM25S = f"""{_LOADED}
import bm25s
texts = [
    " ".join([s.name, s.description, s.instructions, *map(s.read_text, s.files)])
    for s in shared.values()
]
index = bm25s.BM25()
index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
index.save("bm25s-index")
"""
_BM25S = f"""
import bm25s
query = bm25s.tokenize({_QUERY!r}, show_progress=False)
assert bm25s.BM25.load("bm25s-index", mmap=True).retrieve(query, k=5, show_progress=False)
"""
_MINE = "create_skill(name={}, description=f'Use for user {{n}}.', instructions=f'Mine {{n}}.')"
_USERS = {
    "an added skill": f"load_skills('agent', config=[{_MINE.format(repr('mine'))}])",
    "an override": f"load_skills('agent', config=[{_MINE.format('names[n % len(names)]')}])",
    "a selection": "shared.select(*names[n % 2 :: 2]).without(names[n % len(names)])",
}
_RESIDENT = 'print(open("/proc/self/status").read().split("VmRSS:")[1].split()[0])'
_QUALITY = """
import json
from hatch_skills import create_skill, load_skills
def overridden(name):
    skill = load_skills("agent")[name]
    files = {{path: skill.read_bytes(path) for path in skill.files}}
    text = {{"description": skill.description, "instructions": skill.instructions + " "}}
    return load_skills("agent", config=[create_skill(name=name, files=files, **text)])
sets = [overridden(q["right"][0]) if {override} else load_skills("agent") for q in {queries!r}]
hits = [each.search(query["text"]) for each, query in zip(sets, {queries!r})]
print(json.dumps([[(h.skill.name, h.score, h.snippet) for h in each] for each in hits]))
"""


def scale_rows(
    scratch: Path, skills: SkillSet, counts: tuple[int, int], users: int, runs: int
) -> Iterator[tuple[str, str]]:
    for count in counts:
        plain, indexed = _sites(scratch / f"real-{count}", skills, count)
        contenders = {
            "shipped": partial(snippet, _FIRST_HIT, indexed),
            "built": partial(snippet, _FIRST_HIT, plain),
        }
        if count == counts[0]:
            output_of(_SAVE_BM25S, plain)
            contenders["bm25s"] = partial(snippet, _BM25S, plain)
            yield from _user_rows(plain, count, users, runs)
        costs = medians(contenders, runs)
        shipped, size = costs.pop("shipped"), (indexed / "agent/skills-index.sqlite").stat().st_size
        labels = {"built": "without it", "bm25s": "bm25s with a saved index"}
        others = ", ".join(
            f"{cost.seconds / shipped.seconds:.1f} times as fast as {labels[name]} "
            f"({ms(cost.seconds)})"
            for name, cost in costs.items()
        )
        work = f"Import to first hit with `search-index` ({size / 2**20:.0f} MiB), {count:,} skills"
        yield work, f"{ms(shipped.seconds)}: {others}"


def quality_rows(scratch: Path, skills: SkillSet) -> Iterator[tuple[str, str]]:
    queries = query_groups()["all"]
    plain, indexed = _sites(scratch / "quality", skills, len(skills))

    def hits(site: Path, override: bool) -> list[list[list[object]]]:
        script = _QUALITY.format(queries=queries, override=override)
        found: list[list[list[object]]] = json.loads(output_of(script, site).splitlines()[0])
        return found

    def first(results: list[list[list[object]]]) -> str:
        pairs = zip(results, queries, strict=True)
        return f"{sum(bool(got) and got[0][0] in query['right'] for got, query in pairs)} first"

    usual = hits(plain, override=False)
    same = sum(a == b for a, b in zip(usual, hits(indexed, override=False), strict=True))
    work = f"The {len(queries)} queries"
    yield work, f"{first(usual)}; with the shipped index, {same} give the same hits and scores"
    yield f"{work}, with the right skill as a user's override", first(hits(indexed, override=True))


def _user_rows(site: Path, count: int, users: int, runs: int) -> Iterator[tuple[str, str]]:
    search = f"shared.search({_QUERY!r})"
    quiet = "import logging\nlogging.disable()"
    warm = f"{quiet}\n{_LOADED}\n{search}"
    loops = {
        label: f"for n in range({{}}): ({merge}).search({_QUERY!r})"
        for label, merge in _USERS.items()
    }
    contenders = {
        label: partial(snippet, loop.replace("{}", "100"), site, warm)
        for label, loop in loops.items()
    }
    costs = medians(contenders | {"whole": partial(snippet, search, site, _LOADED)}, runs)
    whole = costs.pop("whole").seconds
    yield f"Build the whole index of {count:,} skills, and search", ms(whole)
    for label, cost in costs.items():
        each = cost.seconds / 100
        yield (
            f"A new user's set with {label}: merge and search",
            f"{ms(each)}: {whole / each:.0f} times as fast",
        )
    pages = [" ".join(q["text"] for q in query_groups()["long"][at : at + 4]) for at in range(20)]
    long = medians(
        {"": partial(snippet, f"for page in {pages!r}: shared.search(page)", site, warm)}, runs
    )
    words = sum(len(page.split()) for page in pages) // len(pages)
    yield f"A search of {words} words", ms(long[""].seconds / len(pages))
    stages = (f"1, {users // 10}", f"{users // 10}, {users}")
    script = "\n".join(
        f"{loops['an override'].replace('{}', each)}\n{_RESIDENT}" for each in stages
    )
    early, late, _ = (int(each) / 1024 for each in output_of(f"{warm}\n{script}", site).split())
    yield (
        f"Memory after {users // 10:,} and {users:,} users with an override",
        f"{early:.0f} and {late:.0f} MiB",
    )


def _sites(root: Path, skills: SkillSet, count: int) -> tuple[Path, Path]:
    """Install the skills, repeated to a count, without the index and with it."""
    folder, originals = generate.project(root), list(skills.values())
    for number in range(count):
        rounds, at = divmod(number, len(originals))
        skill = originals[at]
        name = f"{skill.name[:58]}-{rounds}" if rounds else skill.name
        description = json.dumps(skill.description, ensure_ascii=False)
        main = f"---\ndescription: {description}\n---\n{skill.instructions}"
        for path, text in (markdown_files(skill) | {"SKILL.md": main}).items():
            generate.write(folder / name / path, text)
    plain = install(root)
    generate.set_hook(root, on=True, options="search-index = true")
    return plain, install(root)
