"""An export as it was asked for, and as a plan: one decision for each path of the destination."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hatch_skills._model.export_record import ExportRecord, RecordedEntry
from hatch_skills._model.skill import Skill
from hatch_skills._sources.source import Source
from hatch_skills._tasks.export.compare import exported_at
from hatch_skills._tasks.export.formats import FORMATS, Entries, ExportEntry, Format


@dataclass(frozen=True)
class Export:
    source: Source
    skills: list[Skill]
    """The source's skills that are wanted, even those that cannot be rendered."""
    folder: Path
    format_name: str
    force: bool

    @property
    def format(self) -> Format:
        return FORMATS[self.format_name]

    @cached_property
    def stand_ins(self) -> list[Skill]:
        return [skill for skill in self.skills if not self.source.is_rendered(skill)]


class Action(Enum):
    WRITE = auto()
    REMOVE = auto()
    LEAVE = auto()
    """The path is current, or it is not wanted and not this source's to remove."""
    PRESERVE = auto()
    """The path is from a module skill that cannot be rendered now, so it stays as recorded."""
    ABANDON = auto()
    """The path is no longer wanted, but lies behind a link that leaves the destination."""


class Decision(NamedTuple):
    path: str
    action: Action
    entry: ExportEntry | None = None
    """What belongs at the path, if anything does."""
    recorded: RecordedEntry | None = None
    """What `--sync` records for the entry."""
    is_taken: bool = False
    """Whether the action replaces something that this source did not write."""
    lost: Sequence[str] = ()
    """The files whose content the action destroys."""


class Plan(NamedTuple):
    decisions: list[Decision]
    record: ExportRecord | None = None
    """The new export record, if it changes."""
    is_stale: bool = False
    """Whether `--sync --check` fails."""

    def paths(self, action: Action) -> list[str]:
        return [decision.path for decision in self.decisions if decision.action is action]

    @property
    def lost(self) -> list[str]:
        return [path for decision in self.decisions for path in decision.lost]


def plain_plan(export: Export, entries: Entries) -> Plan:
    """Plan an export without `--sync`, which owns nothing in the destination."""
    decisions = []
    for path, entry in entries.items():
        present = exported_at(export.folder, path)
        if entry.skill is None and present.is_current(entry, entry.digests):
            decisions.append(Decision(path, Action.LEAVE, entry))
        elif os.path.lexists(export.folder / path):
            lost = present.differing(entry.digests)
            decisions.append(Decision(path, Action.WRITE, entry, is_taken=True, lost=lost))
        else:
            decisions.append(Decision(path, Action.WRITE, entry))
    return Plan(decisions)
