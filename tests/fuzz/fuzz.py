"""Fuzzes a reader with atheris: python tests/fuzz/fuzz.py markdown|manifest [libFuzzer flags]"""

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

TARGETS = {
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
        [json.dumps({"format": 1, "root": "skills", "skills": s}) for s in ([ENTRY], [MODULE])],
        ["null", "[]", "{}", "../", "secret", "\\\\ud800", "\\\\u0000", "-1", "1e999", "true"],
    ),
}

if __name__ == "__main__":
    holds, seeds, tokens = TARGETS[sys.argv[1]]
    work = Path(tempfile.mkdtemp(prefix="fuzz-"))
    (work / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (work / "corpus" / str(number)).write_bytes(seed.encode())
    (work / "tokens").write_text("".join(f'"{token}"\n' for token in tokens))
    flags = [f"-dict={work}/tokens", f"-artifact_prefix={work}/", "-max_total_time=600"]
    atheris.Setup([sys.argv[0], *flags, *sys.argv[2:], str(work / "corpus")], holds)
    atheris.Fuzz()
