"""Scores search beside plain FTS5, on the labelled queries of queries.toml."""

import argparse
import re
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hatch_skills import Skill, SkillError, SkillSet
from hatch_skills._discovery.compat import tomllib

Ranker = Callable[[str], list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="the collections of docs/search.md")
    skills = read_skills(parser.parse_args().folders)
    groups = query_groups()
    if absent := {name for query in groups["all"] for name in query["right"]} - set(skills):
        sys.exit(f"The folders lack skills that the queries ask for: {', '.join(sorted(absent))}")

    rankers = {
        "hatch-skills": lambda text: [hit.skill.name for hit in skills.search(text)],
        "plain FTS5": _plain_fts5(skills),
    }
    print(f"{len(skills)} skills\n")
    print("| Queries |", " | ".join(f"{name}: first | top five" for name in rankers), "|")
    print("|---|" + "--:|" * 2 * len(rankers))
    for group, queries in groups.items():
        cells = []
        for rank in rankers.values():
            results = [(rank(query["text"]), set(query["right"])) for query in queries]
            cells += [sum(bool(right & set(got[:k])) for got, right in results) for k in (1, 5)]
        print(f"| {len(queries)} {group} |", " | ".join(map(str, cells)), "|")


def query_groups() -> dict[str, list[dict[str, Any]]]:
    groups = tomllib.loads(Path(__file__).with_name("queries.toml").read_text("utf-8"))
    return groups | {"all": [query for queries in groups.values() for query in queries]}


def read_skills(folders: list[Path]) -> SkillSet:
    """One by one, so that a broken skill or a repeated name costs only that skill."""
    skills: dict[str, Skill] = {}
    for folder in folders:
        files = sorted(folder.rglob("SKILL.md"))
        homes = {file.parent for file in files}
        for file in (file for file in files if homes.isdisjoint(file.parent.parents)):
            try:
                skills = dict(SkillSet.from_path(file)) | skills
            except SkillError:
                print(f"left out: {file}", file=sys.stderr)
    return SkillSet(skills.values())


def _plain_fts5(skills: SkillSet) -> Ranker:
    """The default tokenizer and weights over the same text, with the query's words ORed."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(name, description, body, refs)")
    database.executemany(
        "INSERT INTO t VALUES (?, ?, ?, ?)",
        (
            (s.name, s.description, s.instructions, "\n".join(markdown_files(s).values()))
            for s in skills.values()
        ),
    )

    def rank(text: str) -> list[str]:
        match = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"[^\W_]+", text)))
        rows = database.execute("SELECT name FROM t WHERE t MATCH ? ORDER BY rank LIMIT 5", [match])
        return [name for (name,) in rows]

    return rank


def markdown_files(skill: Skill) -> dict[str, str]:
    return {path: skill.read_text(path) for path in skill.files if path.endswith(".md")}


if __name__ == "__main__":
    main()
