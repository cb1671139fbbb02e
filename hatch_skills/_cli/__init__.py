"""The `hatch-skills` command: parse, call, print."""

import io
import sys
from collections.abc import Sequence

from hatch_skills._cli.arguments import parser
from hatch_skills._cli.terminal import PROBLEMS, WRONG_CALL, WrongCallError, complain
from hatch_skills._model.errors import SkillError

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        options = parser().parse_args(arguments)
        status: int = options.run(options)
    except WrongCallError as error:
        complain(str(error))
        return WRONG_CALL
    except (SkillError, OSError) as error:
        complain(str(error))
        return PROBLEMS
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status
