"""Real folders and shared files."""

import gc
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from hatch_skills import SkillError, SkillSet, create_skill, load_skills
from support.platforms import is_executable, windows_lacks
from support.projects import markdown, module, python, tree, write
from support.tools import by_name

SKILLS = {
    "sea/a/SKILL.md": markdown(name="a"),
    "b.md": markdown(),
    "m.py": module("m"),
    "README.md": "Ours",
    "_shared/deep/x.txt": "X",
    "_shared/.hidden": "H",
}


def test_the_folder_has_the_wheel_s_layout_by_every_route(project, install):
    install(project.create(SKILLS))
    folder = load_skills("demo")["a"].directory()
    assert folder.parts[-3:] == ("demo", "skills", "a")
    assert sorted(path for path in tree(folder.parent) if "__pycache__" not in path) == [
        *("README.md", "_shared/.hidden", "_shared/deep/x.txt", "a/SKILL.md", "b/SKILL.md", "m.py")
    ]
    assert load_skills("demo")["b"].directory() == folder.with_name("b")
    with load_skills("demo").as_directory() as copy:
        assert sorted(tree(copy)) == [
            "_shared/deep/x.txt",
            "a/SKILL.md",
            "b/SKILL.md",
            "m/SKILL.md",
        ]


def test_an_installed_folder_is_not_copied(project, on_path):
    on_path(site := project.create(SKILLS).install())
    assert load_skills("demo")["a"].directory() == site / "demo/skills/a"


def test_one_copy_for_each_content_and_a_lost_one_comes_back():
    def folder(text):
        return create_skill(name="a", description="A.", instructions=text).directory()

    assert folder("One") == folder("One") != folder("Two")
    shutil.rmtree(folder("One").parent)
    assert "One" in (folder("One") / "SKILL.md").read_text()


MAKE = """
import hatch_skills, os, sys
def make(text):
    return hatch_skills.create_skill(name="a", description="A.", instructions=text).directory()
folder = make("Parent")
"""


def test_a_copy_goes_when_the_process_ends():
    folder = Path(python("-c", MAKE + "print(folder)").stdout.strip())
    assert not folder.parents[1].exists()


@windows_lacks("fork")
def test_only_the_process_that_made_a_copy_removes_it():
    script = """
import multiprocessing
if not os.fork():
    sys.exit()
os.wait()
pool = multiprocessing.get_context("fork").Pool(1)
theirs = pool.apply(make, ["Child"])
pool.close(), pool.join()
print(folder.exists(), theirs.exists())
"""
    assert python("-c", MAKE + script).stdout == "True False\n"


def test_a_skill_from_a_checkout_keeps_its_package_and_shared_files_in_a_pickle(project, on_path):
    on_path(project.create(SKILLS).root / "src")
    skill = pickle.loads(pickle.dumps(load_skills("demo")["a"]))
    assert skill.package == "demo"
    assert (skill.directory() / "../_shared/deep/x.txt").read_text() == "X"


def test_of_two_shared_files_at_one_path_the_later_wins(tmp_path, caplog):
    sets = [
        SkillSet.from_path(write(tmp_path / n, {f"{n}.md": markdown(), "_s/x": n, "_s/same": ""}))
        for n in ("one", "two")
    ]
    with SkillSet([*sets[0].values(), *sets[1].values()]).as_directory() as folder:
        assert (folder / "_s/x").read_text() == "two"
    [record] = caplog.records
    assert all(word in record.message for word in ("_s/x", f"{os.sep}one", f"{os.sep}two"))


def test_verify_covers_shared_files_and_modules(project, on_path):
    on_path(site := project.create(SKILLS).install())
    skills = load_skills("demo")
    skills.verify()
    write(site / "demo/skills", {"_shared/deep/x.txt": "Y", "_shared/new": "", "m.py": module("n")})
    with pytest.raises(SkillError) as error:
        skills.verify()
    assert [line.partition(";")[0].strip() for line in str(error.value).splitlines()[1:]] == [
        "_shared/deep/x.txt has changed",
        "m.py has changed",
        "_shared/new is not in the manifest",
    ]


def test_a_manifest_that_lists_no_shared_files_still_gives_them(project, on_path):
    """That is how the first release wrote it."""
    on_path(site := project.create(SKILLS).install())
    manifest = site / "demo/skills-manifest.json"
    manifest.write_text(manifest.read_text().replace('"shared"', '"unknown"'))
    assert by_name(load_skills("demo").tools()).read_skill_file("a", "../_shared/deep/x.txt") == "X"


def test_a_file_may_still_be_open_when_the_copy_is_removed():
    skills = SkillSet([create_skill(name="a", description="A.", instructions="A")])
    with ExitStack() as stack:
        with skills.as_directory() as folder:
            stream = stack.enter_context(open(folder / "a/SKILL.md", "rb"))
        assert stream.read(3) == b"---"


def one_skill(text):
    return SkillSet([create_skill(name="a", description="A.", instructions=text)])


def test_a_set_s_directory_outlasts_the_set_and_holds_nothing_else(project, install):
    install(project.create(SKILLS))
    folder = load_skills("demo").without("b").directory()
    gc.collect()
    assert os.listdir(folder.parent) == ["skills"]
    assert sorted(tree(folder)) == ["_shared/deep/x.txt", "a/SKILL.md", "m/SKILL.md"]
    assert load_skills("demo").select("m", "a").directory() == folder


def test_a_set_s_directory_depends_on_its_content_alone():
    assert one_skill("One").directory() == one_skill("One").directory()
    assert one_skill("One").directory() != one_skill("Two").directory()


def test_a_changed_shared_file_gives_a_set_another_directory(tmp_path):
    old = SkillSet.from_path(write(tmp_path, {"a.md": markdown(), "_s/x": "Old"})).directory()
    new = SkillSet.from_path(write(tmp_path, {"_s/x": "New"})).directory()
    assert (old / "_s/x").read_text() == "Old"
    assert (new / "_s/x").read_text() == "New"


def test_a_script_that_became_executable_is_so_in_a_set_s_directory(tmp_path):
    write(tmp_path, {"a/SKILL.md": markdown(), "a/run.sh": "#!/bin/sh\n"})
    SkillSet.from_path(tmp_path).directory()
    (tmp_path / "a/run.sh").chmod(0o755)
    assert is_executable(SkillSet.from_path(tmp_path).directory() / "a/run.sh")


@pytest.mark.parametrize("lost", ["skills/a", "skills", "."])
def test_what_a_cleaner_took_from_a_set_s_directory_comes_back(lost):
    shutil.rmtree(one_skill("One").directory().parent / lost)
    assert "One" in (one_skill("One").directory() / "a/SKILL.md").read_text()


def test_an_empty_set_has_an_empty_directory():
    assert os.listdir(SkillSet().directory()) == []


def test_threads_get_one_whole_directory():
    skills = one_skill("Threads")
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: skills.directory(), range(32)))
    assert [SkillSet.from_path(folder) for folder in folders] == [skills]


def test_a_set_s_directory_goes_when_the_process_ends():
    script = "import hatch_skills; print(hatch_skills.SkillSet().directory())"
    assert not Path(python("-c", script).stdout.strip()).parent.exists()
