import asyncio
import logging
import struct
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from subprocess import CompletedProcess

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, create_skill, load_skills, parse_skill
from support.cancelling import assert_cancelling_ends_the_script
from support.importing import importable
from support.projects import markdown, write
from support.tools import by_name

SLOW = """
import pathlib, subprocess, sys, time
child = "import pathlib, time; time.sleep(1.5); pathlib.Path('ended').touch()"
subprocess.Popen([sys.executable, "-c", child])
pathlib.Path("began").touch()
time.sleep(30)
"""
FILES = {"scripts/pay.py": "import sys; print('paid', *sys.argv[1:])", "scripts/slow.py": SLOW}
SKILLS = SkillSet(
    [
        parse_skill(
            markdown(body="${plan} for $15, $1 ${other}", metadata="{include_tools: 'a, b'}"),
            name="orders",
        ),
        parse_skill(
            markdown(body="Refund $ARGUMENTS.", disable_model_invocation="true"),
            name="refund",
            files=FILES,
        ),
        parse_skill(
            markdown(user_invocable="no", metadata="{adk_additional_tools: [b, c]}"), name="lore"
        ),
    ]
)


@pytest.fixture
def local(tmp_path):
    return LocalRunner(tmp_path, allow_external=True)


def test_it_remembers_loads_and_their_tools():
    chat = SKILLS.conversation(values={"plan": "${other}", "unused": 1})
    load, *_ = chat.tools()
    assert load("Orders") == "${other} for $15, $1 ${other}"
    assert load("orders") == "The skill orders is already loaded. Follow its instructions."
    assert chat.load("lore") == "Body"
    assert chat.loaded == ("orders", "lore")
    assert chat.bound_tools == ("a", "b", "c")
    assert SKILLS.conversation(loaded=["gone", "lore"]).loaded == ("lore",)
    assert SKILLS.conversation().loaded == ()


def test_of_many_loads_at_once_one_gets_the_text():
    load, *_ = SKILLS.conversation().tools()
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(load, ["lore"] * 50)).count("Body") == 1


@pytest.mark.parametrize(
    ("message", "starts"),
    [
        ("/refund 7 $ARGUMENTS ${plan}", "Refund 7 $ARGUMENTS ${plan}."),
        (" /desk:Refund\n7\n8", "Refund 7\n8."),
        ("/refund", "Refund ."),
        ("/orders A-1", "gold for $15, $1 ${other}\n\nArguments: A-1"),
        *((text, None) for text in ("/lore", "/nothing", "/refund/7", "a /refund", "/", "")),
    ],
)
def test_commands(message, starts):
    chat = SKILLS.conversation(values={"plan": "gold"})
    text = chat.command(message)
    assert (text and text[: len(starts)]) == starts
    assert len(chat.loaded) == bool(starts)


def test_a_repeated_command_gives_its_new_arguments():
    chat = SKILLS.conversation(loaded=["refund"])
    assert chat.command("/refund 8").endswith("Follow its instructions for: 8")


def test_a_hidden_skill_opens_only_for_the_application(local):
    chat = SKILLS.conversation(local)
    load, read, _, run = chat.tools()
    assert all("no skill" in each for each in (load("refund"), run("refund", "pay.py")))
    assert "has no file" in read("orders", "../refund/SKILL.md")
    chat.load("refund")
    assert "paid 7" in run("refund", "pay.py", ["7"])


def test_only_a_script_brings_the_tool_that_runs_one(local):
    assert len(SKILLS.without("refund").conversation(local).tools()) == 3
    assert SkillSet().conversation(local).tools() == []


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("load_skill", {}, "name is missing"),
        ("load_skill", '{"name": ', "cannot be read"),
        ("load_skill", "[]", "cannot be read"),
        (
            "run_skill_script",
            {"name": "refund", "path": "pay.py", "argv": ["7"]},
            "'argv' is unknown",
        ),
        ("other", {}, "no tool"),
    ],
)
def test_a_mistake_is_an_answer(local, tool, arguments, says):
    call = SKILLS.conversation(local, loaded=["refund"]).resolve(tool, arguments)
    assert call.args is None
    assert call.run().outcome == "invalid"
    assert says in call.run().text


def test_a_call_is_resolved_before_anything_runs():
    chat = SKILLS.conversation(pytest.fail, loaded=["refund"])
    call = chat.resolve(
        "run_skill_script", '{"name": "Orders", "path": "../refund/scripts/pay.py", "args": "a b"}'
    )
    assert call.skill.name == "refund"
    assert call.path == "scripts/pay.py"
    assert call.args == ["a", "b"]


def test_only_a_signal_passes_through_a_runner():
    def runner(*arguments, **options):
        raise KeyError

    call = SKILLS.conversation(runner, loaded=["refund"]).resolve(
        "run_skill_script", {"name": "refund", "path": "pay.py"}
    )
    assert call.run().outcome == "error"
    for attempt in (lambda: call.run((KeyError,)), lambda: asyncio.run(call.arun((KeyError,)))):
        with pytest.raises(KeyError):
            attempt()


@pytest.mark.parametrize(
    ("content", "media_type"),
    [
        (b"\x89PNG\r\n\x1a\n", "image/png"),
        (b"%PDF-1.7", "application/pdf"),
        (b"no image, whatever its name", None),
    ],
    ids=range(3),
)
def test_a_result_can_be_an_image(content, media_type):
    skills = SkillSet(
        [create_skill(name="a", description="A.", instructions="", files={"x.png": content})]
    )
    result = skills.conversation().resolve("read_skill_file", {"name": "a", "path": "x.png"}).run()
    assert result.media_type == media_type
    assert result.data == (content if media_type else b"")


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height) + bytes(9)


def jpeg(width, height):
    def frame(*sides):
        return b"\xff\xc2\0\x07\x08" + struct.pack(">HH", *sides)

    thumbnail, table = b"\xff\xe1\0\x0b" + frame(1, 1), b"\xff\xc4\0\x07" + bytes(5)
    return b"\xff\xd8" + thumbnail + table + b"\xff" + frame(height, width)


def gif(width, height):
    return b"GIF89a" + struct.pack("<HH", width, height) + b"\xff"


def webp(kind, width, height):
    header = {
        "VP8 ": bytes(6) + struct.pack("<HH", width | 0xC000, height),
        "VP8L": b"\x2f" + struct.pack("<I", width - 1 | (height - 1) << 14 | 1 << 28),
        "VP8X": bytes(4) + (width - 1).to_bytes(3, "little") + (height - 1).to_bytes(3, "little"),
    }[kind]
    return b"RIFF\xff\0\0\0WEBP" + kind.encode() + bytes(4) + header


IMAGES = [png, jpeg, gif, *(partial(webp, kind) for kind in ("VP8 ", "VP8L", "VP8X"))]


def pdf(objects):
    return b"%PDF-1.7\xff" + objects


@pytest.mark.parametrize(
    ("largest", "too_large", "limit"),
    [
        *((make(8000, 8000), make(1, 8001), "8,000 pixels a side") for make in IMAGES),
        *((make(8000, 1), make(8001, 1), "8,000 pixels a side") for make in IMAGES),
        (png(1, 1).ljust(3_750_000), png(1, 1).ljust(3_750_001), "3,750,000 bytes"),
        (b"%PDF-1\xff".ljust(4_500_000), b"%PDF-1\xff".ljust(4_500_001), "4,500,000 bytes"),
        (pdf(b"<</Type/Page>>" * 100), pdf(b"<</Type/Page>>" * 101), "100 pages"),
        (
            pdf(b"<< /Count 100 /Type /Pages >> << /Type /Outlines /Count 500 >>"),
            pdf(b"<< /Count 101 /Type /Pages >>"),
            "100 pages",
        ),
    ],
    ids=range(16),
)
def test_what_a_provider_would_refuse_is_only_described(largest, too_large, limit):
    files = {"fits": largest, "over": too_large}
    chat = SkillSet([parse_skill(markdown(), name="a", files=files)]).conversation()
    fits, over = (chat.resolve("read_skill_file", {"name": "a", "path": p}).run() for p in files)
    assert fits.data == largest
    assert over.media_type is None
    assert over.data == b""
    assert over.text.startswith("over is a binary file")
    assert limit in over.text


def test_an_async_runner():
    async def runner(skill, path, args, stdin):
        return CompletedProcess([], 0, "ran", "")

    chat = SKILLS.conversation(runner, loaded=["refund"])
    assert "ran" in asyncio.run(by_name(chat.atools()).run_skill_script("refund", "pay.py"))
    assert (
        "ran" in chat.resolve("run_skill_script", {"name": "refund", "path": "pay.py"}).run().text
    )
    for make in (chat.tools, lambda: SKILLS.tools(runner=runner)):
        with pytest.raises(SkillError, match="atools"):
            make()


def test_a_subclass_keeps_its_guard_when_called_async(tmp_path):
    class Guarded(LocalRunner):
        def __call__(self, *arguments, **options):
            raise SkillError("No.")

    run = by_name(
        SKILLS.conversation(Guarded(tmp_path), loaded=["refund"]).atools()
    ).run_skill_script
    assert asyncio.run(run("refund", "pay.py")) == "No."


def test_cancelling_ends_the_script_and_its_children(local, tmp_path):
    run = by_name(SKILLS.conversation(local, loaded=["refund"]).atools()).run_skill_script
    assert_cancelling_ends_the_script(lambda: run("refund", "slow.py"), tmp_path)


@pytest.mark.parametrize("options", ["", "keep-layout = true"])
def test_the_digest_is_the_same_by_every_route_and_is_logged(project, caplog, options):
    project.create({"a/SKILL.md": markdown(), "a/x.txt": "X"}, options)
    caplog.set_level(logging.INFO, "hatch_skills.tools")
    for location in (project.wheel(), project.root / "src"):
        with importable(location):
            by_name(load_skills("demo").tools()).load_skill("a")
    same, renamed = (
        parse_skill(markdown(), name="a", files={path: "X"}) for path in ("x.txt", "y")
    )
    assert [(r.package, r.digest) for r in caplog.records] == [("demo", same.digest)] * 2
    assert renamed.digest != same.digest


def test_a_scripts_version_covers_its_skill_and_the_shared_files(tmp_path, local):
    usual = {"a/SKILL.md": markdown(), "a/go.py": "", "_shared/lib.py": "", "b.md": markdown()}

    def version(folder, changes):
        skills = SkillSet.from_path(write(tmp_path / folder, usual | changes))
        chat = skills.conversation(local)
        assert chat.resolve("load_skill", {"name": "a"}).version is None
        return chat.resolve("run_skill_script", {"name": "a", "path": "go.py"}).version

    first = version("first", {})
    assert version("sibling", {"b.md": markdown(body="Other.")}) == first
    assert version("script", {"a/go.py": "pass"}) != first
    assert version("shared", {"_shared/lib.py": "pass"}) != first
