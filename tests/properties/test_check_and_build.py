"""`check` fails exactly when the build does."""

import json

from hatchling.builders.wheel import WheelBuilder
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support.projects import Project, markdown, module

FOLDERS = ["src/demo/skills", "src/demo/built_in", "src/demo/data/guides", "skills"]
CONTENT = {
    "__init__.py": "",
    "loader.py": "X = 1",
    "a.md": markdown(),
    "a/SKILL.md": markdown(),
    "a/notes.txt": "",
    "b/SKILL.md": markdown(name="b"),
    "b": "a file where a folder may land",
    "c.py": module("c"),
    "SKILL.md": markdown(name="d"),
    "README.md": "",
    "_shared/x.txt": "",
}

files = st.sets(
    st.tuples(st.sampled_from(FOLDERS), st.sampled_from(sorted(CONTENT))), min_size=2, max_size=6
)


def builds(root):
    try:
        return bool(list(WheelBuilder(str(root)).build(versions=["standard"])))
    except SystemExit:
        return False


@settings(max_examples=200)
@given(files, st.integers(0, 2), st.sampled_from([None, "built_in"]), st.booleans())
@example(
    {
        ("src/demo/built_in", "a.md"),
        ("src/demo/built_in", "__init__.py"),
        ("src/demo/skills", "__init__.py"),
    },
    1,
    None,
    False,
)
@example({("src/demo/built_in", "a.md"), ("src/demo/skills", "b/SKILL.md")}, 1, None, False)
@example({("skills", "b/SKILL.md"), ("src/demo/skills", "b")}, 1, None, True)
def test_check_fails_exactly_when_the_build_does(tmp_path_factory, files, paths, target, keeps):
    options = {
        "paths": sorted({folder for folder, _ in files})[:paths],
        "target": target,
        "keep-layout": keeps,
    }
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items() if value)
    tree = {f"{folder}/{name}": CONTENT[name] for folder, name in files}
    tree = {path: text for path, text in tree.items() if f"{path}/SKILL.md" not in tree}
    project = Project(tmp_path_factory.mktemp("layout") / "project").create(None, table, tree)
    assert project.report().fails != builds(project.root)
