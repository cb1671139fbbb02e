"""Random conversations over random releases, through the real model classes.

Each request must begin with the one before it, unless docs/conversations.md says that it cannot.
"""

import random
from dataclasses import dataclass, field, replace
from subprocess import CompletedProcess

import pytest

from hatch_skills import SkillSet, parse_skill
from support.browser import Browser
from support.chats import DeepAgents, LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown
from support.provider import assert_only_grows

APIS = ("anthropic", "chat", "responses")
MODES = [(each, api, "kept") for each in (PydanticAI, LangChain, DeepAgents) for api in APIS]
MODES += [(OpenAIAgents, api, "none") for api in APIS[1:]]
MODES += [(PydanticAI, api, records) for api in APIS for records in ("vercel", "dropped")]
WITH_TOOLS, COMING_AND_GOING = ("ant", "bee"), ("dog", "eel", "fox")
RUN = "run_skill_script", {"name": "cat", "path": "go.py"}


def ant_tool() -> str:
    """Ask the ant."""
    return "ANT-ANSWER"


def bee_tool() -> str:
    """Ask the bee."""
    return "BEE-ANSWER"


@dataclass(frozen=True)
class Release:
    versions: dict = field(default_factory=lambda: dict.fromkeys([*WITH_TOOLS, "cat", "dog"], 0))
    limit: int = 0

    def text(self, name):
        return f"{name.upper()}-{self.versions[name]} "

    def skills(self):
        def skill(name):
            body = f"{self.text(name)}for $ARGUMENTS, up to ${{limit}}."
            more = {"metadata": f"{{include_tools: {name}_tool}}"} if name in WITH_TOOLS else {}
            files = {"go.py": str(self.versions[name])}
            return parse_skill(markdown(f"Use for {name}.", body, **more), name=name, files=files)

        return SkillSet(map(skill, self.versions))

    def changed(self, rng, number):
        versions, (one, other) = dict(self.versions), rng.sample(COMING_AND_GOING, 2)
        match rng.choice(["script", "version", "value", "add or remove", "rename"]):
            case "script":
                versions["cat"] = number
            case "version":
                versions[rng.choice(list(versions))] = number
            case "value":
                return replace(self, limit=number)
            case "rename" if one in versions:
                versions[other] = versions.pop(one)
            case _:
                if versions.pop(one, None) is None:
                    versions[one] = 0
        return replace(self, versions=versions)


class Story:
    """One conversation, and what its model must know by now."""

    def __init__(self, provider, framework, api, records, seed):
        self.provider, self.framework, self.api, self.records = provider, framework, api, records
        self.rng = random.Random(f"{framework.__name__} {api} {records} {seed}")
        self.releases, self.loaded, self.ran = [Release()], set(), []
        self.may_differ = set()
        """The numbers of the requests that need not begin with the one before."""
        self.was_changed = False
        provider.allows_retry = records in ("vercel", "dropped")
        options = {"tools": [ant_tool, bee_tool], "commands": True, "needs_approval": True}
        options |= {"runner": self._run, "values": lambda now: {"limit": f"LIMIT-{now.limit}"}}
        mode = "stream" if seed % 2 else "async"
        self.chat = framework.served_by(provider, api, Release.skills, mode, **options)
        self.page = None
        if records in ("vercel", "dropped"):
            self.page = Browser(self.chat.agent, provider, keeps_metadata=records == "vercel")

    @property
    def now(self):
        return self.releases[-1]

    def _run(self, skill, path, args, stdin=""):
        self.ran.append(skill.read_text(path))
        return CompletedProcess([], 0, "", "")

    def release(self):
        """Deploy a change, or roll back."""
        old = self.now
        is_rollback = len(self.releases) > 1 and self.rng.random() < 0.3
        self.releases.append(
            self.releases[-2] if is_rollback else old.changed(self.rng, len(self.releases))
        )
        self.loaded &= self.now.versions.keys()
        self.was_changed = True
        rewrites = self.framework is PydanticAI and (self.api == "chat" or self.page)
        if rewrites and old.versions.keys() != self.now.versions.keys():
            self.may_differ.add(len(self.provider.requests))

    def turn(self):
        rng, names = self.rng, sorted(self.now.versions)
        commanded, loads = rng.choice([None] * 5 + names), rng.choices(names, k=rng.randrange(3))
        steps = [("load_skill", {"name": name}) for name in loads]
        if steps and rng.random() < 0.5:
            steps = [steps]
        self.loaded.update(filter(None, [commanded, *loads]))
        steps += [(f"{n}_tool", {}) for n in WITH_TOOLS if n in self.loaded and rng.random() < 0.4]
        steps += [RUN] * (rng.random() < 0.5)
        message = f"/{commanded} {rng.random()}" if commanded else "Go on."
        self._note_lost_records()
        if (self.page or self.chat).say(message, *steps, context=self.now):
            self._approve()

    def _approve(self):
        asked, self.ran = str(self.now.versions["cat"]), []
        if self.rng.random() < 0.5:
            self.release()
        self._note_lost_records()
        if self.page:
            self.page.approve(self.now)
        elif self.framework is OpenAIAgents:
            self.chat.approve_from_storage(self.now)
        else:
            self.chat.context = self.now
            self.chat.decide(True)
        assert set(self.ran) <= {asked}, "an approval runs no other code"
        if self.records != "dropped":
            assert bool(self.ran) == (asked == str(self.now.versions["cat"]))

    def _note_lost_records(self):
        # On Chat Completions, the tools may change their order too.
        if self.records == "dropped" and (self.was_changed or self.api == "chat"):
            self.may_differ.add(len(self.provider.requests))

    def assert_the_model_is_up_to_date(self):
        for name in self.loaded:
            assert self.provider.count(self.now.text(name))
            assert self.provider.count(f"LIMIT-{self.now.limit}")
        for name in self.now.versions:
            assert self.provider.count(f"Use for {name}.")


@pytest.mark.filterwarnings("ignore:.*rejected a replayed thinking block")
@pytest.mark.parametrize(("framework", "api", "records"), MODES)
@pytest.mark.parametrize("seed", range(3))
def test_each_request_begins_with_the_one_before(provider, framework, api, records, seed):
    story = Story(provider, framework, api, records, seed)
    for turn in range(9):
        if turn > 1 and story.rng.random() < 0.7:
            story.release()
        story.turn()
        story.assert_the_model_is_up_to_date()
    for number in set(range(1, len(provider.requests))) - story.may_differ:
        pair = provider.requests[number - 1 : number + 1]
        assert_only_grows(pair, api, only_messages=framework is OpenAIAgents)
