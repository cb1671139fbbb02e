"""What must hold for any input. The property tests and the fuzzers both call these."""

import io
import json
import re
import tarfile
import tempfile
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import yaml
from ruamel.yaml import YAML

from hatch_skills import SkillError, SkillSet, check_skills
from hatch_skills._cli import main
from hatch_skills._discovery.checks.context import CheckContext
from hatch_skills._discovery.checks.skill import check_skill
from hatch_skills._discovery.frontmatter.skill_file import parse_markdown
from hatch_skills._discovery.results import SourceFile
from hatch_skills._model.problems import FatalProblemError
from hatch_skills._runtime.built import BuiltBundle


def read(data, kind="flat", label="a"):
    """The skill, or None, and the problems of a file with this content."""
    data = data.encode() if isinstance(data, str) else data
    shown = f"{label}.md" if kind == "flat" else f"{label}/SKILL.md"
    try:
        file = SourceFile("", shown, shown, 0, 0, False)
        skill, problems = parse_markdown(data, kind, label, file, {})
    except FatalProblemError as fatal:
        return None, [fatal.problem]
    return skill, problems + check_skill(skill, CheckContext())


def assert_portable(content, frontmatter):
    """YAML 1.1, in Python and in C, and YAML 1.2 all read what the manifest has."""
    text = content.decode()
    assert "\r" not in text
    yaml_text = re.match(r"---\n(.*?\n)---(\n|\Z)", text, re.DOTALL)[1]
    assert "---" not in yaml_text
    readers = (
        yaml.safe_load,
        lambda text: yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)),
        YAML(typ="safe", pure=True).load,
    )
    for load in readers:
        # As JSON, because 1 == 1.0 == True.
        assert json.dumps(load(yaml_text)) == json.dumps(frontmatter)


def markdown_holds(data):
    """A skill or a problem; what ships is portable; and shipping that again changes nothing."""
    skill, problems = read(data)
    for problem in problems:
        assert problem.line >= 1
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", str(problem))
    if skill is None:
        assert [problem.severity for problem in problems] == ["error"]
        return
    assert_portable(skill.content, skill.frontmatter)
    again, problems = read(skill.content)
    if again is None:
        # Quoting and expanded aliases can take frontmatter past its size limit.
        assert problems[0].code == "limit"
        assert len(skill.content) > 65_536
    else:
        assert again.content == skill.content
        assert again.frontmatter == skill.frontmatter


def manifest_holds(data):
    """Whatever the manifest says, using its skills works or raises a `SkillError`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("demo/skills-manifest.json", data)
        archive.writestr("demo/skills/a/SKILL.md", "---\nname: a\ndescription: A.\n---\nBody\n")
        archive.writestr("demo/secret", "PRIVATE")
    buffer.name = "demo.zip"
    try:
        bundle = BuiltBundle("demo", zipfile.Path(buffer, "demo/"))
        skills = SkillSet(bundle.markdown_skills.values())
        skills.catalog().encode()
        for skill in skills.values():
            repr((skill.frontmatter, skill.metadata, skill.allowed_tools, skill.license))
            assert all(skill.read_bytes(path) != b"PRIVATE" for path in skill.files)
            repr((skill.instructions, skill.references))
        skills.search("body")
        skills.verify()
    except SkillError:
        pass


def archive_holds(data):
    """`check` of any wheel or sdist ends in a verdict, and writes nothing beside its own folder.

    `check_skills` of any zip does too. Random bytes rarely make an archive, so unless they start as
    one they are a list of members.
    """
    with tempfile.TemporaryDirectory() as folder:
        is_sdist = data[:1] in (b"\x1f", b"s")
        path = Path(folder, "x.tar.gz" if is_sdist else "x.whl")
        path.write_bytes(data if data[:2] in (b"PK", b"\x1f\x8b") else _packed(data[1:], is_sdist))
        if not is_sdist:
            upload_holds(path.read_bytes())
        output = io.StringIO()
        with (
            patch.object(tempfile, "tempdir", folder),
            redirect_stdout(output),
            redirect_stderr(output),
        ):
            status = main(["check", str(path)])
        assert status in (0, 1)
        assert status == 0 or re.search("error|warning|difference", output.getvalue())
        assert all(
            each == path or each.name.startswith("hatch-skills-") for each in path.parent.iterdir()
        )


def upload_holds(data):
    """An upload gives skills or an error, and each skill reads back from its own zip."""
    skills, problems = check_skills(data, max_bytes=1 << 20)
    assert skills or any(each.severity == "error" for each in problems)
    for problem in problems:
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", str(problem))
    for name, skill in skills.items():
        assert check_skills(skill.to_zip()).skills[name] == skill


def _packed(data, is_sdist):
    members = [each.partition(b"\x02")[::2] for each in data.split(b"\x01")[:20]]
    members = {name.decode("utf-8", "replace")[:300]: content for name, content in members}
    buffer = io.BytesIO()
    if is_sdist:
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for name, content in ({"PKG-INFO": b""} | members).items():
                member = tarfile.TarInfo(f"x/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    else:
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in {name.partition("\0")[0] for name in members} & members.keys() - {""}:
                archive.writestr(name, members[name])
    return buffer.getvalue()
