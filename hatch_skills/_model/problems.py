"""What can be wrong with an author's files, as data."""

from collections.abc import Iterable
from enum import Enum
from typing import Literal, NamedTuple

from hatch_skills._model.text import printable

Severity = Literal["error", "warning", "note"]


class Problem(NamedTuple):
    """Something that is wrong with a file. `str()` gives the text that the command prints."""

    path: str
    line: int | None
    severity: Severity
    code: str
    cause: str
    fix: str

    @property
    def place(self) -> str:
        return printable(self.path if self.line is None else f"{self.path}:{self.line}")

    @property
    def label(self) -> str:
        return f"{self.severity}[{self.code}]"

    @property
    def advice(self) -> str:
        return "  fix: " + "\n       ".join(map(printable, self.fix.split("\n")))

    def as_warning(self) -> "Problem":
        return self._replace(severity="warning")

    def __str__(self) -> str:
        return f"{self.place}: {self.label}: {printable(self.cause)}\n{self.advice}"


class Code(Enum):
    """Every problem code, with its severity. Call a member to report a problem of its kind."""

    AGENT_ERROR = "agent-error", "error"
    BAD_ARCHIVE = "bad-archive", "error"
    BAD_NAME = "bad-name", "error"
    BAD_OPTION = "bad-option", "error"
    BAD_PATH = "bad-path", "error"
    BAD_PROJECT = "bad-project", "error"
    BAD_QUERIES = "bad-queries", "error"
    BROKEN_SCRIPT = "broken-script", "error"
    BUILD_IO = "build-io", "error"
    CASE_CLASH = "case-clash", "error"
    CHANGED_DURING_BUILD = "changed-during-build", "error"
    DUPLICATE_KEY = "duplicate-key", "error"
    DUPLICATE_NAME = "duplicate-name", "error"
    ENCODING = "encoding", "error"
    FILE_NAME = "file-name", "error"
    FRONTMATTER_SYNTAX = "header-syntax", "error"
    FULL_WIDTH_COLON = "full-width-colon", "error"
    LIMIT = "limit", "error"
    MISPLACED_SKILL_FILE = "misplaced-skill-file", "error"
    MISSING_IMPORT = "missing-import", "error"
    MISSING_REQUIREMENT = "missing-requirement", "error"
    MODULE_CALL = "module-call", "error"
    MODULE_IMPORT = "module-import", "error"
    MODULE_SYNTAX = "module-syntax", "error"
    MODULE_WITHOUT_SKILL = "module-without-skill", "error"
    NOT_A_MAPPING = "not-a-mapping", "error"
    NOT_SHIPPED = "not-shipped", "error"
    NOT_TRIGGERED = "not-triggered", "error"
    NO_DESCRIPTION = "no-description", "error"
    NO_FRONTMATTER = "no-header", "error"
    NO_PACKAGE = "no-package", "error"
    NO_SKILLS = "no-skills", "error"
    PATH_CLASH = "path-clash", "error"
    SECRET_SHIPPED = "secret-shipped", "error"
    SKILLS_MODULE_CLASH = "skills-module-clash", "error"
    TAB_INDENT = "tab-indent", "error"
    TEXT_ABOVE_FRONTMATTER = "text-above-header", "error"
    UNCLOSED_FRONTMATTER = "unclosed-header", "error"
    UNREADABLE = "unreadable", "error"
    UNSUPPORTED_HATCHLING = "unsupported-hatchling", "error"
    WITHHELD_FILE = "withheld-file", "error"
    WRONGLY_TRIGGERED = "wrongly-triggered", "error"
    WRONG_TYPE = "wrong-type", "error"

    # The `LOSSES`.
    LFS_POINTER = "lfs-pointer", "error"
    MISPLACED_SKILL = "misplaced-skill", "error"
    NOT_SELECTED = "not-selected", "error"
    SYMLINK = "symlink", "error"
    UNFETCHED_SUBMODULE = "unfetched-submodule", "error"

    BAD_REQUIREMENT = "bad-requirement", "warning"
    BANNER_COMMENT = "banner-comment", "warning"
    BINARY_REFERENCE = "binary-reference", "warning"
    BROKEN_LINK = "broken-link", "warning"
    CONFLICT_MARKERS = "conflict-markers", "warning"
    CRLF_SCRIPT = "crlf-script", "warning"
    EMPTY_BODY = "empty-body", "warning"
    EMPTY_FOLDER = "empty-folder", "warning"
    GIT_REFUSED = "git-refused", "warning"
    HASH_IN_DESCRIPTION = "hash-in-description", "warning"
    HIDDEN_SKILL = "hidden-skill", "warning"
    HIDDEN_TEXT = "hidden-text", "warning"
    HOOK_NOT_SET = "hook-not-set", "warning"
    INVISIBLE_SPACE = "invisible-space", "warning"
    JOINED_VALUE = "joined-value", "warning"
    KEY_CASE = "key-case", "warning"
    LEFT_OUT = "left-out", "warning"
    LONG_COMPATIBILITY = "long-compatibility", "warning"
    LONG_DESCRIPTION = "long-description", "warning"
    NAME_MISMATCH = "name-mismatch", "warning"
    NON_ASCII_NAME = "non-ascii-name", "warning"
    NOT_IN_SDIST = "not-in-sdist", "warning"
    NO_RUNTIME_DEPENDENCY = "no-runtime-dependency", "warning"
    SECRET_FILE = "secret-file", "warning"
    SPECIAL_FILE = "special-file", "warning"
    UNBOUND_TOOL = "unbound-tool", "warning"
    UNDECLARED_REQUIREMENT = "undeclared-requirement", "warning"
    UNGUARDED_SDIST = "unguarded-sdist", "warning"
    UNQUOTED_VALUE = "unquoted-value", "warning"
    WINDOWS_NAME = "windows-name", "warning"

    ARGUMENT_PLACEHOLDER = "argument-placeholder", "note"
    BARE_DEPENDENCY = "bare-dependency", "note"
    DEAD_LINK = "dead-link", "note"
    DIFFERS_FROM_SOURCE = "differs-from-source", "note"
    DUPLICATE_DESCRIPTION = "duplicate-description", "note"
    FORCED_IGNORED = "forced-ignored", "note"
    LONG_BODY = "long-body", "note"
    LONG_PATH = "long-path", "note"
    MISSING_FILE = "missing-file", "note"
    MISTYPED_KEY = "mistyped-key", "note"
    MOVED_SKILLS = "moved-skills", "note"
    NAMESAKE = "namesake", "note"
    NESTED_METADATA = "nested-metadata", "note"
    NOT_A_SKILL = "not-a-skill", "note"
    SCRIPT_REQUIREMENT = "script-requirement", "note"
    SCRIPT_SYNTAX = "script-syntax", "note"
    TAG_IN_DESCRIPTION = "tag-in-description", "note"
    TEMPLATE_TEXT = "template-text", "note"
    UNCERTAIN_IMPORT = "uncertain-import", "note"
    UNUSED_FOLDER = "unused-folder", "note"

    def __init__(self, code: str, severity: Severity) -> None:
        self.code, self.severity = code, severity

    def __call__(self, path: str, cause: str, fix: str, line: int | None = None) -> Problem:
        return Problem(path, line, self.severity, self.code, cause, fix)


LOSSES = frozenset(
    each.code
    for each in (
        Code.LFS_POINTER,
        Code.MISPLACED_SKILL,
        Code.NOT_SELECTED,
        Code.SYMLINK,
        Code.UNFETCHED_SUBMODULE,
    )
)
"""The codes for something of the author's that would not reach the agent.

They are errors only in a project that has the hook, and `ignore` can accept them.
"""


class FatalProblemError(Exception):
    """A problem that ends the reading of a file or folder. Discovery goes on with the next."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def sorted_problems(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(
        set(problems), key=lambda each: (each.path, each.line or 0, each.code, each.cause)
    )


def count_by_severity(problems: Iterable[Problem]) -> str:
    """Return a summary such as "1 error, 2 warnings". Notes appear only if there are any."""
    severities = [problem.severity for problem in problems]
    kinds: list[Severity] = ["error", "warning", "note"]
    counts = [counted(severities.count(kind), kind) for kind in kinds]
    return ", ".join(counts if "note" in severities else counts[:2])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
