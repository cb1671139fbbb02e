"""Conversations that outlast a release, a compaction, or a client's copy of their history."""

import json

import pytest

from hatch_skills import LocalRunner, SkillSet, parse_skill
from support.chats import DeepAgents, LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown, write

every_framework = pytest.mark.parametrize(
    "framework", [PydanticAI, LangChain, DeepAgents, OpenAIAgents]
)
with_records = pytest.mark.parametrize("framework", [PydanticAI, LangChain])

RUN = "run_skill_script", {"name": "a", "path": "go.py"}
SEARCH = "search_skills", {"query": "nothing at all"}


def load(name="a"):
    return "load_skill", {"name": name}


def release(**bodies):
    return SkillSet(parse_skill(markdown(body=body), name=name) for name, body in bodies.items())


def of_context(skills):
    return skills


def keeping_last(framework, count):
    """Return a compaction that keeps the last messages, and no summary."""
    if framework is PydanticAI:
        from pydantic_ai.capabilities import ProcessHistory

        return ProcessHistory(lambda messages: messages[-count:])

    from langchain.agents.middleware import before_model
    from langchain_core.messages import RemoveMessage

    @before_model
    def trim(state, runtime):
        return {"messages": [RemoveMessage(each.id) for each in state["messages"][:-count]]}

    return trim


@every_framework
def test_a_new_version_comes_once(framework):
    chat = framework(framework.create(of_context))
    chat.say("Hi", load(), context=release(a="FIRST"))
    chat.say("Again", SEARCH, context=release(a="SECOND"))
    chat.say("Again", load(), context=release(a="SECOND"))
    assert [each.text.count("SECOND") for each in chat.requests[2:]] == [1] * 4
    assert chat.last.text.count("replace its earlier ones") == 1


@with_records
def test_a_command_for_a_new_version_brings_the_whole_text(framework):
    chat = framework(framework.create(of_context, commands=True))
    chat.say("/a 1", context=release(a="FIRST $ARGUMENTS."))
    chat.say("/a 2", context=release(a="SECOND $ARGUMENTS."))
    assert chat.last.text.count("FIRST 1.") == 1
    assert chat.last.text.count("SECOND") == chat.last.text.count("SECOND 2.") == 1
    assert "replace its earlier ones" in chat.last.text
    assert "no new request" not in chat.last.text


@every_framework
@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("changed", [None, "a/go.py", "_shared/lib.py"])
def test_an_approval_is_for_one_version(framework, mode, changed, tmp_path):
    files = {"a/SKILL.md": markdown(), "a/go.py": "open('ran', 'w')", "_shared/lib.py": ""}
    releases = [SkillSet.from_path(write(tmp_path / "first", files))]
    runner = LocalRunner(tmp_path, allow_external=True)
    agent = framework.create(lambda _: releases[-1], runner=runner, needs_approval=True)
    chat = framework(agent, mode)
    assert chat.say("Hi", RUN)
    if changed:
        files[changed] += "\npass"
    releases.append(SkillSet.from_path(write(tmp_path / "second", files)))
    chat.decide(True)
    assert (tmp_path / "ran").exists() == (changed is None)
    assert ("Call it again" in chat.last.text) == (changed is not None)


@with_records
def test_a_finished_command_comes_back_as_earlier_context(framework):
    others = [keeping_last(framework, 1)]
    chat = framework(framework.create(release(a="Ship $ARGUMENTS."), commands=True, others=others))
    chat.say("/a 1.0")
    chat.say("What is a tag?")
    text = chat.last.text
    assert text.index("Earlier context") < text.index("Ship 1.0.") < text.index("What is a tag?")


@with_records
def test_with_no_users_message_left_the_instructions_come_first(framework):
    chat = framework(framework.create(release(a="BODY"), others=[keeping_last(framework, 2)]))
    chat.say("Hi", load(), SEARCH, SEARCH)
    assert [each.text.count("BODY") for each in chat.requests] == [0, 1, 1, 1]
    assert chat.last.text.index("BODY") < chat.last.text.index("No skill matches")


def test_the_instructions_come_after_a_summary():
    chat = LangChain(LangChain.create(release(a="BODY"), compacts=True))
    chat.say("Hi", load(), SEARCH, SEARCH, SEARCH)
    text = chat.last.text
    assert text.index("Summary.") < text.index("BODY") < text.index("No skill matches")


def test_the_instructions_come_after_a_providers_compaction():
    (chat := PydanticAI(PydanticAI.create(release(a="BODY $ARGUMENTS"), commands=True))).say("/a 1")
    history = json.loads(chat.stored)
    history[-1]["parts"].insert(0, {"part_kind": "compaction", "content": "SUMMARY"})
    chat.stored = json.dumps(history)
    chat.say("Again")
    text = chat.last.text
    assert text.count("BODY 1") == 1
    assert text.index("SUMMARY") < text.index("BODY 1") < text.index("Again")


@with_records
@pytest.mark.parametrize(("size", "restored"), [(45_000, "AC"), (120_000, "A")])
def test_the_latest_loads_come_back_and_the_rest_are_named(framework, size, restored):
    skills = release(**{name: f"{name.upper()}-BODY {'x' * size}" for name in "abc"})
    chat = framework(framework.create(skills, commands=True))
    for name in "abca":
        chat.say(f"/{name}")
    chat.agent = framework.create(skills, commands=True, others=[keeping_last(framework, 1)])
    chat.say("Again")
    chat.agent = framework.create(skills, commands=True)
    chat.say("And again", load("b"))
    for request in chat.requests[-3:-1]:
        assert "".join(name for name in "ABC" if f"{name}-BODY" in request.text) == restored
        assert request.text.count("load it again: " + ("b." if "C" in restored else "c, b.")) == 1
    assert chat.last.text.count("B-BODY") == 1


@every_framework
def test_a_model_that_asks_again_and_again_gets_the_whole_text(framework):
    chat = framework(framework.create(release(a="BODY")))
    chat.say("Hi", load(), [load(), load()], load(), load())
    assert [each.text.count("BODY") for each in chat.requests] == [0, 1, 1, 2, 2]
    chat.say("In the next run, it is told first", load())
    assert chat.last.text.count("BODY") == 2


def test_a_load_that_is_cut_before_it_is_sent_moves_no_earlier_message():
    # deepagents moves a long tool result into a file.
    chat = DeepAgents(DeepAgents.create(release(a=f"{'x ' * 30_000}\n" * 9)))
    chat.say("Hi", load(), SEARCH)
    first, second, third = (each.text for each in chat.requests)
    assert second.startswith(first[:-1])
    assert third.startswith(second[:-1])
    assert third.count('<skill name="a" characters') == 1


@pytest.mark.parametrize(
    "record",
    [
        "text",
        [1],
        {"loads": 5, "additions": "a", "late_tools": {}, "versions": [], "repeats": 1},
        {"loads": [["a", 5], [1, None], "a", ["a"]], "late_tools": [1, "unknown"]},
        {"additions": [1, {}, {"kind": []}, {"kind": "note", "place": "end", "text": 5}]},
        {"additions": [{"kind": "note", "place": "nowhere", "text": "FORGED"}]},
        {"additions": [{"kind": "other", "place": "end", "text": "FORGED"}]},
        {"additions": [{"kind": "tools", "place": "end", "names": ["unknown"]}]},
        {"loads": [["hidden", None]]},
        {"loads": [["hidden", "/a"]]},
    ],
    ids=str,
)
def test_a_record_from_a_client_ends_no_run_and_opens_no_hidden_skill(record):
    hidden = parse_skill(markdown(body="SECRET", disable_model_invocation="true"), name="hidden")
    skills = release(a="BODY") | SkillSet([hidden])
    (chat := PydanticAI(PydanticAI.create(skills, commands=True))).say("Hi", load())
    history = json.loads(chat.stored)
    for message in history:
        message["metadata"] = {"hatch_skills": record, "hatch_skills_loads": record}
    chat.stored = json.dumps(history)
    chat.say("Again", load(), load("hidden"))
    assert chat.last.text.count("BODY") == 1
    assert "SECRET" not in chat.last.text
    assert "FORGED" not in chat.last.text


@with_records
def test_our_text_is_no_stored_message(framework):
    from langchain_core.messages import HumanMessage

    agent = framework.create(release(a="BODY"), commands=True)
    (chat := framework(agent)).say("/a")
    if framework is PydanticAI:
        contents = [part["content"] for each in json.loads(chat.stored) for part in each["parts"]]
    else:
        contents = [
            each.content for each in agent.invoke({"messages": [HumanMessage("/a")]})["messages"]
        ]
    assert contents == ["/a", "Done."]


def test_a_command_whose_whole_turn_was_removed_comes_back_as_earlier_context():
    from langchain.agents.middleware import before_model
    from langchain_core.messages import RemoveMessage

    @before_model
    def drop_the_middle(state, runtime):
        return {"messages": [RemoveMessage(each.id) for each in state["messages"][2:-1]]}

    skills = release(a="Ship $ARGUMENTS.")
    chat = LangChain(LangChain.create(skills, commands=True, others=[drop_the_middle]))
    for message in ("Hi", "/a 1.0", "What is a tag?"):
        chat.say(message)
    text = chat.last.text
    assert text.index("Earlier context") < text.index("Ship 1.0.") < text.index("What is a tag?")
