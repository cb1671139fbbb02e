"""Corners of git's ignore rules that random patterns seldom reach."""

import pytest

from hatch_skills._discovery.scan.git import gitignore_for
from hatch_skills._discovery.scan.gitignore import Patterns, is_malformed
from hatch_skills._discovery.scan.submodules import is_unfetched
from support.projects import write


@pytest.mark.parametrize(
    ("line", "ignored", "kept"),
    [
        ("a", "x/a", "A"),
        ("a", "x\ny/a", "x\na"),
        ("/a", "a", "x/a"),
        ("a/b", "a/b", "x/a/b"),
        ("a  ", "a", "a "),
        (r"a\ ", "a ", "a"),
        (r"\#a", "#a", "a"),
        ("a*c", "abc", "ab/c"),
        ("a?", "ab", "a"),
        ("??", "é", "éa"),
        ("**/a", "x/y/a", "xa"),
        ("**/a", "a", "xa"),
        ("a/**", "a/x/y", "a"),
        ("a/**/b", "a/b", "a/xb"),
        ("a/**/b", "a/x/y/b", "x/a/b"),
        ("a/**b", "a/xb", "a/x/b"),
        ("a**/b", "ax/b", "x/b"),
        ("?**/b", "ax/b", "ab"),
        ("a/*/b", "a/x/b", "a/x/y/b"),
        ("[ab]", "a", "["),
        ("[ab]", "b", "]"),
        ("[a-c]", "b", "-"),
        ("[c-a]", "c", "b"),
        ("[!ab]", "!", "a"),
        ("[^ab]", "]", "b"),
        ("a[!x]b", "a-b", "a/b"),
        ("[[:digit:]]", "1", "d"),
    ],
)
def test_a_pattern_matches_as_in_git(line, ignored, kept):
    assert Patterns([line]).decide(ignored, is_folder=False)
    assert Patterns([line]).decide(kept, is_folder=False) is None


@pytest.mark.parametrize("line", ["", "#a", "a\\", "[", "[[:none:]]", "a/"])
@pytest.mark.parametrize("name", ["a", "#a", "["])
def test_a_line_that_matches_no_file(line, name):
    assert Patterns([line]).decide(name, is_folder=False) is None


@pytest.mark.parametrize(
    ("line", "is_bad"),
    [("!", True), ("a\\", True), ("ab\\", True), ("!a", False), ("a\\\\", False), ("#a\\", False)],
)
def test_a_malformed_line(line, is_bad):
    assert is_malformed(line) == is_bad


@pytest.mark.parametrize(
    ("config", "ignores_case"),
    [
        ("", False),
        ("[core]\nignorecase\n", True),
        ("[core]\nignoreCase = Yes\n", True),
        ("[core]\nignorecase = false\n", False),
        ("[core]\nignorecase\nignorecase = false\n", False),
        ("[core]\nignorecase = false\nignorecase = on\n", True),
        ("[core]\n[other]\nignorecase = true\n", False),
    ],
)
def test_the_last_ignorecase_in_core_decides(tmp_path, config, ignores_case):
    write(tmp_path, {".git/config": config, ".gitignore": "*.LOG"})
    assert gitignore_for(tmp_path).ignores(str(tmp_path / "a.log")) == ignores_case


def test_the_nearest_file_decides_unless_its_folder_is_ignored(tmp_path):
    files = {".gitignore": "*.log\nb/", "a/.gitignore": "!/x.log", "b/.gitignore": "!/x.log"}
    rules = gitignore_for(write(tmp_path, files | {".git/HEAD": ""}))
    assert not rules.ignores(str(tmp_path / "a/x.log"))
    assert rules.ignores(str(tmp_path / "a/y.log"))
    assert rules.ignores(str(tmp_path / "b/x.log"))
    assert not rules.ignores(str(tmp_path / "a/b"))


def test_no_rule_reaches_outside_the_repository(tmp_path):
    rules = gitignore_for(write(tmp_path / "one", {".git/HEAD": "", ".gitignore": "*"}))
    assert not rules.ignores(str(tmp_path / "two/x"))


def test_a_submodule_has_only_its_own_rules(tmp_path):
    files = {".gitignore": "*.log", "sub/.git": "gitdir: ../.git/modules/sub\n"}
    rules = gitignore_for(write(tmp_path, files | {".git/modules/sub/info/exclude": "/x.txt"}))
    assert not rules.ignores(str(tmp_path / "sub/x.log"))
    assert rules.ignores(str(tmp_path / "sub/x.txt"))


@pytest.mark.parametrize(
    ("above", "mark", "is_ignored"),
    [("*.log", "x", True), ("*.log", "PKG-INFO", False), ("*.log\nproject/", "x", False)],
    ids=["member", "sdist", "ignored"],
)
def test_the_rules_above_a_project_count_only_if_it_is_a_member(tmp_path, above, mark, is_ignored):
    write(tmp_path, {".git/HEAD": "", ".gitignore": above, f"project/{mark}": ""})
    root = tmp_path / "project"
    assert gitignore_for(root).ignores(str(root / "x.log")) == is_ignored


def test_a_folder_called_gitignore_has_no_rules(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore/x": "*"})
    assert not gitignore_for(tmp_path).ignores(str(tmp_path / "x"))


def test_submodules_are_found_from_a_project_below_the_top(tmp_path):
    write(tmp_path, {".gitmodules": '[submodule "a"]\n\tpath = "member/a b"\n'})
    (tmp_path / "member/a b").mkdir(parents=True)
    assert is_unfetched(tmp_path / "member/a b")
