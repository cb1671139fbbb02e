"""What must hold for any input. The property tests and the fuzzers both call these."""

import io
import json
import re
import zipfile

import yaml
from ruamel.yaml import YAML

from hatch_skills import SkillError, SkillSet
from hatch_skills._discovery.checks.skill import Context, check_skill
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
    return skill, problems + check_skill(skill, Context())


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
        assert (problems[0].code, len(skill.content) > 65_536) == ("limit", True)
    else:
        assert (again.content, again.frontmatter) == (skill.content, skill.frontmatter)


def manifest_holds(data):
    """Whatever the manifest says, using its skills works or raises a `SkillError`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("demo/skills-manifest.json", data)
        archive.writestr("demo/skills/a/SKILL.md", "---\nname: a\ndescription: A.\n---\nBody\n")
        archive.writestr("demo/secret", "PRIVATE")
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
