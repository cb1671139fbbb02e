"""Skills folders outside the project, and paths that name one skill."""

import shutil

import pytest

from hatch_skills import load_skills
from support.importing import importable
from support.projects import Project, markdown, members, module, snapshot, write

MARKS = [{".git/HEAD": ""}, {".hg/x": ""}, {"pyproject.toml": "[tool.uv.workspace]"}]
SHARED = {
    "skills/tone/SKILL.md": markdown(),
    "skills/tone/x.csv": "X",
    "skills/tone/.env": "PRIVATE",
    "skills/tone/token": "PRIVATE",
    ".gitignore": "/skills/tone/token",
    "packages/team-a/skills/m.py": module("m"),
}


@pytest.mark.parametrize("mark", MARKS, ids=["git", "hg", "uv"])
def test_every_route_gives_the_same_skills(tmp_path, mark):
    repository = write(tmp_path / "repo", SHARED | mark)
    options = "paths = ['src/demo/skills', '../../skills', '../team-*/skills']"
    project = Project(repository / "packages/demo").create(
        {"a.md": markdown()}, options, {".gitignore": "*.csv"}
    )
    wheel, unpacked = project.wheel(), project.from_sdist()
    assert b"PRIVATE" not in [*members(wheel).values(), *members(project.wheel("sdist")).values()]
    assert "../../skills/tone/.env" in [problem.path for problem in project.problems()]
    seen = []
    for location in (wheel, project.root / "src", unpacked.root / "src"):
        with importable(location):
            seen.append(snapshot(load_skills("demo")))
    assert seen[0] == seen[1] == seen[2]
    assert [skill[3].split()[0] for skill in seen[0]] == [
        "src/demo/skills/a.md",
        "_outside_skills/packages/team-a/skills/m.py",
        "_outside_skills/skills/tone/SKILL.md",
    ]
    # Where the sdist lies, `../../skills` is somebody else's.
    write(unpacked.root.parents[1], {"skills/stranger.md": markdown(), ".git/HEAD": ""})
    shutil.rmtree(repository / "skills")
    assert unpacked.wheel().read_bytes() == wheel.read_bytes()
    assert unpacked.from_sdist().wheel().read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize("marks", [[], ["repo/demo/.git", ".git"], ["repo/.git", ".git"]])
def test_a_folder_outside_the_repository_is_refused(tmp_path, marks):
    write(tmp_path, dict.fromkeys(marks, "") | {"skills/a.md": markdown()})
    assert Project(tmp_path / "repo/demo").create(options="paths = ['../../skills']").codes() == [
        "bad-path"
    ]


@pytest.mark.parametrize(
    ("beside", "codes"),
    [
        ({"notes.md": "Text", "go.py": "", "assets/t/SKILL.md": ""}, []),
        ({"b.md": markdown()}, ["misplaced-skill-file"]),
        ({"sea/b/SKILL.md": markdown()}, ["misplaced-skill-file"]),
    ],
)
def test_a_path_may_be_one_skill(project, beside, codes):
    files = {f"tides/{path}": text for path, text in (beside | {"SKILL.md": markdown()}).items()}
    assert project.create(options="paths = ['tides']", files=files).codes() == codes


@pytest.mark.parametrize("path", ["data/guides", "data/guides/a"])
def test_a_note_names_the_target_that_keeps_skills_in_place(project, path):
    options = f"paths = ['src/demo/{path}']\n"
    project.create(options=options, files={"src/demo/data/guides/a/SKILL.md": markdown()})
    [note] = project.report().find_notes()
    project.create(options=options + note.fix.split("`")[1])
    assert project.report().find_notes() == []
    assert "demo/data/guides/a/SKILL.md" in project.shipped()
