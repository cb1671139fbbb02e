"""Translates LangChain's messages for a `Run`, and fits a request to its model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableBinding
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from hatch_skills.integrations._answers import short_digest
from hatch_skills.integrations._history import History, Message, Position, by_position
from hatch_skills.integrations._loaded import LOAD, READ
from hatch_skills.integrations._records import RECORD_KEY, Addition, ResponseRecord

ToolBlock = Callable[[BaseTool], dict[str, Any]]
"""Makes the content block that offers a tool in the middle of a conversation."""

# For each type of content block, the keys of a model's profile that say whether it is accepted.
_PROFILE_KEYS = {
    "image": ("image_inputs", "image_tool_message"),
    "file": ("pdf_inputs", "pdf_tool_message"),
}


def history_of(messages: Sequence[AnyMessage]) -> History:
    first = len(list(takewhile(lambda message: message.type == "system", messages)))
    return History(list(_translated(messages)), (first, 0), (len(messages), 0))


def latest_record(messages: Sequence[AnyMessage]) -> ResponseRecord | None:
    response = next((each for each in reversed(messages) if isinstance(each, AIMessage)), None)
    return ResponseRecord.parse(response.response_metadata.get(RECORD_KEY)) if response else None


def with_additions(
    messages: Sequence[AnyMessage],
    additions: list[tuple[Position, Addition]],
    tool_blocks: Mapping[str, dict[str, Any]],
) -> list[AnyMessage]:
    changed = list(messages)
    for (index, _), group in by_position(additions).items():
        texts, tools = [], []
        for addition in group:
            if addition.kind == "tools":
                tools += [tool_blocks[name] for name in addition.names if name in tool_blocks]
            else:
                texts.append(addition.text)
        if tools:
            changed.insert(index, SystemMessage(list(tools)))
        if texts:
            _insert_texts(changed, index, texts)
    return changed


def _insert_texts(messages: list[AnyMessage], index: int, texts: list[str]) -> None:
    """Join texts to the user's message beside a position: some models refuse two such in a row."""
    ours = [block for text in texts for block in _blocks(text)]
    if index < len(messages) and isinstance(user := messages[index], HumanMessage):
        messages[index] = user.model_copy(update={"content": ours + _blocks(user.content)})
    elif index > 0 and isinstance(user := messages[index - 1], HumanMessage):
        messages[index - 1] = user.model_copy(update={"content": _blocks(user.content) + ours})
    else:
        messages.insert(index, HumanMessage(texts[0] if len(texts) == 1 else ours))


def _blocks(content: str | list[Any]) -> list[Any]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def with_text(system: SystemMessage | None, text: str) -> SystemMessage | None:
    if not text or system is None:
        return SystemMessage(text) if text else system
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
    block = {"type": "text", "text": f"\n\n{text}"}
    return system.model_copy(update={"content": [*system.content, block]})


def tool_block_for(model: object) -> ToolBlock | None:
    """Return the model's `ToolBlock`, or None if it takes tools only in the request's list."""
    model = _unbound(model)
    if not _profile(model).get("mid_conversation_tools"):
        return None
    # Its subclasses, such as Bedrock's, speak the same API. The package may not be installed.
    if any(each.__name__ == "ChatAnthropic" for each in type(model).__mro__):
        return _anthropic_tool_block
    return _openai_tool_block if _uses_responses_api(model) else None


def with_fitting_media(messages: Sequence[AnyMessage], model: object) -> list[AnyMessage]:
    """Keep our images and PDFs only for a model that is known to take them in a tool's result."""
    model = _unbound(model)
    accepted = set()
    # A tool message of Chat Completions takes only text, whatever the profile says.
    if _uses_responses_api(model) is not False:
        for kind, (as_input, in_tool_message) in _PROFILE_KEYS.items():
            if _profile(model).get(in_tool_message) and _profile(model).get(as_input) is not False:
                accepted.add(kind)
    is_converse = getattr(model, "_llm_type", None) == "amazon_bedrock_converse_chat"
    fitted: list[AnyMessage] = []
    for message in messages:
        if isinstance(message, ToolMessage) and message.name == READ:
            message = _fitted(message, accepted, is_converse)
        fitted.append(message)
    return fitted


def _fitted(message: ToolMessage, accepted: set[str], is_converse: bool) -> ToolMessage:
    if isinstance(message.content, str):
        return message
    blocks: list[Any] = []
    for block in message.content:
        kind = block.get("type") if isinstance(block, dict) else "text"
        if kind in _PROFILE_KEYS and kind not in accepted:
            description = str(message.text) or "This file cannot be shown as text."
            return message.model_copy(update={"content": description})
        if isinstance(block, dict) and kind == "file" and is_converse:
            # Bedrock refuses a document's name that has a dot, or that a request has twice.
            block = block | {"name": f"document-{short_digest(message.tool_call_id)}"}
        blocks.append(block)
    return message.model_copy(update={"content": blocks})


def _translated(messages: Sequence[AnyMessage]) -> Iterator[Message]:
    load_ids: set[str | None] = set()
    for index, message in enumerate(messages):
        before, after = (index, 0), (index + 1, 0)
        if isinstance(message, HumanMessage):
            is_summary = message.additional_kwargs.get("lc_source") == "summarization"
            yield Message("summary" if is_summary else "user", before, after, str(message.text))
        elif isinstance(message, AIMessage):
            load_ids = {call["id"] for call in message.tool_calls if call["name"] == LOAD}
            record = ResponseRecord.parse(message.response_metadata.get(RECORD_KEY))
            yield Message("response", before, after, record=record)
        elif isinstance(message, ToolMessage) and (
            message.name == LOAD or message.tool_call_id in load_ids
        ):
            yield Message("load", before, after, str(message.text))


def _anthropic_tool_block(tool: BaseTool) -> dict[str, Any]:
    # The model is a `ChatAnthropic`, so its package is installed.
    from langchain_anthropic import convert_to_anthropic_tool

    listed_only = ("cache_control", "defer_loading")
    definition = {k: v for k, v in convert_to_anthropic_tool(tool).items() if k not in listed_only}
    return {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}}


def _openai_tool_block(tool: BaseTool) -> dict[str, Any]:
    function = {"type": "function", **convert_to_openai_tool(tool)["function"]}
    function.pop("defer_loading", None)
    return {"type": "additional_tools", "role": "developer", "tools": [function]}


def _unbound(model: object) -> object:
    return model.bound if isinstance(model, RunnableBinding) else model


def _profile(model: object) -> Mapping[str, Any]:
    return getattr(model, "profile", None) or {}


def _uses_responses_api(model: object) -> bool | None:
    """Whether a model uses OpenAI's Responses API, or None if it uses neither of its two APIs."""
    # The public `use_responses_api` is None where the class chooses by itself.
    choose = getattr(model, "_use_responses_api", None)
    return bool(choose({"tools": [{"type": "function"}]})) if choose else None
