import hashlib
import json
import random
import re
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest

from hatch_skills import SkillSet
from support.faults import full_disk
from support.projects import PYPROJECT, markdown, python, tree, write

METADATA = """name = "My_Agent.v2"
description = "Tides, für alle."
authors = [{ name = "Ada", email = "ada@example.invalid" }]
license = "MIT"
keywords = ["sea", "maps"]
urls = { Homepage = "https://example.invalid", Source = "https://example.invalid/git" }"""
SKILLS = {"a/SKILL.md": markdown(), "a/run.sh": "#!/bin/sh\n", "b.md": markdown("Use for b.")}


class Exported(NamedTuple):
    folder: Path
    warnings: str


@pytest.fixture
def export(cli, tmp_path):
    def export(source, form, status=0):
        out = tmp_path / f"out-{len(list(tmp_path.glob('out-*')))}"
        result = cli("export", source, "--to", out, "--format", form)
        assert result.status == status, result
        return Exported(out, result.err)

    return export


@pytest.fixture
def described(project):
    wheel = "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']"
    project.create(
        SKILLS, files={"pyproject.toml": PYPROJECT.replace('name = "demo"', METADATA) + wheel}
    )
    (project.folder / "a/run.sh").chmod(0o755)
    return project


@pytest.mark.parametrize("form", ["plugin", "well-known", "zip"])
def test_every_source_gives_the_same_bytes(export, described, on_path, form):
    on_path(described.install())
    sources = described.root, described.wheel(), described.wheel("sdist"), "demo"
    first, *others = (tree(export(source, form).folder) for source in sources)
    assert others == [first] * 3


@pytest.mark.parametrize("version", ["2026.08.10", "v1.0", "1.0-RC1", "1.0+Local_1"])
def test_an_installed_package_keeps_its_metadata_however_its_version_is_spelled(
    export, described, on_path, version
):
    pyproject = described.root / "pyproject.toml"
    pyproject.write_bytes(pyproject.read_bytes().replace(b'"1.0"', f'"{version}"'.encode()))
    on_path(described.install())
    installed, _ = export("demo", "plugin")
    built, _ = export(described.wheel(), "plugin")
    assert json.loads((installed / "plugin.json").read_bytes())["license"] == "MIT"
    assert tree(installed) == tree(built)


def test_a_plugin(export, described):
    files = tree(export(described.root, "plugin").folder)
    about = {
        "name": "my-agent-v2",
        "version": "1.0",
        "description": "Tides, für alle.",
        "author": {"name": "Ada", "email": "ada@example.invalid"},
        "homepage": "https://example.invalid",
        "repository": "https://example.invalid/git",
        "license": "MIT",
        "keywords": ["maps", "sea"],
    }
    schema = {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}
    assert json.loads(files.pop("plugin.json")) == schema | about
    assert json.loads(files.pop(".claude-plugin/plugin.json")) == about
    assert set(files) == {"skills/a/SKILL.md", "skills/a/run.sh", "skills/b/SKILL.md"}


@pytest.mark.parametrize(
    ("folder", "name"),
    [("Sea Charts", "sea-charts"), ("海", "skills"), ("a" * 63 + "_b", "a" * 63)],
)
def test_a_bare_folder_names_its_plugin(export, tmp_path, folder, name):
    out, _ = export(write(tmp_path / folder, SKILLS), "plugin")
    assert json.loads((out / ".claude-plugin/plugin.json").read_bytes()) == {"name": name}


def test_a_dynamic_version_is_left_out(export, project):
    project.create(
        SKILLS,
        files={"pyproject.toml": PYPROJECT.replace('version = "1.0"', 'dynamic = ["version"]')},
    )
    assert json.loads(
        tree(export(project.root, "plugin").folder)[".claude-plugin/plugin.json"]
    ) == {"name": "demo"}


def test_a_site(export, described):
    site = export(described.root, "well-known").folder / ".well-known/agent-skills"
    a, b = json.loads((site / "index.json").read_bytes())["skills"]
    assert [(each["type"], each["url"]) for each in (a, b)] == [
        ("archive", "a.tar.gz"),
        ("skill-md", "b/SKILL.md"),
    ]
    for each in (a, b):
        assert (
            each["digest"]
            == f"sha256:{hashlib.sha256((site / each['url']).read_bytes()).hexdigest()}"
        )
    with tarfile.open(site / "a.tar.gz") as archive:
        assert [(m.name, m.mode, m.mtime) for m in archive] == [
            ("SKILL.md", 0o644, 0),
            ("run.sh", 0o755, 0),
        ]


def lost_links(errors):
    return re.findall(r"warning: (\w+): the link to (\S+)", errors)


def test_what_a_site_cannot_carry_is_named(export, project):
    body = "[own](x.md) [shared](../_s/x.md) [sibling](../b/SKILL.md) [dead](gone.md)"
    files = {
        "a/SKILL.md": markdown(body=body),
        "a/x.md": "[up](../b/)",
        "_s/x.md": "",
        "café.md": markdown(),
    }
    project.create(SKILLS | files)
    assert lost_links(export(project.root, "plugin").warnings) == []
    out, errors = export(project.root, "well-known", status=1)
    assert lost_links(errors) == [("a", "../_s/x.md"), ("a", "../b/SKILL.md"), ("a", "../b")]
    assert "café: it is left out" in errors
    assert "caf" not in str(tree(out))


def test_the_links_of_a_kept_layout_that_an_export_breaks(export, project):
    files = {
        "sea/a/SKILL.md": markdown(
            body="[near](../c/SKILL.md) [far](../../air/d/SKILL.md) [s](../../_s/x)"
        ),
        "b.md": markdown(body="[flat](_s/x)"),
        **dict.fromkeys(["sea/c/SKILL.md", "air/d/SKILL.md"], markdown()),
    }
    project.create(files | {"_s/x": ""}, "keep-layout = true")
    for source in (project.root, project.wheel()):
        assert lost_links(export(source, "folders").warnings) == [
            ("a", "../../_s/x"),
            ("a", "../../air/d/SKILL.md"),
            ("b", "_s/x"),
        ]


def test_each_skill_gets_its_zip(export, described):
    out, errors = export(described.root, "zip")
    skills = SkillSet.from_path(described.folder)
    assert tree(out) == {"a.zip": skills["a"].to_zip(), "b.zip": skills["b"].to_zip()}
    assert errors == ""


@pytest.mark.parametrize("form", ["well-known", "zip"])
def test_what_a_skill_that_travels_alone_loses_is_named(export, project, form):
    project.create(SKILLS | {"c.md": markdown(body="[sibling](../b/SKILL.md)"), "_s/x.py": ""})
    _, errors = export(project.root, form)
    assert lost_links(errors) == [("c", "../b/SKILL.md")]
    assert "The shared files of package demo are left out" in errors


def skill_with(files):
    return {"a/SKILL.md": markdown()} | {f"a/{path}": content for path, content in files.items()}


def many(count):
    """A skill of so many files, with its `SKILL.md`."""
    return skill_with({f"{number}.txt": "" for number in range(count - 1)})


REFUSED = {
    "claude": ({"ask-claude.md": markdown()}, "Anthropic refuses a name with 'claude'"),
    "anthropic": ({"anthropics.md": markdown()}, "Anthropic refuses a name with 'anthropic'"),
    "long": ({"a.md": markdown("x" * 1025)}, "Anthropic refuses a description over 1,024"),
    "tag": ({"a.md": markdown("Use for <b>.")}, "an XML tag, such as <b>"),
    "key": ({"a.md": markdown(version="one")}, "outside the specification: version"),
    "files": (many(501), "OpenAI refuses a skill of more than 500 files"),
    "two skills": (skill_with({"assets/t/SKILL.md": markdown()}), "such as assets/t/SKILL.md"),
}


@pytest.mark.parametrize(("files", "said"), REFUSED.values(), ids=REFUSED)
def test_a_zip_that_a_host_refuses_is_written_and_named(export, tmp_path, files, said):
    out, errors = export(write(tmp_path / "skills", files), "zip")
    assert said in errors
    assert len(tree(out)) == 1


@pytest.mark.parametrize(
    ("megabytes", "limits"),
    [([25, 4], []), ([26], ["25"]), ([16, 15], ["30"]), ([25, 25], ["30", "50"])],
    ids=["within all", "one file", "unpacked", "zipped"],
)
def test_the_hosts_limits_on_size(export, tmp_path, megabytes, limits):
    noise = random.Random(0).randbytes(1_000_000)
    files = skill_with({f"{number}.bin": noise * size for number, size in enumerate(megabytes)})
    _, errors = export(write(tmp_path / "skills", files), "zip")
    assert re.findall(r"more than (\d+) MB", errors) == limits


@pytest.mark.parametrize(("form", "limit"), [("zip", 500), ("well-known", 1000)])
def test_the_limit_on_files_counts_the_main_file(export, tmp_path, form, limit):
    _, errors = export(write(tmp_path / "skills", many(limit)), form)
    assert errors == ""
    _, errors = export(write(tmp_path / "skills", many(limit + 1)), form)
    assert f"more than {limit:,} files" in errors


@pytest.mark.parametrize("form", ["zip", "well-known"])
def test_a_full_disk_names_the_archive_and_the_fix(tmp_path, form):
    write(tmp_path / "skills", SKILLS | {"a/big": random.Random(0).randbytes(200_000)})
    call = ["export", "skills", "--to", "out", "--format", form]
    done = python("-m", "hatch_skills", *call, cwd=tmp_path, check=False, preexec_fn=full_disk)
    assert done.returncode == 1
    assert "Cannot pack a." in done.stderr
    assert "set TMPDIR" in done.stderr
    assert not (tmp_path / "out").exists()
