"""A tree gives the same skills and problems as a project, an sdist, a wheel and a folder.

The differences that docs/command.md lists are spelled out here, and there is no other.
"""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from support.archives import project_folder, sdist, wheel
from support.projects import PYPROJECT, markdown, module, write

FOLDER = "demo/skills"
KEY = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n"

# Every source reads these alike.
COMMON = {
    "a/SKILL.md": markdown("Use for a.", name="a"),
    "a/references/x.md": "X",
    "a/.env": "KEY=1",
    "a/go.sh": "echo\r\n",
    "a/inner/SKILL.md": "A file of a",
    "a/__pycache__/x.pyc": "",
    "b/skill.md": markdown("Use for b.", "[x](../_shared/x.md) [y](gone.md)"),
    "group/c/SKILL.md": "---\nname: c\n---\nBody",
    "group/deep/d/skill.md": markdown("Use when: d", ""),
    "group/README.md": "# Group",
    "e.md": markdown("Use for e.", "[y](gone.md)"),
    "F_f.md": "\ufeff" + markdown("Use for f.").replace("\n", "\r\n"),
    "g.md": "---\nname: g\n---\nBody",
    "h.py": module("h"),
    "i.py": module("i") + "(",
    "README.md": "# Skills",
    "_shared/x.md": "<<<<<<< a\n=======\n>>>>>>> b\n",
    "_shared/id_rsa": KEY,
    "_helper.py": "",
    ".env": "KEY=1",
    "server.pem": KEY,
}
# What only a folder that is given as a skills folder may not hold.
TOLERATED_WITHOUT_HOOK = {
    "page.md": ("# Page", "no-header", "page.md"),
    "titled.md": ("---\ntitle: T\n---\n", "no-description", "titled.md"),
    "loader.py": ("x = 1", "module-without-skill", "loader.py"),
    "data/x.json": ("{}", "empty-folder", "data"),
    "_old/j/SKILL.md": (markdown("Use for j."), "hidden-skill", "_old/j"),
    "lone/k/SKILL.md": (markdown("Use for k.", name="other"), "name-mismatch", "lone/k/SKILL.md"),
    "twin/z/SKILL.md": (markdown("Use for z too."), "duplicate-name", "z/SKILL.md"),
}
SECRETS_AMONG_JUNK = {".env.bak": "KEY=1", "z/id_rsa~": "KEY", "z/node_modules/x/.env": "KEY=1"}
ALWAYS = {"z/SKILL.md": markdown("Use for z."), "_shared/x.md": "X"}


def some_of(files):
    return st.sets(st.sampled_from(sorted(files))).map(lambda paths: {p: files[p] for p in paths})


def answer(cli, source):
    """The skills with their files, and the problems, with paths from the skills folder."""
    rows = json.loads(cli("list", "--json", source).out)
    problems = json.loads(cli("check", "--json", source).out)["problems"]
    skills = {(row["name"], row["format"], tuple(row["files"] or ())) for row in rows}
    codes = {"secret-shipped": "secret-file"}
    return skills, {
        (codes.get(p["code"], p["code"]), p["path"].rpartition(f"{FOLDER}/")[2], p["line"] or 0)
        for p in problems
    }


def test_every_source_gives_one_answer(tmp_path_factory, cli):
    @settings(max_examples=60)
    @given(some_of(COMMON), some_of(TOLERATED_WITHOUT_HOOK), some_of(SECRETS_AMONG_JUNK))
    def holds(common, tolerated, junk):
        if "a/SKILL.md" not in common:
            common = {path: text for path, text in common.items() if not path.startswith("a/")}
        if not any(path.lower().endswith("skill.md") for path in common if "group/" in path):
            common.pop("group/README.md", None)
        inside = ALWAYS | common | junk | {path: each[0] for path, each in tolerated.items()}
        files = {"demo/__init__.py": ""} | {f"{FOLDER}/{p}": text for p, text in inside.items()}
        top = tmp_path_factory.mktemp("tree")

        skills, problems = answer(cli, root := project_folder(top, files))
        shipped = {("secret-file", path, 0) for path in junk}
        assert answer(cli, wheel(top, files)) == (skills, problems | shipped)
        assert answer(cli, sdist(top, files)) == (skills, problems | shipped)

        hooked = write(top / "hooked", files | {"pyproject.toml": PYPROJECT})
        for source in (root / FOLDER, root / "demo", hooked):
            its_skills, its_problems = answer(cli, source)
            assert its_skills == {each for each in skills if each[0] != "j"}
            assert problems <= its_problems
            assert {each[:2] for each in its_problems - problems} == {
                each[1:] for each in tolerated.values()
            }

    holds()
