"""The turn that each recipe's fake model takes: catalog, load, read, run, answer."""

from support.docs import blocks, copy_of
from support.projects import Project, markdown, write

CALLS = [
    ("load_skill", {"name": "severe-weather"}),
    (
        "read_skill_file",
        {"name": "severe-weather", "path": "shelter.md", "start_line": 1, "end_line": None},
    ),
    (
        "run_skill_script",
        {
            "name": "feels-like",
            "path": "scripts/feels_like.py",
            "args": ["${SKILL_DIR}/assets/readings.csv"],
            "stdin": None,
        },
    ),
]
ANSWER = "Go indoors."


def sample_wheel(folder):
    """The sample agent, with a description that looks like a template, and a hidden skill."""
    root = copy_of("sample_agent", folder / "sample_agent")
    hidden = markdown("Deploys.", disable_model_invocation="true")
    write(
        root / "weather_agent/skills",
        {"api.md": markdown("Use for /users/{id}."), "deploy.md": hidden},
    )
    return Project(root).wheel()


def run_recipe(*sections, page="recipes", **names):
    for block in blocks(f"docs/{page}.md"):
        if block.section in ("", *sections):
            exec(block.text, names)
    return names


def assert_the_model_saw_each_step(seen):
    marks = ["/users/{id}", "Say what to do first", "skylights", "-20,wind chill"]
    assert [sum(mark in request for mark in marks) for request in seen] == [1, 2, 3, 4]
    assert "Deploys" not in seen[0]
