"""`check dist/* --against .` on real builds by other backends."""

import json
import sys

import pytest
from uv import find_uv_bin

from support.docs import blocks
from support.projects import markdown, run, write

SKILLS = {
    "src/demo/__init__.py": "",
    "src/demo/skills/a/SKILL.md": markdown(name="a"),
    "src/demo/skills/a/assets/form.txt": "Form",
    "src/demo/skills/b/SKILL.md": markdown("Use for b.", name="b"),
}
LEFT_OUT = "['src/demo/skills/b/SKILL.md', 'src/demo/skills/a/assets/form.txt']"
# For each: its module, the settings of a sound project, and those that lose two files.
BACKENDS = {
    "setuptools": (
        "setuptools.build_meta",
        "[tool.setuptools.package-data]\ndemo = ['skills/**']",
        "[tool.setuptools.package-data]\ndemo = ['skills/a/*', 'skills/a/.*']",
    ),
    "pdm-backend": ("pdm.backend", "", f"[tool.pdm.build]\nexcludes = {LEFT_OUT}"),
    "uv_build": ("uv_build", "", f"[tool.uv.build-backend]\nsource-exclude = {LEFT_OUT}"),
}


def problems(cli, root, backend, settings, files):
    system = f"[build-system]\nrequires = ['{backend}']\nbuild-backend = '{BACKENDS[backend][0]}'\n"
    write(
        root,
        files | {"pyproject.toml": f"{system}[project]\nname = 'demo'\nversion = '1'\n{settings}"},
    )
    run(find_uv_bin(), "build", "--python", sys.executable, cwd=root)
    archives = sorted(root.glob("dist/demo*"))
    status, output, _ = cli("check", "--strict", "--json", *archives, "--against", root)
    rows = json.loads(output)["problems"]
    assert len(archives) == 2
    assert status == bool(rows)
    return sorted((row["code"], row["path"].partition("skills/")[2]) for row in rows)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_sound_project_is_quiet(cli, tmp_path, backend):
    assert problems(cli, tmp_path, backend, BACKENDS[backend][1], SKILLS) == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_what_was_left_out_and_what_got_in(cli, tmp_path, backend):
    files = SKILLS | {"src/demo/skills/a/.env": "KEY=1"}
    expected = [
        ("not-shipped", "a/assets/form.txt"),
        ("not-shipped", "b/SKILL.md"),
        ("secret-shipped", "a/.env"),
    ]
    assert problems(cli, tmp_path, backend, BACKENDS[backend][2], files) == sorted(expected * 2)


def test_the_line_for_ci_in_the_docs(cli, tmp_path, urls):
    problems(cli, tmp_path, "uv_build", "", SKILLS)
    [line] = [block.text for block in blocks("docs/libraries.md") if block.language == "sh"]
    done = run("sh", "-c", line.replace("/path/to/hatch-skills", urls["wheel"]), cwd=tmp_path)
    assert done.stdout.count("2 skills, 0 errors, 0 warnings") == 2
