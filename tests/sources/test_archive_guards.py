"""The limits on an archive, and what is refused or left unread in it."""

import gzip
import json
import stat
import tarfile
import zipfile

import pytest

from hatch_skills._model import limits
from support.archives import sdist, wheel
from support.faults import full_disk
from support.platforms import is_executable, windows_lacks
from support.projects import PYPROJECT, markdown, members, python

SKILL = {"demo/__init__.py": "", "demo/skills/a/SKILL.md": markdown(name="a")}
MAIN_BYTES = len(markdown(name="a"))


def problems(cli, archive):
    found = json.loads(cli("check", "--json", archive).out).get("problems", [])
    return [(each["code"], each["path"]) for each in found]


def link(path, kind=tarfile.SYMTYPE, target="elsewhere"):
    member = tarfile.TarInfo(f"demo-1/{path}")
    member.type, member.linkname = kind, target
    return member


@pytest.mark.parametrize(
    ("limit", "needed", "place"),
    [
        ("MARKDOWN_BYTES", MAIN_BYTES, "demo/skills/a/SKILL.md"),
        ("SKILL_FILES", 3, "demo/skills/a"),
        ("SKILL_BYTES", MAIN_BYTES + 200, "demo/skills/a"),
        ("ARCHIVE_FILES", 4, "."),
        ("ARCHIVE_BYTES", MAIN_BYTES + 300, "."),
    ],
)
def test_a_wheel_may_reach_a_limit_but_not_pass_it(
    cli, tmp_path, monkeypatch, limit, needed, place
):
    files = {f"demo/skills/{path}": "x" * 100 for path in ("a/x", "a/y", "_shared/z")}
    archive = wheel(tmp_path, SKILL | files)
    monkeypatch.setattr(limits, limit, needed)
    assert problems(cli, archive) == []
    monkeypatch.setattr(limits, limit, needed - 1)
    monkeypatch.setattr("shutil.copyfileobj", lambda *_: pytest.fail("A file was unpacked."))
    assert problems(cli, archive) == [("limit", place)]


@pytest.mark.parametrize(
    ("limit", "needed", "place"),
    [("SKILL_BYTES", 50_000, "one"), ("ARCHIVE_FILES", 6, ".")],
)
def test_an_sdist_may_reach_a_limit_but_not_pass_it(
    cli, tmp_path, monkeypatch, limit, needed, place
):
    archive = sdist(tmp_path, SKILL | {"one": "x" * 50_000, "two": ""})
    monkeypatch.setattr(limits, limit, needed)
    assert problems(cli, archive) == []
    monkeypatch.setattr(limits, limit, needed - 1)
    assert problems(cli, archive) == [("limit", place)]


@pytest.mark.parametrize("second", ["file", "hard link", "padding"])
def test_everything_in_an_sdist_counts_towards_its_total_size(cli, tmp_path, monkeypatch, second):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 80_000)
    files = SKILL | {"one": "x" * 50_000}
    archive = sdist(tmp_path, files)
    assert problems(cli, archive) == []
    if second == "file":
        sdist(tmp_path, files | {"two": "x" * 50_000})
    elif second == "hard link":
        sdist(tmp_path, files, link("two", tarfile.LNKTYPE, "demo-1/one"))
    else:
        archive.write_bytes(gzip.compress(gzip.decompress(archive.read_bytes()) + bytes(50_000)))
    assert problems(cli, archive) == [("limit", ".")]


@pytest.mark.parametrize(("spare", "found"), [(0, [("bad-archive", "demo/app.py")]), (-1, [])])
def test_checksums_are_tested_only_up_to_the_total_size(cli, tmp_path, monkeypatch, spare, found):
    code = "refund = 100\n" * 100
    with zipfile.ZipFile(archive := wheel(tmp_path, {"demo/big": "x" * 5000} | SKILL), "a") as more:
        more.writestr("demo/app.py", code)
    archive.write_bytes(archive.read_bytes().replace(b"= 100", b"= 900"))
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", MAIN_BYTES + len(code) + spare)
    assert problems(cli, archive) == found


def test_a_path_has_at_most_4096_characters(cli, tmp_path):
    assert problems(cli, wheel(tmp_path, SKILL | {"x" * 4096: ""})) == []
    [(code, _)] = problems(cli, wheel(tmp_path, SKILL | {"x" * 4097: ""}))
    assert code == "limit"


@pytest.mark.parametrize(
    ("path", "is_refused"), [("demo/skills/a/x.txt", True), ("demo/app.py", False)]
)
def test_a_compression_that_cannot_be_streamed_is_never_read(cli, tmp_path, path, is_refused):
    with zipfile.ZipFile(archive := wheel(tmp_path, SKILL), "a") as more:
        more.writestr(path, "X")
        more.getinfo(path).compress_type = zipfile.ZIP_BZIP2
    assert problems(cli, archive) == [("bad-archive", path)] * is_refused
    assert ("wheels do not use" in cli("check", archive).out) == is_refused


@pytest.mark.parametrize("path", ["demo-1.dist-info/METADATA", "demo/skills-manifest.json"])
def test_a_wheel_whose_description_of_itself_is_a_link(cli, tmp_path, path):
    member = zipfile.ZipInfo(path)
    member.external_attr = stat.S_IFLNK << 16
    assert problems(cli, wheel(tmp_path, SKILL | {member: "../x"})) == [("bad-archive", path)]


def test_a_file_that_is_no_wheel(cli, tmp_path):
    (archive := tmp_path / "demo-1-py3-none-any.whl").write_text("Text")
    status, _, errors = cli("list", archive)
    assert status == 1
    assert "is not a readable wheel" in errors


def test_a_tar_file_that_is_no_sdist(cli, tmp_path):
    with tarfile.open(archive := tmp_path / "demo-1.tar.gz", "w:gz") as packed:
        packed.addfile(tarfile.TarInfo("demo-1/x"))
    assert problems(cli, archive) == [("bad-archive", archive.name)]


def test_a_folder_in_an_sdist_is_no_link(cli, tmp_path):
    folder, top = link("demo/skills/a/empty", tarfile.DIRTYPE, ""), tarfile.TarInfo(".")
    top.type = tarfile.DIRTYPE
    assert problems(cli, sdist(tmp_path, SKILL, folder, top)) == []


def test_a_hard_link_to_itself_does_not_empty_the_file(cli, tmp_path):
    path = "demo/skills/a/x.txt"
    archive = sdist(tmp_path, SKILL | {path: "X"}, link(path, tarfile.LNKTYPE, f"demo-1/{path}"))
    assert problems(cli, archive) == [("bad-archive", path)]


@pytest.mark.parametrize(
    ("path", "is_refused"),
    [
        ("demo/skills/_shared/y.txt", True),
        ("demo/data/b/SKILL.md", True),
        ("demo/data/b/page.md", False),
        ("demo/skills/notes.md", False),
        ("demo/tests/b/SKILL.md", False),
        ("docs/b/SKILL.md", False),
    ],
)
def test_a_link_in_an_sdist_counts_only_if_a_skill_needs_it(cli, tmp_path, path, is_refused):
    archive = sdist(tmp_path, SKILL | {"demo/skills/_shared/x.txt": "X"}, link(path))
    assert problems(cli, archive) == [("bad-archive", path)] * is_refused


def test_with_the_hook_any_link_in_the_skills_folder_counts(cli, tmp_path):
    files = SKILL | {
        "pyproject.toml": PYPROJECT,
        "PKG-INFO": "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n",
    }
    assert problems(cli, sdist(tmp_path, files, link("demo/alias.py"))) == []
    path = "demo/skills/b.md"
    assert problems(cli, sdist(tmp_path, files, link(path))) == [("bad-archive", path)]


@windows_lacks("executable bit")
@pytest.mark.parametrize("kind", ["wheel", "sdist"])
@pytest.mark.parametrize("mode", [0o644, 0o755])
def test_a_file_keeps_its_executable_bit(cli, tmp_path, kind, mode):
    in_zip = zipfile.ZipInfo("demo/skills/a/run")
    in_tar = tarfile.TarInfo("demo-1/demo/skills/a/run")
    in_zip.external_attr, in_tar.mode = (stat.S_IFREG | mode) << 16, mode
    is_wheel = kind == "wheel"
    archive = wheel(tmp_path, SKILL | {in_zip: ""}) if is_wheel else sdist(tmp_path, SKILL, in_tar)
    assert cli("export", archive, "--to", tmp_path / "out").status == 0
    assert is_executable(tmp_path / "out/a/run") == (mode == 0o755)


def test_a_file_that_a_manifest_lists_may_not_be_a_link(cli, project, tmp_path):
    files = members(project.create({"a/SKILL.md": markdown(), "a/x.txt": "X"}).wheel())
    member = zipfile.ZipInfo("demo/skills/a/x.txt")
    member.external_attr = stat.S_IFLNK << 16
    files[member] = files.pop(member.filename)
    assert problems(cli, wheel(tmp_path, files)) == [("bad-archive", member.filename)]


def test_a_manifest_has_a_limit_of_its_own(cli, tmp_path):
    with zipfile.ZipFile(archive := wheel(tmp_path, SKILL), "a") as more:
        more.writestr(path := "demo/skills-manifest.json", "")
        more.getinfo(path).file_size = (64 << 20) + 1
    assert problems(cli, archive) == [("limit", path)]


def test_the_limit_on_a_tar_header_is_none_on_a_file(cli, tmp_path):
    assert problems(cli, sdist(tmp_path, SKILL | {"data.bin": "x" * (2 << 20)})) == []


def test_a_path_with_a_null_character(cli, tmp_path):
    member = link("x", tarfile.DIRTYPE, "")
    member.pax_headers = {"path": "demo-1/x\0y"}
    [(code, _)] = problems(cli, sdist(tmp_path, SKILL, member))
    assert code == "bad-archive"


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.LNKTYPE])
def test_a_file_beside_the_top_folder_of_an_sdist_is_passed_over(cli, tmp_path, kind):
    member = tarfile.TarInfo("beside")
    member.type, member.linkname = kind, "demo-1/PKG-INFO"
    assert problems(cli, sdist(tmp_path, SKILL, member)) == []


def test_a_wheel_with_no_skill(cli, tmp_path):
    assert problems(cli, wheel(tmp_path, {"demo/__init__.py": ""})) == [("no-skills", ".")]


def test_a_skill_s_own_file_is_not_taken_for_a_manifest(cli, project):
    project.create({"a/SKILL.md": markdown(), "a/skills-manifest.json": "Text"})
    assert cli("show", "a", "skills-manifest.json", "--source", project.wheel()).out == "Text\n"


@pytest.mark.parametrize("make", [wheel, sdist])
def test_a_full_temporary_folder_is_not_blamed_on_the_archive(tmp_path, make):
    archive = make(tmp_path, SKILL | {"demo/skills/a/big": "x" * 200_000})
    done = python("-m", "hatch_skills", "check", archive, check=False, preexec_fn=full_disk)
    assert done.returncode == 1
    assert "set TMPDIR" in done.stdout
