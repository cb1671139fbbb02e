"""The examples of the README and the docs."""

import re
import shutil
from typing import NamedTuple

from support.projects import REPOSITORY

_BLOCK = re.compile(
    r'^## (.*?)$|^```(\w+)(?: title="(.*?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL
)


class Block(NamedTuple):
    section: str
    language: str
    file: str
    text: str


def blocks(page):
    found, section = [], ""
    for heading, *block in _BLOCK.findall((REPOSITORY / page).read_text("utf-8")):
        if heading:
            section = heading
        else:
            found.append(Block(section, *block))
    return found


def copy_of(path, destination):
    ignored = shutil.ignore_patterns(".git", ".venv*", "__pycache__", ".*_cache", "dist")
    return shutil.copytree(
        REPOSITORY / path, destination, ignore=ignored, copy_function=shutil.copy
    )
