"""Forks, threads, and upgrades under a running process."""

import shutil
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills import SkillError, load_skills
from support.platforms import windows_lacks
from support.projects import markdown, module, python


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
    assert "Restart the process" in skills.tools(locations=True)[0]("b")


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
