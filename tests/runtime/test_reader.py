"""The `install` fixture runs each of these on a folder, a zip and an editable install."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from hatch_skills import SkillError, create_skill, load_skills
from support.platforms import is_executable
from support.projects import markdown, module, tree

SKILLS = {
    "units.md": markdown("Use for units.", "\n  Give both.\n", license="MIT").replace("\n", "\r\n"),
    "sea/tides/SKILL.md": markdown(name="tides", allowed_tools="[Read]", metadata="{v: 1.10}"),
    "sea/tides/references/table.md": "high 06:10\n",
    "sea/tides/references/wide.txt": "é".encode("utf-16"),
    "sea/tides/references/map.png": b"\x89PNG\0",
    "sea/tides/references/ports/north.md": "north",
    "sea/tides/fetch.sh": "#!/bin/sh\n",
    "__init__.py": "TONE = 'Be brief'",
    "style.py": module("a-style", "f'{TONE}: {N}'", "from . import TONE\nfrom ..limits import N"),
}


@pytest.fixture
def demo(project, install):
    project.create(SKILLS, files={"src/demo/limits.py": "N = 50"})
    (project.folder / "sea/tides/fetch.sh").chmod(0o755)
    install(project)


@pytest.mark.usefixtures("demo")
def test_every_format_reads_back():
    skills = load_skills("demo")
    assert list(skills) == ["a-style", "tides", "units"]
    style, tides, units = skills.values()
    assert units.description == "Use for units."
    assert units.instructions == "Give both."
    assert units.license == "MIT"
    assert units.files == ()
    assert units.origin == "src/demo/skills/units.md (package demo)"
    assert style.instructions == "Be brief: 50"
    assert style.origin == "src/demo/skills/style.py (package demo)"
    assert tides.allowed_tools == ("Read",)
    assert tides.metadata == {"v": "1.10"}
    assert tides.references == {"table.md": "high 06:10\n", "wide.txt": "é"}
    assert tides.files[:3] == ("fetch.sh", "references/map.png", "references/ports/north.md")
    assert tides.read_bytes("references/map.png") == b"\x89PNG\0"
    with pytest.raises(SkillError, match="has no file"):
        tides.read_bytes("../units/SKILL.md")
    with pytest.raises(KeyError, match="Did you mean 'tides'"):
        skills["tide"]
    assert skills.get("tide") is None
    assert "tide" not in skills
    assert skills.verify() is None
    assert load_skills(sys.modules["demo"]) == load_skills("demo.limits") == skills


@pytest.mark.usefixtures("demo")
def test_a_private_directory_and_the_tools():
    mine = create_skill(name="units", description="Mine.", instructions="Knots.")
    skills = load_skills("demo", config=[mine])
    with skills.as_directory() as folder:
        assert tree(folder) == {
            f"{skill.name}/{path}": skill.read_bytes(path)
            for skill in skills.values()
            for path in ("SKILL.md", *skill.files)
        }
        assert is_executable(folder / "tides/fetch.sh")
        assert not is_executable(folder / "tides/SKILL.md")
        (folder / "tides/references/table.md").write_text("scribbled")
    assert not folder.exists()
    load_skill, read_skill_file, search_skills = skills.tools()
    assert load_skill("units") == "Knots."
    assert read_skill_file("tides", "table.md") == "high 06:10\n"
    assert "- tides:" in search_skills("north")


@pytest.mark.usefixtures("demo")
def test_many_threads_on_first_use():
    barrier = Barrier(16)

    def first_use(_):
        barrier.wait()
        skills = load_skills("demo")
        texts = [(skill.instructions, dict(skill.references)) for skill in skills.values()]
        return texts, [hit.skill.name for hit in skills.search("high")]

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(first_use, range(16)))
    assert results == [results[0]] * 16
    assert results[0][1] == ["tides"]
    assert pickle.loads(pickle.dumps(load_skills("demo"))) == load_skills("demo")


@pytest.mark.parametrize("has_init", [False, True])
def test_modules_import_from_anywhere_and_the_package_keeps_its_attribute(
    project, install, has_init
):
    files = {
        "one/a.py": module("a", "f'{__name__} {X}'", "from ._shared import X"),
        "two/_shared.py": "X = 1",
        "src/demo/__init__.py": "skills = ['mine']",
    } | ({"two/__init__.py": ""} if has_init else {})
    install(
        project.create(options="paths = ['one', 'two']\ntarget = '.agents/skills'", files=files)
    )
    assert load_skills("demo")["a"].instructions == "demo.skills.a 1"
    assert sys.modules["demo"].skills == ["mine"]


def test_a_package_may_load_its_skills_as_it_is_imported(project, install):
    init = "from hatch_skills import load_skills\nN = 3\nskills = load_skills(__name__)"
    skill = module("a", "str(N)", "from .. import N")
    install(project.create({"a.py": skill}, files={"src/demo/__init__.py": init}))
    assert load_skills("demo")["a"].instructions == "3"
    assert sys.modules["demo"].skills == load_skills("demo")


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("import missing_library\nskill = 1", "ModuleNotFoundError: .*missing_library"),
        ("raise SystemExit(3)\nskill = 1", "SystemExit"),
        ("skill = 'text'", "of type str"),
        (module("x").replace("'x'", "'A'.lower()"), "Two skills are called 'a'"),
        (module("x", before="import hatch_skills\nhatch_skills.load_skills('demo')"), "circular"),
    ],
    ids=range(5),
)
def test_a_module_that_fails(project, install, code, says):
    install(project.create({"a.md": markdown(), "b.py": code}))
    with pytest.raises(SkillError, match=says) as error:
        load_skills("demo")
    assert "b.py (package demo)" in str(error.value)


@pytest.mark.parametrize("editable", [False, True])
def test_a_namespace_package(project, on_path, editable):
    options = "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']"
    project.create({"a.md": markdown()}, options, {"src/demo/agent.py": ""}, package=None)
    on_path(project.install(editable))
    assert list(load_skills("demo")) == ["a"]
