"""A page that uses Vercel's AI SDK: it builds the history from a stream, and sends it back."""

import asyncio
import json


class Browser:
    """Without `keeps_metadata` it gives back no record at all, like a client of AG-UI."""

    def __init__(self, agent, provider, keeps_metadata=True):
        self.agent, self.provider, self.keeps_metadata = agent, provider, keeps_metadata
        self.messages, self._parts = [], {}

    def say(self, text, *steps, context=None):
        self.provider.steps = list(steps)
        self._add("user", {"type": "text", "text": text})
        asyncio.run(self._submit(context))
        return self.is_paused()

    def is_paused(self):
        parts = self.messages[-1]["parts"]
        return any("approval" in each and each["state"] == "input-available" for each in parts)

    def approve(self, context=None):
        part = self.messages[-1]["parts"][-1]
        part |= {"state": "approval-responded", "approval": part["approval"] | {"approved": True}}
        asyncio.run(self._submit(context))

    def _add(self, role, *parts):
        self.messages.append({"id": str(len(self.messages)), "role": role, "parts": list(parts)})

    async def _submit(self, context):
        from pydantic_ai.ui.vercel_ai import VercelAIAdapter

        body = json.dumps({"trigger": "submit-message", "id": "chat", "messages": self.messages})
        given = VercelAIAdapter.build_run_input(body.encode())
        if self.messages[-1]["role"] == "user":
            self._add("assistant")
        async for chunk in VercelAIAdapter(self.agent, given, sdk_version=6).run_stream(
            deps=context
        ):
            self._take(chunk.model_dump(mode="json", by_alias=True, exclude_none=True))

    def _take(self, chunk):
        kind, message = chunk.pop("type"), self.messages[-1]
        key = chunk.pop("id", None) or chunk.get("toolCallId")
        match kind.split("-"):
            case ["error"]:
                raise AssertionError(chunk)
            case ["start", "step"]:
                message["parts"].append({"type": "step-start"})
            case ["data", *_]:
                message["parts"].append({"type": kind, "data": chunk["data"]})
            case ["text" | "reasoning" as name, "start"]:
                self._parts[key] = {"type": name, "text": "", **chunk}
                message["parts"].append(self._parts[key])
            case ["text" | "reasoning", _]:
                self._parts[key]["text"] += chunk.pop("delta", "")
                self._parts[key] |= chunk
            case ["tool", "input", "available"]:
                call = {"toolCallId": key, "input": chunk["input"], "state": "input-available"}
                call["callProviderMetadata"] = chunk.get("providerMetadata")
                self._parts[key] = {"type": f"tool-{chunk['toolName']}", **call}
                message["parts"].append(self._parts[key])
            case ["tool", "output", "available"]:
                self._parts[key] |= {"state": "output-available", "output": chunk["output"]}
            case ["tool", "approval", "request"]:
                self._parts[key]["approval"] = {"id": chunk["approvalId"]}
            case ["message", "metadata"] if self.keeps_metadata:
                message["metadata"] = _merged(message.get("metadata"), chunk["messageMetadata"])


def _merged(old, new):
    """As the SDK does it: objects are merged at every depth, and anything else is replaced."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
