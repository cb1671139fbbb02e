"""`check` on projects, wheels and sdists that have never heard of us."""

import gzip
import json
import os
import stat
import tarfile
import zipfile
from typing import NamedTuple

import pytest

from support.archives import project_folder, sdist, wheel
from support.faults import in_little_memory
from support.projects import PYPROJECT, commit, markdown, python, tree, write

WHEEL = "[tool.hatch.build.targets.wheel]\npackages = ['demo']\n"
A, B = markdown(name="a"), markdown("Use for b.", name="b")
SOUND = {
    "demo/__init__.py": "raise SystemExit('ran')",
    "demo/skills/a/SKILL.md": markdown(name="a", body="[x](x.txt) [y](../_shared/y.txt)"),
    "demo/skills/a/x.txt": "X",
    "demo/skills/_shared/y.txt": "Y",
    "demo/data/SKILL.md": B,
}


class Checked(NamedTuple):
    skills: int | None
    problems: list[tuple[str, str]]


@pytest.fixture
def check(cli):
    def check(*arguments):
        status, output, _ = cli("check", "--json", *arguments)
        document = json.loads(output)
        assert status == (not document["ok"])
        problems = [(each["code"], each["path"]) for each in document["problems"]]
        return Checked(document.get("skills"), problems)

    return check


@pytest.mark.parametrize("make", [wheel, sdist, project_folder])
def test_skills_are_found_and_checked_where_they_stand(check, cli, tmp_path, make):
    assert check("--strict", source := make(tmp_path, SOUND)) == (2, [])
    assert cli("show", "a", "x.txt", "--source", source).out == "X\n"
    assert [row["package"] for row in json.loads(cli("list", "--json", source).out)] == ["demo"] * 2
    assert cli("export", source, "--to", tmp_path / "out").status == 0
    assert set(tree(tmp_path / "out")) == {"a/SKILL.md", "a/x.txt", "b/SKILL.md", "_shared/y.txt"}
    broken = make(tmp_path, SOUND | {"demo/data/SKILL.md": markdown(body="[x](gone.md)")})
    assert check(broken) == (2, [("broken-link", "demo/data/SKILL.md")])


def test_a_name_must_match_its_folder_only_among_siblings(check, tmp_path):
    files = {"demo/one/x/SKILL.md": A, "demo/two/a/SKILL.md": A, "demo/two/a/in/SKILL.md": "Text"}
    assert check(wheel(tmp_path, files)) == (2, [])
    more = files | {"demo/two/y/SKILL.md": A}
    assert check(wheel(tmp_path, more)) == (3, [("name-mismatch", "demo/two/y/SKILL.md")])


def test_a_skill_at_the_root_of_a_package_does_not_own_its_code(cli, tmp_path):
    files = {"demo/__init__.py": "", "demo/SKILL.md": A, "demo/skills/b/SKILL.md": B}
    rows = json.loads(cli("list", "--json", wheel(tmp_path, files)).out)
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
    assert check(make(tmp_path, SOUND | flat), "--against", root).problems == []
    for lost in [*list(SOUND)[1:], *flat]:
        archive = make(tmp_path, {k: v for k, v in (SOUND | flat).items() if k != lost})
        assert ("not-shipped", lost) in check(archive, "--against", root).problems


def test_the_hooks_own_archives_pass_against_their_project(cli, project):
    options = (
        "strict = true\nignore = ['non-ascii-name']\n[tool.hatch.build]\nartifacts = ['*.env']"
    )
    project.create({"café.md": markdown(), "a/SKILL.md": A, "a/demo.env": "KEY=1"}, options)
    archives = project.wheel(), project.wheel("sdist")
    assert cli("check", "--strict", *archives, "--against", project.root).status == 0
    assert set(json.loads(cli("check", "--json", archives[0]).out)) == {
        "ok",
        "files",
        "differences",
    }


def test_a_wheel_with_a_manifest_may_have_other_skills(check, project):
    project.create({"a.md": markdown()}, files={"src/demo/more/b/SKILL.md": "Text"})
    assert check(project.wheel()).problems == [("no-header", "demo/more/b/SKILL.md")]


def test_in_a_repository_only_the_skills_count_and_copies_once(check, tmp_path):
    files = {"skills/a/SKILL.md": A, "plugins/p/skills/a/SKILL.md": A, "skills/b.md": B}
    assert check(write(tmp_path, files | {".env": "", "docs/x.md": "Text", "app.py": ""})) == (
        2,
        [],
    )


@pytest.mark.parametrize("name", ["../x", "/x", "demo/../../x", "demo\\..\\..\\x", "C:/x"])
def test_a_path_that_leaves_the_archive(check, tmp_path, name):
    assert [code for code, _ in check(wheel(tmp_path, SOUND | {name: ""})).problems] == [
        "bad-archive"
    ]
    assert check(sdist(tmp_path, SOUND, tarfile.TarInfo(name))).problems == [("bad-archive", name)]


def test_a_link_in_a_skill(check, tmp_path):
    in_zip, in_tar = (
        zipfile.ZipInfo("demo/skills/a/key"),
        tarfile.TarInfo("demo-1/demo/skills/a/key"),
    )
    in_zip.external_attr, in_tar.type, in_tar.linkname = stat.S_IFLNK << 16, tarfile.SYMTYPE, "../x"
    for archive in (wheel(tmp_path, SOUND | {in_zip: "../x"}), sdist(tmp_path, SOUND, in_tar)):
        assert check(archive).problems == [("bad-archive", "demo/skills/a/key")]


def test_an_sdist_reads_nothing_outside_itself(cli, tmp_path):
    write(tmp_path, {"outside/b/SKILL.md": B})
    forced = f"{WHEEL}force-include.'{tmp_path / 'outside'}' = 'demo/skills'"
    files = {"pyproject.toml": PYPROJECT + forced, "demo/__init__.py": "", "demo/skills/a.md": A}
    rows = json.loads(cli("list", "--json", sdist(tmp_path, files)).out)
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
    assert [code for code, _ in check(sdist(tmp_path, SOUND, member)).problems] == ["limit"]


def test_a_damaged_sdist(check, tmp_path):
    archive = sdist(tmp_path, SOUND)
    archive.write_bytes(archive.read_bytes()[:100])
    assert [code for code, _ in check(archive).problems] == ["bad-archive"]


def notes(cli, *arguments):
    return [
        (n["code"], n["path"]) for n in json.loads(cli("check", "--json", *arguments).out)["notes"]
    ]


@pytest.mark.parametrize("damage", ["checksum", "tail"])
def test_an_sdist_is_read_to_its_end(check, tmp_path, damage):
    archive = sdist(tmp_path, SOUND | {"demo/skills/a/x.txt": "Refund 100"})
    data = gzip.compress(gzip.decompress(archive.read_bytes()), 0)
    archive.write_bytes(data[:-4] if damage == "tail" else data.replace(b"d 100", b"d 900"))
    assert check(archive).problems == [("bad-archive", archive.name)]


def test_a_wheel_is_damaged_by_any_of_its_files(check, tmp_path):
    with zipfile.ZipFile(archive := wheel(tmp_path, SOUND), "a") as more:
        more.writestr("demo/app.py", "refund = 100")
    archive.write_bytes(archive.read_bytes().replace(b"= 100", b"= 900"))
    assert check(archive).problems == [("bad-archive", "demo/app.py")]


def test_a_hard_link_in_our_own_sdist(check, cli, project):
    project.create({"a/SKILL.md": A, "a/one.txt": "Text"})
    os.link(project.folder / "a/one.txt", project.folder / "a/two.txt")
    assert check(archive := project.wheel("sdist"), "--against", project.root) == (1, [])
    assert cli("show", "a", "two.txt", "--source", archive).out == "Text\n"


def test_a_hard_link_to_a_file_that_the_sdist_lacks(check, tmp_path):
    link = tarfile.TarInfo("demo-1/demo/skills/a/key")
    link.type, link.linkname = tarfile.LNKTYPE, "demo-1/../outside"
    assert check(sdist(write(tmp_path, {"outside": ""}), SOUND, link)).problems == [
        ("bad-archive", "demo/skills/a/key")
    ]


@pytest.mark.parametrize("scheme", ["purelib", "platlib"])
def test_a_package_under_the_data_folder(check, cli, project, tmp_path, scheme):
    with zipfile.ZipFile(project.create({"a/SKILL.md": A, "a/x.txt": "X"}).wheel()) as built:
        own = {name: built.read(name) for name in built.namelist() if name.startswith("demo/")}
    for files in (own, {name: data for name, data in own.items() if not name.endswith(".json")}):
        moved = wheel(tmp_path, {f"demo-1.data/{scheme}/{p}": data for p, data in files.items()})
        assert check(moved, "--against", project.root) == (1, [])
        assert json.loads(cli("list", "--json", moved).out)[0]["package"] == "demo"


@pytest.mark.parametrize("make", [wheel, sdist])
@pytest.mark.parametrize(
    ("name", "is_secret"),
    [
        *((name, True) for name in (".env.bak", "a/.env~", "a/#.env#", "_x/id_rsa.bak")),
        *((name, True) for name in ("a/.venv/.pypirc", "a/prod.env.bak", "data/.env")),
        *((name, True) for name in ("a/.id_rsa.swp", "a/.env.swp")),
        ("a/._linked.env", False),
        *((name, False) for name in ("a/.env.example.bak", "a/SKILL.md.bak")),
    ],
)
def test_in_an_archive_a_secret_counts_before_junk(check, tmp_path, make, name, is_secret):
    path = f"demo/skills/{name}"
    assert (
        check(make(tmp_path, SOUND | {path: "KEY=1"})).problems
        == [("secret-shipped", path)] * is_secret
    )


def test_a_secret_beside_the_skills_that_a_manifest_lists(check, project):
    with zipfile.ZipFile(archive := project.create({"a.md": A}).wheel(), "a") as more:
        more.writestr("demo/skills/.env.bak", "KEY=1")
    assert check(archive).problems == [("secret-shipped", "demo/skills/.env.bak")]


def test_an_archive_exports_without_its_secret_and_says_so(cli, tmp_path):
    archive = wheel(tmp_path, SOUND | {"demo/skills/a/.env": "KEY=1"})
    status, _, errors = cli("export", archive, "--to", tmp_path / "out")
    assert status == 0
    assert "demo/skills/a/.env: warning[secret-file]" in errors
    assert "a/.env" not in tree(tmp_path / "out")


def test_only_a_folder_named_for_skills_is_read_whole(check, tmp_path):
    files = {"demo/data/a/SKILL.md": A, "demo/data/.env": "", "demo/data/b.md": B}
    assert check(wheel(tmp_path, files)) == (1, [])


def test_a_link_counts_only_inside_a_skill(check, project, tmp_path):
    project_folder(tmp_path, SOUND)
    for path in ("demo/skills/alias", "demo/skills/a/more"):
        project.link(path, project.root / "demo/data")
    assert check(project.root).problems == [("symlink", "demo/skills/a/more")]
    link = tarfile.TarInfo("demo-1/demo/skills/CLAUDE.md")
    link.type, link.linkname = tarfile.SYMTYPE, "README.md"
    assert check(sdist(tmp_path, SOUND, link)) == (2, [])


def test_namesakes_are_both_listed_and_get_a_note(check, cli, tmp_path):
    archive = wheel(tmp_path, SOUND | {"demo/skills/x/a/SKILL.md": markdown("Another.")})
    assert check(archive, "--strict") == (3, [])
    assert notes(cli, archive) == [("namesake", "demo/skills/x/a/SKILL.md")]


@pytest.mark.parametrize("make", [wheel, sdist])
@pytest.mark.parametrize("path", ["a/SKILL.md", "a/x.txt", "_shared/y.txt"])
@pytest.mark.parametrize("lost", ["one", "two"])
def test_against_lets_a_shipped_file_stand_for_one_source(check, tmp_path, make, path, lost):
    inner = {"a/SKILL.md": A, "a/x.txt": "X", "_shared/y.txt": "Y"}
    files = {f"demo/{top}/skills/{p}": text for top in ("one", "two") for p, text in inner.items()}
    root = project_folder(tmp_path, files | {"demo/__init__.py": ""})
    del files[gone := f"demo/{lost}/skills/{path}"]
    assert ("not-shipped", gone) in check(make(tmp_path, files), "--against", root).problems


def test_against_pairs_by_name_what_the_backend_has_moved(check, tmp_path):
    root = project_folder(tmp_path, {"skills/a/SKILL.md": A, "skills/a/x.txt": "X"})
    moved = wheel(tmp_path, {"demo/data/SKILL.md": A})
    assert check(moved, "--against", root).problems == [("not-shipped", "skills/a/x.txt")]


@pytest.mark.parametrize("make", [wheel, sdist])
def test_against_notes_what_differs_by_more_than_line_ends(cli, tmp_path, make):
    root = project_folder(tmp_path, {p: text.replace("\n", "\r\n") for p, text in SOUND.items()})
    assert notes(cli, make(tmp_path, SOUND), "--against", root) == []
    for path in ("a/SKILL.md", "a/x.txt", "_shared/y.txt"):
        path = f"demo/skills/{path}"
        stale = make(tmp_path, SOUND | {path: SOUND[path] + "Old"})
        assert notes(cli, stale, "--against", root) == [("differs-from-source", path)]
        assert cli("check", stale, "--against", root, "--strict").status == 0
    leftover = make(tmp_path, SOUND | {"demo/skills/a/old.txt": ""})
    assert "old.txt is no file of the skill" in cli("check", leftover, "--against", root).out


def test_what_the_hook_rewrites_does_not_differ(cli, project):
    project.create({"a.md": markdown("Use when: x").encode("utf-16"), "x/b/skill.md": B})
    assert notes(cli, project.wheel(), project.wheel("sdist"), "--against", project.root) == []


def test_error_makes_a_note_or_a_warning_fail(check, cli, tmp_path):
    files = {"demo/skills/a/SKILL.md": markdown(body=""), "demo/skills/page.md": "# Page"}
    archive = wheel(tmp_path, files)
    assert cli("check", archive).status == 0
    assert cli("check", archive, "--error", "empty-body").status == 1
    status, output, _ = cli("check", archive, "--error", "not-a-skill")
    assert status == 1
    assert "page.md: error[not-a-skill]" in output
    assert "Did you mean 'not-a-skill'" in cli("check", archive, "--error", "not-a-skil").err
    assert cli("check", archive, "--error", "empty-body", "--ignore", "empty-body").status == 2


def test_a_skill_at_the_root_of_a_repository_hides_no_other(check, cli, tmp_path, monkeypatch):
    broken = "---\nname: tea\n---\nBody"
    files = {"SKILL.md": markdown(name="kit"), "skills/b/SKILL.md": B, "more/tea/SKILL.md": broken}
    files |= {f"{top}/x/SKILL.md": broken for top in ("assets", "templates", "tests", "examples")}
    commit(write(root := tmp_path / "kit", files))
    monkeypatch.chdir(root)
    assert check() == (2, [("no-description", "./more/tea/SKILL.md")])
    assert check(root).problems == [("no-description", f"{root.as_posix()}/more/tea/SKILL.md")]
    status, output, errors = cli("list", "--json")
    assert status == 0
    assert [row["name"] for row in json.loads(output)] == ["kit"]
    assert "not 2 other skills" in errors


def test_an_export_is_a_source_only_if_it_is_named(check, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"skills/a/SKILL.md": A, "skills/b/SKILL.md": B}))
    assert cli("export", "--to", ".claude/skills", "--sync").status == 0
    (tmp_path / "skills/b/SKILL.md").unlink()
    assert check() == (1, [])
    assert check(".claude/skills") == (2, [])
    assert cli("export", "--to", ".claude/skills", "--sync").status == 0
    assert not (tmp_path / ".claude/skills/b").exists()


@pytest.mark.parametrize("make", [wheel, sdist, project_folder])
def test_a_folder_called_env_is_a_secret(check, cli, tmp_path, make):
    source = make(tmp_path, SOUND | {"demo/skills/a/.env/production": "KEY=1"})
    code = "secret-file" if make is project_folder else "secret-shipped"
    assert check(source).problems == [(code, "demo/skills/a/.env")]
    cli("export", source, "--to", tmp_path / "out")
    assert b"KEY=1" not in tree(tmp_path / "out").values()


@pytest.mark.parametrize("make", [wheel, sdist, project_folder])
@pytest.mark.parametrize("name", ["venv", ".env"])
def test_a_virtual_environment_is_no_part_of_a_skill(check, cli, tmp_path, make, name):
    files = {f"demo/skills/a/{name}/{path}": "\r\n" for path in ("pyvenv.cfg", "bin/x.sh")}
    assert check(source := make(tmp_path, SOUND | files)) == (2, [])
    assert json.loads(cli("list", "--json", source).out)[0]["files"] == ["x.txt"]


@pytest.mark.parametrize("make", [wheel, sdist, project_folder])
def test_a_page_about_skills_deep_in_a_skills_folder_is_no_skill(check, cli, tmp_path, make):
    source = make(tmp_path, SOUND | {"demo/skills/docs/api/skill.md": "# The class Skill"})
    assert check(source, "--strict") == (2, [])
    assert notes(cli, source) == [("not-a-skill", "demo/skills/docs/api/skill.md")]


def test_a_page_at_the_root_of_a_repository_needs_a_description_to_be_a_skill(check, tmp_path):
    template = "---\nname: Bug report\nabout: Something is wrong\n---\n"
    files = {"skills/a/SKILL.md": A, "b.md": B, "ISSUE_TEMPLATE.md": template}
    assert check(write(tmp_path, files), "--strict") == (2, [])


@pytest.mark.parametrize("make", [wheel, sdist])
@pytest.mark.parametrize("path", ["demo/.agents/skills/.env", "skills/c/.env"])
def test_a_secret_in_a_default_folder_that_gives_no_skill(check, tmp_path, make, path):
    files = {"skills/c/SKILL.md": markdown("Use for c."), "tests/__init__.py": ""}
    files |= {"tests/skills/.env": "KEY=1", path: "KEY=1"}
    assert check(make(tmp_path, SOUND | files)).problems == [("secret-shipped", path)]


@pytest.mark.parametrize("make", [wheel, sdist, project_folder])
@pytest.mark.parametrize(
    ("name", "codes"), [("Our Team", []), ("team-page", []), ("team", ["no-description"])]
)
def test_a_page_without_a_description_is_a_skill_only_if_named_like_its_file(
    check, tmp_path, make, name, codes
):
    page = {"demo/skills/team.md": f"---\nname: {name}\nlayout: page\n---\nBody"}
    assert [code for code, _ in check(make(tmp_path, SOUND | page)).problems] == codes


def test_an_export_into_a_package_is_checked_as_its_data(check, cli, tmp_path):
    library = write(tmp_path / "library", {"dep/SKILL.md": markdown(body="[x](gone.md)")})
    root, without = project_folder(tmp_path, SOUND), wheel(tmp_path, SOUND)
    assert cli("export", library, "--to", root / "demo/skills", "--sync").status == 0
    assert check(root) == (3, [("broken-link", "demo/skills/dep/SKILL.md")])
    assert "not-shipped" in dict(check(without, "--against", root).problems)
    assert "dep" not in cli("list", root).out.split()


def test_an_sdist_leaves_out_an_export_as_its_project_does(check, cli, tmp_path):
    root = project_folder(tmp_path, {"skills/a.md": A})
    assert cli("export", root, "--to", root / "plugin", "--format", "plugin", "--sync").status == 0
    files = {path: content.decode() for path, content in tree(root).items()}
    assert check(sdist(tmp_path, files)) == check(root) == (1, [])


@pytest.mark.parametrize(
    ("path", "ignored", "codes"),
    [
        ("skills/.env", ".env", []),
        ("skills/.env", "", ["secret-file"]),
        ("skills/a/.env", ".env", ["secret-file"]),
    ],
)
def test_a_repository_may_keep_an_ignored_secret_beside_its_skills(
    check, tmp_path, path, ignored, codes
):
    root = write(tmp_path, {"skills/a/SKILL.md": A, path: "KEY=1", ".gitignore": ignored})
    assert [code for code, _ in check(root).problems] == codes


def test_a_problem_below_a_root_skill_is_reported_once(cli, tmp_path):
    files = {"SKILL.md": A, "skills/b/SKILL.md": markdown(body="[x](gone.md)"), "skills/b/.env": ""}
    document = json.loads(cli("check", "--json", write(tmp_path / "a", files)).out)
    codes = [each["code"] for each in document["problems"] + document["notes"]]
    assert sorted(codes) == ["broken-link", "secret-file"]
