"""Built packages only: start-up, pickles, and damage after the install."""

import json
import pickle
import shutil
import zipapp

import pytest

from hatch_skills import SkillError, load_skills
from support.faults import C_LOCALE
from support.invariants import manifest_holds
from support.projects import markdown, module, python, write
from support.tools import by_name

SKILLS = {"a/SKILL.md": markdown(body="A long body"), "a/references/x.md": "X", "b.py": module("b")}


@pytest.fixture
def package(project, on_path):
    on_path(site := project.create(SKILLS).install())
    return site / "demo"


def test_start_up_reads_one_file_once_with_the_standard_library(project):
    script = """
import sys
before = set(sys.modules)
import demo, hatch_skills
seen = []
def note(event, arguments):
    path = str(arguments and arguments[0]).replace("\\\\", "/")
    if event in ("open", "os.scandir", "os.listdir") and "/demo" in path:
        seen.append(path.rpartition("/")[2])
sys.addaudithook(note)
for config in (None, [hatch_skills.create_skill(name="c", description="C.", instructions="C")]):
    hatch_skills.load_skills("demo", config=config).catalog()
imported = {name.partition(".")[0] for name in set(sys.modules) - before}
print(seen, sorted(imported - sys.stdlib_module_names), {"logging", "sqlite3"} & imported)
"""
    output = python("-c", script, cwd=project.create({"a.md": markdown()}).install()).stdout
    assert output == "['skills-manifest.json'] ['demo', 'hatch_skills'] set()\n"


def test_a_pickle_names_the_skills_and_opens_in_another_process(package):
    skills = load_skills("demo")
    skills.search("body")
    (package / "pickle").write_bytes(data := pickle.dumps(skills))
    assert b"A long body" not in data
    assert b"Use it." not in data
    script = "import pickle; print(pickle.load(open('demo/pickle', 'rb'))['a'].instructions)"
    assert python("-c", script, cwd=package.parent).stdout == "A long body\n"


def test_a_module_may_wait_for_a_thread_that_loads_skills(project):
    waits = """
import threading, hatch_skills
thread = threading.Thread(target=hatch_skills.load_skills, args=["demo.other"])
thread.start(), thread.join()
"""
    files = {"src/demo/other/__init__.py": "", "src/demo/other/skills/c.py": module("c")}
    project.create({"b.py": module("b", before=waits)}, "paths = ['**/skills']", files)
    script = "import hatch_skills; print(*hatch_skills.load_skills('demo'))"
    assert python("-c", script, cwd=project.install(), timeout=60).stdout == "b\n"


def test_a_zipapp(package, tmp_path):
    main = "import hatch_skills\nprint(hatch_skills.load_skills('demo')['a'].references['x.md'])"
    zipapp.create_archive(write(package.parent, {"__main__.py": main}), tmp_path / "app.pyz")
    shutil.rmtree(package)
    assert python(tmp_path / "app.pyz").stdout == "X\n"


def test_the_c_locale(project):
    project.create({"天气/SKILL.md": markdown("雨"), "天气/references/é.md": "é"})
    script = """
import hatch_skills
skills = hatch_skills.load_skills("demo")
skills.verify()
with skills.as_directory() as folder:
    [skill] = hatch_skills.SkillSet.from_path(folder).values()
    print(ascii((skill.name, skill.description, dict(skill.references))))
"""
    for path in (project.install(), project.wheel(), project.root / "src"):
        output = python("-c", script, env=C_LOCALE | {"PYTHONPATH": path}).stdout
        assert output.strip() == ascii(("天气", "雨", {"é.md": "é"}))


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda text: text[:-20], "not valid JSON"),
        (lambda text: "[]", "no format number"),
        (lambda text: text.replace('"format":1', '"format":3'), "upgrade hatch-skills"),
        (lambda text: text.replace('"root":"skills"', '"root":".."'), "root"),
        (lambda text: text.replace('"name":"a"', '"name":"../a"'), "skill number 1"),
        (lambda text: text.replace('"module":"b"', '"module":"os.path"'), "skill number 2"),
        (lambda text: text.replace("references/x.md", "../../__init__.py"), "leads out"),
        (lambda text: text.replace('"size":1', '"size":null,"was":1'), "lacks a size"),
    ],
)
def test_a_damaged_manifest(package, damage, says):
    manifest = package / "skills-manifest.json"
    manifest.write_text(damage(manifest.read_text()))
    with pytest.raises(SkillError, match=says) as error:
        load_skills("demo")["a"].references.keys()
    assert "package 'demo'" in str(error.value)


def test_unknown_keys_are_ignored(package):
    manifest = json.loads((package / "skills-manifest.json").read_text()) | {"later": 1}
    manifest["skills"][0]["later"] = manifest["skills"][0]["files"]["SKILL.md"]["later"] = 1
    (package / "skills-manifest.json").write_text(json.dumps(manifest))
    assert load_skills("demo")["a"].instructions == "A long body"


def test_a_deleted_file(package, caplog):
    (package / "skills/a/references/x.md").unlink()
    skills = load_skills("demo")
    with pytest.raises(SkillError, match=r"references/x\.md.*package demo.*missing"):
        skills["a"].read_text("references/x.md")
    assert "missing" in by_name(skills.tools()).read_skill_file("a", "x.md")
    assert "missing" in caplog.text


def test_verify_names_each_difference(package):
    write(package / "skills/a", {"SKILL.md": "Other", "new.md": "", "__pycache__/x.pyc": ""})
    (package / "skills/a/references/x.md").unlink()
    with pytest.raises(SkillError) as error:
        load_skills("demo").verify()
    assert [line.partition(";")[0].strip() for line in str(error.value).splitlines()[1:]] == [
        "a/SKILL.md has changed",
        "a/references/x.md is missing",
        "a/new.md is not in the manifest",
    ]


def test_found_by_fuzzing():
    frontmatter = {"name": "a", "description": "A.\ud800"}
    files = {"SKILL.md": {"size": 37, "sha256": "0" * 64}}
    skill = {
        "name": "a",
        "kind": "flat",
        "source": "a.md",
        "frontmatter": frontmatter,
        "files": files,
    }
    manifest_holds(json.dumps({"format": 1, "root": "skills", "skills": [skill]}))


def test_verify_sees_a_change_that_keeps_the_size(package):
    write(package / "skills/a", {"references/x.md": "Y"})
    with pytest.raises(SkillError, match=r"a/references/x\.md has changed"):
        load_skills("demo").verify()
