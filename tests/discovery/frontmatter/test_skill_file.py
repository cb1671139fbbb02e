import pytest

from support.invariants import assert_portable, markdown_holds, read


def parsed(text, **options):
    skill, problems = read(f"---\n{text}\n---\nBody\n", **options)
    if skill:
        assert_portable(skill.content, skill.frontmatter)
    return skill and skill.frontmatter, [(problem.code, problem.line) for problem in problems]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, newline):
    tidy = "---\nname: a\ndescription: 天气 café\n---\n\n  One  \n\n---\nTwo"
    mark = "\ufeff" if "16" in encoding else ""
    skill, problems = read((mark + tidy.replace("\n", newline)).encode(encoding))
    assert skill.content == tidy.encode()
    assert problems == []


@pytest.mark.parametrize(
    "text",
    [
        "name: a\ndescription: Plain, with C# and a:b.",
        "# Why\ndescription: 'It''s \"so\"'   # note\n\nname:   a\nlevel: 3\nratio: 1.5\nnil: null",
        'name: a\ndescription: "Use when: x #y"\ncolor: "#fff"\nversion: 1.0.0',
        "name: a\ndescription: >-\n  Use when: x\n  #y\nallowed-tools: Read, Grep",
        'name: a\ndescription: "one\n  two"\nlist:\n- a: b\n- c\nmetadata:\n    v: "1.10"',
    ],
)
def test_portable_files_ship_byte_for_byte(text):
    data = f"---\n{text}\n---\nBody  \n\n".encode()
    skill, problems = read(data)
    assert skill.content == data
    assert skill.rewritten is False
    assert problems == []


def test_a_missing_name_is_the_only_change():
    skill, _ = read("---\n# Why\ndescription:   'A.'\n---\nBody")
    assert skill.content == b"---\nname: a\n# Why\ndescription:   'A.'\n---\nBody"


def test_rewritten_frontmatter_keeps_its_comments():
    skill, _ = read("---\n# (c) Acme\ndescription: |\n  # not one\nv: 1.10 # pinned\n---\n")
    assert skill.content == (
        b'---\nname: a\n# (c) Acme\ndescription: "# not one"\n# pinned\nv: "1.10"\n---\n'
    )


def test_a_banner_moves_below_the_frontmatter():
    skill, problems = read("\n<!-- one\n--- -->\n\n--- \nname: a\ndescription: A.\n---\t\nBody\n")
    assert skill.content == b"---\nname: a\ndescription: A.\n---\n<!-- one\n--- -->\nBody\n"
    assert [(problem.code, problem.line) for problem in problems] == [("banner-comment", 2)]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *((text, text) for text in ["1.10", "010", "no", "On", "y", "2024-13-45", "1e3", "0x1F"]),
        *((text, text) for text in ["12:30", "1_000", "+1", "-0", ".5", ".inf", "=", "0o7", "<<"]),
        *[("true", True), ("False", False), ("null", None), ("", None), ("-3", -3), ("1.5", 1.5)],
        *[("'3'", "3"), ("!!str 3", "3"), ("[no, 2]", ["no", 2]), ("{on: 010}", {"on": "010"})],
        *[("[]", []), ("a --- b", "a --- b"), ('"\\u2028\\e"', "\u2028\x1b"), ("a\tb", "a\tb")],
        ("9" * 5000, "9" * 5000),
    ],
    ids=lambda value: str(value)[:12],
)
def test_values_keep_what_was_typed(typed, value):
    values, problems = parsed(f"description: A.\ncontent: {typed}")
    assert repr(values["content"]) == repr(value)
    assert problems == []


def test_the_fields_of_the_specification_are_text():
    values, problems = parsed(
        "name: 2048\ndescription: true\nlicense: 2.0\ncompatibility: null\n"
        "metadata: {level: 3, on: True, none: }\nallowed-tools: [Read, 'Bash(git add:*)']",
        label="2048",
    )
    assert problems == []
    assert values == {
        "name": "2048",
        "description": "true",
        "license": "2.0",
        "compatibility": "null",
        "metadata": {"level": "3", "on": True, "none": ""},
        "allowed-tools": "Read Bash(git add:*)",
    }


def test_empty_optional_fields_are_left_out():
    text = "description: A.\nlicense:\ncompatibility: ' '\nmetadata: {}\nallowed-tools: []"
    assert parsed(text) == ({"name": "a", "description": "A."}, [])


def test_aliases_and_merges_are_expanded():
    values, _ = parsed("description: A.\nbase: &b {x: 1, z: 2}\nmine:\n  <<: *b\n  z: 3\nsame: *b")
    assert values["mine"] == {"x": 1, "z": 3}
    assert values["same"] == {"x": 1, "z": 2}


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("Use when: mail", "Use when: mail"),
        ("Use when:", "Use when:"),
        ('Say "a": it\'s C:\\x # note', 'Say "a": it\'s C:\\x'),
        ("One\n  Triggers: two\n\n  three", "One Triggers: two\nthree"),
        ("\n  One\n  Triggers: two", "One Triggers: two"),
        ("Use when: #ops", "Use when: #ops"),
        ("To #ops\n  and more", "To #ops and more"),
        *(
            (text, text)
            for text in ["[a] [b]", '"A" and b', "`a` b", "@a", "*.py", "{{a}}", "!a b"]
        ),
    ],
)
def test_text_that_is_not_yaml_is_repaired(typed, text):
    values, problems = parsed(f"name: a\ndescription: {typed}\nnext: [1]")
    assert values == {"name": "a", "description": text, "next": [1]}
    assert problems == [("unquoted-value", 3)]


def test_a_repair_leaves_the_other_values_alone():
    values, problems = parsed(
        "description: |\n  a: b: c\nquoted: 'x: y'\nflow: [a,\n  b]\nm:\n  k: v: w\nl:\n- k: v: w"
    )
    assert problems == [("unquoted-value", 8), ("unquoted-value", 10)]
    assert list(values.values())[1:4] == ["a: b: c", "x: y", ["a", "b"]]
    assert values["m"] == {"k": "v: w"}
    assert values["l"] == [{"k": "v: w"}]


@pytest.mark.parametrize(
    ("typed", "text"),
    [("To #ops now", "To #ops now"), ("#1 tool", "#1 tool"), ("To ops # later", "To ops")],
)
def test_a_hash_in_the_description(typed, text):
    values, problems = parsed(f"description: {typed}\nother: b #comment")
    assert values["description"] == text
    assert values["other"] == "b"
    assert problems == [("hash-in-description", 2)]


def test_keys_in_another_case():
    values, problems = parsed("DESCRIPTION: A.\nAllowed-Tools: Read\nOther: b")
    assert list(values) == ["name", "description", "allowed-tools", "Other"]
    assert problems == [("key-case", 2), ("key-case", 3)]
    assert parsed("Description: Mine\ndescription: A.")[0]["Description"] == "Mine"


def test_a_list_where_text_belongs_is_joined():
    values, problems = parsed("description: A.\ncompatibility:\n  - git\n  - python: 3.10")
    assert values["compatibility"] == "git, python: 3.10"
    assert problems == [("joined-value", 3)]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("name: a", "no-description", 1),
        ("", "no-description", 1),
        ("name: a\ndescription: ' '", "no-description", 3),
        ("description: A.\nm:\n  k: 1\n  'k': 2", "duplicate-key", 5),
        ("- description", "not-a-mapping", 2),
        ("Just words", "not-a-mapping", 2),
        ("description：天气", "full-width-colon", 2),
        ("name: a\ndescription：天气\nlicense: MIT", "full-width-colon", 3),
        ("name：a\ndescription: A.", "full-width-colon", 2),
        ("name: a\ndescription：天气: 雨", "full-width-colon", 3),
        ("description: A.\nmetadata:\n  author：me", "full-width-colon", 4),
        ("description: A.\nmetadata:\n\tk: v", "tab-indent", 4),
        ("name: a\ndescription:Use it", "header-syntax", 3),
        ('description: "open\nname: a', "header-syntax", 2),
        ("description: A.\ntags: [a, b\nname: a", "header-syntax", 3),
        ("description: A.\n  license: MIT", "header-syntax", 3),
        ("description: A.\nk: !!python/object/apply:os.getcwd []", "header-syntax", 3),
        ("description: A.\nk: &k [*k]", "header-syntax", 3),
        ("description: A.\n[k]: v", "header-syntax", 3),
        ("name: a\ndescription: \x1b[31m", "header-syntax", 3),
        ("description: a\u2028b", "header-syntax", 2),
        ("description:\n  Use when: x", "wrong-type", 2),
        ("description: A.\nmetadata: text", "wrong-type", 3),
        ("description: A.\nallowed-tools:\n  Read: yes", "wrong-type", 3),
    ],
)
def test_errors_in_the_frontmatter(text, code, line):
    assert parsed(text) == (None, [(code, line)])


@pytest.mark.parametrize(
    ("odd", "plain", "line"),
    [
        ("license:\xa0MIT", "license: MIT", 4),
        ("license\xa0: MIT", "license: MIT", 4),
        ("\u200blicense:\u200b MIT", "license: MIT", 4),
        ("  k:\u202fv", "  k: v", 4),
        ("\u3000k: v", "  k: v", 4),
    ],
    ids=ascii,
)
def test_an_odd_space_around_a_key_is_repaired(odd, plain, line):
    def result(text):
        return parsed(f"description: A.\xa0B.\nmetadata:\n{text}")

    assert result(odd) == (result(plain)[0], [("invisible-space", line)])
    assert result(odd)[0]["description"] == "A.\xa0B."


@pytest.mark.parametrize(
    ("opening", "closing", "lines"),
    [("\u200b---", "---\u200b", [1, 3]), ("---", "\xa0---", [3]), ("\xa0---\xa0", "---\xa0", [])],
    ids=ascii,
)
def test_an_odd_space_around_a_fence_is_repaired(opening, closing, lines):
    skill, problems = read(f"{opening}\ndescription: A.\n{closing}\nk\xa0: v\n\u200b---")
    assert skill.content.decode() == "---\nname: a\ndescription: A.\n---\nk\xa0: v\n\u200b---"
    assert [(each.code, each.line) for each in problems] == [("invisible-space", n) for n in lines]


@pytest.mark.parametrize("start", ["|\n ", "\n ", "Voici\n "])
def test_french_punctuation_in_a_value_stays(start):
    values, problems = parsed(f"description: {start} Note\xa0:\xa0ici")
    assert values["description"][-10:] == "Note\xa0:\xa0ici"
    assert problems == []


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        (b"", "no-header", 1),
        (b"Text\n\n---\n\nMore\n\n---\n", "no-header", 1),
        (b"```\n---\nname: example\n---\n```\n", "no-header", 1),
        (b"\n# Title\n---\ndescription: A.\n---\n", "text-above-header", 2),
        (b"\n---\ndescription: A.\nBody\n", "unclosed-header", 2),
        (b"---\r\ndescription: A.\r\n---\r\ncaf\xe9", "encoding", 4),
        (b"\xef\xbb\xbf---\n\xe9", "encoding", 2),
        ("---\ndescription: A.\n---\n".encode("utf-16-le"), "encoding", 1),
        ("---\ndescription: A.\n---\n".encode("utf-32"), "encoding", 1),
        (b"\n\n---\ndescription: A.\ndescription: B.\n---\n", "duplicate-key", 5),
    ],
)
def test_errors_in_the_file(data, code, line):
    skill, [problem] = read(data)
    assert skill is None
    assert problem.code == code
    assert problem.line == line


def test_a_missing_description_shows_frontmatter_to_paste():
    [problem] = read("Text")[1]
    assert "when to use" in problem.fix
    assert read(problem.fix.partition("\n")[2] + "\nBody")[1] == []


@pytest.mark.parametrize(
    ("kind", "label", "declared", "name", "codes"),
    [
        ("flat", "units", "other", "units", ["name-mismatch"]),
        ("flat", "My_Units", "Mine", "my-units", ["name-mismatch"]),
        ("packaged", "units", "", "units", []),
        ("packaged", "sheets", "Excel / XLSX", "excel-xlsx", ["name-mismatch"]),
        ("packaged", "天气", "天气", "天气", ["non-ascii-name"]),
        ("packaged", "a", "con", "con", ["name-mismatch", "windows-name"]),
        ("packaged", "a", "'!!'", None, ["bad-name"]),
        ("flat", "a" * 65, "", None, ["bad-name"]),
    ],
)
def test_names(kind, label, declared, name, codes):
    values, problems = parsed(f"name: {declared}\ndescription: A.", kind=kind, label=label)
    assert (values and values["name"]) == name
    assert [code for code, _ in problems] == codes


def test_found_by_fuzzing():
    markdown_holds(b"---\ndescription: #y # !---\nhint: [b]\n---\n#y # ze\nh `\n`\n")


def test_a_block_that_starts_with_a_line_of_spaces_ships_in_a_form_that_all_parsers_read():
    data = b"---\nname: a\ndescription: |\n \n  Text\n---\nBody\n"
    assert read(data)[0].rewritten
    markdown_holds(data)
