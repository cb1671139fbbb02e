"""Each process of a build imports only what it uses."""

import pytest

import hatch_skills
from support.projects import markdown, python


def modules_after(project, call):
    code = f"import sys, hatchling.build\nhatchling.build.{call}\nprint(*sys.modules)"
    return set(python("-c", code, cwd=project.create({"a.md": markdown()}).root).stdout.split())


@pytest.mark.parametrize("target", ["sdist", "wheel", "editable"])
def test_asking_for_requirements_imports_only_the_hook(project, target):
    modules = modules_after(project, f"get_requires_for_build_{target}()")
    assert {name for name in modules if name.startswith("hatch_skills.")} == {
        "hatch_skills._hatch",
        "hatch_skills._hatch.hook",
        "hatch_skills.exceptions",
        "hatch_skills.hooks",
    }
    assert "yaml" not in modules


@pytest.mark.parametrize("target", ["sdist", "wheel"])
def test_a_plain_build_imports_neither_the_reader_nor_code_for_rare_cases(project, target):
    modules = modules_after(project, f"build_{target}('dist')")
    assert "hatch_skills._discovery.discover" in modules
    assert ("hatch_skills._hatch.sdist" in modules) == (target == "sdist")
    assert not modules & {
        "hatch_skills._agent",
        "hatch_skills._discovery.checks.modules",
        "hatch_skills._discovery.checks.scripts",
        "hatch_skills._discovery.forced",
        "hatch_skills._discovery.frontmatter.repair",
        "hatch_skills._discovery.scan.link_advice",
        "hatch_skills._model.skill",
        "hatch_skills._runtime",
    }


def test_the_public_names_show_before_their_first_use():
    names = python("-c", "import hatch_skills; print(*dir(hatch_skills))").stdout.split()
    assert set(names) >= {*hatch_skills.__all__, "exceptions"}
