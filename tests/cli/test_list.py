import json

from hatch_skills import SkillSet
from support.projects import markdown, module


def test_json_has_the_digest_of_each_skill_that_can_be_read(cli, project):
    project.create({"a/SKILL.md": markdown(), "a/x.txt": "X", "m.py": module("m")})
    expected = {"a": SkillSet.from_path(project.folder)["a"].digest, "m": None}
    for source in (project.root, project.wheel()):
        _, output, _ = cli("list", source, "--json")
        assert {row["name"]: row["digest"] for row in json.loads(output)} == expected
