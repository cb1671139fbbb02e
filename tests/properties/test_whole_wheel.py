"""Over layouts with links, `force-include`, `shared-data` and nested ignore rules.

No secret reaches an archive, an sdist builds the same wheel, and no tracked file is lost.
"""

import json
import posixpath
import tarfile
from dataclasses import dataclass

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from hypothesis import event, given, settings
from hypothesis import strategies as st

from support.platforms import posix_only
from support.projects import Project, commit, markdown, members, run

OWN, FORCED = "src/demo/skills/own", "vendor/forced"
# The hook does not read these two, and yet their secrets must stay out.
UNREAD = ["src/demo/sub/skills/inner", ".claude/skills/editor"]
FILES = ["scripts/go.py", "scripts/lib/auth.py", "references/a.md", "run.log", "notes.bak"]
SECRETS = [".env", "scripts/.env.local", "scripts/lib/id_rsa", "conf/.env/keys", ".env.bak"]
LINKS = {
    ".claude/skills/own": OWN,
    ".claude/skills/forced": FORCED,
    ".agents/skills": "src/demo/sub/skills",
    "src/demo/alias": f"{OWN}/scripts",
    "src/demo/settings": f"{FORCED}/.env",
    f"{OWN}/tools": "tools",
    f"{OWN}/references/docs": "tools",
    f"{FORCED}/tools": "tools",
}
IGNORE_FILES = [".gitignore", "src/.gitignore", f"{OWN}/.gitignore", "vendor/.gitignore"]
IGNORE_LINES = ["lib/", "*.log", "!run.log", ".env", "tools", "forced/"]


@dataclass
class Layout:
    files: list[tuple[str, str]]
    secrets: list[tuple[str, str]]
    links: list[str]
    ignore_rules: dict[str, list[str]]
    tracks_ignored: bool
    forced: dict[str, str]
    shared_data: list[str]
    exclude: list[str]
    artifacts: list[str]
    keeps_layout: bool


def some(choices, most):
    return st.lists(st.sampled_from(choices), max_size=most, unique=True)


def placed(names, folders):
    return some([(folder, name) for folder in folders for name in names], 5)


layouts = st.builds(
    Layout,
    files=placed(FILES, [OWN, FORCED]),
    secrets=placed(SECRETS, [OWN, FORCED, *UNREAD]),
    links=some(sorted(LINKS), 3),
    ignore_rules=st.dictionaries(st.sampled_from(IGNORE_FILES), some(IGNORE_LINES, 2), max_size=2),
    tracks_ignored=st.booleans(),
    forced=st.sampled_from([{"vendor": "demo/skills"}, {FORCED: "demo/skills/forced"}]),
    shared_data=some([OWN, "vendor", UNREAD[1]], 2),
    exclude=some(["*.log", "lib/", "forced/", "tools"], 2),
    artifacts=some(["lib/", "*.log"], 1),
    keeps_layout=st.booleans(),
)


def create(root, layout):
    """Return a committed project, whose every file has its own path as its content."""
    options = [
        f"exclude = {json.dumps(layout.exclude)}",
        f"keep-layout = {json.dumps(layout.keeps_layout)}",
        f"[tool.hatch.build]\nartifacts = {json.dumps(layout.artifacts)}",
        "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']",
        *(f"force-include.'{source}' = '{to}'" for source, to in layout.forced.items()),
        *(f"shared-data.'{source}' = 'data/{source}'" for source in layout.shared_data),
    ]
    files = {f"{each}/SKILL.md": markdown(each) for each in (OWN, FORCED, *UNREAD)}
    files |= {f"{folder}/{name}": f"{folder}/{name}" for folder, name in layout.files}
    files |= {f"{folder}/{name}": f"PRIVATE {folder}" for folder, name in layout.secrets}
    files |= {path: "\n".join([*lines, ""]) for path, lines in layout.ignore_rules.items()}
    project = Project(root).create(None, "\n".join(options), files | {"tools/x.sh": "tools/x.sh"})
    for link in layout.links:
        if (root / LINKS[link]).exists():
            project.link(link, posixpath.relpath(LINKS[link], posixpath.dirname(link)))
    commit(root, ignored_too=layout.tracks_ignored)
    return project


def build(kind, root):
    """Return the archive, or None if the build stops."""
    try:
        [path] = kind(str(root)).build(directory=str(root.parent / "out"), versions=["standard"])
    except SystemExit:
        return None
    return root / path


def lost_files(root, layout, wheel):
    """Yield the tracked files of the two skills that are not in the wheel, with no excuse."""
    content = set(members(wheel).values())
    for path in run("git", "ls-files", OWN, FORCED, cwd=root).stdout.split():
        parts = path.split("/")
        is_excluded = any(
            posixpath.splitext(part)[1] == pattern[1:] or part == pattern.rstrip("/")
            for part in parts
            for pattern in layout.exclude
        )
        is_secret = any(path.endswith(f"/{name}") for name in SECRETS)
        if is_excluded or is_secret or path.endswith((".bak", "references/docs", ".gitignore")):
            continue
        expected = (root / path / "x.sh" if path in LINKS else root / path).read_bytes()
        if not any(each.endswith(expected.removeprefix(b"---\n")) for each in content):
            yield path


@posix_only
@settings(max_examples=80)
@given(layouts)
def test_a_wheel_is_whole_or_the_build_stops(tmp_path_factory, layout):
    scratch = tmp_path_factory.mktemp("whole")
    work, clone = scratch / "work/project", scratch / "clone/project"
    create(work, layout)
    run("git", "clone", "-q", work, clone)
    # The working copy has the ignored secrets too.
    archives = [
        build(kind, root) for root in (work, clone) for kind in (WheelBuilder, SdistBuilder)
    ]
    for archive in filter(None, archives):
        assert [name for name, data in members(archive).items() if b"PRIVATE" in data] == []

    wheel, sdist = archives[2:]
    event(f"wheel: {bool(wheel)}, sdist: {bool(sdist)}")
    if wheel:
        assert list(lost_files(clone, layout, wheel)) == []
    if wheel and sdist:
        with tarfile.open(sdist) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(scratch / "sdist")
        again = build(WheelBuilder, scratch / "sdist/demo-1.0")
        assert again is not None
        assert members(again) == members(wheel)
