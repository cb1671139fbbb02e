"""An export says what its source leaves out, and what a loader or a host would refuse."""

import json

import pytest

from support.archives import wheel
from support.projects import markdown, module, python, write

FAULTY = {"a/SKILL.md": markdown(body="[x](gone.md)"), "a/.env": "KEY=1"}
with_and_without_sync = pytest.mark.parametrize("flags", [[], ["--sync"]], ids=["plain", "sync"])


@pytest.fixture
def export(cli, tmp_path):
    return lambda source, *flags: cli("export", source, "--to", tmp_path / "out", *flags)


@with_and_without_sync
@pytest.mark.parametrize("kind", ["project", "folder", "wheel without the hook"])
def test_the_warnings_of_the_source_are_shown_once(export, project, tmp_path, kind, flags):
    project.create(FAULTY)
    files = {f"demo/skills/{path}": text for path, text in FAULTY.items()}
    archive = wheel(tmp_path, files | {"demo/__init__.py": ""})
    source = {"project": project.root, "folder": project.folder}.get(kind, archive)
    status, _, errors = export(source, *flags)
    assert status == 0
    assert errors.count("[broken-link]") == 1
    assert errors.count("[secret-file]") == 1


def test_the_warnings_of_an_imported_checkout_are_shown_once(project, tmp_path):
    env = {"PYTHONPATH": project.create(FAULTY).root / "src"}
    done = python("-m", "hatch_skills", "export", "demo", "--to", "out", cwd=tmp_path, env=env)
    assert done.stderr.count("warning[secret-file]") == 1


def test_json_has_the_warnings_of_the_source(export, project):
    _, output, _ = export(project.create(FAULTY).root, "--json")
    assert "warning[secret-file]" in "".join(json.loads(output)["warnings"])


def test_a_silenced_warning_is_not_shown(export, project):
    project.create(FAULTY, "ignore = ['broken-link']")
    _, _, errors = export(project.root)
    assert "broken-link" not in errors


@with_and_without_sync
def test_the_skills_beside_a_root_skill_are_counted(export, tmp_path, flags):
    files = {"SKILL.md": markdown(name="kit"), "skills/b/SKILL.md": markdown(), ".git/HEAD": ""}
    _, _, errors = export(write(tmp_path / "kit", files), *flags)
    assert "not 1 other skill" in errors


TOO_MUCH = {
    "description": ({"a.md": markdown("x" * 1025)}, "1,024"),
    "compatibility": ({"a.md": markdown(compatibility="x" * 501)}, "500 characters"),
    "name": ({"café.md": markdown()}, "not ASCII"),
}


@pytest.mark.parametrize(("skills", "said"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_what_strict_loaders_refuse_is_named_once_from_every_source(
    export, project, on_path, skills, said
):
    on_path(project.create(skills).install())
    for source in (project.root, project.wheel(), "demo"):
        for form in ("folders", "plugin"):
            _, _, errors = export(source, "--format", form, "--force")
            assert errors.count(said) == 1


def test_a_skill_at_the_limits_gets_no_warning(export, project):
    project.create({"a.md": markdown("x" * 1024, compatibility="x" * 500)})
    _, _, errors = export(project.wheel())
    assert errors == ""


def test_a_computed_description_is_measured_too(export, project, on_path):
    project.create({"m.py": module("m").replace("'Use it.'", "'x' * 1025")})
    on_path(project.root / "src")
    _, _, errors = export("demo")
    assert "m: strict loaders refuse a description" in errors
