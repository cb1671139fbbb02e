"""The cost of `check_skills`, beside the command in a subprocess."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import generate
from measure import Cost, command, medians, ms, snippet

from hatch_skills import SkillSet

# A server has checked an upload before, so its imports are done.
_SETUP = """
from hatch_skills import check_skills
check_skills({{"a.md": "---\\ndescription: A.\\n---\\nGo."}})
upload = open({path!r}, "rb").read()
"""


def upload_rows(
    scratch: Path, real: list[Path], counts: tuple[int, int], runs: int
) -> Iterator[tuple[str, str]]:
    """Time the skill with the most files in the first `real` folder, or else a generated one."""
    generate.typical_skills(generated := scratch / "one", 1)
    skills = SkillSet.from_path(real[0] if real else generated)
    skill = max(skills.values(), key=lambda each: len(each.files))
    (one := scratch / "one.zip").write_bytes(skill.to_zip())
    contenders = {
        "call": partial(_check, one),
        "command": partial(command, "hatch_skills", "check", str(one), cwd=scratch),
    }
    call, subprocess = (cost.seconds for cost in medians(contenders, runs).values())
    yield (
        f"`check_skills` of a zip of one skill with {len(skill.files) + 1} files",
        f"{ms(call)}: {subprocess / call:.0f} times as fast as the command ({ms(subprocess)})",
    )

    contenders = {}
    for count in counts:
        generate.typical_skills(folder := scratch / str(count), count)
        archive = shutil.make_archive(str(folder), "zip", folder)
        contenders[str(count)] = partial(_check, Path(archive))
    few, many = (cost.seconds for cost in medians(contenders, runs).values())
    yield (
        f"From {counts[0]:,} to {counts[1]:,} skills in the zip",
        f"time {many / few:.1f} times ({ms(few)} to {ms(many)})",
    )


def _check(upload: Path) -> Cost:
    setup = _SETUP.format(path=str(upload))
    return snippet("assert check_skills(upload).skills", upload.parent, setup)
