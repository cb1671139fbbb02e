"""The shell commands that bring a copy into a workspace. They need a POSIX shell and `tar`.

No approval covers them, so they write only inside `.hatch-skills`, and never through a link. They
contain only hex digits of ours, and no text from a skill's author. Some sandboxes report no exit
status, so a command shows its success by a last line that starts with `hatch-skills:`.
"""

import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

FOLDER = ".hatch-skills"

_ENTER = f"""
set -e
no_link() {{ [ ! -L "$1" ] || {{ echo "$1 is a link"; exit 1; }}; }}
exists() {{ [ -e "$1" ] || [ -L "$1" ]; }}
is_folder() {{ [ -d "$1" ] && [ ! -L "$1" ]; }}
start=$(pwd)
no_link {FOLDER}
mkdir -p {FOLDER}
cd ./{FOLDER}
"""

# ripgrep reads `.ignore` after `.gitignore`, so it searches what git leaves out.
_INVENTORY = """
exists .gitignore || echo '*' > .gitignore
exists .ignore || echo '!*' > .ignore
present= gzip=
for digest do
  for copy in *-$digest; do
    if is_folder "$copy" && is_folder "$copy/${copy%-*}"; then present="$present $digest"; fi
  done
done
if command -v gzip > /dev/null; then gzip=gzip; fi
printf '%s\\n' "hatch-skills:$present:$gzip:$start"
"""

# `whole` is the archive's last file. The skill's own folder moves last, so a copy that is cut off
# counts as missing. A rename cannot replace a folder that has files, so runs need no lock.
_UNPACK = """
scratch=.upload-$1
trap 'rm -rf $scratch $scratch.tar || :' EXIT
mkdir $scratch
$3 < $scratch.tar | (cd ./$scratch && tar -xmf -)
[ -f $scratch/whole ] || { echo 'the upload was cut off'; exit 1; }
set -- $scratch/*-$2
copy=${1##*/}
own=$1/${copy%-*}
no_link "$copy"
mkdir -p "$copy"
move_in() {
  target=$copy/${1##*/}
  no_link "$target"
  exists "$target" || mv "$1" "$copy/" || exists "$target"
}
for entry in "$1"/*; do [ "$entry" = "$own" ] || move_in "$entry"; done
move_in "$own"
is_folder "$target" || { echo "$target is in the way"; exit 1; }
find .upload-* -prune -mtime +0 -exec rm -rf {} + || :
printf '%s\\n' hatch-skills:unpacked
"""

_DISCARD = "rm -f .upload-$1.tar"

# A sandbox's shell may print a greeting, or mix in its error output.
_INVENTORY_RESULT = re.compile(r"^hatch-skills:([0-9a-f ]*):(gzip)?:(.*?)\r?$", re.MULTILINE)
_UNPACK_RESULT = re.compile(r"^hatch-skills:unpacked\r?$", re.MULTILINE)


class Inventory(NamedTuple):
    """What the first command has found in a workspace."""

    present: list[str]
    """The digests of the copies that are there."""
    has_gzip: bool
    working_directory: str

    @classmethod
    def parse(cls, output: str) -> "Inventory | None":
        found = _INVENTORY_RESULT.search(output)
        return cls(found[1].split(), bool(found[2]), found[3]) if found else None


def inventory_command(digests: Iterable[str]) -> str:
    return _in_own_shell(_INVENTORY, *digests)


def upload_path(token: str) -> str:
    return f"{FOLDER}/.upload-{token}.tar"


def unpack_command(token: str, digest: str, is_compressed: bool) -> str:
    """Return the command that unpacks an upload, and sweeps away any that is over a day old."""
    return _in_own_shell(_UNPACK, token, digest, "gzip -dc" if is_compressed else "cat")


def is_unpacked(output: str) -> bool:
    return _UNPACK_RESULT.search(output) is not None


def discard_command(token: str) -> str:
    return _in_own_shell(_DISCARD, token)


def _in_own_shell(script: str, *arguments: str) -> str:
    """Wrap a script in `sh -c`, so that `cd` and `exit` cannot affect a sandbox's lasting shell."""
    return shlex.join(["sh", "-c", _ENTER + script, "hatch-skills", *arguments])
