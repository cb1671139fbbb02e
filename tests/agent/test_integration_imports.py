import pytest

from support.projects import python

FRAMEWORKS = {"pydantic_ai": "pydantic_ai", "langchain": "langchain", "openai_agents": "agents"}


@pytest.mark.parametrize("module", FRAMEWORKS)
def test_without_its_framework_an_integration_names_its_extra(module):
    code = f"import sys; sys.modules[{FRAMEWORKS[module]!r}] = None\n"
    code += f"import hatch_skills.integrations.{module}"
    said = python("-c", code, check=False).stderr.splitlines()[-1]
    assert "MissingExtraError" in said
    assert f"`{module.replace('_', '-')}`" in said


def test_importing_the_package_imports_no_integration_and_no_tools():
    modules = python("-c", "import sys, hatch_skills; print(*sys.modules)").stdout.split()
    costly = ("asyncio", "logging", "hatch_skills.integrations", *FRAMEWORKS.values())
    assert set(modules).isdisjoint(costly)
