"""Each fault gives the right wheel or a clear error, and leaves nothing of ours behind."""

import random

import pytest

from support.faults import C_LOCALE, full_disk, obey_permissions
from support.platforms import windows_lacks
from support.projects import markdown, run, tree

SKILLS = {"a/SKILL.md": markdown(name="a"), "a/data/x.txt": "one", "b.md": markdown()}

WHILE_ARCHIVING = """
import os, pathlib
from hatchling.builders.{target} import {builder} as Builder
build_standard, path = Builder.build_standard, pathlib.Path("src/demo/skills/{path}")
def meddle(*arguments, **options):
    was = path.stat()
    {action}
    return build_standard(*arguments, **options)
Builder.build_standard = meddle
"""
SNEAKY = "path.write_bytes(path.read_bytes()[::-1]); os.utime(path, ns=(0, was.st_mtime_ns))"


@pytest.fixture
def fails(project, tmp_path):
    def fails(*arguments, **options):
        (temporary := tmp_path / "temporary").mkdir()
        build = project.build(*arguments, env={"TMPDIR": temporary}, **options)
        assert build.artifact is None
        assert list(temporary.glob("hatch-skills*")) == []
        return build.output

    project.create(SKILLS)
    return fails


@pytest.mark.parametrize("path", ["a/SKILL.md", "a/data/x.txt", "a/data", "b.md"])
def test_an_unreadable_file(project, fails, path):
    (project.folder / path).chmod(0)
    assert f"skills/{path}: error[unreadable]" in fails(preexec_fn=obey_permissions)
    (project.folder / path).chmod(0o700)


@pytest.mark.parametrize(
    ("target", "path", "action", "code"),
    [
        ("wheel", "b.md", "path.write_text('Broken')", "changed-during-build"),
        ("sdist", "b.md", "path.write_text('Broken')", "changed-during-build"),
        ("wheel", "a/data/x.txt", SNEAKY, "changed-during-build"),
        ("wheel", "a/SKILL.md", SNEAKY, "changed-during-build"),
        ("wheel", "a/data/x.txt", "path.unlink()", "build-io"),
    ],
)
def test_a_file_that_changes_during_the_build(fails, target, path, action, code):
    builder = f"{target.title()}Builder"
    before = WHILE_ARCHIVING.format(target=target, builder=builder, path=path, action=action)
    assert f"skills/{path}: error[{code}]" in fails(target, before)


@pytest.mark.parametrize("target", ["wheel", "sdist"])
@pytest.mark.parametrize("path", ["a/big.bin", "big.md"])
def test_a_full_disk(project, fails, target, path):
    project.create({path: markdown(body=random.Random(0).randbytes(200_000).hex())})
    assert "error[build-io]" in fails(target, preexec_fn=full_disk)


@windows_lacks("POSIX permissions")
def test_a_read_only_source_tree(project):
    before = tree(project.create(SKILLS).root)
    run("chmod", "-R", "a-w", project.root)
    assert project.wheel(preexec_fn=obey_permissions).exists()
    assert project.wheel("sdist", preexec_fn=obey_permissions).exists()
    run("chmod", "-R", "u+w", project.root)
    assert tree(project.root) == before


def test_the_c_locale(project):
    project.create({"天气/SKILL.md": markdown("雨"), "天气/references/é.md": "é"})
    for target in ("wheel", "sdist"):
        usual = project.wheel(target).read_bytes()
        assert project.wheel(target, env=C_LOCALE).read_bytes() == usual


# Each renames something throughout hatchling, as a future release might.
RENAME = """
import importlib.machinery, sys
class Loader(importlib.machinery.SourceFileLoader):
    def get_code(self, name):
        source = self.get_data(self.path).decode()
        return compile({edit}, self.path, "exec")
class Finder:
    def find_spec(name, path, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and name.startswith("hatchling."):
            spec.loader = Loader(name, spec.origin)
            return spec
sys.meta_path.insert(0, Finder)
"""
KEEP_UNUSED = "\nfrom hatchling.builders.{} as Owner\nOwner.{} = Owner.renamed"


@pytest.mark.parametrize(
    ("name", "owner"),
    [
        ("safe_walk", None),
        ("set_build_data", None),
        ("recurse_included_files", None),
        ("set_build_data", "config import BuilderConfig"),
        ("recurse_included_files", "plugin.interface import BuilderInterface"),
    ],
)
def test_a_hatchling_that_drops_or_no_longer_calls_what_we_wrap(fails, name, owner):
    before = RENAME.format(edit=rf"__import__('re').sub(r'\b{name}\b', 'renamed', source)")
    output = fails(before=before + (KEEP_UNUSED.format(owner, name) if owner else ""))
    assert "error[unsupported-hatchling]" in output
    assert name in output
