"""Conversations that a released main stored go on, and their requests keep their beginning.

The samples are in tests/compatibility/conversations. Running this file with a release installed
writes them again.
"""

import json
from pathlib import Path
from tempfile import mkdtemp

import pytest
from pydantic_ai.messages import ModelMessagesTypeAdapter

from hatch_skills import LocalRunner, SkillSet, parse_skill
from support.chats import LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown
from support.provider import Provider, assert_only_grows, cached_parts

SAMPLES = Path(__file__).parents[1] / "compatibility/conversations"
pytestmark = pytest.mark.filterwarnings("ignore:.*rejected a replayed thinking block")

APIS = {PydanticAI: "anthropic", LangChain: "anthropic", OpenAIAgents: "responses"}


def cancel(order: str) -> str:
    """Cancel an order."""
    return f"Order {order} is cancelled."


def chat_with(framework, provider, folder, refund="REFUND $ARGUMENTS."):
    hidden = {"disable_model_invocation": "true", "metadata": "{include_tools: cancel}"}
    files = {"buy.py": "print('BOUGHT')"}
    skills = [
        parse_skill(markdown(body=refund, **hidden), name="refund"),
        parse_skill(markdown("Use for post.", "POSTAGE"), name="post", files=files),
    ]
    options = {"tools": [cancel], "commands": True, "needs_approval": True}
    runner = LocalRunner(folder, allow_external=True)
    return framework.served_by(
        provider, APIS[framework], SkillSet(skills), runner=runner, **options
    )


def write_sample(framework, release):
    with Provider() as provider:
        chat = chat_with(framework, provider, mkdtemp())
        chat.say("/refund 7", ("cancel", {"order": "7"}))
        chat.say("And the parcel?", ("load_skill", {"name": "post"}))
    stored = chat.stored if isinstance(chat.stored, bytes) else chat.stored.encode()
    (SAMPLES / f"{release}-{framework.NAME}.stored").write_bytes(stored)
    last = json.dumps(provider.requests[-1], indent=1)
    (SAMPLES / f"{release}-{framework.NAME}.request.json").write_text(f"{last}\n")


def write_paused_sample(framework, release):
    with Provider() as provider:
        chat = chat_with(framework, provider, mkdtemp())
        buy = "run_skill_script", {"name": "post", "path": "buy.py"}
        chat.say("Buy a stamp.", ("load_skill", {"name": "post"}), buy)
    stored = (
        chat.result.to_state().to_string().encode() if framework is OpenAIAgents else chat.stored
    )
    (SAMPLES / f"{release}-{framework.NAME}.paused").write_bytes(stored)


@pytest.fixture(autouse=True)
def _allow_a_retry(provider):
    provider.allows_retry = True


@pytest.mark.parametrize("framework", APIS)
@pytest.mark.parametrize("release", ["without-records", "with-records", "with-versions"])
def test_a_stored_conversation_goes_on(framework, release, provider, tmp_path):
    sample = SAMPLES / f"{release}-{framework.NAME}"
    chat = chat_with(framework, provider, tmp_path)
    chat.stored = sample.with_suffix(".stored").read_bytes()
    chat.say("Again", ("cancel", {"order": "8"}), ("load_skill", {"name": "post"}))
    assert provider.count("Order 8 is cancelled.") == 1
    assert provider.count("REFUND 7.") == 1
    assert provider.count("POSTAGE") == 1

    if framework is PydanticAI and release != "with-versions":
        # It now tags our system prompt, so the first request is refused, and then sent again.
        assert_only_grows(provider.requests[1:], "anthropic")
        return
    system, tools, messages = cached_parts(
        json.loads(sample.with_suffix(".request.json").read_text())
    )
    for new_system, new_tools, new_messages in map(cached_parts, provider.requests):
        assert new_system == system
        assert new_tools == tools
        assert new_messages[: len(messages)] == messages


@pytest.mark.parametrize("framework", [PydanticAI, LangChain])
def test_a_command_without_a_record_gets_one(framework, provider, tmp_path):
    chat = chat_with(framework, provider, tmp_path)
    chat.stored = (SAMPLES / f"without-records-{framework.NAME}.stored").read_bytes()
    chat.say("/refund 8")
    later = chat_with(framework, provider, tmp_path, refund="REPAY $ARGUMENTS.")
    later.stored = chat.stored
    later.say("Again")
    assert provider.count("REFUND 7.") == 1
    assert provider.count("REPAY 8.") == 1


@pytest.mark.parametrize("framework", [PydanticAI, LangChain])
def test_a_command_without_a_record_stays_in_place_when_it_is_repeated(
    framework, provider, tmp_path
):
    chat = chat_with(framework, provider, tmp_path)
    chat.stored = (SAMPLES / f"without-records-{framework.NAME}.stored").read_bytes()
    chat.say("/refund 7")  # The provider refuses a request whose beginning has changed.
    chat.say("Again")
    assert provider.count("REFUND 7.") == 1


def approve(chat, stored):
    if isinstance(chat, OpenAIAgents):
        return chat.approve_from_storage(stored=stored.decode())
    chat.stored, chat._waiting = stored, [None]
    if isinstance(chat, PydanticAI):
        chat._waiting = ModelMessagesTypeAdapter.validate_json(stored)[-1].tool_calls
    return chat.decide(True)


@pytest.mark.parametrize("framework", APIS)
@pytest.mark.parametrize("release", ["with-records", "with-versions"])
def test_a_stored_approval_goes_on(framework, release, provider, tmp_path):
    chat = chat_with(framework, provider, tmp_path)
    approve(chat, (SAMPLES / f"{release}-{framework.NAME}.paused").read_bytes())
    # That `RunState` does not show which version was approved.
    has_proof = (framework, release) != (OpenAIAgents, "with-records")
    assert provider.count("BOUGHT") == has_proof
    assert provider.count("Call it again") == (not has_proof)


if __name__ == "__main__":
    import sys

    for each in APIS:
        write_sample(each, sys.argv[1])
        write_paused_sample(each, sys.argv[1])
