"""A deepagents backend as a `Workspace`."""

from typing import Any

from hatch_skills import SkillError, Workspace
from hatch_skills.exceptions import InvalidValueError


def require_backend(backend: object) -> None:
    # A `CompositeBackend` refuses every command if its default is also a `CompositeBackend`.
    if not hasattr(sandbox := _sandbox_of(backend), "execute") or hasattr(sandbox, "default"):
        raise InvalidValueError(
            "`workspace` is the agent's deepagents backend, and it must be one that can execute, "
            f"such as a sandbox or LocalShellBackend, not {type(backend).__name__}."
        )


def sync_workspace(backend: Any) -> Workspace:
    require_backend(backend)
    return Workspace(
        lambda command: _status_and_output(backend.execute(command)),
        lambda path, data: _require_uploaded(_sandbox_of(backend).upload_files([(path, data)])),
    )


def async_workspace(backend: Any) -> Workspace:
    async def run(command: str) -> tuple[int, str]:
        return _status_and_output(await backend.aexecute(command))

    async def write(path: str, data: bytes) -> None:
        _require_uploaded(await _sandbox_of(backend).aupload_files([(path, data)]))

    require_backend(backend)
    return Workspace(run, write)


def _sandbox_of(backend: Any) -> Any:
    """Return the backend that runs commands. A `CompositeBackend` may route uploads elsewhere."""
    return getattr(backend, "default", backend)


def _status_and_output(response: Any) -> tuple[int, str]:
    return response.exit_code or 0, response.output


def _require_uploaded(responses: list[Any]) -> None:
    for response in responses:
        if response.error:
            raise SkillError(f"the upload failed with {response.error}")
