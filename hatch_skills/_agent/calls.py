"""Makes every tool call end in an answer and a log record."""

import logging
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from hatch_skills._agent.lookup import BadCallError, NotFoundError
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import Skill
from hatch_skills._model.text import printable
from hatch_skills.exceptions import SkillError

LOGGER = logging.getLogger("hatch_skills.tools")

# Where `hatch-skills test` collects what one run of an agent loads. It does not use the log,
# which the agent's own code may switch off.
observed_loads: ContextVar[list[str]] = ContextVar("observed_loads")


@dataclass
class Call:
    """What a tool has resolved so far. It never holds the words of a model or a user."""

    skill: Skill | None = None
    path: str | None = None
    outcome: Literal["ok", "not-found", "invalid", "error"] = "ok"


def answer(tool: str, work: Callable[..., str], *arguments: object) -> str:
    """Return `work(call, *arguments)`, or what the model should know of its failure."""
    call, began = Call(), time.perf_counter()
    try:
        text = work(call, *arguments)
    except BadCallError as mistake:
        call.outcome = "not-found" if isinstance(mistake, NotFoundError) else "invalid"
        text = str(mistake)
    except Exception as error:
        # Not the model's doing, so the operator must hear of it too. The text of a foreign
        # exception, such as a runner's, may hold arguments or keys.
        cause = str(error) if isinstance(error, SkillError) else f"{tool} raised {_where(error)}."
        warn_once(cause)
        call.outcome, text = "error", f"This failed, and trying again will not help: {cause}"
    skill = call.skill.name if call.skill else None
    fields = {"tool": tool, "skill": skill, "path": call.path, "outcome": call.outcome}
    subject = printable(" ".join(filter(None, [tool, skill, call.path])))
    seconds = time.perf_counter() - began
    LOGGER.info("%s: %s", subject, call.outcome, extra=fields | {"seconds": seconds})
    return text


def _where(error: Exception) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
