"""One suite for `workspace=`, in every framework, with its own shell."""

import json
import os
import shutil

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, parse_skill
from support.chats import DeepAgents, LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown, write
from support.recipes import run_recipe
from support.sandbox import relative_folder

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
every_mode = pytest.mark.parametrize("mode", ["sync", "async", "stream"])

SKILLS = SkillSet(
    [
        parse_skill(markdown(body="Run ${SKILL_DIR}/a.sh"), name="a", files={"a.sh": "cat in.txt"}),
        parse_skill(markdown(body="B-BODY"), name="b", files={"b.txt": "B-TEXT"}),
        parse_skill(markdown(disable_model_invocation="true"), name="c", files={"c.txt": "C-TEXT"}),
    ]
)
A, B, C = (relative_folder(SKILLS, name) for name in "abc")
RUN_A = f"sh {A}/a.sh > out.txt"


def load(name):
    return "load_skill", {"name": name}


def in_pydantic_ai(folder, mode, wrap=lambda workspace: workspace, **options):
    from pydantic_ai.capabilities import LocalWorkspace
    from pydantic_ai_harness import Shell

    others = [wrap(LocalWorkspace(folder)), Shell()]
    chat = PydanticAI(PydanticAI.create(**options, workspace=True, others=others), mode)
    chat.shell = lambda command: ("run_command", {"command": command})
    return chat


def in_bubblewrap(folder, mode, **options):
    from pydantic_ai_harness import BubblewrappedWorkspace

    return in_pydantic_ai(folder, mode, BubblewrappedWorkspace, **options)


def in_langchain(folder, mode, backend=None, **options):
    from deepagents.middleware import FilesystemMiddleware

    backend = backend or local_backend(folder)
    others = [FilesystemMiddleware(backend=backend), *options.pop("others", ())]
    chat = LangChain(LangChain.create(**{"workspace": backend} | options, others=others), mode)
    chat.shell = lambda command: ("execute", {"command": command})
    return chat


def in_deep_agent(folder, mode, **options):
    from deepagents.backends import CompositeBackend, StateBackend

    backend = CompositeBackend(local_backend(folder), {"/memories/": StateBackend()})
    agent = DeepAgents.create(**options, workspace=backend, agent_options={"backend": backend})
    chat = DeepAgents(agent, mode)
    chat.shell = lambda command: ("execute", {"command": command})
    return chat


def in_openai_agents(folder, mode, **options):
    from agents.sandbox import Manifest, SandboxAgent, SandboxRunConfig
    from agents.sandbox.capabilities import Shell
    from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
    from agents.sandbox.snapshot import NoopSnapshotSpec

    base = SandboxAgent(name="desk", capabilities=[Shell()])
    chat = OpenAIAgents(OpenAIAgents.create(**options, base=base, workspace=True), mode)
    # The shell works below the sandbox's root.
    chat.sandbox = SandboxRunConfig(
        client=UnixLocalSandboxClient(inherit_host_environment=False),
        manifest=Manifest(root=str(folder.parent)),
        snapshot=NoopSnapshotSpec(),
        cwd=folder.name,
    )
    chat.shell = lambda command: ("exec_command", {"cmd": command, "login": False})
    return chat


def local_backend(folder, **options):
    from deepagents.backends import LocalShellBackend

    return LocalShellBackend(folder, env={"PATH": os.environ["PATH"]}, **options)


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "the work", {"in.txt": "UPLOADED"})


@pytest.fixture(
    params=[
        *(in_pydantic_ai, in_langchain, in_deep_agent, in_openai_agents),
        pytest.param(in_bubblewrap, marks=needs_bubblewrap),
    ]
)
def chat(request, folder):
    return lambda mode="async", skills=SKILLS, **more: request.param(
        folder, mode, skills=skills, **more
    )


@every_mode
def test_the_models_shell_runs_a_loaded_skill(chat, folder, mode):
    one = chat(mode)
    one.say("Hi", [load("a"), load("b"), load("a"), load("c")], one.shell(RUN_A))
    assert (folder / "out.txt").read_text() == "UPLOADED"
    assert f"Run {A}/a.sh" in one.last.text
    assert f"{folder}/{A}" in one.last.text
    assert "run_skill_script" not in one.last.tools
    assert sorted(each.name for each in folder.glob(".hatch-skills/*/*")) == ["a", "b"]


def test_preloaded_and_commanded_skills_and_a_new_sandbox(chat, folder):
    one = chat(preload=["b"], commands=True)
    read = one.shell(f"cat {B}/b.txt {C}/c.txt >> out.txt")
    one.say("/c", read)
    shutil.rmtree(folder / ".hatch-skills")
    one.say("Again", read)
    assert (folder / "out.txt").read_text() == "B-TEXTC-TEXT" * 2


@every_mode
def test_a_second_load_brings_back_a_copy_that_is_gone(chat, folder, mode):
    one = chat(mode)
    one.say("Hi", load("a"), one.shell("rm -r .hatch-skills"), load("a"), one.shell(RUN_A))
    assert (folder / "out.txt").read_text() == "UPLOADED"
    assert one.last.text.count(f"Run {A}/a.sh") == 1


def test_a_release_of_a_shared_file_names_a_new_folder(chat, folder, tmp_path):
    one = chat(skills=lambda skills: skills)
    for rate, steps in (("1", [load("a")]), ("2", [])):
        files = {"a/SKILL.md": markdown(), "a/x": "", "_shared/rate": rate}
        one.say("Hi", *steps, context=SkillSet.from_path(write(tmp_path / rate, files)))
    assert sorted(each.read_text() for each in folder.rglob("rate")) == ["1", "2"]
    assert relative_folder(one.context, "a") in one.last.text


def test_nothing_is_copied_before_a_load(chat, folder):
    chat().say("Hi", ("search_skills", {"query": "tests"}))
    assert not (folder / ".hatch-skills").exists()


def test_a_failed_copy_is_explained_by_the_load_and_once_by_later_runs(chat, folder):
    write(folder, {".hatch-skills": "In the way."})
    (one := chat()).say("Hi", load("b"), ("read_skill_file", {"name": "b", "path": "b.txt"}))
    one.say("Again")
    one.say("And again")
    assert [each.text.count("could not be copied") for each in one.requests] == [0, 1, 1, 2, 2]
    assert "B-BODY" in one.last.text
    assert "B-TEXT" in one.last.text


def test_a_runner_is_refused_and_an_approval_rule_is_warned_of(chat, folder, caplog):
    for runner in (LocalRunner(folder), lambda user: LocalRunner(folder)):
        with pytest.raises(SkillError, match="not both"):
            chat(runner=runner)
    assert "needs_approval" not in caplog.text
    chat(needs_approval=True)
    assert "`needs_approval` does nothing" in caplog.text


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_langchain_with_a_hosted_backend_for_each_user(folder, mode):
    from deepagents.backends import CompositeBackend, LocalShellBackend, StateBackend
    from deepagents.backends.protocol import FileUploadResponse

    calls, users = [], []

    class Hosted(LocalShellBackend):
        def execute(self, command, **options):
            calls.append("execute")
            return super().execute(command, **options)

        def upload_files(self, files):
            calls.append("upload")
            [(path, _)] = files
            refusal = [FileUploadResponse(path, "invalid_path")]
            return super().upload_files(files) if path.startswith("/") else refusal

    async def backend_of(user):
        users.append(user)
        hosted = Hosted(folder, virtual_mode=False, env={"PATH": os.environ["PATH"]})
        # The route covers the shell's directory, and must not take the upload.
        return CompositeBackend(hosted, {f"{folder}/": StateBackend()})

    one = in_langchain(folder, mode, skills=SKILLS, workspace=backend_of)
    one.say("Hi", load("a"), load("b"), one.shell(RUN_A), context="first")
    assert calls == ["execute", "upload", "upload", "execute"] * 2
    one.say("Again", one.shell("true"), one.shell("true"), context="second")
    assert calls[8:] == ["execute"]
    assert users == ["first", "second"]
    assert (folder / "out.txt").read_text() == "UPLOADED"


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_langchain_resumes_at_a_command_in_a_new_sandbox(folder, mode):
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    one = in_langchain(
        folder, mode, skills=SKILLS, others=[HumanInTheLoopMiddleware({"execute": True})]
    )
    assert one.say("Hi", load("a"), one.shell(RUN_A))
    shutil.rmtree(folder / ".hatch-skills")
    one.decide(True)
    assert (folder / "out.txt").read_text() == "UPLOADED"


@pytest.mark.parametrize("stream_mode", ["updates", "values"])
def test_langchain_streams_none_of_a_runs_objects(folder, provider, stream_mode):
    agent = LangChain.create(
        SKILLS,
        model=provider.langchain("anthropic"),
        workspace=local_backend(folder),
        values=lambda user: {"key": "SECRET"},
    )
    provider.steps = [load("b")]
    chunks = list(agent.stream({"messages": [("user", "Hi")]}, stream_mode=stream_mode))
    assert "SECRET" not in json.dumps(chunks, default=lambda message: message.model_dump())
    assert "SECRET" not in repr(chunks)


def test_pydantic_ai_resumes_at_a_command_in_a_new_sandbox(folder):
    from pydantic_ai import Tool
    from pydantic_ai.capabilities import LocalWorkspace

    def look() -> str:
        return (folder / relative_folder(skills, "b") / "b.txt").read_text()

    text = markdown(metadata="{include_tools: look hatch_skills_workspace}")
    skills = SkillSet([parse_skill(text, name="b", files={"b.txt": "SEEN"})])
    tools, others = [Tool(look, requires_approval=True)], [LocalWorkspace(folder)]
    one = PydanticAI(PydanticAI.create(skills, workspace=True, tools=tools, others=others))
    assert one.say("Hi", load("b"), ("look", {}))
    shutil.rmtree(folder / ".hatch-skills")
    one.decide(True)
    assert "SEEN" in one.last.text
    assert "hatch_skills_workspace" not in one.last.tools


def test_a_run_without_a_workspace_that_runs_commands_fails_at_its_start(folder):
    from deepagents.backends import CompositeBackend, StateBackend
    from pydantic_ai.capabilities import LocalWorkspace

    for others in ([], [LocalWorkspace(folder, read_only=True)]):
        one = PydanticAI(PydanticAI.create(SKILLS, workspace=True, others=others))
        with pytest.raises(SkillError, match="such as LocalWorkspace"):
            one.say("Hi")
        assert one.requests == []
    nested = CompositeBackend(CompositeBackend(local_backend(folder), {}), {})
    for backend in (True, StateBackend(), CompositeBackend(StateBackend(), {}), nested):
        with pytest.raises(SkillError, match="can execute"):
            LangChain.create(SKILLS, workspace=backend)
        for mode in ("sync", "async"):
            with pytest.raises(SkillError, match="can execute"):
                LangChain(LangChain.create(SKILLS, workspace=lambda _, b=backend: b), mode).say(
                    "Hi"
                )
    with pytest.raises(SkillError, match="needs a SandboxAgent"):
        OpenAIAgents.create(SKILLS, workspace=True)


@pytest.mark.usefixtures("weather_agent")
def test_the_recipes_for_langchain_and_openai_agents(folder, provider):
    provider.steps = [load("feels-like")]
    section, model = "A sandbox in LangChain or openai-agents", provider.langchain("anthropic")
    names = run_recipe(section, page="scripts", model=model, backend=local_backend(folder))
    names["deep_agent"].invoke({"messages": [("user", "How cold?")]})
    assert list(folder.glob(".hatch-skills/*/feels-like/SKILL.md"))

    shutil.rmtree(folder / ".hatch-skills")
    one = in_openai_agents(folder, "async", skills=SKILLS)
    one.agent, one.provider = (
        names["desk"].clone(model=provider.openai_agents("responses")),
        provider,
    )
    one.say("How cold?", load("feels-like"))
    assert list(folder.glob(".hatch-skills/*/feels-like/SKILL.md"))


@pytest.mark.parametrize("has_digest", [True, False])
@pytest.mark.parametrize("with_workspace", [in_pydantic_ai, in_langchain, in_openai_agents])
def test_a_chat_from_before_the_workspace_learns_the_skills_folder(
    folder, monkeypatch, with_workspace, has_digest
):
    later = with_workspace(folder, "async", skills=SKILLS)
    earlier = type(later)(later.create(SKILLS))
    with monkeypatch.context() as patch:
        if not has_digest:  # As in a history without records.
            patch.setattr("hatch_skills.integrations._loaded.LoadedSkills.version", lambda *_: None)
        earlier.say("Hi", load("a"))
    later.stored = earlier.stored
    for message in ("Run it.", "Again."):
        later.say(message)
        assert later.last.text.count(f"Run {A}/a.sh") == 1


@pytest.mark.parametrize("with_workspace", [in_pydantic_ai, in_langchain, in_openai_agents])
def test_a_chat_that_names_the_folder_of_an_earlier_layout_learns_the_new_one(
    folder, monkeypatch, with_workspace
):
    one = with_workspace(folder, "async", skills=SKILLS)
    with monkeypatch.context() as patch:
        stored = SKILLS["a"].digest[:12] + "w"
        patch.setattr("hatch_skills.integrations._loaded.LoadedSkills.version", lambda *_: stored)
        one.say("Hi", load("a"))
    for message in ("Run it.", "Again."):
        one.say(message)
        assert one.last.text.count("replace its earlier ones") == 1
