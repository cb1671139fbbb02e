"""Fuzzes a reader with atheris.

python tests/fuzz/fuzz.py markdown|manifest|archive [libFuzzer flags]
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["hatch_skills"]):
    from support import invariants

ENTRY = {
    "name": "a",
    "kind": "flat",
    "source": "a.md",
    "frontmatter": {"name": "a", "description": "A.", "metadata": {"k": [1]}, "allowed-tools": "R"},
    "files": {"SKILL.md": {"size": 37, "sha256": "0" * 64, "executable": True}},
}
MODULE = {"kind": "module", "source": "b.py", "module": "b", "frontmatter": {"name": "b"}}
KEPT = {
    "format": 2,
    "roots": ["skills"],
    "skills": [
        ENTRY
        | {
            "path": "skills/a/SKILL.md",
            "portable": {"head": "---\n---\n", "body_length": 5, "size": 9, "sha256": "0"},
        },
        MODULE | {"path": "skills/b.py"},
    ],
}
FILES = {
    "demo/__init__.py": "",
    "demo/skills/a/SKILL.md": "---\ndescription: A.\n---\n[x](../_s/x.md) `python scripts/y.py`",
    "demo/skills/a/scripts/y.py": "# /// script\n# dependencies = ['a']\n# ///\n",
    "demo/skills/_s/x.md": "X",
}
PYPROJECT = """[project]
name = "demo"
[tool.hatch.build.hooks.skills]
paths = ["demo/skills"]
keep-layout = true
"""


def members(kind, more):
    return kind + "\x01".join(f"{name}\x02{text}" for name, text in (FILES | more).items())


def real_wheel():
    return (Path(__file__).parents[1] / "compatibility/format-2.whl").read_bytes()


TARGETS = {
    "archive": (
        invariants.archive_holds,
        [
            members("w", {"demo-1.dist-info/METADATA": "Requires-Python: >=3.9"}),
            members("w", {"demo/skills-manifest.json": json.dumps(KEPT)}),
            members("s", {"pyproject.toml": "[project]\nrequires-python='>=3.9'"}),
            members("s", {"pyproject.toml": PYPROJECT}),
            members("w", {"demo/skills/b.md": "---\ndescription: B.\n---\n", "__MACOSX/._x": ""}),
            "wSKILL.md\x02---\nname: a\ndescription: A.\n---\n\x01scripts\\x.py\x02",
            members("w", {"demo/skills/a/x.env": "", "demo/skills/a/requirements.txt": "a>=1"}),
            real_wheel(),
        ],
        [
            "\\x01",
            "\\x02",
            "../",
            "SKILL.md",
            "skills/",
            ".env",
            "[tool.hatch.build]",
            "= 1",
            "/",
            "[x](x.env)",
        ],
    ),
    "markdown": (
        invariants.markdown_holds,
        [
            "---\nname: a\ndescription: Use when: x #y # z\nhint: [a] [b]\n---\n[l](x.md) `c`\n",
            "<!-- c -->\n---\nDescription: >\n  a\n  b\nmetadata:\n  v: 1.10\n  l: [1, no]\n---\n",
            "---\ndescription: 'a\n b'\nk: &k {x: !!str 1}\nm:\n  <<: *k\nl:\n- a: |\n   t\n---\n",
            '\ufeff---\r\ndescription: "天\\n"\r\nallowed-tools:\r\n  - B(a:*)\r\n---\r\n```\n',
            "---\ndescription: a\nmetadata:\n  requires-dist: x>=1\n? k\n: 1e3\n# c\n---\nB\n",
        ],
        ["---", "\\x0a", ": ", " #", "description", "metadata", "license", "!!", "<<", "- ", "]("],
    ),
    "manifest": (
        invariants.manifest_holds,
        [json.dumps({"format": 1, "root": "skills", "skills": s}) for s in ([ENTRY], [MODULE])]
        + [json.dumps(KEPT)],
        ["null", "[]", "{}", "../", "secret", "\\\\ud800", "\\\\u0000", "-1", "1e999", "true"],
    ),
}

if __name__ == "__main__":
    holds, seeds, tokens = TARGETS[sys.argv[1]]
    work = Path(tempfile.mkdtemp(prefix="fuzz-"))
    (work / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (work / "corpus" / str(number)).write_bytes(
            seed if isinstance(seed, bytes) else seed.encode()
        )
    (work / "tokens").write_text("".join(f'"{token}"\n' for token in tokens))
    flags = [f"-dict={work}/tokens", f"-artifact_prefix={work}/", "-max_total_time=600"]
    atheris.Setup([sys.argv[0], *flags, *sys.argv[2:], str(work / "corpus")], holds)
    atheris.Fuzz()
