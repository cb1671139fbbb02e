"""A scripted model provider on 127.0.0.1, and the frameworks' real model classes that talk to it.

It speaks Anthropic's Messages API and OpenAI's Chat Completions and Responses, streamed or not, and
the APIs of Ollama and of Bedrock.
"""

import hashlib
import json
import re
import struct
import threading
import uuid
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

CLAUDE, GPT = "claude-opus-5-5", "gpt-5.4"


class Provider(ThreadingHTTPServer):
    """Each of `steps` is a call or a list of calls, for one response. Then it is done."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.requests = [], []
        self.allows_retry = False
        """Whether a refusal has the words on which pydantic-ai retries without its reasoning."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def count(self, text, request=-1):
        return json.dumps(self.requests[request], ensure_ascii=False).count(text)

    def pydantic_ai(self, api, name=GPT):
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
        from pydantic_ai.providers.anthropic import AnthropicProvider
        from pydantic_ai.providers.openai import OpenAIProvider

        access = {"base_url": self.url, "api_key": "dummy"}
        if api == "anthropic":
            return AnthropicModel(CLAUDE, provider=AnthropicProvider(**access))
        model = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
        return model(name, provider=OpenAIProvider(**access))

    def langchain(self, api, **options):
        from langchain_anthropic import ChatAnthropic
        from langchain_openai import ChatOpenAI

        options |= {"base_url": self.url, "api_key": "dummy", "max_retries": 0}
        if api == "anthropic":
            return ChatAnthropic(model=CLAUDE, max_tokens=1024, **options)
        return ChatOpenAI(model=GPT, use_responses_api=api == "responses", **options)

    def openai_agents(self, api):
        from agents import OpenAIChatCompletionsModel, OpenAIResponsesModel
        from openai import AsyncOpenAI

        model = OpenAIChatCompletionsModel if api == "chat" else OpenAIResponsesModel
        return model(GPT, AsyncOpenAI(base_url=self.url, api_key="dummy", max_retries=0))


def cached_parts(request):
    """Return a request's system prompt, tools and messages, as a provider compares them."""
    request = json.loads(json.dumps(request), object_hook=_without_cache_marks)
    tools = [each for each in request.get("tools", []) if not each.get("defer_loading")]
    messages = request.get("messages") or request["input"]
    if "system" in request:
        messages = [each | {"content": _blocks(each)} for each in messages]
    return request.get("system") or request.get("instructions"), tools, messages


def assert_only_grows(requests, api, only_messages=False):
    """With `only_messages`, the system prompt and the tools may change."""
    for earlier, later in pairwise(map(cached_parts, requests)):
        (system, tools, messages), (new_system, new_tools, new_messages) = earlier, later
        if only_messages:  # On Chat Completions the system prompt is the first message.
            messages, new_messages = (each[api == "chat" :] for each in (messages, new_messages))
        else:
            assert new_system == system
            assert (new_tools[: len(tools)] if api == "chat" else new_tools) == tools
        assert new_messages[: len(messages)] == messages


def _without_cache_marks(value):
    # A call's item id is optional, and pydantic-ai's UI adapters do not give it back.
    ignored = (
        ("cache_control", "id") if value.get("type") == "function_call" else ("cache_control",)
    )
    return {key: each for key, each in value.items() if key not in ignored}


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        step = self.server.steps[0] if self.server.steps else []
        calls = [(_new_id(), *each) for each in (step if isinstance(step, list) else [step])]
        api = _APIS[self.path.partition("?")[0].rpartition("/")[2]]
        try:
            whole, events = api(request, calls)
        except ValueError as refusal:
            hint = " The block is bound to a different conversation." * self.server.allows_retry
            error = {"type": "invalid_request_error", "message": f"{refusal}{hint}"}
            self._send(400, "application/json", json.dumps({"type": "error", "error": error}))
            return
        del self.server.steps[:1]
        if self.path.endswith("converse-stream"):
            self._send(200, "application/vnd.amazon.eventstream", b"".join(map(_aws_event, events)))
        elif request.get("stream") and events:
            lines = (f"event: {e.get('type', '')}\ndata: {json.dumps(e)}\n\n" for e in events)
            self._send(200, "text/event-stream", "".join(lines))
        else:
            self._send(200, "application/json", json.dumps(whole))

    def _send(self, status, media_type, text):
        self.send_response(status)
        self.send_header("content-type", media_type)
        self.end_headers()
        self.wfile.write(text if isinstance(text, bytes) else text.encode())

    def log_message(self, *arguments):
        pass


def _new_id():
    return f"id_{uuid.uuid4().hex[:16]}"


def _anthropic(request, calls):
    """Like the newer Claude models, refuse a thinking block if anything before it has changed."""
    system, tools, messages = cached_parts(request)

    def signature(count):
        before = json.dumps([system, tools, messages[:count]], sort_keys=True)
        return hashlib.sha256(before.encode()).hexdigest()

    # With this setting the API drops such a block, and goes on.
    binding = request.get("thinking", {}).get("block_binding", {})
    checked = [] if binding.get("prefix_mismatch_behavior") == "drop_block" else messages
    for count, message in enumerate(checked):
        for block in _blocks(message):
            if block["type"] == "thinking" and block["signature"] != signature(count):
                raise ValueError(f"The request has changed before message {count}.")

    thinking = {"type": "thinking", "thinking": "Well.", "signature": signature(len(messages))}
    uses = [{"type": "tool_use", "id": id, "name": n, "input": given} for id, n, given in calls]
    content = [thinking, *(uses or [{"type": "text", "text": "Done."}])]
    usage = {"input_tokens": 1, "output_tokens": 1}
    start = {"id": _new_id(), "type": "message", "role": "assistant", "model": CLAUDE}
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    events = [{"type": "message_start", "message": start | {"content": [], "usage": usage}}]
    for index, block in enumerate(content):
        opening, deltas = _anthropic_deltas(block)
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        events += ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return start | stop | {"content": content, "usage": usage}, events


def _anthropic_deltas(block):
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return block | {"input": {}}, [delta]
    keys = [key for key in block if key != "type"]
    return block | dict.fromkeys(keys, ""), [{"type": f"{k}_delta", k: block[k]} for k in keys]


def _chat_completions(request, calls):
    for message in (each for each in request["messages"] if each["role"] == "tool"):
        if any(block["type"] != "text" for block in _blocks(message)):
            raise ValueError("A tool message takes only text.")
    functions = [(id, {"name": name, "arguments": json.dumps(given)}) for id, name, given in calls]
    message = {"role": "assistant", "content": None if calls else "Done."}
    if calls:
        message["tool_calls"] = [
            {"index": index, "id": id, "type": "function", "function": function}
            for index, (id, function) in enumerate(functions)
        ]
    head = {"id": _new_id(), "created": 1, "model": request["model"], "system_fingerprint": ""}
    head["usage"] = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    whole = head | {"object": "chat.completion", "choices": [choice | {"message": message}]}
    chunk = head | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    return whole, [chunk]


def _responses(request, calls):
    text = {"type": "output_text", "text": "Done.", "annotations": []}
    items = [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(given)}
        for id, name, given in calls
    ] or [{"type": "message", "role": "assistant", "content": [text]}]
    items = [item | {"id": _new_id(), "status": "completed"} for item in items]
    whole = {"id": f"resp_{_new_id()}", "object": "response", "created_at": 1, "output": items}
    whole |= {"model": request["model"], "status": "completed", "tools": [], "tool_choice": "auto"}
    whole |= {"parallel_tool_calls": True}
    events = [{"type": "response.created", "response": whole | {"output": []}}]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0, "logprobs": []}
        if calls:
            empty, delta = {"arguments": ""}, ("function_call_arguments", item["arguments"])
        else:
            empty, delta = {"content": []}, ("output_text", text["text"])
        events += [
            place | {"type": "response.output_item.added", "item": item | empty},
            place | {"type": f"response.{delta[0]}.delta", "delta": delta[1]},
            place | {"type": "response.output_item.done", "item": item},
        ]
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _ollama(request, calls):
    uses = [{"function": {"name": name, "arguments": given}} for _, name, given in calls]
    message = {"role": "assistant", "content": "" if calls else "Done.", "tool_calls": uses}
    return {"model": request["model"], "message": message, "done": True, "done_reason": "stop"}, []


def _converse(request, calls):
    names = re.findall(r'"document": {[^{}]*{[^{}]*}, "name": "(.*?)"', json.dumps(request))
    if len(set(names)) < len(names) or any("." in name for name in names):
        raise ValueError("A document's name has no dot, and is used once.")
    uses = [{"toolUse": {"toolUseId": id, "name": n, "input": given}} for id, n, given in calls]
    message = {"role": "assistant", "content": uses or [{"text": "Done."}]}
    usage = {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}
    rest = {"stopReason": "tool_use" if calls else "end_turn", "metrics": {"latencyMs": 1}}
    events = [("messageStart", {"role": "assistant"})]
    for index, (id, name, given) in enumerate(calls):
        place, use = {"contentBlockIndex": index}, {"toolUseId": id, "name": name}
        events += [
            ("contentBlockStart", place | {"start": {"toolUse": use}}),
            ("contentBlockDelta", place | {"delta": {"toolUse": {"input": json.dumps(given)}}}),
            ("contentBlockStop", place),
        ]
    if not calls:
        events.append(("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "Done."}}))
    events += [("messageStop", rest), ("metadata", {"usage": usage, **rest})]
    return {"output": {"message": message}, "usage": usage, **rest}, events


def _aws_event(event):
    """Encode a message of AWS's event stream: lengths, checksum, headers, JSON, checksum."""
    kind, payload = event[0], json.dumps(event[1]).encode()
    headers = b""
    for name, value in ((":event-type", kind), (":message-type", "event")):
        headers += bytes([len(name)]) + name.encode()
        headers += struct.pack(">BH", 7, len(value)) + value.encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


_APIS = {
    "messages": _anthropic,
    "completions": _chat_completions,
    "responses": _responses,
    "chat": _ollama,
    "converse": _converse,
    "converse-stream": _converse,
    "invoke": _anthropic,
}
