import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hatch_skills._discovery.frontmatter import yaml_tree
from hatch_skills._model.names import name_error, normalize_name
from hatch_skills._model.render import render_skill_file
from support.invariants import assert_portable, manifest_holds, markdown_holds, read

PIECES = [
    *(
        "a",
        "b c",
        "天",
        "1",
        "1.10",
        "010",
        "no",
        "null",
        "true",
        "2024-01-02",
        "1e3",
        "---",
        "...",
    ),
    *(": ", ":", "：", " #", "# ", "#", " ", "\t", "\n", "\n  ", "\n- ", "\n  - ", "\n  k: ", "? "),
    *("'", '"', "\\", "[", "]", "{", "}", ", ", "|", ">-", "&x ", "*x", "!!str ", "!", "<<", "%"),
    *("\r", "\x85", "\u2028", "\ufeff", "\xa0", "@", "`", "=", "~", "-"),
]
KEYS = ["name", "Description", "license", "metadata", "allowed-tools", "compatibility", "k", "on"]

fragments = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
texts = fragments | st.text(st.characters(exclude_categories=["Cs"]), max_size=20)
values = st.recursive(
    texts | st.booleans() | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=1500)
@given(fragments, st.dictionaries(st.sampled_from(KEYS), fragments, max_size=3))
def test_any_frontmatter_gives_a_skill_or_a_problem_and_normalises_once(description, others):
    lines = [f"{key}: {value}\n" for key, value in ({"description": description} | others).items()]
    markdown_holds(f"---\n{''.join(lines)}---\nBody\n".encode())


@given(st.sampled_from([b"", b"---\n", b"\xff\xfe"]), st.binary())
def test_any_bytes_give_a_skill_or_a_problem(start, rest):
    markdown_holds(start + rest)


@settings(max_examples=300)
@given(values)
def test_valid_frontmatter_is_never_repaired(value):
    frontmatter = {"name": "a", "description": "A.", "extra": value}
    assert_portable(content := render_skill_file(frontmatter, "Body"), frontmatter)
    skill, problems = read(content)
    assert json.dumps(skill.frontmatter) == json.dumps(frontmatter)
    assert skill.content == content
    assert problems == []


@settings(max_examples=500)
@given(st.text(max_size=16))
def test_a_normal_name_stays_as_it_is(text):
    name = normalize_name(text)
    assert normalize_name(name) == name
    assert name_error(name) is None or not name or len(name) > 64


@settings(max_examples=200)
@given(st.sampled_from(["name", "kind", "source", "frontmatter", "files", "module"]), values)
def test_any_manifest_gives_skills_or_a_skill_error(key, value):
    files = {"SKILL.md": {"size": 1, "sha256": "0" * 64}}
    frontmatter = {"name": "a", "description": "A."}
    skill = {
        "name": "a",
        "kind": "flat",
        "source": "a.md",
        "frontmatter": frontmatter,
        "files": files,
    }
    manifest_holds(json.dumps({"format": 1, "root": "skills", "skills": [skill | {key: value}]}))


@settings(max_examples=300)
@given(fragments, fragments)
@example("a\tb\t", "\tv\t# c")
@example('"\\U00110000"', "")
@example('"\\UFFFFFFFF"', "")
def test_without_libyaml_a_file_is_still_a_skill_or_a_problem(description, other):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(yaml_tree, "_Parser", yaml.BaseLoader)
        markdown_holds(f"---\ndescription: {description}\nk:{other}\n---\nBody\n")
