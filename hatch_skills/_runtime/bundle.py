"""The skills of one package or folder, before any module skill is imported."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from hatch_skills._model.files import FileInfo, FileSource
from hatch_skills._model.folder import SkillsFolder
from hatch_skills._model.names import module_parent
from hatch_skills._model.skill import Skill, content_of
from hatch_skills._runtime.compat import Traversable
from hatch_skills.exceptions import SkillError


class Bundle(SkillsFolder):
    def __init__(self, package: str | None, target: str) -> None:
        super().__init__(package, target)
        self.folders: list[Traversable] = []
        """The real locations of the skills folders."""
        self.markdown_skills: dict[str, Skill] = {}
        self.modules: dict[str, Skill] = {}
        """A stand-in without content for each module skill, by its module name in the package."""
        self.module_folders: dict[str, list[Traversable]] = {}
        """The folders of each subpackage that holds module skills."""

    def __len__(self) -> int:
        return len(self.markdown_skills) + len(self.modules)

    def indexed_skills(self) -> Mapping[str, Skill]:
        return self.markdown_skills

    def directory(self, name: str, files: FileSource, lease: ExitStack | None = None) -> Path:
        if self._holds_folder(name, files):
            return self._private_copy(self._contents(), self.link_base(name), lease)
        return super().directory(name, files, lease)

    def report_problems(self) -> None:
        """Raise the errors of discovery and log its warnings. A built bundle has none."""

    def _skill(self, frontmatter: dict[str, str], files: FileSource, kind: str, path: str) -> Skill:
        origin = f"{path} (package {self.package})" if self.package else path
        return Skill(frontmatter, files, origin, kind, self)

    def _holds_folder(self, name: str, files: FileSource) -> bool:
        """Whether this is one of the bundle's Markdown skills, and has a folder of its own."""
        own = self.markdown_skills.get(name)
        return own is not None and content_of(own).source is files and self.has_own_folder(name)

    def _add_module(
        self, bundle_path: str, literals: Mapping[str, str], path: str, folders: list[Traversable]
    ) -> None:
        folder, _, stem = bundle_path.removesuffix(".py").rpartition("/")
        parent = module_parent(folder)
        known = self.module_folders.setdefault(parent, [])
        known += [each for each in folders if str(each) not in map(str, known)]
        frontmatter = {"name": f"{stem}.py", "description": "", **literals}
        self.modules[f"{parent}.{stem}"] = self._skill(
            frontmatter, _NotImported(path), "module", path
        )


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
