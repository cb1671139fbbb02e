import hashlib
import json
import re
import tarfile

import pytest

from support.projects import PYPROJECT, markdown, tree, write

METADATA = """name = "My_Agent.v2"
description = "Tides, für alle."
authors = [{ name = "Ada", email = "ada@example.invalid" }]
license = "MIT"
keywords = ["sea", "maps"]
urls = { Homepage = "https://example.invalid", Source = "https://example.invalid/git" }"""
SKILLS = {"a/SKILL.md": markdown(), "a/run.sh": "#!/bin/sh\n", "b.md": markdown("Use for b.")}


@pytest.fixture
def export(cli, tmp_path):
    def export(source, form, status=0):
        out = tmp_path / f"out-{len(list(tmp_path.glob('out-*')))}"
        result = cli("export", source, "--to", out, "--format", form)
        assert result[0] == status, result
        return out, result[2]

    return export


@pytest.fixture
def described(project):
    wheel = "[tool.hatch.build.targets.wheel]\npackages = ['src/demo']"
    project.create(
        SKILLS, files={"pyproject.toml": PYPROJECT.replace('name = "demo"', METADATA) + wheel}
    )
    (project.folder / "a/run.sh").chmod(0o755)
    return project


@pytest.mark.parametrize("form", ["plugin", "well-known"])
def test_every_source_gives_the_same_bytes(export, described, on_path, form):
    on_path(described.install())
    sources = described.root, described.wheel(), described.wheel("sdist"), "demo"
    first, *others = (tree(export(source, form)[0]) for source in sources)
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
    files = tree(export(described.root, "plugin")[0])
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
    assert json.loads(tree(export(project.root, "plugin")[0])[".claude-plugin/plugin.json"]) == {
        "name": "demo"
    }


def test_a_site(export, described):
    site = export(described.root, "well-known")[0] / ".well-known/agent-skills"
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
    assert lost_links(export(project.root, "plugin")[1]) == []
    out, errors = export(project.root, "well-known", status=1)
    assert lost_links(errors) == [("a", "../_s/x.md"), ("a", "../b/SKILL.md"), ("a", "../b")]
    assert ("café: it is left out" in errors, "caf" in str(tree(out))) == (True, False)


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
        assert lost_links(export(source, "folders")[1]) == [
            ("a", "../../_s/x"),
            ("a", "../../air/d/SKILL.md"),
            ("b", "_s/x"),
        ]
