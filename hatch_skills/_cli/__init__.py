"""The `hatch-skills` command: parse, call, print."""

from collections.abc import Sequence

from hatch_skills._cli.arguments import parser
from hatch_skills._cli.terminal import FAILURE, USAGE_ERROR, prepare_streams, print_error
from hatch_skills._model.problems import FatalProblemError
from hatch_skills._sources.source import UsageError
from hatch_skills.exceptions import SkillError

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    try:
        options = parser().parse_args(arguments)
        status: int = options.run(options)
    except UsageError as error:
        print_error(str(error))
        return USAGE_ERROR
    except (SkillError, OSError, FatalProblemError) as error:
        print_error(str(error))
        return FAILURE
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status
