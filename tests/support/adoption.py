"""Projects to run `init` on, each with the wheel that its own backend builds."""

from typing import NamedTuple

from support.projects import markdown

URL = "git+https://example.invalid/hatch-skills"

BARE = '[project]\nname = "demo"\nversion = "1.0"\n'
HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n' + BARE
UV = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n' + BARE
WHEEL = "[tool.hatch.build.targets.wheel]\n"
SDIST = "[tool.hatch.build.targets.sdist]\n"
NO_PACKAGE = "no importable package"


class Case(NamedTuple):
    files: dict[str, str]
    wheel: list[str]
    """The files before `init`. None at all if the project does not build."""
    refusal: str


def case(pyproject, shipped, unshipped=(), refusal=""):
    """The files are given by path if they are empty, and else as a mapping."""
    texts = [
        each if isinstance(each, dict) else dict.fromkeys(each, "") for each in (shipped, unshipped)
    ]
    wheel = [path.removeprefix("src/") for path in shipped]
    return Case({"pyproject.toml": pyproject} | texts[0] | texts[1], wheel, refusal)


def stubs(pyproject):
    return pyproject.replace('"demo"', '"demo-stubs"')


PACKAGE = "src/demo/__init__.py"
SKILL = {PACKAGE: "", "src/demo/skills/a/SKILL.md": markdown(name="a")}

CASES = {
    "setuptools, a package": case(BARE, [PACKAGE, "src/demo/py.typed"], ["src/demo/a.txt"]),
    "setuptools, two modules": case(BARE, [PACKAGE, "src/helper.py"], refusal="lack helper.py"),
    "setuptools, two modules that Hatch is told of": case(
        f"{BARE}{WHEEL}only-include = ['src']\nsources = ['src']", [PACKAGE, "src/helper.py"]
    ),
    "setuptools, a namespace": case(BARE, [PACKAGE, "src/acme/b/c.py"], refusal="lack acme/b/c.py"),
    "setuptools, ignored by git": case(
        BARE, [PACKAGE, "src/demo/_v.py"], {".gitignore": "_v.py"}, "lack demo/_v.py"
    ),
    "setuptools, flat": case(BARE, ["demo/__init__.py"], ["tests/a.py", "main.py", "_old/a.py"]),
    "setuptools, flat with stubs": case(
        BARE, ["demo/__init__.py", "demo-stubs/__init__.pyi"], ["docs/a.py"], "lack demo-stubs/"
    ),
    "setuptools, too many to build": case(BARE, [], ["demo/__init__.py", "notebooks/a.py"]),
    "setuptools, one module": case(BARE, ["demo.py"], ["noxfile.py"], NO_PACKAGE),
    "setuptools, no version": case(
        BARE.replace('version = "1.0"', 'dynamic = ["version"]'), [PACKAGE], refusal="`version`"
    ),
    "hatchling, one module": case(HATCH, ["demo.py"], refusal=NO_PACKAGE),
    "hatchling, stubs": case(
        f"{stubs(HATCH)}{WHEEL}packages = ['demo-stubs']",
        ["demo-stubs/__init__.pyi"],
        refusal=NO_PACKAGE,
    ),
    "hatchling, a broken skill": case(
        HATCH, SKILL | {"src/demo/skills/b/SKILL.md": "---\nname: b\n---\n"}, refusal="description"
    ),
    "hatchling, a file that the hook withholds": case(
        HATCH, SKILL | {"src/demo/skills/a/.env": "KEY=1"}, refusal="leave out demo/skills/a/.env"
    ),
    "hatchling, skills outside the wheel": case(
        HATCH, [PACKAGE], {"guides/skills/a/SKILL.md": markdown()}, 'paths = ["guides/skills"]'
    ),
    "hatchling, a first skill that would not ship": case(
        f"{HATCH}{WHEEL}exclude = ['*.md']", [PACKAGE], refusal="no skill to list"
    ),
    "hatchling, a first skill that the sdist would lack": case(
        f"{HATCH}{SDIST}exclude = ['*.md']", [PACKAGE], refusal="sdist would lack"
    ),
    "hatchling, skills that the sdist lacks": case(
        f"{HATCH}{SDIST}exclude = ['skills']", SKILL, refusal="sdist would lack"
    ),
    "hatchling, one of two skills that the sdist lacks": case(
        f"{HATCH}{SDIST}exclude = ['b']", SKILL | {"src/demo/skills/b/SKILL.md": markdown(name="b")}
    ),
    "uv_build, stubs": case(stubs(UV), ["src/demo-stubs/__init__.pyi"], refusal=NO_PACKAGE),
    "uv_build, stubs with a skill": case(
        stubs(UV),
        {"src/demo-stubs/__init__.pyi": "", "src/demo-stubs/skills/a/SKILL.md": markdown(name="a")},
    ),
    "uv_build, a namespace": case(
        f"{UV}[tool.uv.build-backend]\nnamespace = true",
        ["src/demo/a/__init__.py"],
        ["src/helper.py"],
    ),
    "uv_build, a dependency by URL": case(
        f"{UV}[project.optional-dependencies]\na = ['b @ https://example.invalid/b-1.zip']",
        [PACKAGE],
    ),
}
