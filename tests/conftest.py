import os
from contextlib import ExitStack
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from hatch_skills._cli import main  # noqa: E402
from hatch_skills._model import log  # noqa: E402
from support.importing import importable  # noqa: E402
from support.platforms import HAS_MCP  # noqa: E402
from support.projects import Project  # noqa: E402
from support.recipes import sample_wheel  # noqa: E402

collect_ignore = [] if HAS_MCP else ["mcp", "compatibility/test_public_surface.py"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# No framework may report to its makers, or look for credentials.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    OTEL_SDK_DISABLED="true",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
)


@pytest.fixture(autouse=True)
def _no_warning_said_yet():
    log._logged.clear()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def on_path():
    """Call it with a folder or a zip to import from there until the test ends."""
    with ExitStack() as stack:
        yield lambda location: stack.enter_context(importable(location))


@pytest.fixture(params=["folder", "zip", "editable"])
def install(request, on_path):
    """Call it with a project to make that importable, in each of the three ways."""

    def install(project):
        form = request.param
        on_path(project.wheel() if form == "zip" else project.install(form == "editable"))

    return install


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Call it with the command's arguments to get an `Outcome`."""

    def cli(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return cli


@pytest.fixture
def weather_agent(tmp_path, on_path):
    on_path(sample_wheel(tmp_path))
