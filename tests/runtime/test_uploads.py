"""`check_skills` reads what a stranger sends."""

import io
import os
import pickle
import re
import stat
import struct
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_skills import SkillError, check_skills, create_skill
from hatch_skills._model import limits
from support.platforms import windows_lacks
from support.projects import markdown, module, write

TALLY = {"SKILL.md": markdown(name="tally"), "scripts/go.sh": "#!/bin/sh\n"}


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def raw_names(files):
    """A zip with these bytes as names, and without the flag for UTF-8."""
    stand_ins = {chr(65 + number) * len(name): name for number, name in enumerate(files)}
    data = zipped({stand_in: files[name] for stand_in, name in stand_ins.items()})
    for stand_in, name in stand_ins.items():
        data = data.replace(stand_in.encode(), name)
    return data


def with_header_field(data, offset, value, form="<I"):
    """Change a field in the directory's last entry."""
    at = data.rindex(b"PK\x01\x02") + offset
    return data[:at] + struct.pack(form, value) + data[at + struct.calcsize(form) :]


def files_of(source):
    return {name: skill.files for name, skill in check_skills(source).skills.items()}


def faults(source, **options):
    problems = check_skills(source, **options).problems
    return [(each.code, each.path) for each in problems if each.severity != "note"]


@pytest.fixture(params=["bytes", "zip", "folder", "mapping"])
def as_upload(request, tmp_path):
    return {
        "bytes": zipped,
        "zip": lambda files: write(tmp_path, {"up": zipped(files)}) / "up",
        "folder": lambda files: str(write(tmp_path / "up", files)),
        "mapping": dict,
    }[request.param]


SHAPES = {
    "at the top": TALLY,
    "in its folder": under("tally", TALLY),
    "Finder": under("tally", TALLY) | {"__MACOSX/tally/._SKILL.md": b"\0", "tally/.DS_Store": ""},
    "a skill's own repository": under("tally-main", TALLY),
    "a repository": under("kit/skills/tally", TALLY) | {"kit/TODO.md": "", "kit/a.py": "", "x": ""},
    "an editor's folder": under("kit/.claude/skills/tally", TALLY) | {"kit/README.md": ""},
    "a plugin": under("skills/tally", TALLY) | {"commands/go.md": markdown()},
    "among tests": under("tests/fixtures/tally", TALLY) | {".gitignore": "*"},
    "with an environment": TALLY | {"env/pyvenv.cfg": "", "env/lib/x.py": ""},
}


@pytest.mark.parametrize("files", SHAPES.values(), ids=SHAPES)
def test_the_usual_shapes(as_upload, files):
    upload = as_upload(files)
    assert files_of(upload) == {"tally": ("scripts/go.sh",)}
    assert faults(upload) == []


def test_flat_skills_are_found_in_each_skills_folder():
    files = {f"kit/{path}": markdown(path) for path in ("one/skills/a.md", "two/skills/b.md")}
    assert files_of(files) == {"a": (), "b": ()}


def test_a_markdown_file_is_read_without_its_neighbours(tmp_path):
    write(tmp_path, TALLY | {"note.md": markdown()})
    assert files_of(tmp_path / "note.md") == {"note": ()}
    assert files_of(tmp_path / "SKILL.md") == {"tally": ()}


def test_the_names_that_windows_and_finder_write():
    skill = TALLY["SKILL.md"]
    assert files_of(raw_names({b"tally\\SKILL.md": skill, b"tally\\a\\caf\x82.txt": ""})) == {
        "tally": ("a/café.txt",)
    }
    assert files_of(raw_names({b"SKILL.md": skill, "cafe\u0301.txt".encode(): ""})) == {
        "tally": ("café.txt",)
    }


def test_a_skill_at_the_top_needs_a_name(as_upload):
    assert faults(as_upload({"SKILL.md": markdown()})) == [("bad-name", "SKILL.md")]


FAULTS = {
    "no description": ({"b/SKILL.md": "---\nname: b\n---\n"}, "no-description", "b/SKILL.md"),
    "letter case": ({"b/SKILL.md": markdown(), "b/X": "", "b/x": ""}, "case-clash", "b/x"),
    "file and folder": ({"b/SKILL.md": markdown(), "b/x": "", "b/x/y": ""}, "path-clash", "b/x"),
    "a name twice": (
        {"b.md": markdown(), "z/b/SKILL.md": markdown()},
        "duplicate-name",
        "z/b/SKILL.md",
    ),
    "not text": ({"b.md": markdown("\udc80").encode(errors="surrogatepass")}, "encoding", "b.md"),
    "a secret": ({"a/.env": "KEY=1"}, "secret-file", "a/.env"),
    "a key": ({"a/id_rsa": ""}, "secret-file", "a/id_rsa"),
    "a shared file": ({"_shared/x.txt": ""}, "left-out", "_shared/x.txt"),
    "a module": ({"m.py": module("m")}, "left-out", "m.py"),
    "a page": ({"draft.md": "No frontmatter"}, "left-out", "draft.md"),
    "hidden": ({"_b/SKILL.md": markdown()}, "hidden-skill", "_b"),
    "misplaced": ({"sea/b.md": markdown()}, "misplaced-skill", "sea/b.md"),
    "a long name": (
        {"b/SKILL.md": markdown(), f"b/{'技' * 90}": ""},
        "file-name",
        f"b/{'技' * 90}",
    ),
    "too deep": ({"b/SKILL.md": markdown(), f"b/{'x/' * 40}y": ""}, "limit", "b"),
}


@pytest.mark.parametrize(("files", "code", "path"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_for_a_customer_and_the_sound_skill_stays(caplog, files, code, path):
    upload = zipped({"a/SKILL.md": markdown()} | files)
    assert faults(upload) == faults(upload) == [(code, path)]
    assert files_of(upload) == {"a": ()}
    text = "\n".join(map(str, check_skills(upload).problems))
    assert not re.search("hook|wheel|artifacts|create_skill|ships", text)
    assert caplog.records == []


def test_a_folder_of_another_name_gets_the_warning_that_it_gets_anywhere():
    assert faults(under("counting", TALLY)) == [("name-mismatch", "counting/SKILL.md")]


def test_a_link_to_a_shared_file_is_dead():
    files = {"a/SKILL.md": markdown(body="[x](../_shared/x.md)"), "_shared/x.md": ""}
    [link] = [each for each in check_skills(files).problems if each.code == "broken-link"]
    assert "_shared" not in link.fix


def test_a_link_in_a_zip_is_left_out():
    link = zipfile.ZipInfo("passwords")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    upload = zipped(TALLY | {link: "/etc/passwd"})
    assert faults(upload) == [("symlink", "passwords")]
    assert files_of(upload) == {"tally": ("scripts/go.sh",)}


@windows_lacks("symbolic links without a privilege")
def test_links_and_pipes_in_a_folder_are_not_opened(tmp_path):
    folder = write(tmp_path / "up", TALLY)
    (folder / "out").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    assert faults(folder) == [("symlink", "out"), ("special-file", "pipe")]


def test_an_upload_cannot_ask_which_files_the_server_has(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"there.md": ""}))
    there, absent = ({"SKILL.md": f"./{name}.md"} for name in ("there", "absent"))
    assert check_skills(there).problems == check_skills(absent).problems


SOUND = zipped(TALLY, zipfile.ZIP_STORED)
BAD_ZIPS = {
    "empty": (b"", "not a zip"),
    "cut off": (SOUND[:-10], "not a zip"),
    "damaged": (SOUND.replace(b"#!/bin", b"#?/bin"), "CRC"),
    "encrypted": (with_header_field(SOUND, 8, 1, "<H"), "encrypted"),
    "bzip2": (zipped(TALLY, zipfile.ZIP_BZIP2), "deflate"),
    "smaller than it says": (with_header_field(zipped(TALLY), 24, 5000), "size"),
    "larger than it says": (with_header_field(zipped({"x": "x" * 10**6}), 24, 5), "CRC"),
    "leads up": (zipped(TALLY | {"../x": ""}), "leads out"),
    "leads up on Windows": (raw_names({b"a\\..\\..\\x": ""}), "leads out"),
    "absolute": (zipped(TALLY | {"/x": ""}), "leads out"),
    "a path twice": (zipped(TALLY | {"./SKILL.md": ""}), "two files"),
}


@pytest.mark.parametrize(("data", "cause"), BAD_ZIPS.values(), ids=BAD_ZIPS)
def test_a_bad_zip_gives_one_error_and_no_skill(data, cause):
    skills, [problem] = check_skills(data)
    assert not skills
    assert problem.code == "bad-archive"
    assert cause in problem.cause
    assert "build" not in problem.fix


def test_a_size_that_is_too_small_is_found_even_with_a_checksum_to_match():
    data = with_header_field(zipped(TALLY), 24, 2)
    data = with_header_field(data, 16, zipfile.crc32(b"#!"))
    assert faults(data) == [("bad-archive", "scripts/go.sh")]


def test_the_limit_on_bytes_is_found_before_a_file_is_read(as_upload, monkeypatch):
    size = sum(map(len, TALLY.values()))
    upload = as_upload(TALLY | {"node_modules/big": "x" * 1000})
    assert faults(upload, max_bytes=size) == []
    monkeypatch.delattr(zipfile.ZipFile, "open")
    assert faults(upload, max_bytes=size - 1) == [("limit", ".")]


def test_the_limit_on_files(as_upload, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_FILES", 2)
    assert faults(as_upload(TALLY)) == []
    assert faults(as_upload(TALLY | {"third": ""})) == [("limit", ".")]


def test_a_huge_directory_is_not_parsed():
    junk = {f"__MACOSX/{number:04000}": "" for number in range(2200)}
    assert faults(zipped(TALLY | junk)) == [("limit", ".")]


@pytest.mark.parametrize("upload", [{}, {"a.txt": ""}, zipped({})], ids=["empty", "text", "zip"])
def test_an_upload_without_a_skill(upload):
    assert faults(upload) == [("no-skills", ".")]


def test_a_missing_path_is_not_shown_to_the_customer(tmp_path):
    [problem] = check_skills(tmp_path / "gone.zip").problems
    assert tmp_path.name not in str(problem)


@pytest.mark.parametrize(
    "source", [None, io.BytesIO(), {"a.md": None}], ids=["none", "stream", "no content"]
)
def test_the_application_s_own_mistake_raises(source):
    with pytest.raises(SkillError):
        check_skills(source)


def test_threads_do_not_disturb_each_other_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    uploads = [
        zipped({"a/SKILL.md": markdown(body=f"[x]({n}.md)"), "a/scripts/go.py": f"'\\d' + {n}("})
        for n in range(40)
    ]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(check_skills, uploads)) == list(map(check_skills, uploads))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("key", ["include_tools", "adk_additional_tools"])
def test_an_uploaded_skill_brings_no_tools_even_after_pickling(key):
    skills, [problem] = check_skills({"a.md": markdown(metadata=f"\n  {key}: refund")})
    assert problem.code == "unbound-tool"
    assert pickle.loads(pickle.dumps(skills))["a"].bound_tools == ()
    assert "refund" in skills["a"].read_text("SKILL.md")


def test_a_skill_s_zip_reads_back_with_its_executable_bits():
    skill = create_skill(name="a", description="A.", instructions="Go.", files={"é/x.bin": b"\0"})
    assert check_skills(skill.to_zip()).skills["a"] == skill
    script = zipfile.ZipInfo("go.sh")
    script.external_attr = 0o755 << 16
    [uploaded] = check_skills(zipped(TALLY | {script: "true"})).skills.values()
    with zipfile.ZipFile(io.BytesIO(uploaded.to_zip())) as archive:
        assert archive.getinfo("tally/go.sh").external_attr >> 16 & stat.S_IXUSR


def test_an_env_file_that_the_skill_links_to_is_kept_as_in_a_build():
    files = {"a/SKILL.md": markdown(body="Copy [this](x.env)."), "a/x.env": "A=1"}
    assert files_of(files) == {"a": ("x.env",)}


@pytest.mark.parametrize("value", ["[" * 600, "9" * 5000], ids=["deep", "long number"])
def test_a_script_s_metadata_cannot_make_it_raise(value):
    script = f"# /// script\n# dependencies = {value}\n# ///\n("
    problems = check_skills(TALLY | {"scripts/x.py": script}).problems
    assert "script-syntax" in [each.code for each in problems]


def test_only_so_much_of_an_upload_s_code_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "CHECKED_UPLOAD_SCRIPT_BYTES", 2)
    problems = check_skills(TALLY | {f"scripts/{name}.py": "(" for name in "abc"}).problems
    assert [each.path for each in problems] == ["scripts/a.py", "scripts/b.py"]


@pytest.mark.parametrize("folder", ["kit-main", "kit-1a2b3c4", "kit-1.0.0-rc", "kit-main/kit-main"])
def test_the_folder_that_github_adds_lends_no_name(folder):
    assert faults(under(folder, TALLY)) == []
    assert faults({f"{folder}/SKILL.md": markdown()}) == [("bad-name", f"{folder}/SKILL.md")]


def test_a_flat_skill_away_from_the_others_gets_a_warning():
    assert faults(under("pack/tally", TALLY) | {"flat/b.md": markdown()}) == [
        ("left-out", "flat/b.md")
    ]


def test_a_page_about_skills_does_not_hide_a_skill():
    assert files_of({"r/docs/api/skill.md": "# About", "r/flat/b.md": markdown()}) == {"b": ()}


def test_a_skill_inside_another_gets_a_note():
    [note] = check_skills(TALLY | {"skills/b/SKILL.md": markdown()}).problems
    assert note.path == "skills/b/SKILL.md"


def test_junk_may_be_of_any_depth():
    assert faults(TALLY | {f"node_modules/{'x/' * 99}y": ""}) == []


def test_a_form_is_not_told_to_zip_again():
    [problem] = check_skills({"": "text"}).problems
    assert "zip" not in problem.fix


def test_an_uploaded_skill_gets_no_values():
    skills = check_skills({"a.md": markdown(body="Tell ${floor}.")}).skills
    assert skills.conversation(values={"floor": 5}).load("a") == "Tell ${floor}."
