"""The commands and their flags."""

import argparse
from collections.abc import Callable
from importlib.metadata import version
from typing import NoReturn

from hatch_skills._cli import check, export, new, reporting, search, serve, show, test, verify
from hatch_skills._cli import list as list_
from hatch_skills._model.limits import SEARCH_HITS
from hatch_skills._model.text import printable
from hatch_skills._tasks.export.formats import FORMATS as EXPORT_FORMATS

_SOURCE = (
    "a project, a skills folder, a zip, a wheel, an sdist or the name of an installed package "
    "(default: the current project)"
)


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parser() -> argparse.ArgumentParser:
    top = _ArgumentParser(
        prog="hatch-skills",
        description="Check, read and serve the skills of a Python agent.",
        epilog="Exit status: 0 on success, 1 if problems were found, 2 for a usage error.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {version('hatch-skills')}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str,
        run: Callable[[argparse.Namespace], int],
        summary: str,
        *,
        json: bool = True,
        package: bool = True,
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(run=run)
        if json:
            sub.add_argument("--json", action="store_true", help="print JSON, for scripts")
        if package:
            sub.add_argument("--package", help="choose one package, where several have skills")
        return sub

    def with_source(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("source", nargs="?", metavar="SOURCE", help=_SOURCE)

    sub = command("init", _run_init, "make the current project ready for skills", package=False)
    sub.add_argument("--from", dest="url", help="where to get hatch-skills (default: as installed)")
    sub.add_argument("--dry-run", action="store_true", help="print the diff, and write nothing")
    sub.add_argument("--build-only", action="store_true", help="add no run-time dependency")

    sub = command(
        "check", check.run, "check the skills of a project, a wheel or an sdist", package=False
    )
    sub.add_argument("source", nargs="*", metavar="SOURCE", help=_SOURCE)
    sub.add_argument("--strict", action="store_true", help="fail on warnings too")
    sub.add_argument("--against", metavar="PROJECT", help="find what the archives lack of this")
    reporting.add_flags(sub)

    sub = command("test", test.run, "find out whether the skills work here, and get found")
    with_source(sub)
    sub.add_argument("--queries", metavar="DIR", help="more trigger queries, as DIR/NAME.json")
    sub.add_argument("--agent", metavar="MODULE:FUNCTION", help="ask your agent, and not search")
    sub.add_argument("--runs", type=_positive, default=3, help="of each query (default: 3)")
    sub.add_argument("--jobs", type=_positive, default=1, help="runs at once (default: 1)")
    reporting.add_flags(sub)

    with_source(command("list", list_.run, "list the skills and what they cost"))

    sub = command("show", show.run, "print a skill's instructions, or one of its files")
    sub.add_argument("name", metavar="NAME")
    sub.add_argument("file", nargs="?", metavar="FILE", help="a path inside the skill")
    sub.add_argument("--source", help=_SOURCE)

    sub = command("search", search.run, "find the skills that fit a task")
    sub.add_argument("query", metavar="QUERY", help="plain text")
    with_source(sub)
    sub.add_argument(
        "--limit",
        type=_positive,
        default=SEARCH_HITS,
        help="the most hits (default: %(default)s)",
    )

    sub = command("new", new.run, "start a skill in the current project")
    sub.add_argument("name", metavar="NAME")
    sub.add_argument("--format", choices=new.FORMATS, default="flat", help="default: flat")

    sub = command("verify", verify.run, "compare every file with the manifest", package=False)
    sub.add_argument("source", metavar="SOURCE", help="a wheel file or an installed package")

    sub = command("export", export.run, "write the skills as folders, a plugin, a site or zips")
    with_source(sub)
    sub.add_argument("--to", required=True, metavar="DIR", help="such as .agents/skills")
    sub.add_argument("--force", action="store_true", help="replace skills that are already there")
    sub.add_argument("--format", choices=EXPORT_FORMATS, default="folders", help="default: folders")
    sub.add_argument(
        "--sync", action="store_true", help="update and remove what an earlier --sync wrote"
    )
    sub.add_argument(
        "--check", action="store_true", help="with --sync: write nothing, and fail if stale"
    )
    sub.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PATTERN",
        help="a skill's name, or a pattern such as 'pdf-*'; may be repeated",
    )

    sub = command("serve", serve.run, "serve the skills over MCP, on stdio", json=False)
    with_source(sub)
    sub.add_argument("--config", metavar="MODULE:ATTRIBUTE", help="a config to merge")
    sub.add_argument("--run-scripts", metavar="DIR", help="run scripts, in the folder DIR")
    sub.add_argument(
        "--catalog-budget",
        type=_positive,
        metavar="N",
        help="characters of catalog in the server's instructions (default: what fits in 2 KB)",
    )
    return top


def _run_init(options: argparse.Namespace) -> int:
    # Imported here, so that the other commands do not pay for tomlkit when they start.
    from hatch_skills._cli import init

    return init.run(options)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)
