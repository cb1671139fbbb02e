"""The two shell commands that bring files into a workspace. They need a POSIX shell and `tar`.

No approval covers them, so they write only inside `.hatch-skills`, and never through a link. They
contain only our own digests and numbers, and no text from a skill's author. In `.hatch-skills`,
`.state/version-<name>` records the version of the entry `<name>`, and `.state/tmp-<number>` is a
copy under way.
"""

import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

FOLDER = ".hatch-skills"

_ENTER = f"""
set -e
no_link() {{ [ ! -L "$1" ] || {{ echo "$1 is a link"; exit 1; }}; }}
is_there() {{ [ -e "./$1" ] && [ ! -L "./$1" ]; }}
start=$(pwd)
for each in {FOLDER} {FOLDER}/.gitignore {FOLDER}/.state; do no_link $each; done
mkdir -p {FOLDER}/.state
cd ./{FOLDER}
"""

_INVENTORY = """
[ -e .gitignore ] || echo '*' > .gitignore
present=
for record in .state/version-*; do
  if [ -f "$record" ] && is_there "${record#.state/version-}" && read -r version < "$record"; then
    present="$present $version"
  fi
done
missing=
for version do
  case $present in *" $version"*) ;; *) missing="$missing $version" ;; esac
done
number=$$
until [ -z "$missing" ] || mkdir .state/tmp-$number 2> /dev/null; do
  number=$((number + 1))
  [ $number -lt $(($$ + 1000)) ] || { echo "$start/.hatch-skills is not writable"; exit 1; }
done
printf '%s\\n' "hatch-skills:$missing:$number:$start"
"""

# A version is recorded last, so a copy that is cut off counts as missing. Runs take turns to
# move entries, or one would replace what another has moved and not yet recorded. A turn is a few
# renames, so a lock that is held for seconds counts as left by a run that was killed.
_UNPACK = """
scratch=.state/tmp-$1
no_link $scratch
trap 'rm -rf $scratch' EXIT
(cd ./$scratch && mkdir old && tar -xmf files.tar)
tries=0
until mkdir .state/lock 2> /dev/null || [ $((tries += 1)) -gt 20 ]; do
  sleep 0.1 2> /dev/null || sleep 1
done
trap 'rmdir .state/lock 2> /dev/null || :; rm -rf $scratch || :' EXIT
for record in $scratch/version-*; do
  name=${record#$scratch/version-}
  if is_there "$name" && [ "$(cat ".state/version-$name" 2> /dev/null)" = "$(cat "$record")" ]; then
    continue
  fi
  rm -f ".state/version-$name"
  if [ -e "./$name" ] || [ -L "./$name" ]; then
    mv "./$name" $scratch/old/ || [ ! -e "./$name" ]
  fi
  if mv "$scratch/new/$name" ./; then mv -f "$record" .state/; else is_there "$name"; fi
done
find .state -name 'tmp-*' -prune -mtime +0 -exec rm -rf {} + || :
"""

# A sandbox's shell may print a greeting, or mix in its error output.
_INVENTORY_RESULT = re.compile(r"^hatch-skills:([0-9a-f ]*):(\d+):(.*?)\r?$", re.MULTILINE)


class Inventory(NamedTuple):
    """The first command's result: what a workspace lacks, and where to upload the archive."""

    missing: list[str]
    """The versions that are not there."""
    number: str
    """The number of the scratch folder that was made, if anything is missing."""
    working_directory: str

    @classmethod
    def parse(cls, output: str) -> "Inventory | None":
        found = _INVENTORY_RESULT.search(output)
        return cls(found[1].split(), found[2], found[3]) if found else None

    @property
    def archive_path(self) -> str:
        return f"{FOLDER}/.state/tmp-{self.number}/files.tar"


def inventory_command(versions: Iterable[str]) -> str:
    return _in_own_shell(_INVENTORY, *versions)


def unpack_command(inventory: Inventory) -> str:
    return _in_own_shell(_UNPACK, inventory.number)


def _in_own_shell(script: str, *arguments: str) -> str:
    """Wrap a script in `sh -c`, so that `cd` and `exit` cannot affect a sandbox's lasting shell."""
    return shlex.join(["sh", "-c", _ENTER + script, "hatch-skills", *arguments])
