"""What the checks know about a skill's surroundings: its bundle and its project."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from unicodedata import normalize

from hatch_skills._discovery.project.config import Dependencies
from hatch_skills._discovery.results import BundleContents
from hatch_skills._model.limits import MARKDOWN_BYTES
from hatch_skills._model.names import parent, with_ancestors


@dataclass
class CheckContext:
    """What a check may know beyond the skill itself."""

    contents: BundleContents = field(default_factory=BundleContents)
    dependencies: Dependencies | None = None
    """The project's dependencies, or None if they are not known."""
    other_paths: Collection[str] = ()
    """The paths outside `contents` that a link may also lead to."""
    can_share: bool = True
    """Whether the skills can have shared files."""

    @cached_property
    def reachable(self) -> set[str]:
        """The bundle paths of the files and folders that a model can open from any skill."""
        from hatch_skills._model.skill import POLICY_FILE, allows_model_invocation

        paths = [*self.contents.shared_files(), *self.other_paths]
        for skill in self.contents.skills:
            policy = skill.resources.get(POLICY_FILE)
            if allows_model_invocation(
                skill.frontmatter, policy.read(MARKDOWN_BYTES) if policy else b""
            ):
                paths += skill.files_by_path()
        return with_folders(paths)


def with_folders(paths: Iterable[str]) -> set[str]:
    """Return the paths and their parent folders, in NFC since editors and file systems differ."""
    known = {normalize("NFC", path) for path in paths}
    return known | with_ancestors(set(map(parent, known)) - {""})
