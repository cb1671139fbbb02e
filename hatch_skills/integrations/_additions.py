"""The steps that add text to a request. Each sees what the steps before it have added."""

from collections.abc import Collection, Iterable, Mapping

from hatch_skills.integrations._answers import framed, short_digest, spelled
from hatch_skills.integrations._history import Contents
from hatch_skills.integrations._loaded import LoadedSkills
from hatch_skills.integrations._records import Addition, Place, shortened
from hatch_skills.integrations._setup import CATALOG, PRELOADED

_MAX_RESTORED_CHARACTERS = 100_000

_RESTORED = (
    "Earlier context, and no new request: this skill was loaded before. Do not repeat work that "
    "is done."
)
_LEFT_OUT = "These skills were loaded before too. To see one's instructions, load it again: {}."
_NEW_VERSION = "This skill has changed. These instructions replace its earlier ones."
_NO_NEW_REQUEST = "They are no new request."
_WITHDRAWN = "The skill {} is withdrawn, so do not follow its instructions any longer."
_NEW_VALUE = "No new request: in the instructions of the skill {}, the value `{}` is now: {}"
_NO_VALUE = "No new request: in the instructions of the skill {}, the value `{}` no longer holds."
_NEW_CATALOG = "No new request: the skills have changed. This list replaces each earlier one."
_NEW_PRELOAD = "No new request: this skill is loaded. Its instructions replace any earlier ones."


class Additions:
    """Adds to a request's `contents`, and keeps what it has added in `new`."""

    def __init__(self, skills: LoadedSkills, contents: Contents) -> None:
        self.new: list[Addition] = []
        self._skills = skills
        self._inputs = skills.inputs
        self._contents = contents

    def rebuild_command(self, message: str) -> None:
        """Add what a user's message once got, if it is a command."""
        if (name := self._inputs.commanded(message)) is None:
            return
        self.add_commands_without_records()
        sent = self._contents.sent.get(name)
        # A load that shows no version is from a history without records, where nothing followed it.
        if sent is None or sent.version is not None:
            self.add_command(name, message, "end")

    def add_commands_without_records(self) -> None:
        """In a history without records, a skill's instructions follow its latest command."""
        commands = self._inputs.commands_in(each.text for each in self._contents.without_records)
        for name, command in dict(commands).items():
            if not self._has_instructions(name):
                text = self._inputs.command_text(command)
                addition = self._instructions(name, text, "command")
                self._add(addition._replace(command=shortened(command)))

    def add_at_start(self, commanded: Collection[str]) -> None:
        """Put the missing instructions first, the one place that needs no record to be found."""
        for name in self._missing(commanded):
            self._add(self._instructions(name, self._skills.instructions(name), "start"))

    def restore(self, commanded: Collection[str], tail: Place) -> None:
        """Bring back the instructions that a compaction has taken, the latest load first."""
        record, room, left_out = self._contents.record, _MAX_RESTORED_CHARACTERS, []
        for name in reversed(self._missing(commanded)):
            if name in self._contents.left_out:
                continue
            text = self._skills.instructions(name)
            if record and name not in record.loads and not self._skills.loads[name]:
                # The load's result was cut before it was ever sent. Add the text among the newest
                # messages, so that no earlier message moves.
                self._add(self._instructions(name, text, tail))
            elif len(text) <= room or room == _MAX_RESTORED_CHARACTERS:
                room -= len(text)
                self._add(self._instructions(name, text, "question", _RESTORED))
            else:
                left_out.append(name)
        if left_out:
            text = _LEFT_OUT.format(", ".join(left_out))
            self._add(Addition("left-out", tuple(left_out), text, "question"))

    def add_command(self, name: str, command: str, place: Place) -> None:
        is_outdated = self._is_outdated(name)
        if self._has_instructions(name) and not is_outdated:
            self._add(Addition("note", (name,), self._inputs.command_text(command, [name]), place))
        else:
            text = self._inputs.command_text(command)
            self._add(self._instructions(name, text, place, _NEW_VERSION if is_outdated else ""))

    def add_withdrawals(self, names: Iterable[str], place: Place) -> None:
        for name in names:
            self._add(Addition("withdrawn", (name,), _WITHDRAWN.format(name), place))

    def add_changes(self, place: Place) -> None:
        """Tell the model of each new version of a loaded skill, and of each new value in one."""
        for name in self._skills.chat.loaded:
            if self._is_outdated(name):
                text, preface = self._skills.instructions(name), f"{_NEW_VERSION} {_NO_NEW_REQUEST}"
                self._add(self._instructions(name, text, place, preface))
            elif name in self._contents.sent:
                self._add_new_values(name, place)

    def add_prompt_changes(
        self, first: Mapping[str, str], now: Mapping[str, str], place: Place
    ) -> None:
        """Add each part of the system prompt that differs from what the model was last told."""
        told = {part: short_digest(text) for part, text in first.items()} | self._contents.prompt
        for part in {**now, **told}:
            digest = short_digest(now[part]) if part in now else ""
            if digest != told.get(part, "") and (text := self._prompt_change(part, now.get(part))):
                self._add(Addition("prompt", (part,), text, place, digest))

    def add_notes(self, notes: Iterable[str], place: Place) -> None:
        for text in notes:
            if not any(each.text == text for _, each in self._contents.additions):
                self._add(Addition("note", (), text, place))

    def add_tools(self, late: Iterable[str]) -> None:
        if names := tuple(name for name in late if name not in self._contents.tools):
            self._add(Addition("tools", names))

    def _add_new_values(self, name: str, place: Place) -> None:
        sent, now = self._contents.sent[name].marks, self._skills.marks(name)
        lines = []
        for key, value in self._skills.values_in(name).items():
            if sent.get(short_digest(key)) != now.get(short_digest(key)):
                lines.append((_NO_VALUE if value is None else _NEW_VALUE).format(name, key, value))
        if lines:
            self._add(Addition("values", (name,), "\n".join(lines), place, values=spelled(now)))

    def _prompt_change(self, part: str, text: str | None) -> str | None:
        if part == CATALOG:
            return f"{_NEW_CATALOG}\n{text or 'There is no skill.'}"
        if text is not None:
            return f"{_NEW_PRELOAD}\n{text}"
        name = part.removeprefix(PRELOADED)
        # If the conversation has loaded the skill too, the other steps have dealt with it.
        is_settled = name in self._skills.chat.loaded or name in self._contents.withdrawn
        return None if is_settled else _WITHDRAWN.format(name)

    def _has_instructions(self, name: str) -> bool:
        return name in self._contents.sent or name in self._inputs.preloaded

    def _missing(self, commanded: Collection[str]) -> list[str]:
        """Return the loaded skills whose instructions neither the request nor a command brings."""
        loaded = self._skills.chat.loaded
        return [
            name for name in loaded if not self._has_instructions(name) and name not in commanded
        ]

    def _is_outdated(self, name: str) -> bool:
        """Whether the messages have another version of a skill."""
        sent = self._contents.sent.get(name)
        if sent is None or (now := self._skills.version(name)) is None:
            return False
        if sent.version is None:  # It counts as current, but it names no copy in a workspace.
            return self._inputs.has_workspace
        return sent.version != now

    def _instructions(self, name: str, text: str, place: Place, preface: str = "") -> Addition:
        whole = f"{preface}\n{framed(name, text)}".lstrip("\n")
        version, marks = self._skills.version(name) or "", spelled(self._skills.marks(name))
        return Addition("instructions", (name,), whole, place, version, values=marks)

    def _add(self, addition: Addition) -> None:
        self._contents.add(addition)
        self.new.append(addition)
