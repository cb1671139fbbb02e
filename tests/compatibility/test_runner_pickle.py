"""The stored runner was pickled by b8786e7, whose `LocalRunner` had no `wrap`."""

import pickle
from pathlib import Path

from hatch_skills import create_skill
from support.platforms import posix_only


@posix_only
def test_a_pickled_runner_still_runs():
    runner = pickle.loads(Path(__file__).with_name("local-runner.pickle").read_bytes())
    skill = create_skill(name="a", description="A.", instructions="", files={"go.py": "print(1)"})
    assert runner(skill, "go.py").stdout == "1\n"
