import subprocess
import sys
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from hatch_skills import LocalRunner, SkillSet
from support.projects import markdown, write
from support.tools import by_name


def test_nothing_that_a_model_sends_starts_an_unlisted_file(tmp_path, monkeypatch):
    scripts = ["a/go.py", "a/s/go.py", "b/go.py", "hid/go.py", "out/go.py", "_s/go.py", "_go.py"]
    files = dict.fromkeys(scripts, "") | {
        f"{name}/SKILL.md": markdown() for name in ("a", "b", "out")
    }
    write(tmp_path / "skills", files | {"hid/SKILL.md": markdown(disable_model_invocation="true")})
    workspace = write(tmp_path / "workspace", {"go.py": ""})
    everything = SkillSet.from_path(tmp_path / "skills")
    skills = SkillSet(skill for skill in everything.values() if skill.name != "out")
    run = by_name(skills.tools(runner=LocalRunner(workspace, allow_external=True))).run_skill_script
    root = skills["a"].directory().parent
    allowed = {root / "a/go.py", root / "a/s/go.py", root / "b/go.py"}
    started, attempts = [], []

    def popen(command, *arguments, **options):
        started.append((command, options))
        raise OSError("Seen enough")

    monkeypatch.setattr(subprocess, "Popen", popen)
    pieces = [
        "..",
        ".",
        "a",
        "b",
        "s",
        "hid",
        "out",
        "_s",
        "{baseDir}",
        "${SKILL_DIR}",
        "-c",
        "\0",
        "",
    ]
    folders = st.lists(st.sampled_from([*pieces, str(root), str(workspace)]), max_size=4)
    ends = st.sampled_from(["go.py", "_go.py", "go", "go.py; sh", "SKILL.md"])
    paths = st.builds(lambda s, f, e: s.join([*f, e]), st.sampled_from("/\\."), folders, ends)
    anything = paths | st.text(max_size=8)

    @settings(max_examples=1000)
    @given(
        st.sampled_from(["a", "a", "b", "hid", "out", "../hid", "_s"]) | anything,
        anything,
        st.none() | anything | st.lists(anything | st.integers(), max_size=3),
    )
    def holds(name, path, args):
        started.clear()
        assert isinstance(run(name, path, args), str)
        for (program, script, *_), options in started:
            assert program == sys.executable
            assert Path(script) in allowed
            assert not options.keys() & {"shell", "executable"}
            attempts.append(Path(script))

    holds()
    assert {root / "a/go.py", root / "b/go.py"} <= set(attempts)
