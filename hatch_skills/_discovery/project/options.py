"""The hook's options."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hatch_skills._discovery.scan.file_names import is_valid_on_windows
from hatch_skills._discovery.scan.gitignore import is_malformed
from hatch_skills._model.manifest import MANIFEST_NAME
from hatch_skills._model.names import basename, is_relative_path
from hatch_skills._model.problems import LOSSES, Code, Problem
from hatch_skills._model.text import did_you_mean

# Hatch reads these from every hook's table.
_HATCH_KEYS = (
    "dependencies",
    "enable-by-default",
    "require-runtime-dependencies",
    "require-runtime-features",
)

# `test` gives these for a script, which in another author's skill one cannot correct.
_SCRIPT_ERRORS = (Code.BROKEN_SCRIPT.code, Code.MISSING_IMPORT.code, Code.MISSING_REQUIREMENT.code)

# Reports a problem at an option's line: (code, option, cause, fix).
Reporter = Callable[[Code, str, str, str], Problem]


@dataclass(frozen=True)
class Options:
    paths: tuple[str, ...] | None = None
    package: str | None = None
    target: str | None = None
    exclude: tuple[str, ...] = ()
    strict: bool = False
    ignore: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()
    search_index: bool = False
    keep_layout: bool = False


class _BadValueError(Exception):
    """An invalid option. Its arguments are the cause and the fix."""


def parse_options(table: Mapping[str, Any], report: Reporter) -> tuple[Options, list[Problem]]:
    """Return the valid options, and a problem for each invalid or unknown option."""
    values, problems = {}, []
    for key, value in table.items():
        if key in _PARSERS:
            try:
                values[key.replace("-", "_")] = _PARSERS[key](key, value)
            except _BadValueError as error:
                problems.append(report(Code.BAD_OPTION, key, *error.args))
        elif key not in _HATCH_KEYS:
            names = list(_PARSERS)
            fix = f"the options are {', '.join(names)}.{did_you_mean(key, [*names, *_HATCH_KEYS])}"
            problems.append(
                report(Code.BAD_OPTION, key, f"the skills hook has no option `{key}`", fix)
            )
    return Options(**values), problems


def _wrong_type(key: str, kind: str, value: object, example: str) -> _BadValueError:
    return _BadValueError(
        f"option `{key}` of the skills hook must be {kind}, not {value!r}",
        f"write it like `{key} = {example}`",
    )


def _strings(key: str, value: object, example: str) -> tuple[str, ...]:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(value)
    raise _wrong_type(
        key, "a list of strings", value, f'["{value if isinstance(value, str) else example}"]'
    )


def _slashed(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _paths(key: str, value: object) -> tuple[str, ...]:
    if not (paths := _strings(key, value, "src/my_agent/skills")):
        raise _BadValueError("option `paths` is empty", "list a folder, or remove the option")
    return tuple(map(_slashed, paths))


def _package(key: str, value: object) -> str:
    if isinstance(value, str) and all(part.isidentifier() for part in value.split(".")):
        return value
    example = re.sub(r"\W", "_", basename(value)) if isinstance(value, str) else ""
    raise _wrong_type(key, "an import name", value, f'"{example or "my_agent"}"')


def _target(key: str, value: object) -> str:
    if isinstance(value, str) and is_relative_path(target := _slashed(value)):
        parts = target.split("/")
        if all(map(is_valid_on_windows, parts)) and parts[0] != MANIFEST_NAME:
            return target
    raise _wrong_type(key, "a folder inside the package", value, '".agents/skills"')


def _exclude(key: str, value: object) -> tuple[str, ...]:
    patterns = _strings(key, value, "drafts/")
    for pattern in filter(is_malformed, patterns):
        cause = f"option `{key}` holds a bad pattern: {pattern!r}"
        raise _BadValueError(cause, "write the patterns as in .gitignore")
    return patterns


def _boolean(key: str, value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise _wrong_type(key, "true or false", value, "true")


def _ignore(key: str, value: object) -> tuple[str, ...]:
    codes = _strings(key, value, "broken-link")
    for code in codes:
        if refusal := why_not_ignorable(code):
            raise _BadValueError(*refusal)
    return codes


def _per_file_ignores(key: str, value: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if not (isinstance(value, dict) and all(isinstance(each, list) for each in value.values())):
        raise _wrong_type(key, "a table of lists", value, '{ "vendor/" = ["broken-link"] }')
    _exclude(key, list(value))
    for pattern, codes in value.items():
        if pattern.startswith("!"):
            cause = f"option `{key}` takes no pattern that starts with `!`: {pattern!r}"
            raise _BadValueError(cause, "name the paths in which to silence the codes")
        _ignore(key, [code for code in codes if code not in _SCRIPT_ERRORS])
    return tuple((pattern, tuple(codes)) for pattern, codes in value.items())


def why_not_ignorable(code: str) -> tuple[str, str] | None:
    """Return the cause and the fix if `ignore` refuses this code, or else None."""
    ignorable = [each.code for each in Code if each.severity != "error"]
    ignorable += [*LOSSES, Code.SECRET_SHIPPED.code]
    if code in ignorable:
        return None
    if code in (each.code for each in Code):
        cause = f"`{code}` is an error, and only losses, warnings and notes can be ignored"
        return cause, "correct the skill, or list it in `exclude`"
    fix = f"use the code in a warning's or a note's brackets.{did_you_mean(code, ignorable)}"
    return f"there is no warning `{code}` to ignore", fix


_PARSERS: dict[str, Callable[[str, object], Any]] = {
    "paths": _paths,
    "package": _package,
    "target": _target,
    "exclude": _exclude,
    "strict": _boolean,
    "ignore": _ignore,
    "per-file-ignores": _per_file_ignores,
    "search-index": _boolean,
    "keep-layout": _boolean,
}
