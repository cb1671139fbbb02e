"""Copying skills into a workspace, with a real shell and `tar`."""

import asyncio
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, Workspace, load_skills
from support.platforms import is_executable, posix_only
from support.projects import markdown, tree, write
from support.sandbox import Sandbox, one_skill, relative_folder

pytestmark = posix_only

ODD = "assets/-it's $(touch oops) é.bin"
FILES = {
    "plain.md": markdown(body="Only words, and ${SKILL_DIR}."),
    "sums/SKILL.md": markdown(body="Run ${SKILL_DIR}/add $ARGUMENTS, ../rates/a, ../staff/pay."),
    "sums/add": "#!/bin/sh\n",
    f"sums/{ODD}": bytes(range(256)),
    "rates/SKILL.md": markdown(body="See ../other/a."),
    "other/SKILL.md": markdown(),
    "staff/SKILL.md": markdown(disable_model_invocation="true"),
    "_shared/rate.txt": "1",
}


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox(tmp_path / "a sandbox")


@pytest.fixture
def release(tmp_path_factory):
    return lambda files: SkillSet.from_path(write(tmp_path_factory.mktemp("skills"), files))


@pytest.mark.parametrize("options", ["", "keep-layout = true"])
@pytest.mark.parametrize("way", ["installed", "zip", "checkout"])
def test_the_copy_has_the_layout_of_as_directory(project, on_path, sandbox, way, options):
    project.create(FILES, options)
    ways = {"installed": project.install, "zip": project.wheel}
    on_path(ways[way]() if way in ways else project.root / "src")
    skills = load_skills("demo")
    assert sandbox.copy(skills, "sums") == ""
    folder = sandbox.folder_of(skills, "sums")
    with skills.select("sums", "rates").as_directory() as expected:
        assert tree(folder.parent) == tree(expected)
    assert is_executable(folder / "add"), "it starts with #!"
    assert not is_executable(folder / ODD)
    assert not (folder / "add").stat().st_mode & 0o022, "only its owner may change it"
    assert (folder / "add").stat().st_mtime > 1e9, "zip refuses a date before 1980"
    assert sorted(os.listdir(sandbox.folder)) == [".hatch-skills", "mine.txt"]
    assert len(sandbox.calls) == 3
    assert not [call for call in sandbox.calls if "sums" in call or "_shared" in call]


def test_a_load_names_the_folder_and_inserted_text_stays(release):
    skills = release(FILES)
    chat = skills.conversation(workspace=True)
    text = chat.command("/sums ${SKILL_DIR}")
    assert text.startswith(f"Run {relative_folder(skills, 'sums')}/add ${{SKILL_DIR}},")
    assert "Keep your own files outside it." in text
    assert chat.load("plain") == "Only words, and ${SKILL_DIR}."
    assert "run_skill_script" not in chat.tool_names


def test_a_folders_name_does_not_depend_on_what_else_is_loaded(release):
    chat = release(FILES).conversation(workspace=True, loaded=["staff", "other"])
    assert relative_folder(release(FILES), "sums") in chat.load("sums")


def test_a_workspace_excludes_a_runner(tmp_path):
    with pytest.raises(SkillError, match="not both"):
        one_skill().conversation(LocalRunner(tmp_path), workspace=True)


def test_calls_are_made_only_for_what_was_just_loaded(release, sandbox):
    chat, workspace = release(FILES).conversation(), Workspace(sandbox.run, sandbox.write)
    counts = []
    for name in ("plain", "staff", "sums", "rates", "sums"):
        chat.load(name)
        sandbox.calls.clear()
        assert workspace.copy(chat) == workspace.copy(chat) == ""
        counts.append(len(sandbox.calls))
    assert counts == [0, 0, 3, 3, 1]
    assert sandbox.names() == ["rates", "sums"]
    sandbox.copy(release(FILES), *chat.loaded)
    assert len(sandbox.calls) == 1
    assert sandbox.uploads() == []


@pytest.mark.parametrize("change", ["sums/new", "_shared/rate.txt", "rates/new", "mode"])
def test_another_version_goes_beside_the_models_work(release, sandbox, tmp_path, change):
    sandbox.copy(old := release(FILES), "sums")
    before = tree(write(sandbox.folder_of(old, "sums"), {"own": "Mine"}).parent)
    source = write(tmp_path / "next", FILES | ({change: "2"} if "/" in change else {}))
    if change == "mode":
        (source / "sums" / ODD).chmod(0o755)
    assert sandbox.copy(new := SkillSet.from_path(source), "sums") == ""
    assert tree(sandbox.folder_of(old, "sums").parent) == before
    assert not (sandbox.folder_of(new, "sums") / "own").exists()
    assert tree(sandbox.folder_of(new, "sums").parent / "_shared") == tree(source / "_shared")


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
def test_a_load_brings_back_a_folder_that_is_gone_and_gives_its_path(release, sandbox, is_async):
    skills, workspace = release(FILES), Workspace(sandbox.run, sandbox.write)
    chat, folder = skills.conversation(workspace=True), sandbox.folder_of(skills, "sums")

    def ensure(name):
        if is_async:
            return asyncio.run(workspace.aensure(chat, name))
        return workspace.ensure(chat, name)

    ensure("sums")
    shutil.rmtree(folder)
    write(folder.parent, {"_shared/own": "Mine"})
    assert ensure("sums").endswith(f" {folder}.")
    assert (folder / "add").exists()
    assert (folder.parent / "_shared/own").exists()
    assert ensure("plain") == ""


def test_the_folder_of_an_earlier_layout_is_left_alone(sandbox):
    write(sandbox.copies, old := {"a/x": b"Old", ".state/version-a": b"1"})
    assert sandbox.copy(one_skill(x="New")) == ""
    assert tree(sandbox.copies).items() >= old.items()


def test_runs_that_share_a_workspace_may_copy_at_once(release, sandbox):
    skills = release(FILES)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: sandbox.copy(skills, "sums"), range(8))) == {""}
    assert sorted(os.listdir(sandbox.folder_of(skills, "sums"))) == ["SKILL.md", "add", "assets"]


@pytest.mark.parametrize(
    "link",
    [
        pytest.param(lambda own: own.parents[1], id=".hatch-skills"),
        pytest.param(lambda own: own.parent, id="the copy"),
        pytest.param(lambda own: own.parent / "_shared", id="the shared folder"),
        pytest.param(lambda own: own, id="the skill's folder"),
    ],
)
def test_nothing_is_written_through_a_link(release, sandbox, link):
    users, skills = write(sandbox.folder / "users", {"sums/x": "Mine"}), release(FILES)
    path = link(sandbox.folder_of(skills, "sums"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(users)
    assert f"{path.name} is a link" in sandbox.copy(skills, "sums")
    assert tree(users) == {"sums/x": b"Mine"}


@pytest.mark.parametrize("name", [".gitignore", ".ignore"])
def test_an_ignore_file_that_is_a_link_is_not_written(sandbox, name):
    sandbox.copies.mkdir()
    (sandbox.copies / name).symlink_to(sandbox.folder / "new")
    assert sandbox.copy(one_skill(x="")) == ""
    assert not (sandbox.folder / "new").exists()


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
def test_a_copy_is_out_of_git_and_can_be_searched(sandbox):
    subprocess.run(["git", "init", "--quiet"], cwd=sandbox.folder, check=True)
    sandbox.copy(skills := one_skill(x="NEEDLE"))
    assert ".hatch-skills" not in sandbox.run("git status --short")[1]
    assert "/a/x" in sandbox.run(f"rg -l NEEDLE {relative_folder(skills, 'a')}")[1]


@pytest.mark.parametrize(
    ("path", "entries"),
    [("rate.txt", ["_shared", "a"]), ("more.txt", ["_shared", "a", "b"])],
    ids=["clash", "no clash"],
)
def test_a_sibling_of_another_package_comes_only_with_its_shared_files(
    release, sandbox, path, entries
):
    first = release({"a/SKILL.md": markdown(body="See ../b/x."), "_shared/rate.txt": "1"})
    second = release({"b/SKILL.md": markdown(), "b/x": "", f"_shared/{path}": "2"})
    assert sandbox.copy(first | second, "a") == ""
    copy = sandbox.folder_of(first | second).parent
    assert sorted(os.listdir(copy)) == entries
    assert tree(copy / "_shared") == {path: b"2"} | {"rate.txt": b"1"}


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("refused", ["relative", "all"])
def test_async_operations_that_refuse_a_path(sandbox, is_async, refused):
    async def run(command):
        return sandbox.run(command)

    async def upload(path, data):
        if refused == "all" or not path.startswith("/"):
            raise OSError("token=sesame")
        sandbox.write(path, data)

    skills = one_skill(x="")
    chat, workspace = skills.conversation(loaded=["a"]), Workspace(run, upload)
    message = asyncio.run(workspace.acopy(chat)) if is_async else workspace.copy(chat)
    assert (sandbox.folder_of(skills) / "x").exists() == (refused == "relative")
    assert ("the workspace raised OSError" in message) == (refused == "all")
    assert "sesame" not in message
    assert workspace.copy(chat) == "", "a failure is reported once"
