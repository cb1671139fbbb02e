"""`init` edits TOML without a loss of comments."""

import pytest

from hatch_skills._tasks.init.toml_file import TomlFile

LISTS = [
    "[]",
    "[\n  # One\n]",
    '["a"]',
    '["a", "b",]',
    '[\n  "a"\n  # "One",\n]',
    '[\n  "a",\n  # "One",\n]',
    '[\n  "a"  # One, and more\n]',
    "[  # One\n  \"a\",  # Two\n\n  # Three\n  'b#c'  # Four\n  # Five\n  ]",
    '["a"  # One\n  , "b; os_name == \\"nt\\""]',
    '[\n  # One\n  """a""", "b",\n  "c",\n]',
]


def toml_file(tmp_path, text):
    (tmp_path / "a.toml").write_bytes(text.encode())
    return TomlFile(tmp_path / "a.toml")


def comments(text):
    return [line.partition("# ")[2] for line in text.splitlines() if "# " in line]


@pytest.mark.parametrize("written", LISTS)
def test_an_edit_of_a_list_keeps_every_comment(tmp_path, written):
    text = f"[t]\nk = {written}  # Behind\n# Below\nother = 1\n"
    file = toml_file(tmp_path, text)
    items = file.get("t", "k")
    file.append_item("t", "k", 'new "x"')
    assert file.get("t", "k") == [*items, 'new "x"']
    assert comments(file.text) == comments(text)
    for at in range(len(items)):
        replaced, removed = toml_file(tmp_path, text), toml_file(tmp_path, text)
        replaced.replace_item("t", "k", at, "new")
        removed.remove_item("t", "k", at)
        assert replaced.get("t", "k") == [*items[:at], "new", *items[at + 1 :]]
        assert removed.get("t", "k") == items[:at] + items[at + 1 :]
        assert comments(replaced.text) == comments(text)
        assert comments(removed.text) == comments(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[]", '["new"]'),
        ('["a"]', '["a", "new"]'),
        ('[\n  "a",\n  # "b",\n]', '[\n  "a",\n  # "b",\n  "new",\n]'),
    ],
)
def test_an_item_follows_the_layout_and_leaves_no_trace(tmp_path, before, after):
    file = toml_file(tmp_path, f"[t]\nk = {before}\n")
    file.append_item("t", "k", "new")
    assert file.text == f"[t]\nk = {after}\n"
    file.remove_item("t", "k", -1)
    assert file.text == file.before


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("rest", ["# Next\n[z]\n", "# Last"])
@pytest.mark.parametrize(
    "table",
    [
        "[a.b]\n",
        "[a.b]  # Ours\nx = [\n  'y',\n]\n\n# Ours too\nw = 1\n",
        '[ a . "b" ]\nx = 1\n',
        "[a]\nb = { x = 1 }\n",
        "[a]\nb.x = 1\n",
    ],
)
def test_the_comment_after_a_removed_table_stays(tmp_path, table, rest, line_end):
    file = toml_file(tmp_path, f"top = 1\n\n{table}\n{rest}".replace("\n", line_end))
    file.remove_table("a", "b")
    assert file.get("a", "b") is None
    assert file.text.endswith(f"\n\n{rest}".replace("\n", line_end))
