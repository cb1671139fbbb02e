"""Builds the search index that a wheel can carry."""

from hatch_skills._discovery.files import FolderFiles
from hatch_skills._discovery.results import DiscoveredBundle
from hatch_skills._model.problems import Code, FatalProblemError
from hatch_skills._model.skill import Skill
from hatch_skills.exceptions import SkillError


def search_index(bundle: DiscoveredBundle) -> bytes | None:
    """Return None if the package has only module skills, whose text the build cannot know."""
    skills = [
        Skill(each.frontmatter, FolderFiles.of_skill(each), each.file.display_path)
        for each in sorted(bundle.contents.skills, key=lambda each: each.name)
    ]
    errors: list[str] = []
    try:
        from hatch_skills._search.index import Index

        data = Index.build(skills, errors).dump() if skills else None
    except SkillError as error:
        errors.append(str(error))
    if errors:
        cause = f"the search index cannot be built: {errors[0]}"
        raise FatalProblemError(
            Code.BUILD_IO("pyproject.toml", cause, "or turn `search-index` off")
        )
    return data
