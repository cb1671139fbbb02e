"""Reads the skills of an upload, and words their problems for a customer."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.checks.reader_imports import file_imports_reader
from hatch_skills._discovery.classify import written_as_skill
from hatch_skills._discovery.discover import make_report, run_checks
from hatch_skills._discovery.folder_reader import FolderReader, TopSkillFile
from hatch_skills._discovery.frontmatter.split import declares_skill_key
from hatch_skills._discovery.modes import Mode
from hatch_skills._discovery.project.packages import SKILLS
from hatch_skills._discovery.project.tree import is_named_for_skills
from hatch_skills._discovery.results import (
    BundleContents,
    Directory,
    DiscoveredBundle,
    Location,
    MarkdownSkill,
    Report,
    SourceFile,
)
from hatch_skills._discovery.scan.ignored import summarize_paths
from hatch_skills._discovery.scan.memory import MemoryFile, MemoryWalker
from hatch_skills._model.names import SKILL_FILE, ancestors, basename, is_skill_file, parent
from hatch_skills._model.problems import Code, Problem
from hatch_skills._model.skill import bound_tools

Files = Mapping[str, MemoryFile]

# GitHub names the folder of its zip after the repository and a branch, a tag or a commit.
_GITHUB_FOLDER = re.compile(r".+-(?:main|master|develop|v?\d+\.[\w.-]+|[0-9a-f]{7,40})")
# Their pages have a description too, and are no skills.
_OTHER_PAGES = {"agents", "commands", "docs"}

# The (cause, fix) of the problems that would speak of a build. An empty text stays as it is.
_FOR_A_CUSTOMER = {
    Code.CRLF_SCRIPT.code: ("", "save it with LF line ends"),
    Code.DUPLICATE_NAME.code: ("", "both are left out, so rename or remove one"),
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
    top = _top_folder(files)
    start = f"{top}/" if top else ""
    inside = {path[len(start) :]: file for path, file in files.items() if path.startswith(start)}
    contents = BundleContents()
    reader = FolderReader(MemoryWalker(inside), contents, Mode.UPLOAD)
    # With no path of its own, the top lends no name to a skill.
    reader.read(Directory("", top, top), top=TopSkillFile.OWNS_FOLDER)

    outside = [file.at(Location(p, p, p)) for p, file in files.items() if not p.startswith(start)]
    found = [*reader.problems(), *_skill_problems(contents.skills, top)]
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


def _top_folder(files: Files) -> str:
    """Return the folder that is left after passing through those that only wrap the skills."""
    packaged, with_pages = _folders_with_skills(files)
    around_all = _common_folder(map(parent, files))
    if around_all in packaged and _GITHUB_FOLDER.fullmatch(around_all):
        return around_all
    # Beside packaged skills, a page with a description counts only in a folder named for skills.
    holders = {*map(parent, packaged), *filter(is_named_for_skills, with_pages)} or with_pages
    top = _common_folder(holders) if holders else parent(around_all)
    return next((each for each in reversed(_path_to(top)) if each in with_pages), top)


def _folders_with_skills(files: Files) -> tuple[set[str], set[str]]:
    """Return the folders of the packaged skills, and the folders that hold flat skills."""
    packaged, with_pages = set(), set()
    for path, file in files.items():
        name, source = basename(path), file.at(Location(path, path, path))
        if name == SKILL_FILE or (is_skill_file(name) and declares_skill_key(source)):
            packaged.add(parent(path))
        elif _is_flat_skill(source):
            with_pages.add(parent(path))
    return packaged, with_pages


def _common_folder(folders: Iterable[str]) -> str:
    return posixpath.commonpath(list(set(folders)) or [""])


def _path_to(folder: str) -> list[str]:
    """Return a folder and those above it, up to the upload's top."""
    return [folder, *ancestors(folder), ""]


def _is_flat_skill(file: SourceFile) -> bool:
    name = basename(file.display_path)
    return name.lower().endswith(".md") and not is_skill_file(name) and written_as_skill(name, file)


def _left_out(
    contents: BundleContents, outside: list[SourceFile], named: set[str]
) -> Iterator[Problem]:
    """Name the files that belong to no skill, unless they lie at or below a `named` path."""
    shared = {file.display_path for file in contents.shared_files().values()}
    others = []
    for file in [*outside, *(extra for _, extra in contents.extras)]:
        path = file.display_path
        if not named.isdisjoint([path, *ancestors(path)]):
            continue
        if problem := _why_it_is_missed(file, is_shared=path in shared):
            yield problem
        else:
            others.append(path)
    if others:
        cause = f"only skills are kept, and not {summarize_paths(sorted(others))}"
        fix = "a skill is a folder with a SKILL.md: move into it whatever it needs"
        yield Code.NOT_A_SKILL(others[0] if len(others) == 1 else ".", cause, fix)


def _why_it_is_missed(file: SourceFile, is_shared: bool) -> Problem | None:
    """Return a warning for a file outside any skill that its author surely wants."""
    path = file.display_path
    if is_shared:
        cause = "an uploaded skill cannot share files, so this one is left out"
        return Code.LEFT_OUT(path, cause, "copy it into each skill that needs it")
    if path.endswith(".py") and file_imports_reader(file):
        cause = "code in an upload is never imported, so this module gives no skill"
        return Code.LEFT_OUT(path, cause, "write the skill as Markdown")
    if _is_flat_skill(file) and _OTHER_PAGES.isdisjoint(path.split("/")):
        cause = "this page is left out, because it is not among the other skills"
        return Code.LEFT_OUT(path, cause, "if it is a skill, move it beside them")
    return None


def _skill_problems(skills: list[MarkdownSkill], top: str) -> Iterator[Problem]:
    for skill in skills:
        if tools := bound_tools(skill.frontmatter):
            cause = f"an uploaded skill brings no tools, so it does not get {', '.join(tools)}"
            yield skill.problem_at("metadata", Code.UNBOUND_TOOL, cause, "remove that key")
        if parent(skill.file.display_path) != top:
            continue
        # A SKILL.md at the top owns every file, which may surprise the author of a repository.
        for path, file in skill.resources.items():
            if path.endswith(f"/{SKILL_FILE}"):
                cause = f"it lies inside the skill {skill.name!r}, so it is only a file of that one"
                yield Code.NOT_A_SKILL(file.display_path, cause, "upload it on its own")


def _without_faulty(skills: list[MarkdownSkill], errors: list[Problem]) -> list[MarkdownSkill]:
    """Drop each skill that has an error in one of its files, or a name that another has too."""
    places = set()
    for error in errors:
        places.update(_path_to(error.path))
    names = Counter(skill.name for skill in skills)
    sound = []
    for skill in skills:
        main = skill.file.display_path
        own_path = parent(main) if skill.kind == "packaged" else main
        if own_path not in places and names[skill.name] == 1:
            sound.append(skill)
    return sound


def _reworded(problem: Problem) -> Problem:
    cause, fix = _FOR_A_CUSTOMER.get(problem.code, ("", ""))
    return problem._replace(cause=cause or problem.cause, fix=fix or problem.fix)
