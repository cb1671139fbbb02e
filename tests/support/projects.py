"""Small real projects, built and installed with the real tools."""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from hatch_skills._sources.opening import open_source
from support.platforms import skip_on_windows, skip_without_git

REPOSITORY = Path(__file__).parents[2]

# The dependency is never resolved: these projects are installed with --no-deps and no index.
PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "demo"
version = "1.0"
dependencies = ["hatch-skills"]

[tool.hatch.build.hooks.skills]
"""


def markdown(description="Use for tests.", body="Body", **keys):
    lines = [f"{key.replace('_', '-')}: {value}" for key, value in keys.items()]
    return "\n".join(["---", *lines, f"description: {description}", "---", body, ""])


def module(name, instructions="'Body'", before=""):
    return (
        f"from hatch_skills import create_skill\n{before}\n"
        f"skill = create_skill(name={name!r}, description='Use it.', instructions={instructions})\n"
    )


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def run(*command, cwd=None, env=None, check=True, **options):
    if "preexec_fn" in options:
        skip_on_windows("resource limits or POSIX permissions")
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | {key: str(value) for key, value in (env or {}).items()},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def members(archive):
    """The content of a wheel, or of an sdist below its top folder, by path."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            assert len(wheel.namelist()) == len(set(wheel.namelist()))
            return {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(archive) as sdist:
        assert len(sdist.getnames()) == len(set(sdist.getnames()))
        return {
            each.name.partition("/")[2]: sdist.extractfile(each).read() if each.isfile() else b"->"
            for each in sdist
            if not each.isdir()
        }


def tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and not path.is_symlink()
    }


def snapshot(skills):
    """Everything that a user can see of a set, to compare one with another."""
    return [
        (
            *(s.name, s.description, s.instructions, s.origin, s.allowed_tools),
            *(json.dumps(s.frontmatter, default=dict), dict(s.references)),
            {path: s.read_bytes(path) for path in ("SKILL.md", *s.files)},
        )
        for s in skills.values()
    ]


@dataclass
class Build:
    output: str
    artifact: Path | None


class Project:
    """The package `demo` in src/demo, with the hook switched on."""

    def __init__(self, root):
        self.root = root
        self.folder = root / "src/demo/skills"

    def create(self, skills=None, options="", files=None, package="src/demo"):
        write(self.root, {"pyproject.toml": PYPROJECT + options})
        if package:
            write(self.root, {f"{package}/__init__.py": ""})
            self.folder = self.root / package / "skills"
        write(self.folder, skills or {})
        write(self.root, files or {})
        return self

    def link(self, path, target):
        skip_on_windows("symbolic links without a privilege")
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(target)

    def report(self):
        return open_source(str(self.root)).report

    def problems(self):
        return self.report().problems

    def codes(self):
        return [problem.code for problem in self.problems()]

    def build(self, target="wheel", before="", **options):
        """`before` is code to run in the build's process first."""
        out = self.scratch()
        script = f"{before}\nimport runpy\nrunpy.run_module('hatchling', run_name='__main__')"
        arguments = ["-c", script, "build", "-t", target, "-d", out]
        done = python(*arguments, cwd=self.root, check=False, **options)
        output, built = done.stdout + done.stderr, list(out.glob("*"))
        # Python 3.13 complains at exit of the sdist that hatchling leaves open on a full disk.
        assert "Traceback" not in output.partition("Exception ignored")[0], output
        assert len(built) == (done.returncode == 0), output
        return Build(output, built[0] if built else None)

    def wheel(self, target="wheel", **options):
        build = self.build(target, **options)
        assert build.artifact, build.output
        return build.artifact

    def shipped(self):
        return {name for name in members(self.wheel()) if ".dist-info/" not in name}

    def from_sdist(self):
        sdist, unpacked = self.wheel("sdist"), self.scratch()
        with tarfile.open(sdist) as archive:
            archive.extraction_filter = getattr(tarfile, "fully_trusted_filter", None)
            archive.extractall(unpacked)
        return Project(unpacked / "demo-1.0")

    def install(self, editable=False):
        site = self.scratch()
        what = ["--no-build-isolation", "--editable", self.root] if editable else [self.wheel()]
        offline = ["--no-deps", "--no-index", "--no-cache", "--python", sys.executable]
        run(find_uv_bin(), "pip", "install", *offline, "--target", site, *what)
        return site

    def scratch(self):
        return Path(tempfile.mkdtemp(dir=self.root.parent))


def commit(root, ignored_too=False):
    skip_without_git()
    run("git", "init", "-q", cwd=root)
    run("git", "add", "-A", *["--force"] * ignored_too, cwd=root)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "commit", "--allow-empty", "-qm", "Test", cwd=root)
    return run("git", "rev-parse", "HEAD", cwd=root).stdout.strip()
