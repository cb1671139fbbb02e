import pytest

from hatch_skills._model.names import is_relative_path, name_error, normalize_name, split_tools


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Excel / XLSX", "excel-xlsx"),
        ("--a__b--", "a-b"),
        ("a--b", "a-b"),
        ("2048", "2048"),
        ("\uff21\uff22 \ufb01", "ab-fi"),
        ("Cafe\u0301", "café"),
        ("天气 预报", "天气-预报"),
        ("मौसम", "मौसम"),
        ("../🙂", ""),
    ],
)
def test_normal_form(written, name):
    assert normalize_name(written) == name


def test_length():
    assert name_error("a" * 64) is None
    assert "limit of 64" in name_error("a" * 65)
    assert "255 bytes" in name_error("\U00020000" * 64)


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        ("", ()),
        ("Read Grep,Glob,  Edit,", ("Read", "Grep", "Glob", "Edit")),
        ("Bash(git add:*, (a b)) Read", ("Bash(git add:*, (a b))", "Read")),
        ("Bash (git:*)\nRead", ("Bash (git:*)", "Read")),
        ("Read Bash(git add", ("Read", "Bash(git add")),
    ],
)
def test_tools(text, tools):
    assert split_tools(text) == tools


@pytest.mark.parametrize("path", ["", "/a", "a//b", "a/../b", "..", "./a", "a/", "a\0"])
def test_paths_that_do_not_stay_inside(path):
    assert not is_relative_path(path)
    assert is_relative_path("a/..b/.c")
