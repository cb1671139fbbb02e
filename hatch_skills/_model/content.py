"""The inside of a `Skill`: its frontmatter, its files and its surroundings. See `content_of`."""

from typing import Any

from hatch_skills._model.files import File, FileSource, files_in
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.text import decode, did_you_mean, with_lf
from hatch_skills.exceptions import SkillError, UnknownFileError


class SkillContent:
    # Start-up creates thousands of these, and a NamedTuple is slower to create.
    __slots__ = ("folder", "frontmatter", "kind", "origin", "source")

    def __init__(
        self,
        frontmatter: dict[str, Any],
        source: FileSource,
        origin: str,
        kind: str,
        folder: SkillsFolder,
    ) -> None:
        self.frontmatter = frontmatter
        self.source = source
        self.origin = origin
        self.kind = kind
        self.folder = folder

    def __str__(self) -> str:
        return f"skill {self.frontmatter['name']!r} from {self.origin}"

    def files(self) -> dict[str, File]:
        """Return every file of the skill, `SKILL.md` among them."""
        return files_in(self.source, str(self))

    def file(self, path: str) -> File:
        listing = self.source.listing()
        if not isinstance(path, str) or path not in listing:
            hint = did_you_mean(str(path), listing)
            raise UnknownFileError(f"The {self} has no file {path!r}.{hint}")
        return File(self.source, path, str(self))

    def text(self, path: str) -> str:
        try:
            return decode(self.file(path).read())
        except UnicodeError:
            raise SkillError(
                f"{path!r} of {self} is not UTF-8 or UTF-16 text. Use read_bytes()."
            ) from None

    def body(self) -> str:
        """Return everything below the frontmatter, untrimmed."""
        # Checked frontmatter holds no `---`, so finding its end takes no YAML parser.
        parts = with_lf(self.text(SKILL_FILE)).split("---", 2)
        if len(parts) < 3 or parts[0]:
            raise SkillError(f"{SKILL_FILE} of {self} has lost its frontmatter. Reinstall it.")
        return parts[2].removeprefix("\n")

    def summary(self) -> str:
        """Return what a model knows before it loads the skill: description and `when_to_use`."""
        description: str = self.frontmatter["description"]
        more = self.frontmatter.get("when_to_use") or self.frontmatter.get("when-to-use")
        if not more:
            return description
        items = more if isinstance(more, list) else [more]
        texts = (item.strip() for item in items if isinstance(item, str))
        return " ".join([description, *filter(None, texts)])
