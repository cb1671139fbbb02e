"""`check` on projects, wheels and sdists that have never heard of us."""

import io
import json
import stat
import tarfile
import zipfile

import pytest

from support.faults import in_little_memory
from support.projects import PYPROJECT, markdown, python, tree, write

FOREIGN = PYPROJECT.partition("dependencies")[0].replace("hatchling.build", "pdm.backend")
WHEEL = "[tool.hatch.build.targets.wheel]\npackages = ['demo']\n"
A, B = markdown(name="a"), markdown("Use for b.", name="b")
SOUND = {
    "demo/__init__.py": "raise SystemExit('ran')",
    "demo/skills/a/SKILL.md": markdown(name="a", body="[x](x.txt) [y](../_shared/y.txt)"),
    "demo/skills/a/x.txt": "X",
    "demo/skills/_shared/y.txt": "Y",
    "demo/data/SKILL.md": B,
}


def wheel(folder, files):
    with zipfile.ZipFile(
        path := folder / "demo-1-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED
    ) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def sdist(folder, files, *more):
    with tarfile.open(path := folder / "demo-1.tar.gz", "w:gz") as archive:
        for name, content in ({"PKG-INFO": "", "pyproject.toml": FOREIGN} | files).items():
            member = tarfile.TarInfo(f"demo-1/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
        for member in more:
            archive.addfile(member)
    return path


def project_folder(folder, files):
    return write(folder / "project", {"pyproject.toml": FOREIGN} | files)


@pytest.fixture
def check(cli):
    def check(*arguments):
        status, output, _ = cli("check", "--json", *arguments)
        document = json.loads(output)
        assert status == (not document["ok"])
        return document.get("skills"), [(p["code"], p["path"]) for p in document["problems"]]

    return check


@pytest.mark.parametrize("make", [wheel, sdist, project_folder])
def test_skills_are_found_and_checked_where_they_stand(check, cli, tmp_path, make):
    assert check("--strict", source := make(tmp_path, SOUND)) == (2, [])
    assert cli("show", "a", "x.txt", "--source", source)[1] == "X\n"
    assert [row["package"] for row in json.loads(cli("list", "--json", source)[1])] == ["demo"] * 2
    assert cli("export", source, "--to", tmp_path / "out")[0] == 0
    assert set(tree(tmp_path / "out")) == {"a/SKILL.md", "a/x.txt", "b/SKILL.md", "_shared/y.txt"}
    broken = make(tmp_path, SOUND | {"demo/data/SKILL.md": markdown(body="[x](gone.md)")})
    assert check(broken) == (2, [("broken-link", "demo/data/SKILL.md")])


def test_names_clash_and_must_match_only_among_siblings(check, tmp_path):
    files = {"demo/one/x/SKILL.md": A, "demo/two/a/SKILL.md": A, "demo/two/a/in/SKILL.md": "Text"}
    assert check(wheel(tmp_path, files)) == (2, [])
    codes = [code for code, _ in check(wheel(tmp_path, files | {"demo/two/y/SKILL.md": A}))[1]]
    assert codes == ["duplicate-name", "name-mismatch"]


def test_a_skill_at_the_root_of_a_package_does_not_own_its_code(cli, tmp_path):
    files = {"demo/__init__.py": "", "demo/SKILL.md": A, "demo/skills/b/SKILL.md": B}
    rows = json.loads(cli("list", "--json", wheel(tmp_path, files))[1])
    assert [(row["name"], row["files"]) for row in rows] == [("a", []), ("b", [])]


@pytest.mark.parametrize("make", [wheel, sdist])
def test_a_secret_that_shipped(check, tmp_path, make):
    archive = make(tmp_path, SOUND | {"demo/skills/a/.env": "KEY=1"})
    assert check(archive) == (2, [("secret-shipped", "demo/skills/a/.env")])
    assert check(archive, "--ignore", "secret-shipped") == (2, [])


@pytest.mark.parametrize("make", [wheel, sdist])
def test_against_finds_what_was_left_behind(check, tmp_path, make):
    local = {".gitignore": "*.log", "demo/skills/a/x.log": "", "tests/data/c/SKILL.md": "Text"}
    flat = {"demo/skills/flat.md": markdown("Flat.")}
    root = project_folder(tmp_path, SOUND | flat | local)
    assert check(make(tmp_path, SOUND | flat), "--against", root)[1] == []
    for lost in [*list(SOUND)[1:], *flat]:
        archive = make(tmp_path, {k: v for k, v in (SOUND | flat).items() if k != lost})
        assert ("not-shipped", lost) in check(archive, "--against", root)[1]


def test_the_hooks_own_archives_pass_against_their_project(cli, project):
    options = (
        "strict = true\nignore = ['non-ascii-name']\n[tool.hatch.build]\nartifacts = ['*.env']"
    )
    project.create({"café.md": markdown(), "a/SKILL.md": A, "a/demo.env": "KEY=1"}, options)
    archives = project.wheel(), project.wheel("sdist")
    assert cli("check", "--strict", *archives, "--against", project.root)[0] == 0
    assert set(json.loads(cli("check", "--json", archives[0])[1])) == {"ok", "files", "differences"}


def test_a_wheel_with_a_manifest_may_have_other_skills(check, project):
    project.create({"a.md": markdown()}, files={"src/demo/more/b/SKILL.md": "Text"})
    assert check(project.wheel())[1] == [("no-header", "demo/more/b/SKILL.md")]


def test_in_a_repository_only_the_skills_count_and_copies_once(check, tmp_path):
    files = {"skills/a/SKILL.md": A, "plugins/p/skills/a/SKILL.md": A, "skills/b.md": B}
    assert check(write(tmp_path, files | {".env": "", "docs/x.md": "Text", "app.py": ""})) == (
        2,
        [],
    )


@pytest.mark.parametrize("name", ["../x", "/x", "demo/../../x", "demo\\..\\..\\x", "C:/x"])
def test_a_path_that_leaves_the_archive(check, tmp_path, name):
    assert [code for code, _ in check(wheel(tmp_path, SOUND | {name: ""}))[1]] == ["bad-archive"]
    assert check(sdist(tmp_path, SOUND, tarfile.TarInfo(name)))[1] == [("bad-archive", name)]


def test_a_link_in_a_skill(check, tmp_path):
    in_zip, in_tar = (
        zipfile.ZipInfo("demo/skills/a/key"),
        tarfile.TarInfo("demo-1/demo/skills/a/key"),
    )
    in_zip.external_attr, in_tar.type, in_tar.linkname = stat.S_IFLNK << 16, tarfile.SYMTYPE, "../x"
    for archive in (wheel(tmp_path, SOUND | {in_zip: "../x"}), sdist(tmp_path, SOUND, in_tar)):
        assert check(archive)[1] == [("bad-archive", "demo/skills/a/key")]


def test_an_sdist_reads_nothing_outside_itself(cli, tmp_path):
    write(tmp_path, {"outside/b/SKILL.md": B})
    forced = f"{WHEEL}force-include.'{tmp_path / 'outside'}' = 'demo/skills'"
    files = {"pyproject.toml": PYPROJECT + forced, "demo/__init__.py": "", "demo/skills/a.md": A}
    rows = json.loads(cli("list", "--json", sdist(tmp_path, files))[1])
    assert [row["name"] for row in rows] == ["a"]


@pytest.mark.parametrize(
    "path", ["demo/skills/a/big", "demo/skills/c/SKILL.md", "demo/skills-manifest.json"]
)
def test_a_member_past_the_limits_is_not_unpacked(tmp_path, path):
    with zipfile.ZipFile(archive := wheel(tmp_path, SOUND), "a") as more:
        more.writestr(path, "")
        more.getinfo(path).file_size = 2 << 30
    done = python("-m", "hatch_skills", "check", archive, check=False, **in_little_memory)
    assert f"{path}: error[limit]" in done.stdout


def test_a_huge_tar_header_is_not_read(check, tmp_path):
    member = tarfile.TarInfo("demo-1/x")
    member.pax_headers = {"comment": "x" * (2 << 20)}
    assert [code for code, _ in check(sdist(tmp_path, SOUND, member))[1]] == ["limit"]


def test_a_damaged_sdist(check, tmp_path):
    archive = sdist(tmp_path, SOUND)
    archive.write_bytes(archive.read_bytes()[:100])
    assert [code for code, _ in check(archive)[1]] == ["bad-archive"]
