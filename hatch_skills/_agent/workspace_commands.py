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

# The sweep comes first, since a forgotten upload may be what fills the disk. ripgrep reads
# `.ignore` after `.gitignore`, so it searches what git leaves out.
_INVENTORY = """
find .upload-* -prune -mtime +0 -exec rm -rf {} + 2> /dev/null || :
create() { exists $1 || echo "$2" > $1 || { rm -f $1; exit 1; }; }
create .gitignore '*'
create .ignore '!*'
present= gzip=
for digest do
  for copy in *-$digest; do
    own=$copy/${copy%-*}
    is_folder "$copy" && is_folder "$own" && exists "$own/SKILL.md" && present="$present $digest"
  done
done
if command -v gzip > /dev/null; then gzip=gzip; fi
printf '%s\\n' "hatch-skills:$present:$gzip:$start"
"""

# `whole` is the archive's last file. The skill's `SKILL.md` arrives last, so a copy that is cut off
# counts as missing. A rename cannot replace a folder that has files, so runs need no lock. A folder
# that is there may hold only the model's files, so it gets the entries that it lacks.
_UNPACK = """
scratch=.upload-$1
trap 'rm -rf $scratch $scratch.tar || :' EXIT
mkdir $scratch
$3 < $scratch.tar | (cd ./$scratch && tar -xmf -)
[ -f $scratch/whole ] || { echo 'the upload was cut off'; exit 1; }
set -- $scratch/*-$2
copy=${1##*/}
own=$copy/${copy%-*}
move_in() {
  exists "$1" || { mv "$scratch/$1" "${1%/*}/" && return; } || exists "$1" || exit 1
  [ -d "$scratch/$1" ] || return 0
  no_link "$1"
  [ -d "$1" ] || { echo "$1 is in the way"; exit 1; }
  fill "$1"
}
fill() {
  for entry in "$scratch/$1"/* "$scratch/$1"/.[!.]* "$scratch/$1"/..?*; do
    entry=${entry#*/}
    case $entry in "$own" | "$own/SKILL.md") continue ;; esac
    if exists "$scratch/$entry"; then move_in "$entry"; fi
  done
}
no_link "$copy"
mkdir -p "$copy"
fill "$copy"
move_in "$own"
move_in "$own/SKILL.md"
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
    """Return the command that lists copies, and sweeps away any upload that is over a day old."""
    return _in_own_shell(_INVENTORY, *digests)


def upload_path(token: str) -> str:
    return f"{FOLDER}/.upload-{token}.tar"


def unpack_command(token: str, digest: str, is_compressed: bool) -> str:
    return _in_own_shell(_UNPACK, token, digest, "gzip -dc" if is_compressed else "cat")


def is_unpacked(output: str) -> bool:
    return _UNPACK_RESULT.search(output) is not None


def discard_command(token: str) -> str:
    return _in_own_shell(_DISCARD, token)


def _in_own_shell(script: str, *arguments: str) -> str:
    """Wrap a script in `sh -c`, so that `cd` and `exit` cannot affect a sandbox's lasting shell."""
    return shlex.join(["sh", "-c", _ENTER + script, "hatch-skills", *arguments])
