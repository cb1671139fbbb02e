"""One index for a package and a small one for the rest, built or shipped."""

import gc
import json
import random
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills import SkillSet, create_skill, load_skills
from hatch_skills._search import sharing
from hatch_skills._search.index import Index
from support.importing import importable
from support.platforms import windows_lacks
from support.projects import markdown, members, module, python

WORDS = ["hail", "fog", "rain", "snow", "wind", "sun", "天气", "retries"]
QUERIES = [*WORDS, "retrying in hail and fog", "secret"]


def text(seed, words):
    return " ".join(random.Random(seed).choices(WORDS, range(1, 9), k=words))


SKILLS = {f"s{n:02}.md": markdown(text(n, 3), text(-n, 1 + 40 * n)) for n in range(12)}
SKILLS |= {
    "hidden.md": markdown("Secret hail.", disable_model_invocation="true"),
    "m.py": module("m"),
}


def mine(name, seed=0):
    return create_skill(name=name, description=text(seed, 4), instructions=f"User {seed}")


def results(skills):
    return [[(h.skill.name, h.score, h.snippet) for h in skills.search(q, 99)] for q in QUERIES]


@pytest.fixture(autouse=True)
def built(monkeypatch):
    """The number of skills in each index that is built."""
    sharing._latest.clear()
    sizes, build = [], Index.build
    monkeypatch.setattr(Index, "build", lambda s, errors: sizes.append(len(s)) or build(s, errors))
    return sizes


def test_scores_are_those_of_fts5_on_one_table():
    skills = SkillSet(mine(f"s{n}", n) for n in range(9)) | SkillSet([mine("user-hail")])
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(a, b, c)")
    rows = [
        (s.name, s.description.replace("天气", "天气 天 气"), s.instructions)
        for s in skills.values()
    ]
    database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
    expected = dict(database.execute("SELECT a, bm25(t, 3, 2, 0.2) FROM t WHERE t MATCH 'user'"))
    database.close()
    # Only the IDF differs, and that is one factor for all.
    ratios = [hit.score / expected[hit.skill.name] for hit in skills.search("user", 99)]
    assert ratios == pytest.approx([ratios[0]] * 10)


def test_a_user_s_set_builds_little_and_ranks_as_one_index_would(project, install, built):
    install(project.create(SKILLS))

    def sets():
        shared = load_skills("demo")
        yield shared.select("s0*")
        yield shared.without("s03")
        yield from (shared | SkillSet([mine(name, n)]) for n in range(20) for name in ("a", "s05"))

    shared_results = [results(each) for each in sets()]
    assert built == [13, 1] + [1] * 40
    for each, expected in list(zip(sets(), shared_results, strict=True))[:4]:
        sharing._latest.clear()
        copies = [
            create_skill(name=s.name, description=s.description, instructions=s.instructions)
            for s in each.values()
            if s.model_invocable
        ]
        assert results(SkillSet(copies)) == expected


def test_equal_sets_build_one_index_between_them(built):
    def request(_):
        skills = SkillSet(mine(name) for name in "abc")
        return skills.search("user")[0].skill is skills["a"]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(request, range(16)))
    gc.collect()
    assert request(None)
    assert built == [3]


def test_the_indexes_of_past_users_are_freed():
    for n in range(100):
        SkillSet([mine("a", n)]).search("user")
    assert sum(type(each) is Index for each in gc.get_objects()) < 50


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_a_shipped_index_is_used_and_gives_the_same_hits(project, built, form):
    with importable(project.create(SKILLS).wheel()):
        expected = results(load_skills("demo"))
    wheel = project.create(options="search-index = true").wheel()
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()
    built.clear(), sharing._latest.clear()
    with importable(wheel if form == "zip" else project.install()):
        assert results(load_skills("demo")) == expected
        assert built == [1]


@pytest.mark.parametrize(
    "damage", ["missing", "flipped", "foreign", "foreign-listed", "junk-listed"]
)
def test_a_damaged_or_foreign_index_is_passed_over(project, on_path, built, damage):
    on_path(site := project.create(SKILLS, "search-index = true").install())
    index, manifest = site / "demo/skills-index.sqlite", site / "demo/skills-manifest.json"
    data = index.read_bytes()
    index.unlink()
    if damage.startswith("foreign"):
        data = members(
            project.create({"s00.md": markdown("Secret."), "z.md": markdown()})
            .create(options="search-index = true")
            .wheel()
        )["demo/skills-index.sqlite"]
    if damage != "missing":
        index.write_bytes(
            {"flipped": data.replace(b"hail", b"hall"), "junk-listed": b"junk"}.get(damage, data)
        )
    if damage.endswith("listed"):
        document = json.loads(manifest.read_bytes())
        document["search_index"]["crc32"] = zlib.crc32(index.read_bytes())
        manifest.write_text(json.dumps(document))
    skills = load_skills("demo")
    assert bool(skills.search("hail"))
    assert skills.search("secret") == []
    assert built == [13, 1]


def test_a_removed_skill_fails_no_search(project, on_path, built, caplog):
    on_path(
        site := project.create({"a.md": markdown("Hail."), "b.md": markdown(body="Hail")}).install()
    )
    (site / "demo/skills/a/SKILL.md").unlink()
    for _ in range(2):
        assert [hit.skill.name for hit in load_skills("demo").search("hail")] == ["a", "b"]
    assert built == [2]
    assert caplog.text.count("missing") == 1


@windows_lacks("fork")
def test_a_fork_during_the_first_search():
    script = """
import os, signal, threading, time
from hatch_skills import SkillSet, create_skill
from hatch_skills._search import index
skills = SkillSet([create_skill(name="a", description="Hail.", instructions="Go.")])
began, columns_of = threading.Event(), index.columns_of
index.columns_of = lambda *arguments: began.set() or time.sleep(0.3) or columns_of(*arguments)
threading.Thread(target=skills.search, args=["hail"]).start()
began.wait()
if not os.fork():
    signal.alarm(30)
    print(len(skills.search("hail")), flush=True)
    os._exit(0)
os.wait()
"""
    assert python("-c", script).stdout == "1\n"


def test_the_index_of_an_earlier_release_is_passed_over(monkeypatch):
    from hatch_skills._search import index

    skills = {"a": create_skill(name="a", description="Use for C++.", instructions="")}
    current = Index.build(list(skills.values()), []).dump()
    with monkeypatch.context() as patch:
        patch.setattr(index, "VERSION", 1)
        earlier = Index.build(list(skills.values()), []).dump()
    assert [Index.load(data, skills) is None for data in (earlier, current)] == [True, False]
