"""`Skill`, the type of every skill wherever it came from: who may invoke one, and its version."""

import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from hatch_skills._model.content import SkillContent
from hatch_skills._model.files import FileSource, digest_of, in_memory
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import SKILL_FILE, basename, parent, split_tools
from hatch_skills._model.text import decode_leniently
from hatch_skills.exceptions import SkillError

UPLOADED = "uploaded"
"""The `kind` of a skill that is not the application's own, and so gets no tools and no values."""

POLICY_FILE = "agents/openai.yaml"

# The reader has no YAML parser. This finds the key under a top-level `policy`, in either style.
_POLICY = r"""(?ms)^["']?policy["']? *:(.*?)(?:^[^\s}]|\Z)"""
_FORBIDS = r"""(?i)(?:^|[\s{,])["']?allow_implicit_invocation["']? *:\s*["']?(?:false|no|off|0)\b"""
_NO_FOLDER = SkillsFolder()


class Skill:
    """Guidance that a model loads when it is relevant. Immutable, and safe across threads.

    Get one from `load_skills` or `create_skill`: the constructor is private.
    """

    __slots__ = ("_content", "_digest", "_instructions", "_model_invocable", "_references")

    def __init__(
        self,
        frontmatter: dict[str, Any],
        source: FileSource,
        origin: str,
        kind: str = "created",
        folder: SkillsFolder = _NO_FOLDER,
    ) -> None:
        self._content = SkillContent(frontmatter, source, origin, kind, folder)
        # Two threads may both fill these caches; they compute the same value.
        self._digest: str | None = None
        self._instructions: str | None = None
        self._model_invocable: bool | None = None
        self._references: Mapping[str, str] | None = None

    @property
    def name(self) -> str:
        name: str = self._content.frontmatter["name"]
        return name

    @property
    def description(self) -> str:
        """When to use the skill."""
        description: str = self._content.frontmatter["description"]
        return description

    @property
    def instructions(self) -> str:
        """The body of `SKILL.md`, trimmed, with LF line ends."""
        if self._instructions is None:
            self._instructions = self._content.body().strip()
        return self._instructions

    @property
    def references(self) -> Mapping[str, str]:
        """The text files directly under `references/`, by file name."""
        if self._references is None:
            texts = {}
            for path in self.files:
                if parent(path) == "references" and self._content.file(path).is_text():
                    texts[basename(path)] = self.read_text(path)
            self._references = MappingProxyType(texts)
        return self._references

    @property
    def files(self) -> tuple[str, ...]:
        """The sorted paths of every file but `SKILL.md`."""
        return tuple(sorted(path for path in self._content.source.listing() if path != SKILL_FILE))

    @property
    def frontmatter(self) -> Mapping[str, Any]:
        """The whole frontmatter, keys outside the specification included."""
        frontmatter: Mapping[str, Any] = _read_only(self._content.frontmatter)
        return frontmatter

    @property
    def metadata(self) -> Mapping[str, Any]:
        """The `metadata` map, with every scalar as text. `frontmatter` keeps their types."""
        metadata: Mapping[str, Any] = _read_only(
            _as_text(self._content.frontmatter.get("metadata", {}))
        )
        return metadata

    @property
    def license(self) -> str | None:
        return self._content.frontmatter.get("license")

    @property
    def compatibility(self) -> str | None:
        return self._content.frontmatter.get("compatibility")

    @property
    def allowed_tools(self) -> tuple[str, ...]:
        return split_tools(self._content.frontmatter.get("allowed-tools", ""))

    @property
    def bound_tools(self) -> tuple[str, ...]:
        """The names of the application's tools that become available when the skill loads."""
        return () if self.kind == UPLOADED else bound_tools(self._content.frontmatter)

    @property
    def digest(self) -> str:
        """A SHA-256 of the skill's content, in hex. It is the same from a wheel and a checkout."""
        if self._digest is None:
            from hashlib import sha256

            files = sorted(self._content.files().items())
            listing = "".join(f"{path}\0{file.digest()}\n" for path, file in files)
            self._digest = sha256(listing.encode("utf-8", "surrogateescape")).hexdigest()
        return self._digest

    @property
    def model_invocable(self) -> bool:
        """False if the skill opts out of use by a model, which hides it from catalog and tools."""
        if self._model_invocable is None:
            has_policy = POLICY_FILE in self._content.source
            try:
                policy = self.read_bytes(POLICY_FILE) if has_policy else b""
            except SkillError as error:
                warn_once(f"{error} Until then the skill is hidden from the model.")
                return False
            self._model_invocable = allows_model_invocation(self._content.frontmatter, policy)
        return self._model_invocable

    @property
    def origin(self) -> str:
        """Where the skill came from, for people to read."""
        return self._content.origin

    @property
    def kind(self) -> str:
        """How the skill was made: "flat", "packaged", "module", "created" or "uploaded"."""
        return self._content.kind

    @property
    def package(self) -> str | None:
        """The import name of the package that ships the skill, if one does."""
        return self._content.folder.package

    def directory(self) -> Path:
        """Return a real folder that holds the skill, valid until the process ends.

        It has the wheel's layout, so `../_shared` and `../other-skill` are there. Do not write to
        it: it is the installed package's own folder, or a copy that other callers get too.
        """
        return self._content.folder.directory(self.name, self._content.source)

    def to_zip(self) -> bytes:
        """Return a zip of the skill for a hosted skill API: one folder, named as the skill.

        The same content gives the same bytes. The package's shared files are not in it.
        """
        from hatch_skills._model.zips import write_zip

        stream = BytesIO()
        write_zip(self._content, stream)
        return stream.getvalue()

    def read_bytes(self, path: str) -> bytes:
        """The content of `SKILL.md` or of one of `files`."""
        return self._content.file(path).read()

    def read_text(self, path: str) -> str:
        """Like `read_bytes`, decoded. Line ends stay as they are."""
        return self._content.text(path)

    def __repr__(self) -> str:
        return f"<Skill {self.name!r} from {self._content.origin}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Skill):
            return NotImplemented
        return self is other or (
            (self._content.frontmatter, self.files) == (other._content.frontmatter, other.files)
            and self.instructions == other.instructions
            and all(
                self._content.file(path).digest() == other._content.file(path).digest()
                for path in self.files
            )
        )

    def __hash__(self) -> int:
        return hash((self.name, self.description))

    def __reduce__(self) -> tuple[Any, ...]:
        content = self._content
        if content.folder.unpickler is not None:
            return content.folder.unpickler, (self.name,)
        files, folder = in_memory(content.files()), content.folder.detached
        return Skill, (content.frontmatter, files, content.origin, content.kind, folder)


def content_of(skill: Skill) -> SkillContent:
    """Return the inside of a skill, which this package works with and its users do not see."""
    return skill._content


class SearchHit(NamedTuple):
    """A skill that a search found, and the passage that matched."""

    skill: Skill
    path: str
    """The file that the snippet is from."""
    score: float
    """Higher is better. Scores are comparable only within one search."""
    snippet: str


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _read_only(value: Any) -> Any:
    """Return a copy that equals the value, with read-only maps sorted as in a manifest."""
    if isinstance(value, dict):
        return MappingProxyType({key: _read_only(value[key]) for key in sorted(value)})
    if isinstance(value, list):
        return [_read_only(item) for item in value]
    return value


def allows_model_invocation(frontmatter: Mapping[str, Any], policy_file: bytes) -> bool:
    """Whether a model may use a skill, by its frontmatter and by Codex's policy file.

    `policy_file` is the content of `agents/openai.yaml`, or empty if the skill has none.
    """
    if str(frontmatter.get("disable-model-invocation")).lower() in ("true", "yes", "on", "1"):
        return False
    if not policy_file:
        return True
    policy = re.search(_POLICY, re.sub(r"(?m)(?:^|\s)#.*", "", decode_leniently(policy_file)))
    return not (policy and re.search(_FORBIDS, policy[1]))


def allows_user_invocation(frontmatter: Mapping[str, Any]) -> bool:
    return str(frontmatter.get("user-invocable")).lower() not in ("false", "no", "off", "0")


def bound_tools(frontmatter: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the names of the application's tools that a skill asks for."""
    names: list[str] = []
    for key in ("include_tools", "adk_additional_tools"):
        value = frontmatter.get("metadata", {}).get(key)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                names += split_tools(item)
    return tuple(dict.fromkeys(names))


def version_of(skill: Skill) -> str:
    """Return a digest of the skill and of its package's shared files, with executable bits."""
    content = skill._content
    shared = content.folder.shared_files().items()
    facts = [(f"../{path}", (file.digest(), file.info.executable), b"") for path, file in shared]
    programs = sorted(path for path, file in content.files().items() if file.info.executable)
    return digest_of([(skill.digest, programs, b""), *sorted(facts)]).hex()
