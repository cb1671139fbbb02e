"""Translates pydantic-ai's messages for a `Run`, and puts its additions among them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolAvailabilityDeltaEvent,
    ToolAvailabilityDeltaPart,
    ToolReturnPart,
    UserPromptPart,
    post_compaction_window,
)
from pydantic_ai.models import StreamedResponse

from hatch_skills.integrations._history import History, Message, Position, last_first
from hatch_skills.integrations._loaded import LOAD
from hatch_skills.integrations._records import (
    LOADS_KEY,
    RECORD_KEY,
    Addition,
    Loads,
    Record,
    parse_loads,
)

# A fixed time keeps requests equal, and tells our parts from the user's.
_TIMESTAMP = datetime(2000, 1, 1, tzinfo=timezone.utc)


def stored_loads(messages: Sequence[ModelMessage]) -> Loads:
    """Return the newest loads that an early release has stored in place of a record."""
    metadata = (message.metadata or {} for message in reversed(messages))
    return parse_loads(next((each[LOADS_KEY] for each in metadata if LOADS_KEY in each), None))


def record_of(response: ModelResponse | StreamedResponse) -> Record | None:
    return Record.parse((response.metadata or {}).get(RECORD_KEY))


def store_record(response: ModelResponse | StreamedResponse, record: Record) -> None:
    if other := record_of(response):
        record = record.merged(other)
    response.metadata = {**(response.metadata or {}), RECORD_KEY: record.to_json()}


def request_history(messages: Sequence[ModelMessage]) -> History:
    """Return the part of a request that the model sees, which is from its last compaction on."""
    return history_of(messages, len(messages) - len(post_compaction_window(messages)))


def history_of(messages: Sequence[ModelMessage], first: int = 0) -> History:
    indexes = range(first, len(messages))
    # Early releases stored the loads alone. A later response without a record has lost it.
    early = max((at for at in indexes if LOADS_KEY in (messages[at].metadata or {})), default=-1)
    found = [each for index in indexes for each in _translated(messages, index, index <= early)]
    # The start is the end of the first request, after any summary that the provider made.
    starts = (_end_of(messages, index) for index in indexes if not _is_summary(messages[index]))
    return History(found, next(starts, (first, 0)), _end_of(messages, len(messages) - 1))


def with_additions(
    messages: list[ModelMessage], additions: list[tuple[Position, Addition]]
) -> list[ModelMessage]:
    changed = list(messages)
    for (index, part), addition in last_first(additions):
        new, message = UserPromptPart(addition.text, timestamp=_TIMESTAMP), changed[index]
        if isinstance(message, ModelResponse):
            changed.insert(index, ModelRequest([new]))
        elif new not in messages[index].parts:  # Else another capability of ours has added it.
            parts = [*message.parts[:part], new, *message.parts[part:]]
            changed[index] = replace(message, parts=parts)
    return changed


def announce_tools(ctx: RunContext[Any], sent: Sequence[ModelMessage], names: list[str]) -> None:
    """Mark these tools as available from the newest request on, as pydantic-ai itself would."""
    if new := [name for name in names if name not in ctx.discovered_tool_names]:
        delta = ToolAvailabilityDeltaPart(tools_added=new)
        # A history processor may have made a copy of the stored request.
        for request in (*ctx.messages[-1:], *sent[-1:]):
            if isinstance(request, ModelRequest) and delta not in request.parts:
                request.parts = [*request.parts, delta]
        # A UI builds its history from events. The public `enqueue` would add a whole message,
        # which a compaction may keep in place of the user's.
        if emit := getattr(ctx, "_emit_event", None):
            emit(ToolAvailabilityDeltaEvent(part=delta))


def _translated(messages: Sequence[ModelMessage], index: int, is_early: bool) -> Iterator[Message]:
    message, end = messages[index], _end_of(messages, index)
    if isinstance(message, ModelResponse):
        record = (message.metadata or {}).get(RECORD_KEY)
        if _is_summary(message) and isinstance(record, dict):
            record = record | {"additions": []}  # The provider's summary covers them too.
        follows_request = index > 0 and isinstance(messages[index - 1], ModelRequest)
        before = _end_of(messages, index - 1) if follows_request else end
        yield Message("response", before, end, record=record, may_be_early=is_early)
        return
    for at, part in enumerate(message.parts):
        if isinstance(part, UserPromptPart) and part.timestamp != _TIMESTAMP:
            content = [part.content] if isinstance(part.content, str) else part.content
            text = "\n".join(each for each in content if isinstance(each, str))
            yield Message("user", (index, at), end, text)
        elif isinstance(part, ToolReturnPart) and _is_load(part):
            yield Message("load", (index, at), end, str(part.content))


def _end_of(messages: Sequence[ModelMessage], index: int) -> Position:
    """Return the position at a request's end, or at a response's start, as it takes no text."""
    message = messages[index] if index >= 0 else None
    return index, len(message.parts) if isinstance(message, ModelRequest) else 0


def _is_load(part: ToolReturnPart) -> bool:
    is_marked = isinstance(part.metadata, dict) and part.metadata.get(RECORD_KEY) == LOAD
    return is_marked or part.tool_name == LOAD


def _is_summary(message: ModelMessage) -> bool:
    """Whether this is a response in which the provider has compacted the history."""
    return isinstance(message, ModelResponse) and any(
        isinstance(part, CompactionPart) for part in message.parts
    )
