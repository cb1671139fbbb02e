"""Seeded skills and projects to measure."""

import itertools
import random
from collections.abc import Sequence
from pathlib import Path

PACKAGE = "agent"

_PYPROJECT = f"""\
[build-system]
requires = {{requires}}
build-backend = "hatchling.build"

[project]
name = "{PACKAGE}"
version = "1"
"""
_HOOK = "[tool.hatch.build.hooks.skills]\n"
_SYLLABLES = [c + v for c in "bdfgklmnprtvz" for v in "aiou"]
_WORDS = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)][::5]
# Zipf's law, as in real text: a few words are everywhere and most are rare.
_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def prose(rng: random.Random, words: int) -> str:
    drawn = rng.choices(_WORDS, cum_weights=_WEIGHTS, k=words)
    return "\n".join(" ".join(drawn[at : at + 12]) for at in range(0, words, 12))


def typical_skills(folder: Path, count: int) -> None:
    """A 25-word description and a 700-word body each; every third has a reference as long."""
    rng = random.Random(count)
    for number in range(count):
        name = f"skill-{number:05}"
        description = "Use when " + " ".join(prose(rng, 23).split())
        frontmatter = f"---\nname: {name}\ndescription: {description}\nlicense: MIT\n---\n"
        write(folder / name / "SKILL.md", f"{frontmatter}\n{prose(rng, 700)}\n")
        if number % 3 == 0:
            write(folder / name / "references/details.md", prose(rng, 700))


def tiny_skills(folder: Path, count: int, flat: bool) -> None:
    """Flat ones have no `name`, so the build has to rewrite every one."""
    for number in range(count):
        name, rest = f"skill-{number:05}", f"description: Use for case {number}.\n---\nDo it.\n"
        if flat:
            write(folder / f"{name}.md", f"---\n{rest}")
        else:
            write(folder / name / "SKILL.md", f"---\nname: {name}\n{rest}")


def large_asset(folder: Path, mebibytes: int) -> None:
    tiny_skills(folder, 1, flat=False)
    block = random.Random(0).randbytes(1 << 20)
    with open(folder / "skill-00000/weights.bin", "wb") as stream:
        stream.writelines(itertools.repeat(block, mebibytes))


def other_files(folder: Path, count: int, size: int) -> None:
    """Files that do not compress, as a library's code and assets stand beside its skills."""
    rng = random.Random(0)
    for number in range(count):
        (path := folder / str(number // 20) / f"{number}.bin").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(rng.randbytes(size))


def ignored_files(root: Path, count: int) -> None:
    """A skill with `count` small files that git ignores, a hundred to a folder."""
    tiny_skills(folder := project(root), 1, flat=False)
    write(root / ".gitignore", "cache/\n")
    for number in range(count):
        write(folder / f"skill-00000/cache/{number // 100}/{number}.json", f"{number:1000}")


def project(root: Path) -> Path:
    """A project with the hook. Returns where its skills go."""
    write(root / PACKAGE / "__init__.py", "")
    set_hook(root, on=True)
    return root / PACKAGE / "skills"


def agents(root: Path, count: int, layout: str) -> list[str]:
    """A checkout whose agents have three skills each. Returns their names."""
    parent = "" if layout == "packages" else f"{PACKAGE}/"
    folders = [f"{parent}a{number}" for number in range(count)]
    options = {
        "glob": f'paths = ["{PACKAGE}/*/skills"]',
        "list": f"paths = {[f'{folder}/skills' for folder in folders]}",
        "packages": f"[tool.hatch.build.targets.wheel]\npackages = {folders}",
    }
    project(root)
    set_hook(root, on=True, options=options[layout])
    for folder in folders:
        write(root / folder / "__init__.py", "")
        tiny_skills(root / folder / "skills", 3, flat=False)
    return [folder.replace("/", ".") for folder in folders]


def set_hook(root: Path, on: bool, options: str = "", requires: Sequence[str] = ()) -> None:
    head = _PYPROJECT.format(requires=["hatchling", *requires])
    write(root / "pyproject.toml", head + (_HOOK + options if on else ""))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
