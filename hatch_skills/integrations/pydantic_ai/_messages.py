"""Translates pydantic-ai's messages for a `Run`, and puts its additions among them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from itertools import takewhile
from typing import Any, TypeGuard

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    BinaryContent,
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextContent,
    ToolAvailabilityDeltaEvent,
    ToolAvailabilityDeltaPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
    post_compaction_window,
)
from pydantic_ai.models import StreamedResponse

from hatch_skills.integrations._history import History, Message, Position, by_position
from hatch_skills.integrations._loaded import LOAD, READ
from hatch_skills.integrations._records import (
    LOADS_KEY,
    RECORD_KEY,
    Addition,
    Loads,
    ResponseRecord,
    parse_loads,
)

# A fixed time keeps requests equal, and tells our parts from the user's.
_TIMESTAMP = datetime(2000, 1, 1, tzinfo=timezone.utc)


def stored_loads(messages: Sequence[ModelMessage]) -> Loads:
    """Return the newest loads that a history without records has in their place."""
    metadata = (message.metadata or {} for message in reversed(messages))
    return parse_loads(next((each[LOADS_KEY] for each in metadata if LOADS_KEY in each), None))


def record_of(response: ModelResponse | StreamedResponse) -> ResponseRecord | None:
    return ResponseRecord.parse((response.metadata or {}).get(RECORD_KEY))


def store_record(response: ModelResponse | StreamedResponse, record: ResponseRecord) -> None:
    response.metadata = {**(response.metadata or {}), RECORD_KEY: record.to_json()}


def store_versions(response: ModelResponse, versions: dict[str, str]) -> None:
    if versions and (record := record_of(response)):
        store_record(response, record._replace(versions=record.versions | versions))


def last_turn(
    messages: Sequence[ModelMessage],
) -> list[tuple[ModelResponse, ResponseRecord | None]]:
    """Return the responses since the newest question that has any, each with its record."""
    turn: list[ModelResponse] = []
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            turn.append(message)
        elif turn and _is_question(message):
            break
    turn.reverse()
    return list(zip(turn, _records_of(turn), strict=True))


def store_turn(messages: Sequence[ModelMessage]) -> None:
    """Put a turn's additions into its last record, the only one that Vercel AI's client keeps."""
    turn = last_turn(messages)
    additions = [record.additions if record else [] for _, record in turn]
    if len(turn) > 1 and any(additions) and (record := turn[-1][1]):
        store_record(turn[-1][0], record._replace(turn=additions))


def request_history(messages: Sequence[ModelMessage]) -> History:
    """Return the part of a request that the model sees, which is from its last compaction on."""
    return history_of(messages, len(messages) - len(post_compaction_window(messages)))


def history_of(messages: Sequence[ModelMessage], first: int = 0) -> History:
    indexes, records = range(first, len(messages)), _records_by_index(messages)
    # A history without records has the loads alone. A later response without a record has lost it.
    bare = max((at for at in indexes if LOADS_KEY in (messages[at].metadata or {})), default=-1)
    found: list[Message] = []
    for index in indexes:
        if index in records:
            found.append(_response(messages, index, records[index], index > bare))
        else:
            found += _request(messages, index)
    # The start is the end of the first request, after any summary that the provider made.
    starts = (_end_of(messages, index) for index in indexes if not _is_summary(messages[index]))
    return History(found, next(starts, (first, 0)), _end_of(messages, len(messages) - 1))


def with_additions(
    messages: list[ModelMessage], additions: list[tuple[Position, Addition]]
) -> list[ModelMessage]:
    changed = list(messages)
    for (index, part), group in by_position(additions).items():
        message = changed[index]
        there = _our_texts(messages[index])  # Another capability of ours may have added them.
        texts = [each.text for each in group if each.text not in there]
        if isinstance(message, ModelResponse):
            changed.insert(index, _with_texts(ModelRequest([]), 0, texts))
        elif texts:
            changed[index] = _with_texts(message, part, texts)
    return changed


def without_media(messages: list[ModelMessage]) -> list[ModelMessage]:
    """Replace each of our images and PDFs by its description."""
    changed = list(messages)
    for index, message in enumerate(messages):
        if isinstance(message, ModelRequest) and any(map(_has_media, message.parts)):
            changed[index] = replace(message, parts=list(map(_described, message.parts)))
    return changed


def _has_media(part: object) -> bool:
    if not isinstance(part, ToolReturnPart) or not part.tool_name.endswith(READ):
        return False
    match part.content:
        case [str(), BinaryContent()]:
            return True
    return False


def _described(part: Any) -> Any:
    return replace(part, content=part.content[0]) if _has_media(part) else part


def announce_tools(ctx: RunContext[Any], sent: Sequence[ModelMessage], names: list[str]) -> None:
    """Mark these tools as available from the newest request on, as pydantic-ai itself would."""
    if new := [name for name in names if name not in ctx.discovered_tool_names]:
        delta = ToolAvailabilityDeltaPart(tools_added=new)
        # A history processor may have made a copy of the stored request.
        for request in (*ctx.messages[-1:], *sent[-1:]):
            if isinstance(request, ModelRequest) and delta not in request.parts:
                request.parts = [*request.parts, delta]
        # A UI builds its history from events, and no public way emits this one. `emit` takes only
        # custom events, `wrap_run_event_stream` would make every run stream, and `enqueue` would
        # add a whole message, which a compaction may keep in place of the user's.
        if emit := getattr(ctx, "_emit_event", None):
            emit(ToolAvailabilityDeltaEvent(part=delta))


def _with_texts(request: ModelRequest, position: int, texts: list[str]) -> ModelRequest:
    """Join texts to the user's part beside a position: some models refuse two such in a row."""
    ours: list[UserContent] = [TextContent(text, metadata=RECORD_KEY) for text in texts]
    parts = list(request.parts)
    prompts = {at: part for at, part in enumerate(parts) if isinstance(part, UserPromptPart)}
    if position in prompts:
        items = _items_of(prompts[position])
        start = len(list(takewhile(_is_ours, items)))
        parts[position] = replace(prompts[position], content=items[:start] + ours + items[start:])
    elif earlier := [at for at in prompts if at < position]:
        prompt = prompts[earlier[-1]]
        parts[earlier[-1]] = replace(prompt, content=_items_of(prompt) + ours)
    else:
        parts.insert(position, UserPromptPart(ours, timestamp=_TIMESTAMP))
    return replace(request, parts=parts)


def _our_texts(message: ModelMessage) -> set[str]:
    texts: set[str] = set()
    for part in message.parts:
        if isinstance(part, UserPromptPart):
            texts.update(each.content for each in _items_of(part) if _is_ours(each))
    return texts


def _items_of(prompt: UserPromptPart) -> list[UserContent]:
    if isinstance(prompt.content, str):
        return [prompt.content] if prompt.content else []
    return list(prompt.content)


def _is_ours(item: UserContent) -> TypeGuard[TextContent]:
    return isinstance(item, TextContent) and item.metadata == RECORD_KEY


def _records_by_index(messages: Sequence[ModelMessage]) -> dict[int, ResponseRecord | None]:
    turns: list[dict[int, ModelResponse]] = [{}]
    for index, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            turns[-1][index] = message
        elif _is_question(message):
            turns.append({})
    records: dict[int, ResponseRecord | None] = {}
    for turn in turns:
        records.update(zip(turn, _records_of(list(turn.values())), strict=True))
    return records


def _records_of(turn: list[ModelResponse]) -> list[ResponseRecord | None]:
    """Return the record of each response of a turn.

    Vercel AI gives the last response's record to the first, and none to the others. It is then
    dealt out again, each response with its own additions.
    """
    records = [record_of(each) for each in turn]
    if len(records) < 2 or not (moved := records[0]) or records[1]:
        return records
    additions = list(moved.turn) or [moved.additions]
    for at in range(len(records)):
        if at and records[at]:
            break
        records[at] = moved._replace(additions=additions[at] if at < len(additions) else [])
    return records


def _response(
    messages: Sequence[ModelMessage], index: int, record: ResponseRecord | None, is_recorded: bool
) -> Message:
    if record and _is_summary(messages[index]):
        record = record._replace(additions=[])  # The provider's summary covers them too.
    end = _end_of(messages, index)
    follows_request = index > 0 and isinstance(messages[index - 1], ModelRequest)
    before = _end_of(messages, index - 1) if follows_request else end
    return Message("response", before, end, "", record, is_recorded and record is None)


def _request(messages: Sequence[ModelMessage], index: int) -> Iterator[Message]:
    end = _end_of(messages, index)
    for at, part in enumerate(messages[index].parts):
        if _is_users(part):
            text = "\n".join(each for each in _items_of(part) if isinstance(each, str))
            yield Message("user", (index, at), end, text)
        elif isinstance(part, ToolReturnPart) and _is_load(part):
            yield Message("load", (index, at), end, str(part.content))


def _is_question(message: ModelMessage) -> bool:
    return any(map(_is_users, message.parts))


def _is_users(part: object) -> TypeGuard[UserPromptPart]:
    return isinstance(part, UserPromptPart) and part.timestamp != _TIMESTAMP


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
