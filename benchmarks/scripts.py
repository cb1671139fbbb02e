"""The cost of `LocalRunner`, beside a bare `subprocess.run` of the same script."""

from pathlib import Path

import generate
from measure import install, output_of

_TIMED = """
import statistics, subprocess, sys, tempfile, time
from hatch_skills import LocalRunner, load_skills
skills, workspace = load_skills("agent"), tempfile.gettempdir()
run_skill_script = skills.tools(runner=LocalRunner(workspace))[-1]
command = [sys.executable, skills["skill-00000"].directory() / "go.py"]
calls = {{
    lambda: run_skill_script("skill-00000", "go.py"): [],
    lambda: subprocess.run(command, cwd=workspace, capture_output=True, text=True).stdout: [],
}}
for _ in range({runs}):
    for call, times in calls.items():
        began = time.perf_counter()
        assert "hello" in call()
        times.append(time.perf_counter() - began)
print(*map(statistics.median, calls.values()))
"""


def script_times(root: Path, runs: int) -> tuple[float, float]:
    """Return the median seconds through the tool, and bare, of a script that only prints."""
    generate.tiny_skills(folder := generate.project(root), 1, flat=False)
    (folder / "skill-00000/go.py").write_text("print('hello')")
    ours, bare, _ = output_of(_TIMED.format(runs=runs), install(root)).split()
    return float(ours), float(bare)
