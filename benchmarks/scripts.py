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


_TENANTS = """
import gc, os, pathlib, tempfile
from hatch_skills import LocalRunner, parse_skill
tempfile.tempdir, runner = os.getcwd(), LocalRunner(".", allow_external=True)
for number in range(1, {counts}[-1] + 1):
    files = {{"scripts/a.sh": f"echo {{number}}", "references/a.md": f"{{number:8}}" * 2500}}
    skill = parse_skill("---\\ndescription: Use it.\\n---\\nBody", name="tone", files=files)
    assert runner(skill, "scripts/a.sh").stdout == f"{{number}}\\n"
    if number in {counts}:
        gc.collect()
        print(open("/proc/self/status").read().split("VmRSS:")[1].split()[0])
        print(sum(path.stat().st_blocks for path in pathlib.Path().rglob("*")) // 2)
"""


def tenant_costs(folder: Path, counts: tuple[int, int]) -> list[tuple[float, float]]:
    """Return the MiB of memory and of disk after each count of tenants, who have 20 kB each."""
    folder.mkdir()
    sizes = [int(each) / 1024 for each in output_of(_TENANTS.format(counts=counts), folder).split()]
    return [(sizes[0], sizes[1]), (sizes[2], sizes[3])]
