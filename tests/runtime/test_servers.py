"""Forks, threads, and upgrades under a running process."""

import gc
import shutil
import tempfile
import time
import tracemalloc
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills import LocalRunner, SkillError, SkillSet, create_skill, load_skills, parse_skill
from hatch_skills._model import copies
from support.platforms import windows_lacks
from support.projects import markdown, module, python, write
from support.tools import by_name


@windows_lacks("fork")
def test_forked_workers_read_a_zip(project):
    script = """
import hatch_skills, multiprocessing
skills = hatch_skills.load_skills("demo")
def work(_):
    return {skills[f"s{n % 9}"].read_bytes("SKILL.md") for n in range(1000)}
print(*map(len, multiprocessing.get_context("fork").Pool(4).map(work, range(4), 1)))
"""
    wheel = project.create({f"s{n}.md": markdown() for n in range(9)}).wheel()
    assert python("-c", script, env={"PYTHONPATH": wheel}, timeout=60).stdout == "9 9 9 9\n"


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_an_upgrade_says_to_restart_and_a_reinstall_does_not(project, on_path, tmp_path, form):
    def install(body):
        wheel = project.create({"a.md": markdown(body=body), "b.md": markdown()}).wheel()
        if form == "zip":
            return shutil.copyfile(wheel, tmp_path / "app.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tmp_path / "site")
        return tmp_path / "site"

    on_path(install("Old"))
    skills = load_skills("demo")
    install("Old")
    assert skills["b"].instructions == "Body"
    install("New")
    with pytest.raises(SkillError, match="Restart the process"):
        skills["a"].read_text("SKILL.md")
    assert "Restart the process" in by_name(skills.tools(locations=True)).load_skill("b")


def test_threads_leave_the_warning_filters_alone(project, on_path):
    code = "V = ['\\d', 2]\n" * 100
    on_path(
        project.create({f"m{n}.py": module(f"m{n}", before=code) for n in range(3)}).root / "src"
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        load_skills("demo")
    before = list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        assert {len(each) for each in pool.map(load_skills, ["demo"] * 60)} == {3}
    assert warnings.filters == before


def tenant(number, code="print('ran')"):
    return create_skill(
        name="a", description=f"For {number}.", instructions="", files={"a.py": code}
    )


def test_copies_that_only_scripts_needed_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "_MAX_LEASED", 2)
    monkeypatch.setattr(tempfile, "tempdir", str(write(tmp_path / "copies", {"x": ""})))
    runner, promised = LocalRunner(tmp_path, allow_external=True), tenant("promised").directory()
    waits = "import os, time\nopen('began', 'w')\n"
    waits += "while not os.path.exists('go'): time.sleep(0.02)\nopen(__file__)"
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(runner, tenant("slow", waits), "a.py")
        while not (tmp_path / "began").exists() and not running.done():
            time.sleep(0.02)
        for number in ("promised", *range(6)):
            assert runner(tenant(number), "a.py").stdout == "ran\n"
        (tmp_path / "go").touch()
        assert running.result().returncode == 0
    assert (promised / "a.py").is_file()
    assert len(list(tmp_path.glob("copies/**/a.py"))) == 3


def test_a_copy_keeps_no_content_in_memory():
    tracemalloc.start()
    for number in range(20):
        tenant(number, "#" * 1_000_000).directory()
    gc.collect()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 2_000_000


def test_a_copy_heals_where_it_stands():
    skill = tenant("cleaned")
    (script := skill.directory() / "a.py").unlink()
    assert skill.directory() == script.parent
    assert script.read_text() == "print('ran')"


@pytest.mark.parametrize(
    "files",
    [{f"{n}": "" for n in range(10_000)}, {"a/" * 33 + "b": ""}, {"a" * 256: ""}],
    ids=range(3),
)
def test_files_from_values_have_the_limits_of_a_folder(files):
    with pytest.raises(SkillError, match="over the limit"):
        parse_skill(markdown(), name="a", files=files)
    with pytest.raises(SkillError, match="over the limit"):
        create_skill(name="a", description="A.", instructions="", files=files)


def test_as_directory_where_nothing_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(SkillError, match="TMPDIR"), SkillSet([tenant(0)]).as_directory():
        pass
