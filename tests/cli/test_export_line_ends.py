"""A committed copy, in clones whose git converts line ends."""

import hashlib
import json

import pytest

from hatch_skills._tasks.export.line_ends import conversions
from support.projects import commit, markdown, run, tree, write

TEXTS = {"lf": "One\nTwo\n", "crlf": "One\r\nTwo\r\n", "mixed": "One\r\nTwo\n"}


@pytest.fixture
def sync(cli):
    return lambda root, *flags: cli(
        "export", root / "skills", "--to", root / "out", "--sync", *flags
    )


@pytest.mark.parametrize("autocrlf", ["true", "input"])
@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("converted", ["*", "skills/**", "out/**"])
def test_a_clone_is_neither_stale_nor_edited(sync, tmp_path, autocrlf, text, converted):
    files = {
        "a/SKILL.md": markdown(),
        "a/x.txt": TEXTS[text],
        "_s/x": TEXTS[text],
        "b.md": markdown(),
    }
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    write(origin / "skills", files)
    sync(write(origin, {".gitattributes": f"* -text\n{converted} text=auto\n"}))
    commit(origin)
    run("git", "clone", "-c", f"core.autocrlf={autocrlf}", origin, clone)
    before = tree(clone / "out")
    # Nothing tells a source from which only git took a CR from one that its author corrected.
    if not (converted == "skills/**" and autocrlf == "input" and text != "lf"):
        assert sync(clone, "--check").status == 0
        assert sync(clone).status == 0
        assert tree(clone / "out") == before
    write(clone / "skills", {"a/x.txt": "New"})
    for path in ("_s/x", "b.md"):
        (clone / "skills" / path).unlink()
    assert sync(clone).status == 0
    assert set(tree(clone / "out")) == {".hatch-skills.json", "a/SKILL.md", "a/x.txt"}
    assert (clone / "out/a/x.txt").read_text() == "New"


@pytest.mark.parametrize("path", ["a/run.sh", "_s/run.sh"])
@pytest.mark.parametrize("text", ["crlf", "mixed"])
def test_a_script_that_was_corrected_from_crlf_syncs(sync, tmp_path, path, text):
    sync(write(tmp_path, {"skills/a/SKILL.md": markdown(), f"skills/{path}": TEXTS[text]}))
    write(tmp_path / "skills", {path: TEXTS["lf"]})
    assert sync(tmp_path, "--check").status == 1
    assert sync(tmp_path).status == 0
    assert (tmp_path / "out" / path).read_bytes() == b"One\nTwo\n"


@pytest.mark.parametrize("start", ["\0", "\r."])
def test_in_a_binary_file_every_byte_counts(sync, tmp_path, start):
    sync(write(tmp_path, {"skills/a/SKILL.md": markdown(), "skills/a/x": f"{start}\n"}))
    write(tmp_path, {"out/a/x": f"{start}\r\n"})
    assert sync(tmp_path).err.endswith("would be lost:\n  a/x\n")


def test_a_site_gets_back_the_bytes_that_its_index_names(sync, tmp_path):
    sync(write(tmp_path, {"skills/a.md": markdown()}), "--format", "well-known")
    site = tmp_path / "out/.well-known/agent-skills"
    page = site / "a/SKILL.md"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert sync(tmp_path, "--format", "well-known").status == 0
    [listed] = json.loads((site / "index.json").read_text())["skills"]
    assert listed["digest"] == f"sha256:{hashlib.sha256(page.read_bytes()).hexdigest()}"


def test_a_line_end_may_span_two_chunks():
    assert conversions([b"a\r", b"\nb"]) == conversions([b"a\nb"])
    assert conversions([b"a\r"]) is None
