"""The one type that every skill has, wherever it came from."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import IO, Any, NamedTuple

from hatch_skills._model.files import FileInfo, FileSource, MemoryFiles, measure
from hatch_skills._model.names import SKILL_FILE, split_tools
from hatch_skills._model.text import decode, did_you_mean, is_text, with_lf
from hatch_skills.exceptions import SkillError, UnknownFileError


class Skill:
    """Guidance that a model loads when it is relevant. Immutable, and safe across threads.

    Get one from `load_skills` or `create_skill`: the constructor is private.
    """

    __slots__ = (
        "_frontmatter", "_instructions", "_kind", "_origin", "_package", "_references", "_source",
        "_unpickler",
    )  # fmt: skip

    def __init__(
        self,
        frontmatter: dict[str, Any],
        source: FileSource,
        origin: str,
        kind: str = "created",
        package: str | None = None,
        unpickler: "Callable[[str], Skill] | None" = None,
    ) -> None:
        self._frontmatter = frontmatter
        self._source = source
        self._origin = origin
        self._kind = kind
        self._package = package
        self._unpickler = unpickler
        # Two threads may both fill these; they compute the same value.
        self._instructions: str | None = None
        self._references: Mapping[str, str] | None = None

    @property
    def name(self) -> str:
        name: str = self._frontmatter["name"]
        return name

    @property
    def description(self) -> str:
        """When to use the skill."""
        description: str = self._frontmatter["description"]
        return description

    @property
    def instructions(self) -> str:
        """The body of `SKILL.md`, trimmed, with LF line ends."""
        if self._instructions is None:
            self._instructions = read_body(self).strip()
        return self._instructions

    @property
    def references(self) -> Mapping[str, str]:
        """The text files directly under `references/`, by file name."""
        if self._references is None:
            self._references = MappingProxyType(
                {
                    path.removeprefix("references/"): self.read_text(path)
                    for path in self.files
                    if path.rpartition("/")[0] == "references" and is_text_file(self, path)
                }
            )
        return self._references

    @property
    def files(self) -> tuple[str, ...]:
        """The sorted paths of every file but `SKILL.md`."""
        return tuple(sorted(path for path in self._source.listing() if path != SKILL_FILE))

    @property
    def frontmatter(self) -> Mapping[str, Any]:
        """The whole frontmatter, keys outside the specification included."""
        frontmatter: Mapping[str, Any] = _read_only(self._frontmatter)
        return frontmatter

    @property
    def metadata(self) -> Mapping[str, Any]:
        metadata: Mapping[str, Any] = _read_only(self._frontmatter.get("metadata", {}))
        return metadata

    @property
    def license(self) -> str | None:
        return self._frontmatter.get("license")

    @property
    def compatibility(self) -> str | None:
        return self._frontmatter.get("compatibility")

    @property
    def allowed_tools(self) -> tuple[str, ...]:
        return split_tools(self._frontmatter.get("allowed-tools", ""))

    @property
    def origin(self) -> str:
        """Where the skill came from, for people to read."""
        return self._origin

    @property
    def kind(self) -> str:
        """How the skill was written: "flat", "packaged", "module", or "created" from values."""
        return self._kind

    @property
    def package(self) -> str | None:
        """The import name of the package that ships the skill, if one does."""
        return self._package

    def read_bytes(self, path: str) -> bytes:
        """The content of `SKILL.md` or of one of `files`."""
        with open_file(self, path) as stream:
            return stream.read()

    def read_text(self, path: str) -> str:
        """Like `read_bytes`, decoded. Line ends stay as they are."""
        try:
            return decode(self.read_bytes(path))
        except UnicodeDecodeError:
            raise SkillError(
                f"{path!r} of {describe(self)} is not UTF-8 or UTF-16 text. Use read_bytes()."
            ) from None

    def __repr__(self) -> str:
        return f"<Skill {self.name!r} from {self._origin}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Skill):
            return NotImplemented
        return self is other or (
            (self._frontmatter, self.files) == (other._frontmatter, other.files)
            and self.instructions == other.instructions
            and all(digest_of(self, path) == digest_of(other, path) for path in self.files)
        )

    def __hash__(self) -> int:
        return hash((self.name, self.description))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._unpickler is not None:
            return self._unpickler, (self.name,)
        listing = self._source.listing()
        contents = {path: self.read_bytes(path) for path in listing}
        executable = frozenset(path for path, info in listing.items() if info.executable)
        source = MemoryFiles(contents, executable)
        return Skill, (self._frontmatter, source, self._origin, self._kind, self._package)


class SearchHit(NamedTuple):
    """A skill that a search found, and the passage that matched."""

    skill: Skill
    path: str
    """The file that the snippet is from."""
    score: float
    """Higher is better. It compares only with the other hits of the same search."""
    snippet: str


# The rest of the package needs more of a skill than users do. These functions give it that
# without widening the public class.


def shipped_as(skill: Skill, stand_in: Skill) -> Skill:
    """Return the skill that a module made, with the provenance of the module's stand-in."""
    provenance = stand_in._origin, stand_in._kind, stand_in._package, stand_in._unpickler
    return Skill(skill._frontmatter, skill._source, *provenance)


def frontmatter_of(skill: Skill) -> dict[str, Any]:
    return skill._frontmatter


def source_of(skill: Skill) -> FileSource:
    return skill._source


def listing_of(skill: Skill) -> Mapping[str, FileInfo]:
    return skill._source.listing()


def describe(skill: Skill) -> str:
    return f"skill {skill.name!r} from {skill.origin}"


def is_model_invocable(skill: Skill) -> bool:
    flag = skill._frontmatter.get("disable-model-invocation")
    return flag is None or str(flag).lower() not in ("true", "yes", "on")


def read_body(skill: Skill) -> str:
    """Everything below the frontmatter, untrimmed."""
    # Checked frontmatter holds no `---`, so finding its end takes no YAML parser.
    parts = with_lf(skill.read_text(SKILL_FILE)).split("---", 2)
    if len(parts) < 3 or parts[0]:
        raise SkillError(
            f"{SKILL_FILE} of {describe(skill)} has lost its frontmatter. Reinstall it."
        )
    return parts[2].removeprefix("\n")


@contextmanager
def open_file(skill: Skill, path: str) -> Iterator[IO[bytes]]:
    """Open a listed file. A failure to open or read it is a `SkillError`."""
    listing = listing_of(skill)
    if not isinstance(path, str) or path not in listing:
        hint = did_you_mean(str(path), listing)
        raise UnknownFileError(f"The {describe(skill)} has no file {path!r}.{hint}")
    try:
        with skill._source.open(path) as stream:
            yield stream
    except SkillError:
        raise
    # Folders, zips and their decompressors share no narrower base class.
    except Exception as error:
        missing = isinstance(error, FileNotFoundError | KeyError)
        cause = "the file is missing" if missing else str(error)
        raise SkillError(
            f"Cannot read {path!r} of {describe(skill)}: {cause}. "
            "Restore the file, or reinstall the package."
        ) from error


def chunks_of(skill: Skill, path: str) -> Iterator[bytes]:
    """For copying: unlike within `open_file`, a failure to write stays the caller's own."""
    with open_file(skill, path) as stream:
        while chunk := stream.read(1 << 18):
            yield chunk


def is_text_file(skill: Skill, path: str) -> bool:
    with open_file(skill, path) as stream:
        return is_text(stream)


def digest_of(skill: Skill, path: str) -> str:
    """A file's SHA-256: the manifest's if there is one."""
    if recorded := listing_of(skill)[path].sha256:
        return recorded
    with open_file(skill, path) as stream:
        return measure(stream)[1]


def _read_only(value: Any) -> Any:
    """A view that equals the value and cannot change it. Sorted, as a manifest has it."""
    if isinstance(value, dict):
        return MappingProxyType({key: _read_only(value[key]) for key in sorted(value)})
    if isinstance(value, list):
        return [_read_only(item) for item in value]
    return value
