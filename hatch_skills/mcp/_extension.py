"""The Skills extension for an MCP server."""

import base64
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote, unquote

from hatch_skills._agent.toolbox import Toolbox
from hatch_skills._agent.tools import RUN
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import SKILL_FILE, basename
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runner.protocol import AsyncRunner, Runner
from hatch_skills._runtime.skillset import SkillSet
from hatch_skills.exceptions import MissingExtraError, SkillError
from hatch_skills.mcp._limits import fit_to_limits
from hatch_skills.mcp._media_types import media_type_of

try:
    import mcp_types
    from anyio import to_thread
    from mcp.extensions.skills import types
    from mcp.extensions.skills.server import Skills
    from mcp.server.extension import ToolBinding
    from mcp.shared.exceptions import MCPError

    from hatch_skills.mcp._tools import bind
except ImportError as error:
    raise MissingExtraError(
        "Serving skills over MCP needs the extra `mcp` of hatch-skills, and Python 3.11. "
        'Install what it adds with: pip install "mcp[skills]>=2.4.1,<3"'
    ) from error

_SCHEME = "skill://"


def skills_extension(
    skills: SkillSet, *, tools: bool = True, runner: Runner | AsyncRunner | None = None
) -> Skills:
    """Return the Skills extension for `MCPServer(name, extensions=[...])`.

    With `tools`, it also adds `load_skill`, `read_skill_file` and `search_skills`, for clients that
    lack the extension. A `runner` adds `run_skill_script`.
    Files are read when they are asked for.
    """
    toolbox = Toolbox(skills, skills.search, runner)
    return _SkillSetExtension(toolbox, [name for name in toolbox.names() if tools or name == RUN])


class _SkillSetExtension(Skills):
    def __init__(self, toolbox: Toolbox, tools: list[str]) -> None:
        skills = toolbox.skills
        super().__init__(list_skills=self._list, get_skill=self._get, read_directory=self._children)
        self._served = {skill.name: skill for skill in fit_to_limits(skills.values())}
        written_names = dict(zip(self._served, skills, strict=True))
        self._tools = [bind(toolbox, tool, written_names) for tool in tools]

    def tools(self) -> Sequence[ToolBinding]:
        return self._tools

    async def list_resources(self, ctx: object) -> list[mcp_types.Resource]:
        return [
            _file(skill, path)
            for skill in self._served.values()
            for path in content_of(skill).files()
        ]

    async def read_resource(
        self, ctx: object, params: mcp_types.ReadResourceRequestParams
    ) -> mcp_types.ReadResourceResult | None:
        skill, path = self._locate(params.uri)
        if skill is None or path not in content_of(skill).files():
            return None
        data = await _off_loop(lambda: skill.read_bytes(path))
        return mcp_types.ReadResourceResult(contents=[_contents(params.uri, path, data)])

    async def _list(self, ctx: object, params: object) -> types.ListSkillsResult:
        entries = await _off_loop(lambda: list(map(_entry, self._served.values())))
        return types.ListSkillsResult(skills=entries)

    async def _get(self, ctx: object, params: types.GetSkillRequestParams) -> types.GetSkillResult:
        skill, path = self._locate(params.uri)
        if skill is None or path != SKILL_FILE:
            raise MCPError(mcp_types.INVALID_PARAMS, f"There is no skill at {params.uri}")
        return types.GetSkillResult(skill=await _off_loop(lambda: _entry(skill)))

    async def _children(
        self, ctx: object, params: types.ReadResourceDirectoryRequestParams
    ) -> types.ReadResourceDirectoryResult:
        skill, folder = self._locate(params.uri)
        prefix = f"{folder}/" if folder else ""
        children = {}
        paths = sorted(content_of(skill).files()) if skill else []
        for path in paths:
            if skill and path.startswith(prefix):
                name, deeper, _ = path[len(prefix) :].partition("/")
                children[name] = _folder(skill, prefix + name) if deeper else _file(skill, path)
        if not children:
            raise MCPError(mcp_types.INVALID_PARAMS, f"There is no directory at {params.uri}")
        return types.ReadResourceDirectoryResult(resources=list(children.values()))

    def _locate(self, uri: str) -> tuple[Skill | None, str]:
        name, _, path = uri.removeprefix(_SCHEME).partition("/")
        return self._served.get(name) if uri.startswith(_SCHEME) else None, unquote(path)


def _entry(skill: Skill) -> types.Skill:
    """Describe a skill for MCP. Files without a manifest may change, so are hashed each time."""
    resources = []
    for path, file in sorted(content_of(skill).files().items()):
        try:
            size, digest = (
                (file.info.size, file.info.sha256) if file.info.sha256 else file.measure()
            )
        except SkillError as error:
            warn_once(str(error))  # One deleted file must not fail the list of all skills.
            continue
        resource = types.SkillResource(uri=_uri(skill, path), digest=f"sha256:{digest}", size=size)
        resources.append(resource)
    uri = _uri(skill, SKILL_FILE)
    return types.Skill(uri=uri, frontmatter=content_of(skill).frontmatter, resources=resources)


async def _off_loop(read: Callable[[], Any]) -> Any:
    try:
        return await to_thread.run_sync(read)
    except SkillError as error:
        raise MCPError(mcp_types.INTERNAL_ERROR, str(error)) from error


def _uri(skill: Skill, path: str) -> str:
    return f"{_SCHEME}{skill.name}/" + quote(path, safe="/!$&'()*+,;=:@")


def _file(skill: Skill, path: str) -> mcp_types.Resource:
    is_main = path == SKILL_FILE
    return mcp_types.Resource(
        uri=_uri(skill, path),
        name=skill.name if is_main else basename(path),
        description=skill.description if is_main else None,
        mime_type=media_type_of(path),
        size=content_of(skill).file(path).info.size,
    )


def _folder(skill: Skill, path: str) -> mcp_types.Resource:
    name = basename(path)
    return mcp_types.Resource(uri=_uri(skill, path), name=name, mime_type="inode/directory")


def _contents(
    uri: str, path: str, data: bytes
) -> mcp_types.TextResourceContents | mcp_types.BlobResourceContents:
    # The client encodes text as UTF-8 again to check the digest, so anything else must be a blob.
    text = data.decode("utf-8", "replace")
    if "\0" not in text and text.encode() == data:
        media_type = media_type_of(path) or "text/plain"
        return mcp_types.TextResourceContents(uri=uri, mime_type=media_type, text=text)
    media_type = media_type_of(path) or "application/octet-stream"
    blob = base64.b64encode(data).decode()
    return mcp_types.BlobResourceContents(uri=uri, mime_type=media_type, blob=blob)
