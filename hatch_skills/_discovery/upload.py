"""Reads the skills of an upload, and words their problems for a customer."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.checks.modules import file_imports_reader
from hatch_skills._discovery.classify import written_as_skill
from hatch_skills._discovery.discover import make_report, run_checks
from hatch_skills._discovery.folder import FolderReader, TopSkillFile
from hatch_skills._discovery.modes import Mode
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.project.tree import is_named_for_skills, parent
from hatch_skills._discovery.results import (
    BundleContents,
    Directory,
    DiscoveredBundle,
    Location,
    MarkdownSkill,
    Report,
)
from hatch_skills._discovery.scan.ignored import summarize_paths
from hatch_skills._discovery.scan.memory import MemoryFile, MemoryWalker
from hatch_skills._model.invocation import bound_tools
from hatch_skills._model.names import ancestors, is_skill_file
from hatch_skills._model.problems import Code, Problem

Files = Mapping[str, MemoryFile]

# GitHub names the folder of its zip after the repository and a branch, a tag or a commit.
_GITHUB_SKILL = re.compile(r"[^/]+-(?:main|master|v?\d+\.[\w.]+|[0-9a-f]{7,40})/SKILL\.md")

# The (cause, fix) of the problems that would speak of a build. An empty text stays as it is.
_FOR_A_CUSTOMER = {
    Code.DUPLICATE_NAME.code: ("", "give one of them another name, or remove it"),
    Code.HIDDEN_SKILL.code: (
        "this skill is left out, because a folder's name starts with `_` or `.`",
        "rename the folder, or remove it",
    ),
    Code.LIMIT.code: ("", "leave out what the model does not need"),
    Code.MISPLACED_SKILL.code: ("a flat skill in a category is left out", ""),
    Code.WINDOWS_NAME.code: ("Windows cannot hold a file or a folder of this name", ""),
}


def discover_upload(files: Files) -> Report:
    """Read and check an upload. The report's bundle has only the skills that have no error."""
    top = _skills_folder(files)
    start = f"{top}/" if top else ""
    inside = {path[len(start) :]: file for path, file in files.items() if path.startswith(start)}
    lone_skills = {path for path in inside if not top and _GITHUB_SKILL.fullmatch(path)}
    contents = BundleContents()
    reader = FolderReader(MemoryWalker(inside), contents, Mode.UPLOAD, lone_skills=lone_skills)
    reader.read(Directory(top, top, top), top=TopSkillFile.OWNS_FOLDER)

    outside = [path for path in files if not path.startswith(start)]
    found = [*reader.problems(), *_unused_tools(contents.skills)]
    found += _left_out(contents, outside, {each.path for each in found})
    contents.extras = []
    context = CheckContext(contents, can_share=False)
    problems = list(map(_reworded, run_checks(contents, found, context)))
    bundle = DiscoveredBundle("", [], SKILLS, contents)
    report = make_report([bundle], problems, Path(), context=context)
    contents.skills = _without_faulty(contents.skills, report.errors)
    if contents.skills or report.errors:
        return report
    fix = "add a folder with a SKILL.md, or a name.md file that starts with frontmatter"
    return report.with_problems([Code.NO_SKILLS(".", "no skill was found", fix)])


def _skills_folder(files: Files) -> str:
    """Return the folder that is left after passing through those that only wrap the skills."""
    packaged = {parent(path) for path in files if is_skill_file(path.rpartition("/")[2])}
    with_pages = {parent(path) for path, file in files.items() if _is_flat_skill(path, file)}
    # A page with a description may just as well be a site's, or a plugin's command.
    holders = {parent(folder) for folder in packaged}
    holders.update(filter(is_named_for_skills, with_pages))
    holders = holders or with_pages or set(map(parent, files))
    chains = [["", *reversed([each, *ancestors(each)])] for each in holders]
    top = ""
    for folders in zip(*chains, strict=False):
        if len(set(folders)) > 1:
            break
        top = folders[0]
        if top in packaged or top in with_pages:
            break
    return top


def _is_flat_skill(path: str, file: MemoryFile) -> bool:
    name = path.rpartition("/")[2]
    is_page = name.lower().endswith(".md") and not is_skill_file(name)
    return is_page and written_as_skill(name, file.at(Location(path, path, path)))


def _left_out(contents: BundleContents, outside: list[str], named: set[str]) -> Iterator[Problem]:
    """Name the files that belong to no skill, unless their paths are `named` already."""
    shared = {file.display_path for file in contents.shared_files().values()}
    others = list(outside)
    for _, file in contents.extras:
        path = file.display_path
        if path in shared:
            cause = "an uploaded skill cannot share files, so this one is left out"
            yield Code.LEFT_OUT(path, cause, "copy it into each skill that needs it")
        elif path.endswith(".py") and file_imports_reader(file):
            cause = "code in an upload is never imported, so this module gives no skill"
            yield Code.LEFT_OUT(path, cause, "write the skill as Markdown")
        elif path not in named:
            others.append(path)
    if others:
        cause = f"no skill has {summarize_paths(sorted(others))}, which is therefore left out"
        fix = "if a skill needs a file, move it into that skill's folder"
        yield Code.NOT_A_SKILL(others[0] if len(others) == 1 else ".", cause, fix)


def _unused_tools(skills: list[MarkdownSkill]) -> Iterator[Problem]:
    for skill in skills:
        if tools := bound_tools(skill.frontmatter):
            cause = f"an uploaded skill brings no tools, so it does not get {', '.join(tools)}"
            yield skill.problem_at("metadata", Code.UNBOUND_TOOL, cause, "remove that key")


def _without_faulty(skills: list[MarkdownSkill], errors: list[Problem]) -> list[MarkdownSkill]:
    places = {place for error in errors for place in (error.path, *ancestors(error.path))}
    if errors:
        places.add("")  # A skill at the top owns every file.
    sound = []
    for skill in skills:
        main = skill.file.display_path
        if (parent(main) if skill.kind == "packaged" else main) not in places:
            sound.append(skill)
    return sound


def _reworded(problem: Problem) -> Problem:
    cause, fix = _FOR_A_CUSTOMER.get(problem.code, ("", ""))
    return problem._replace(cause=cause or problem.cause, fix=fix or problem.fix)
