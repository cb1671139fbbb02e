"""The modes in which a skills folder is read, and how severe a problem is in each.

The manual shows the same rules, in "How sources differ".
"""

from collections.abc import Iterable
from enum import Enum, auto

from hatch_skills._model.problems import LOSSES, Code, Problem


class Mode(Enum):
    """What a skills folder may hold besides well-placed skills."""

    ONLY_SKILLS = auto()
    """Nothing: each page and each module at its top is a skill."""
    KEEP_LAYOUT = auto()
    """Ordinary code, pages without frontmatter and misplaced skills, which ship as plain files."""
    FORCED = auto()
    """Whatever `force-include` brings. A page or a module must show that it is a skill."""
    WITHOUT_HOOK = auto()
    """The same, and a skill under a name that starts with `_` or `.` counts like any other."""
    UPLOAD = auto()
    """Anything, but only Markdown skills are kept. Any folder named `skills` may have flat ones."""


_MIXED = (Mode.KEEP_LAYOUT, Mode.FORCED, Mode.WITHOUT_HOOK)

# A code, the modes in which it counts differently, and what it becomes. None drops the problem.
_INSTEAD: list[tuple[Code, tuple[Mode, ...], Code | None]] = [
    (Code.MISPLACED_SKILL, _MIXED, Code.NOT_A_SKILL),
    (Code.MISPLACED_SKILL_FILE, _MIXED, Code.NOT_A_SKILL),
    (Code.HIDDEN_SKILL, _MIXED, Code.NOT_A_SKILL),
    (Code.EMPTY_FOLDER, (*_MIXED, Mode.UPLOAD), None),
    # The page does not ship as a plain file, and its author may mean it as a skill.
    (Code.NOT_A_SKILL, (Mode.UPLOAD,), Code.LEFT_OUT),
    # Hatch ships forced files with such names, and a warning would fail strict builds.
    (Code.WINDOWS_NAME, (Mode.FORCED,), None),
    (Code.DUPLICATE_NAME, (Mode.WITHOUT_HOOK,), Code.NAMESAKE),
    # Another backend may ship what git ignores.
    (Code.NOT_SELECTED, (Mode.WITHOUT_HOOK,), None),
]


def in_mode(problems: Iterable[Problem], mode: Mode) -> list[Problem]:
    """Return the problems with the codes and severities that they have in a mode."""
    changes = {code.code: instead for code, modes, instead in _INSTEAD if mode in modes}
    judged = []
    for problem in problems:
        if problem.code not in changes:
            judged.append(problem)
        elif instead := changes[problem.code]:
            judged.append(problem._replace(code=instead.code, severity=instead.severity))
    return judged


def losses_as_warnings(problems: Iterable[Problem]) -> list[Problem]:
    """Return the problems as they count where no build of the hook is at stake."""
    return [each.as_warning() if each.code in LOSSES else each for each in problems]
