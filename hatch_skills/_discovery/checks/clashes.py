"""Finds things that would land on each other, once a package's folders are merged."""

from collections.abc import Iterator

from hatch_skills._discovery.results import Contents, MarkdownSkill, ModuleSkill
from hatch_skills._discovery.scan.file_names import case_clash
from hatch_skills._model.names import case_folded
from hatch_skills._model.problems import Code, Problem


def with_clashes(contents: Contents, problems: list[Problem]) -> list[Problem]:
    clashes = [*_duplicate_names(contents), *_path_clashes(contents)]
    # `units/notes.md` beside `units.md` is one mistake, and the error says it best.
    return clashes + [
        problem
        for problem in problems
        if problem.code != Code.EMPTY_FOLDER.code
        or not any(clash.path.startswith(f"{problem.path}/") for clash in clashes)
    ]


def _duplicate_names(contents: Contents) -> Iterator[Problem]:
    first: dict[str, str] = {}
    named: list[MarkdownSkill | ModuleSkill] = [*contents.skills, *contents.modules]
    for skill in named:
        filename = skill.file.display_path
        if skill.name and (other := first.setdefault(skill.name, filename)) != filename:
            yield Code.DUPLICATE_NAME(
                filename,
                f"the name {skill.name!r} is already taken by {other}",
                "rename one of the two skills, or add one to the hook's `exclude`",
            )


def _path_clashes(contents: Contents) -> Iterator[Problem]:
    skills = {case_folded(skill.name): skill for skill in contents.skills}
    loose = [(f"{module.stem}.py", module.file) for module in contents.modules] + contents.extras
    taken: dict[str, tuple[str, str]] = {}
    for path, file in sorted(loose, key=lambda each: len(each[0])):
        key = case_folded(path)
        above = (key[:end] for end, char in enumerate(f"{key}/") if char == "/")
        if skill := skills.get(key.partition("/")[0]):
            yield Code.PATH_CLASH(
                file.display_path,
                f"it would land inside the skill {skill.name!r} ({skill.file.display_path})",
                f"if it belongs to that skill, keep both in one folder with {skill.name}/SKILL.md; "
                "if not, rename one",
            )
        elif other := next((taken[each] for each in above if each in taken), None):
            if other[0] != path and case_folded(other[0]) == key:
                yield case_clash(file.display_path, other[1])
            else:
                yield Code.PATH_CLASH(
                    file.display_path, f"it would land on the same path as {other[1]}", "rename one"
                )
        else:
            taken[key] = path, file.display_path
