"""The one type that every skill has, wherever it came from."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from hatch_skills._model.files import File, FileSource, files_in, in_memory
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.invocation import POLICY_FILE, allows_model_invocation
from hatch_skills._model.log import warn_once
from hatch_skills._model.names import SKILL_FILE, split_tools
from hatch_skills._model.text import decode, did_you_mean, with_lf
from hatch_skills.exceptions import SkillError, UnknownFileError

_NO_FOLDER = SkillsFolder()


class Skill:
    """Guidance that a model loads when it is relevant. Immutable, and safe across threads.

    Get one from `load_skills` or `create_skill`: the constructor is private.
    """

    __slots__ = (
        "_folder", "_frontmatter", "_instructions", "_kind", "_model_invocable", "_origin",
        "_references", "_source",
    )  # fmt: skip

    def __init__(
        self,
        frontmatter: dict[str, Any],
        source: FileSource,
        origin: str,
        kind: str = "created",
        folder: SkillsFolder = _NO_FOLDER,
    ) -> None:
        self._frontmatter = frontmatter
        self._source = source
        self._origin = origin
        self._kind = kind
        self._folder = folder
        # Two threads may both fill these; they compute the same value.
        self._instructions: str | None = None
        self._model_invocable: bool | None = None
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
                    if path.rpartition("/")[0] == "references" and file_of(self, path).is_text()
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
        """Every scalar is text. `frontmatter` has booleans and nested values as typed."""
        metadata: Mapping[str, Any] = _read_only(_as_text(self._frontmatter.get("metadata", {})))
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
    def model_invocable(self) -> bool:
        """False if the skill opts out of use by a model, which hides it from catalog and tools."""
        if self._model_invocable is None:
            try:
                policy = self.read_bytes(POLICY_FILE) if POLICY_FILE in self._source else b""
            except SkillError as error:
                warn_once(f"{error} Until then the skill is hidden from the model.")
                return False
            self._model_invocable = allows_model_invocation(self._frontmatter, policy)
        return self._model_invocable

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
        return self._folder.package

    def directory(self) -> Path:
        """Return a real folder that holds the skill, valid until the process ends.

        It has the wheel's layout, so `../_shared` and `../other-skill` are there. Do not write to
        it: it is the installed package's own folder, or a copy that other callers get too.
        """
        return self._folder.directory(self.name, self._source)

    def read_bytes(self, path: str) -> bytes:
        """The content of `SKILL.md` or of one of `files`."""
        return file_of(self, path).read()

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
            and all(
                file_of(self, path).digest() == file_of(other, path).digest() for path in self.files
            )
        )

    def __hash__(self) -> int:
        return hash((self.name, self.description))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._folder.unpickler is not None:
            return self._folder.unpickler, (self.name,)
        source = in_memory(files_of(self))
        return Skill, (self._frontmatter, source, self._origin, self._kind, self._folder.detached)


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
    return Skill(skill._frontmatter, skill._source, stand_in._origin, "module", stand_in._folder)


def frontmatter_of(skill: Skill) -> dict[str, Any]:
    return skill._frontmatter


def source_of(skill: Skill) -> FileSource:
    return skill._source


def folder_of(skill: Skill) -> SkillsFolder:
    return skill._folder


def files_of(skill: Skill) -> dict[str, File]:
    """Return every file of a skill, `SKILL.md` among them."""
    return files_in(skill._source, describe(skill))


def file_of(skill: Skill, path: str) -> File:
    listing = skill._source.listing()
    if not isinstance(path, str) or path not in listing:
        hint = did_you_mean(str(path), listing)
        raise UnknownFileError(f"The {describe(skill)} has no file {path!r}.{hint}")
    return File(skill._source, path, describe(skill))


def describe(skill: Skill) -> str:
    return f"skill {skill.name!r} from {skill.origin}"


def summary_of(skill: Skill) -> str:
    """Return what a model knows of a skill before loading it: the description and `when_to_use`."""
    more = skill._frontmatter.get("when_to_use") or skill._frontmatter.get("when-to-use")
    if not more:
        return skill.description
    texts = (
        each.strip()
        for each in (more if isinstance(more, list) else [more])
        if isinstance(each, str)
    )
    return " ".join([skill.description, *filter(None, texts)])


def read_body(skill: Skill) -> str:
    """Everything below the frontmatter, untrimmed."""
    # Checked frontmatter holds no `---`, so finding its end takes no YAML parser.
    parts = with_lf(skill.read_text(SKILL_FILE)).split("---", 2)
    if len(parts) < 3 or parts[0]:
        raise SkillError(
            f"{SKILL_FILE} of {describe(skill)} has lost its frontmatter. Reinstall it."
        )
    return parts[2].removeprefix("\n")


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _read_only(value: Any) -> Any:
    """A view that equals the value and cannot change it. Sorted, as a manifest has it."""
    if isinstance(value, dict):
        return MappingProxyType({key: _read_only(value[key]) for key in sorted(value)})
    if isinstance(value, list):
        return [_read_only(item) for item in value]
    return value
