import os
import sys

import pytest

from support.docs import copy_of
from support.projects import commit, python


@pytest.fixture(autouse=True)
def _keep_to_the_test_s_folder(tmp_path, monkeypatch):
    for name in ("HATCH_DATA_DIR", "HATCH_CACHE_DIR", "PRE_COMMIT_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


@pytest.fixture
def clone(tmp_path):
    return copy_of(".", tmp_path / "clone")


@pytest.fixture(scope="session")
def urls(tmp_path_factory):
    clone = copy_of(".", tmp_path_factory.mktemp("published") / "clone")
    commit(clone)
    python("-m", "hatchling", "build", "-t", "wheel", cwd=clone)
    return {
        "path": clone,
        "git": f"git+file://localhost{clone}",
        "wheel": next(clone.glob("dist/*.whl")).as_uri(),
    }
