import json
import re

import pytest

from support.projects import markdown, module, python, write


def run_test(source, *arguments, **options):
    done = python(
        "-m", "hatch_skills", "test", source, "--json", *arguments, check=False, **options
    )
    result = json.loads(done.stdout)
    assert result["ok"] == (done.returncode == 0)
    found = result["problems"] + result["notes"]
    return [(each["code"], each["path"].partition("skills/")[2], each["line"]) for each in found]


SOUND = """\
import json, os.path, yaml, demo.limits, beside, scripts.lib.util
from . import relative
try:
    import optional
except ImportError:
    pass
if json.__name__ == "other":
    import conditional
def later():
    import lazy
import sys; sys.path.insert(0, "../../_shared")
import ports
open(__file__ + ".ran", "w")
"""


@pytest.mark.parametrize("form", ["project", "wheel", "package"])
def test_each_kind_of_source(project, form):
    skills = {
        "a/SKILL.md": markdown(),
        "a/scripts/go.py": SOUND,
        "a/scripts/beside.py": "",
        "a/scripts/lib/util.py": "import beside",
        "a/assets/template.py": "import django; {{",
        "a/examples/app.py": "import django",
        "_shared/ports.py": "",
        "m.py": module("m", before="from ..limits import N; print('noise')"),
    }

    def problems():
        if form == "package":
            return run_test("demo", env={"PYTHONPATH": project.install()})
        return run_test(project.wheel() if form == "wheel" else project.root)

    project.create(skills, files={"src/demo/limits.py": "N = 3"})
    assert problems() == []
    broken = {
        "a/bad.py": "\nimport absent",
        "_shared/x.py": "(",
        "n.py": module("n", before="from ..limits import M"),
    }
    write(project.folder, broken | {"o.py": "skill = 1"})
    assert sorted(problems()) == [
        ("broken-script", "_shared/x.py", 1),
        ("missing-import", "a/bad.py", 2),
        ("module-import", "n.py", None),
        ("module-import", "o.py", None),
    ]
    assert list(project.root.parent.rglob("*.ran")) == []


def test_imports_and_requirements(project):
    files = {
        "SKILL.md": markdown(metadata="\n  requires-dist: absent"),
        "edit.py": "import sys\nsys.path.append('vendor')\nimport absent",
        "main.py": "if __name__ == '__main__':\n    from demo.limts import N",
        "root.py": "import tools",
        "requirements.txt": "pytest\npytest<1\nabsent; python_version < '3'\n",
    }
    project.create({f"a/{path}": text for path, text in files.items()}, files={"tools.py": ""})
    assert run_test(".", cwd=project.root) == [
        ("missing-requirement", "a/SKILL.md", None),
        ("missing-import", "a/main.py", 2),
        ("missing-requirement", "a/requirements.txt", 2),
        ("missing-import", "a/root.py", 1),
        ("uncertain-import", "a/edit.py", 3),
    ]


def test_a_computed_name_that_is_taken(project):
    project.create({"a.md": markdown(), "b.py": module("x").replace("'x'", "'A'.lower()")})
    assert run_test(project.root) == [("module-import", "b.py", None)]


def inline(*lines):
    return "".join(f"# {line}\n" for line in ("/// script", *lines, "///"))


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "requirements.txt",
            "host[light]\nhost[heavy]\nhost[all]",
            [("missing-requirement", n) for n in (2, 3)],
        ),
        ("requirements.txt", "\nhost; os_name ~= 'posix'", [("bad-requirement", 2)]),
        (
            "requirements.txt",
            "host \\\n  >=2 \\\n  --hash=sha256:0\n# x \\\nhost\n",
            [("missing-requirement", 1)],
        ),
        ("requirements.txt", "vendor/lib\nlib-1.whl\n.\\lib\n-e ../x\ngit+https://x.invalid/a", []),
        (
            "go.py",
            inline('requires-python = ">=3.99"') + "new syntax",
            [("missing-requirement", 2)],
        ),
        ("go.py", inline('requires-python = "new"'), [("bad-requirement", 2)]),
        (
            "go.py",
            inline('requires-python = ">=3.8"', "a = '''", "///", "'''", 'dependencies = ["gone"]'),
            [("missing-requirement", 6)],
        ),
    ],
    ids=range(7),
)
def test_requirements_are_read_as_their_specifications_say(project, tmp_path, path, text, expected):
    extras = {"light": "packaging", "heavy": "gone", "all": "host[all,heavy]"}
    lines = [f"Requires-Dist: {needs}; extra == '{extra}'" for extra, needs in extras.items()]
    write(
        tmp_path,
        {"site/host-1.dist-info/METADATA": "\n".join(["Name: host", "Version: 1", *lines])},
    )
    project.create({"a/SKILL.md": markdown(), f"a/{path}": text})
    found = run_test(project.root, env={"PYTHONPATH": tmp_path / "site"})
    assert [(code, line) for code, _, line in found] == expected


def test_it_takes_the_flags_of_check(cli, project):
    script = "import sys\nsys.path.append('vendor')\nimport absent"
    root = project.create({"a/SKILL.md": markdown(), "a/edit.py": script}).root
    assert cli("test", root).status == 0
    assert "uncertain-import" not in cli("test", root, "--ignore", "uncertain-import").out
    status, output, _ = cli(
        "test", root, "--error", "uncertain-import", "--output-format", "github"
    )
    assert status == 1
    assert output.startswith("::error title=hatch-skills (uncertain-import),file=")
    assert json.loads(cli("test", root, "--output-format", "json").out)["ok"]


def test_the_advice_for_a_requirement_that_clashes_can_be_followed(project):
    script = inline('dependencies = ["pytest<1", "absent"]') + "import absent"
    project.create({"a/SKILL.md": markdown(), "a/go.py": script})
    command = "-m", "hatch_skills", "test", project.root
    [shebang] = set(re.findall("`(#!.*?)`", python(*command, check=False).stdout))
    write(project.folder, {"a/go.py": f"{shebang}\n{script}"})
    assert python(*command).stdout.count("note[script-requirement]") == 2
    assert "go.py" not in python("-m", "hatch_skills", "check", project.root).stdout


def test_it_says_what_it_did_not_check(cli, tmp_path):
    files = {"SKILL.md": markdown(body="Run `soffice`."), "go.js": "require('absent')", "a.py": ""}
    folder = write(tmp_path / "slides", files)
    status, output, _ = cli("test", folder)
    assert status == 0
    assert "Not checked: what the instructions' commands need" in output
    assert "Not checked: 1 script without the suffix .py: slides/go.js" in output
    assert json.loads(cli("test", folder, "--json").out)["unchecked_scripts"] == ["slides/go.js"]


def test_per_file_ignores_excuse_the_scripts_of_some_paths(project):
    files = {f"{name}/SKILL.md": markdown() for name in "ab"}
    files |= {f"{name}/scripts/go.py": "import absent" for name in "ab"}
    project.create(files, "per-file-ignores.'src/demo/skills/b/' = ['missing-import']")
    assert run_test(project.root) == [("missing-import", "a/scripts/go.py", 1)]
