import base64
import json
import os
import zipfile
from pathlib import Path

import pytest

from support.faults import full_disk
from support.platforms import needs_mcp
from support.projects import markdown, members, module, python, tree, write

SKILLS = {
    "units.md": markdown("Use for units.", "Give both. " * 40),
    "tides/SKILL.md": markdown(name="tides", body="Read the table."),
    "tides/references/table.md": "high\n",
    "tides/map.png": b"\x89\xff",
    "tides/skills-manifest.json": "An ordinary file.",
    "style.py": module("style", "'Be brief.'", "print('RAN')"),
}


@pytest.fixture
def demo(project, monkeypatch):
    monkeypatch.chdir(project.create(SKILLS).root / "src")
    return project


@pytest.fixture(params=["current", "project", "folder", "wheel"])
def source(request, demo):
    sources = {"current": [], "project": [demo.root], "folder": [demo.folder]}
    return [demo.wheel()] if request.param == "wheel" else sources[request.param]


def test_reading_a_source_runs_none_of_its_code(cli, source, tmp_path):
    flag = ["--source", *source] if source else []
    assert cli("check", *source).status == 0
    status, output, _ = cli("list", *source, "--json")
    keys = ("name", "format", "files", "catalog_tokens", "loaded_tokens")
    assert [[row[key] for key in keys] for row in json.loads(output)] == [
        ["style", "module", None, 17, None],
        ["tides", "packaged", ["map.png", "references/table.md", "skills-manifest.json"], 19, 4],
        ["units", "flat", [], 19, 110],
    ]
    assert cli("list", *source).out.splitlines()[3].split()[:5] == [
        "units",
        "flat",
        "0",
        "19",
        "110",
    ]
    assert cli("show", "tides", *flag) == (0, "Read the table.\n", "")
    assert cli("show", "tides", "references/table.md", *flag) == (0, "high\n", "")
    assert json.loads(cli("search", "high", *source, "--json").out)[0]["name"] == "tides"
    for call in (["show", "style", *flag], ["export", *source, "--to", tmp_path / "out"]):
        status, output, errors = cli(*call)
        assert status == 1
        assert "style.py" in errors
        assert "RAN" not in output + errors
    assert sorted(os.listdir(tmp_path / "out")) == ["tides", "units"]


@pytest.mark.parametrize("editable", [False, True])
def test_an_installed_package_renders_its_modules(cli, demo, on_path, editable):
    on_path(demo.install(editable))
    on_path(demo.scratch())  # The first entry stands for the folder of the script.
    assert cli("show", "style", "--source", "demo") == (0, "Be brief.\n", "RAN\n")
    assert cli("verify", "demo").status == (2 if editable else 0)


def test_check_says_what_the_build_says_and_shows_the_line(cli, demo):
    write(demo.folder, {"a.md": markdown("Use when: x")})
    status, output, _ = cli("check")
    lines = output.splitlines()
    assert status == 0
    assert lines.pop(1) == "  2 | description: Use when: x"
    assert "\n".join(lines[:2]) in demo.build().output
    assert cli("check", "--strict").status == 1
    write(demo.folder, {"a.md": "Text"})
    status, output, _ = cli("check", "--json")
    [problem] = json.loads(output)["problems"]
    assert status == 1
    assert problem["path"] == "src/demo/skills/a.md"
    assert problem["line"] == 1
    status, output, errors = cli("list")
    assert status == 1
    assert "tides" in output
    assert "error[no-header]" in errors


def test_show_as_json(cli, demo):
    assert json.loads(cli("show", "tides", "--json").out)["instructions"] == "Read the table."
    encoded = json.loads(cli("show", "tides", "map.png", "--json").out)["base64"]
    assert base64.b64decode(encoded) == b"\x89\xff"


@pytest.mark.parametrize(
    ("call", "status", "says"),
    [
        ([], 2, "COMMAND"),
        (["list", "no-such-thing"], 2, "neither a path nor"),
        (["list", "demo/__init__.py"], 2, "is not a project"),
        (["list", "--package", "dem"], 2, "Did you mean 'demo'"),
        (["search", "a", "--limit", "0"], 2, "from 1 up"),
        (["verify", ".."], 2, "no manifest"),
        (["new", "My Skill"], 2, "like 'my-skill'"),
        (["new", "../x"], 2, "like 'x'"),
        (["export", "--to", "demo/skills", "--force"], 2, "overlaps"),
        pytest.param(["serve", "--config", "no:such"], 2, "cannot be loaded", marks=needs_mcp),
        (["show", "tide"], 1, "Did you mean 'tides'"),
        (["show", "tides", "../units.md"], 1, "has no file"),
        (["new", "units", "--format", "packaged"], 1, "already exists"),
        (["new", "style"], 1, "already exists"),
    ],
)
def test_usage_errors_change_nothing(cli, demo, call, status, says):
    before = tree(demo.root)
    result = cli(*call)
    assert result.status == status, result
    assert says in result.err, result
    assert tree(demo.root) == before, result


@pytest.mark.parametrize("kind", ["flat", "packaged", "module"])
@pytest.mark.parametrize("name", ["tides", "test-plan", "2048", "readme", "no"])
def test_a_new_skill_passes_check(cli, project, monkeypatch, kind, name):
    monkeypatch.chdir(project.create().root)
    assert cli("new", name, "--format", kind).status == 0
    assert cli("check", "--strict").status == 0
    [row] = json.loads(cli("list", "--json").out)
    assert row["name"] == name
    assert row["format"] == kind
    assert row["origin"].startswith("src/demo/skills/")


def test_new_follows_the_options(cli, project, monkeypatch):
    monkeypatch.chdir(project.create(options="paths = ['guides']").root)
    assert cli("new", "a") == (0, f"Created {Path('guides/a.md')}\n", "")


def test_several_bundles(cli, project, monkeypatch):
    files = {f"src/demo/{each}/skills/a.md": markdown(body=each) for each in ("air", "sea")}
    monkeypatch.chdir(project.create(options="paths = ['src/demo/*/skills']", files=files).root)
    assert "demo.air:a" in cli("list").out
    for call in (["show", "a"], ["new", "b"], ["search", "a"]):
        assert cli(*call).status == 2
    assert cli("show", "a", "--package", "demo.sea").out == "sea\n"
    assert (
        cli("new", "b", "--package", "demo.sea").out
        == f"Created {Path('src/demo/sea/skills/b.md')}\n"
    )


def test_verify_a_wheel(cli, demo, tmp_path):
    wheel = demo.wheel()
    assert cli("verify", wheel) == (0, "6 files in the manifest, 0 differences\n", "")
    files = members(wheel) | {"demo/skills/tides/map.png": b"", "demo/skills/units/x": b""}
    del files["demo/skills/style.py"]
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    status, output, _ = cli("verify", wheel, "--json")
    paths = [each["path"] for each in json.loads(output)["differences"]]
    assert status == 1
    assert paths == ["map.png", "x", "style.py"]
    assert cli("export", wheel, "--to", tmp_path / "out").status == 1
    assert not (tmp_path / "out").exists()
    wheel.write_bytes(b"not a zip")
    assert cli("verify", wheel).status == 1


def test_export_replaces_nothing_without_force(cli, demo, tmp_path):
    (demo.folder / "style.py").unlink()
    out = write(tmp_path / "out", {"units/old.md": "Old", "other/SKILL.md": "Theirs"})
    demo.link(out / "tides", demo.folder / "tides")
    before, sources = tree(out), tree(demo.folder)
    assert cli("export", "--to", out).status == 1
    assert tree(out) == before
    assert cli("export", "--to", out, "--force").status == 0
    assert sorted(os.listdir(out)) == ["other", "tides", "units"]
    assert os.listdir(out / "units") == ["SKILL.md"]
    assert tree(out / "tides") == tree(demo.folder / "tides")
    assert tree(demo.folder) == sources
    assert not (out / "tides").is_symlink()


def test_a_failed_export_leaves_the_folder_as_it_was(cli, demo, tmp_path, monkeypatch):
    write(demo.folder, {"z/SKILL.md": markdown(), "z/big": "x" * 200_000})
    out = write(tmp_path / "out", {"units/old.md": "Old"})
    call = ["export", "--to", out, "--force"]
    done = python("-m", "hatch_skills", *call, check=False, preexec_fn=full_disk)
    assert done.returncode == 1
    assert "Cannot write 'big'" in done.stderr
    assert os.listdir(out) == ["units"]
    assert tree(out) == {"units/old.md": b"Old"}

    def interrupted_at_z(origin, destination):
        if destination == out / "z":
            raise KeyboardInterrupt
        os.rename(origin, destination)

    monkeypatch.setattr(Path, "rename", interrupted_at_z)
    assert cli(*call).status == 130
    assert os.listdir(out) == ["units"]
    assert tree(out) == {"units/old.md": b"Old"}


@needs_mcp
def test_an_author_s_code_that_raises_gives_no_traceback(cli, project, on_path):
    files = {
        "src/demo/config.py": "def skills(): raise KeyError('NO_KEY')",
        "src/demo/bad/__init__.py": "{}[1]",
    }
    on_path(project.create({"a.md": markdown()}, files=files).root / "src")
    for name in ("demo.bad", "demo.bad.inner"):
        assert cli("list", name) == (
            1,
            "",
            f"error: Package {name!r} raised KeyError(1) as it was imported.\n",
        )
    status, _, errors = cli("serve", "demo", "--config", "demo.config:skills")
    assert status == 1
    assert "raised KeyError('NO_KEY')" in errors


def test_a_plugin_s_root_stands_for_its_skills_folder(cli, tmp_path):
    files = {".claude-plugin/plugin.json": "{}", "guide.md": "Text", "agents/x.md": markdown()}
    write(tmp_path, files | {"skills/a/SKILL.md": markdown()})
    assert cli("check", tmp_path) == (0, "1 skill, 0 errors, 0 warnings\n", "")


def test_list_shows_each_licence(cli, tmp_path):
    files = {
        "a.md": markdown(license="MIT"),
        "b/SKILL.md": markdown(),
        "b/LICENSE.txt": "",
        "c.md": markdown(),
    }
    rows = json.loads(cli("list", write(tmp_path, files), "--json").out)
    assert [row["license"] for row in rows] == ["MIT", "see LICENSE.txt", None]
    assert cli("list", tmp_path).out.splitlines()[1].split()[5] == "MIT"


def test_annotations_for_github(cli, project, monkeypatch):
    project.create({"a,b.md": markdown("Use <b>: 100%")})
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.root.parent))
    status, output, _ = cli("check", project.root, "--output-format", "github", "--strict")
    renamed, tag, unquoted, summary = output.splitlines()
    assert status == 1
    assert summary[:29] == "1 skill, 0 errors, 2 warnings"
    file = "file=project/src/demo/skills/a%2Cb.md"
    assert renamed.startswith(f"::warning title=hatch-skills (name-mismatch),{file},line=1::src/")
    assert tag.startswith(f"::notice title=hatch-skills (tag-in-description),{file},line=2::")
    assert unquoted.endswith("%0A  fix: put the value in quotes")
