"""What `init` takes for today's wheel is what the real backends build."""

import sys

import pytest
from uv import find_uv_bin

from hatch_skills._tasks.init.guard import _wheel_on_disk
from hatch_skills._tasks.init.toml_file import Configuration
from support.adoption import CASES
from support.projects import members, run, write


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_predicted_wheel_is_the_real_one(tmp_path, case):
    root = write(tmp_path / "project", case.files)
    assert _wheel_on_disk(Configuration(root)) == set(case.wheel)
    run(
        find_uv_bin(),
        "build",
        "--wheel",
        "--python",
        sys.executable,
        cwd=root,
        check=bool(case.wheel),
    )
    names = (name for wheel in root.glob("dist/*.whl") for name in members(wheel))
    files = {name for name in names if ".dist-info/" not in name and not name.endswith("/")}
    assert files == set(case.wheel)
