"""The first text of a new skill."""

from hatch_skills._discovery.checks.advice import NEW_DESCRIPTION, NEW_INSTRUCTIONS
from hatch_skills._discovery.checks.python import is_test_module
from hatch_skills._model.names import SKILL_FILE
from hatch_skills._model.render import render_skill_file

_MODULE = '''\
from hatch_skills import create_skill

skill = create_skill(
    name="{name}",
    description="{description}",
    instructions="""
{instructions}
""",
)
'''


def template(name: str, kind: str) -> tuple[str, bytes]:
    """Return the path in a skills folder and the content of a new skill."""
    if kind == "module":
        stem = name.replace("-", "_")
        stem = f"skill_{stem}_" if is_test_module(f"{stem}.py") else stem
        code = _MODULE.format(name=name, description=NEW_DESCRIPTION, instructions=NEW_INSTRUCTIONS)
        return f"{stem}.py", code.encode()
    frontmatter = {"name": name, "description": NEW_DESCRIPTION}
    content = render_skill_file(frontmatter, f"\n{NEW_INSTRUCTIONS}\n")
    return f"{name}.md" if kind == "flat" else f"{name}/{SKILL_FILE}", content
