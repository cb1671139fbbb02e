"""Writes a `SKILL.md` whose frontmatter every YAML parser reads alike.

PyYAML's dumper is no help here: it leaves `1e3` bare, which YAML 1.2 reads as a number, it cannot
escape `---`, and the reader has to write frontmatter with the standard library alone.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_MAX_IMPLICIT_KEY_BYTES = 1000

# The unquoted scalars that YAML 1.1 or 1.2 reads as something other than a string.
_NOT_A_STRING = re.compile(
    r"""
      | ~ | null | true | false | yes | no | on | off | y | n | = | <<
      | [-+]? (?: \.inf | \.nan | 0[box][0-9a-f_]+
                | (?: [0-9_]+ (?: :[0-5]?[0-9] )* (?: \.[0-9_]* )? | \.[0-9_]+ )
                  (?: e[-+]?[0-9]+ )? )
      | [0-9]{4}-[0-9]{1,2}-[0-9]{1,2} (?: [t\ ]+ [0-9]{1,2}:[0-9]{2}:[0-9]{2} .* )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Many loaders cut the frontmatter at the first `---`, wherever it stands.
_NEEDS_ESCAPE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=--)-")
_NEEDS_QUOTES = re.compile(r"""\A(?:[-?:,\[\]{}#&*!|>'"%@`\s]|\.\.\.)|: |\s#|[:\s]\Z""")


def reads_as_string(plain: str) -> bool:
    """Whether every YAML version takes this unquoted scalar for a string."""
    return _NOT_A_STRING.fullmatch(plain) is None


def render_skill_file(
    frontmatter: Mapping[str, Any], body: str, comments: Mapping[str, Sequence[str]] | None = None
) -> bytes:
    """Return the content of a `SKILL.md`. `comments` has the lines to put above each key."""
    lines = ["---"]
    for key, value in frontmatter.items():
        if comments:
            lines += (_NEEDS_ESCAPE.sub(" ", text).rstrip() for text in comments.get(key, ()))
        lines += _block({key: value})
    lines += ["---", body]
    return "\n".join(lines).encode()


def with_name_line(skill_file: bytes, name: str) -> bytes:
    """Insert a `name:` line at the top of the frontmatter, and leave the rest as written."""
    return skill_file.replace(b"---\n", f"---\nname: {_scalar(name)}\n".encode(), 1)


def _block(collection: dict[str, Any] | list[Any]) -> Iterator[str]:
    if isinstance(collection, dict):
        entries = [(_key(key), value) for key, value in collection.items()]
    else:
        entries = [("-", value) for value in collection]
    for lead, value in entries:
        if value and isinstance(value, dict | list):
            yield from lead.split("\n")
            yield from (f"  {line}" for line in _block(value))
        else:
            yield from f"{lead} {_scalar(value)}".split("\n")


def _key(key: str) -> str:
    text = _scalar(key)
    return f"{text}:" if len(text.encode()) <= _MAX_IMPLICIT_KEY_BYTES else f"? {text}\n:"


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if _NEEDS_ESCAPE.search(value):
        quoted = json.dumps(value, ensure_ascii=False)
        return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
    if not _NEEDS_QUOTES.search(value) and reads_as_string(value):
        return value
    # Some loaders only strip the quotes, so choose the kind that needs no escapes inside.
    if '"' not in value and "\\" not in value:
        return f'"{value}"'
    return "'" + value.replace("'", "''") + "'"
