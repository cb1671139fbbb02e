"""The skills of one package or folder, before any module skill is imported."""

from collections.abc import Mapping

from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.skill import Skill
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import SkillError


class Bundle(SkillsFolder):
    def __init__(self, package: str | None, target: str) -> None:
        super().__init__(package, target)
        self.folders: list[Traversable] = []
        """Where the files really are."""
        self.markdown_skills: dict[str, Skill] = {}
        self.modules: dict[str, Skill] = {}
        """A stand-in for each module skill, by the module's name. It has no content."""

    def __len__(self) -> int:
        return len(self.markdown_skills) + len(self.modules)

    def indexed_skills(self) -> Mapping[str, Skill]:
        return self.markdown_skills

    def report_problems(self) -> None:
        """Raise the errors of discovery and log its warnings. A built bundle has neither."""

    def _skill(self, frontmatter: dict[str, str], files: FileSource, kind: str, path: str) -> Skill:
        origin = f"{path} (package {self.package})" if self.package else path
        return Skill(frontmatter, files, origin, kind, self)

    def _add_module(self, stem: str, literals: Mapping[str, str], path: str) -> None:
        frontmatter = {"name": f"{stem}.py", "description": "", **literals}
        self.modules[stem] = self._skill(frontmatter, _NotImported(path), "module", path)


class _NotImported(FileSource):
    def __init__(self, path: str) -> None:
        self._path = path

    def __contains__(self, path: str) -> bool:
        return False

    def listing(self) -> Mapping[str, FileInfo]:
        raise SkillError(why_not_rendered(self._path))


def why_not_rendered(origin: str) -> str:
    return (
        f"{origin} is a module skill, and rendering it would run its code. "
        "Install the package, and give its import name as the source."
    )
