"""What discovery leaves out, against `git check-ignore`."""

import os
import shutil

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from support.projects import Project, commit, markdown, members, run, write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

NAMES = ["a", "b", "ab", "[a]", "é", "a b"]
GLOBS = [
    *NAMES,
    "*",
    "**",
    "a*",
    "?",
    "??",
    "*.x",
    "a.x",
    "[ab]",
    "[!a]*",
    "[a-b].?",
    r"\[a\]",
]

paths = st.builds(
    lambda folders, name, suffix: "/".join([*folders, name + suffix]),
    st.lists(st.sampled_from(NAMES), max_size=3),
    st.sampled_from(NAMES),
    st.sampled_from([".x", ".y"]),
)
patterns = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "", "!", "!", "/", "!/", "#"]),
    st.lists(st.sampled_from(GLOBS), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " "]),
)
pattern_lists = st.lists(patterns, min_size=1, max_size=5)
trees = st.sets(paths, min_size=6, max_size=20)
SKILL = "src/demo/skills/s"


def ignored_by_git(root, candidates):
    if not (root / ".git/HEAD").exists():
        write(
            root, {".git/HEAD": "ref: refs/heads/main\n", ".git/objects/x": "", ".git/refs/x": ""}
        )
    command = ["git", "-c", f"core.excludesFile={root}/none", "-c", "core.ignoreCase=false"]
    options = {"input": "\0".join(candidates), "env": {"GIT_CONFIG_NOSYSTEM": 1}, "check": False}
    done = run(*command, "check-ignore", "--no-index", "--stdin", "-z", cwd=root, **options)
    assert done.returncode in (0, 1), done.stderr
    return set(done.stdout.split("\0")) - {""}


def left_out(project, candidates):
    bundles = project.report().bundles
    assume(bundles)  # A pattern such as `*` leaves Hatch no package.
    [bundle] = bundles
    withheld = [
        os.path.relpath(each, project.root).replace(os.sep, "/")
        for each in bundle.contents.withheld
    ]
    return {path for path in candidates if f"{path}/".startswith(tuple(f"{w}/" for w in withheld))}


@settings(max_examples=120)
@given(
    trees,
    st.dictionaries(
        st.sampled_from(["", "src/", f"{SKILL}/", f"{SKILL}/a/"]), pattern_lists, min_size=1
    ),
)
@example({"a/b.x", "a/a.y"}, {"": ["*.x"], f"{SKILL}/": ["!a"]})
def test_gitignore_files(tmp_path_factory, tree, files):
    project = Project(tmp_path_factory.mktemp("git") / "a").create({"s/SKILL.md": markdown()})
    candidates = [f"{SKILL}/{path}" for path in tree]
    write(project.root, dict.fromkeys(candidates, ""))
    write(
        project.root, {f"{folder}.gitignore": "\n".join(lines) for folder, lines in files.items()}
    )
    assert ignored_by_git(project.root, candidates) == left_out(project, candidates)


@settings(max_examples=80)
@given(trees, pattern_lists)
@example({"a/b/a.x", "a/b/b.x"}, ["a/b/**", "!a/b/a.x"])
def test_the_hook_s_exclude(tmp_path_factory, tree, lines):
    project = Project(tmp_path_factory.mktemp("exclude") / "project")
    project.create(
        dict.fromkeys(tree, ""), "exclude = [{}]".format(", ".join(f"'{x}'" for x in lines))
    )
    reference = write(
        project.root.parent / "git", dict.fromkeys(tree, "") | {".gitignore": "\n".join(lines)}
    )
    expected = {f"src/demo/skills/{path}" for path in ignored_by_git(reference, tree)}
    assert left_out(project, [f"src/demo/skills/{path}" for path in tree]) == expected


def git(folder, *arguments):
    settings = ["-c", "protocol.file.allow=always", "-c", f"core.excludesFile={folder}/none"]
    return run("git", *settings, *arguments, cwd=folder, env={"GIT_CONFIG_NOSYSTEM": 1}).stdout


def checkout(top, member, kind):
    """Return the project and the skill's folder, in a real repository of this kind."""
    Project(top / "main" / member).create({"keep.md": markdown()})
    skill = {"SKILL.md": markdown()}
    write(top / ("theirs" if kind == "submodule" else f"main/{member}/{SKILL}"), skill)
    commit(top / "main")
    if kind == "submodule":
        commit(top / "theirs")
        git(top / "main", "submodule", "add", top / "theirs", os.path.join(member, SKILL))
    if kind == "worktree":
        git(top / "main", "worktree", "add", top / "topic")
    repository = top / ("topic" if kind == "worktree" else "main")
    return repository, Project(repository / member)


# Without classes: git folds case inside them in a way of its own.
file_patterns = st.lists(
    st.builds(
        "{}{}{}".format,
        st.sampled_from(["", "", "!"]),
        st.sampled_from(["", "a/", "/", f"/{SKILL}/**/", f"/packages/demo/{SKILL}/**/"]),
        st.sampled_from(["*.x", "*.X", "*.y", "a.*", "A*", "b", "ab/"]),
    ),
    max_size=3,
)


@pytest.mark.parametrize("kind", ["plain", "worktree", "submodule"])
@settings(max_examples=6)
@given(
    trees, st.sampled_from(["", "packages/demo"]), st.booleans(), st.tuples(*[file_patterns] * 4)
)
@example(
    {"a.x", "b.y"},
    "packages/demo",
    False,
    (["*.x", f"!/packages/demo/{SKILL}/*.x"], [], [], ["*.y"]),
)
@example({"a.x", "b.y"}, "", True, (["*.X"], ["*.Y"], [], []))
def test_whole_repositories(tmp_path_factory, kind, tree, member, ignores_case, rules):
    repository, project = checkout(tmp_path_factory.mktemp("repository"), member, kind)
    skill = write(project.root / SKILL, dict.fromkeys(tree, ""))
    at_top, excluded_at_top, in_skill, excluded_in_skill = (
        "\n".join(lines) + "\n" for lines in rules
    )
    for folder, ignored, excluded in (
        (repository, at_top, excluded_at_top),
        (skill, in_skill, excluded_in_skill),
    ):
        exclude = folder / git(folder, "rev-parse", "--git-path", "info/exclude").strip()
        write(folder, {".gitignore": ignored})
        exclude.parent.mkdir(exist_ok=True)
        with open(exclude, "a") as stream:
            stream.write(excluded)
    git(skill, "config", "core.ignorecase", str(ignores_case))

    seen_by_git = git(skill, "ls-files", "--others", "--exclude-standard", "-z").split("\0")
    wheel = project.wheel()
    shipped = {name.removeprefix("demo/skills/s/") for name in members(wheel)}
    assert shipped & tree == set(seen_by_git) & tree
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()
