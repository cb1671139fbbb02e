"""A line of public_surface.txt is a promise. Add lines; never take one away."""

import inspect
from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

import hatch_skills
import hatch_skills.exceptions
import hatch_skills.mcp
from hatch_skills._cli.arguments import parser
from hatch_skills._discovery.project.options import Options


def signature(name, function):
    # Raises on a name that is not public.
    get_type_hints(function, localns={"Conversation": hatch_skills.Conversation})
    found = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values()]
    return f"{'async ' * inspect.iscoroutinefunction(function)}{name}{inspect.Signature(bare)}"


def surface():
    for module in (hatch_skills, hatch_skills.mcp):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield signature(path, value) if inspect.isfunction(value) else path
    errors = inspect.getmembers(hatch_skills.exceptions, inspect.isclass)
    yield from (f"hatch_skills.exceptions.{name}" for name, _ in errors)
    yield signature("SkillSet", hatch_skills.SkillSet.__init__).replace("self, ", "")
    for method in ("__init__", "__call__", "arun"):
        yield signature(f"LocalRunner.{method}", getattr(hatch_skills.LocalRunner, method))
    for method in ("__init__", "copy", "acopy", "ensure", "aensure"):
        yield signature(f"Workspace.{method}", getattr(hatch_skills.Workspace, method))
    for owner in (hatch_skills.Skill, hatch_skills.SkillSet, hatch_skills.Conversation):
        for name in sorted(name for name in vars(owner) if not name.startswith("_")):
            value, path = getattr(owner, name), f"{owner.__name__}.{name}"
            yield signature(path, value) if callable(value) else path
    yield from (f"hit.{name}" for name in hatch_skills.SearchHit._fields)
    yield from (f"problem.{name}" for name in hatch_skills.Problem._fields)
    yield from (f"command.{name}" for name in hatch_skills.ScriptCommand._fields)
    yield from (f"result.{name}" for name in hatch_skills.ToolResult._fields)
    yield from (f"call.{f.name}" for f in fields(hatch_skills.ToolCall) if f.name[0] != "_")
    yield from (f"call.{n}" for n, v in vars(hatch_skills.ToolCall).items() if type(v) is property)
    for method in ("run", "arun"):
        yield signature(f"call.{method}", getattr(hatch_skills.ToolCall, method))
    skill = hatch_skills.create_skill(name="a", description="A.", instructions="A")
    for tool in hatch_skills.SkillSet([skill]).tools(runner=print):
        yield signature(f"tool {tool.__name__}", tool)
    yield from (
        f"option {each.name.replace('_', '-')} = {each.default!r}" for each in fields(Options)
    )
    for command in parser()._subparsers._group_actions[0].choices.values():
        flags = (each.option_strings[-1:] or [each.metavar] for each in command._actions)
        yield " ".join([command.prog, *(flag for [flag] in flags)])


def test_the_public_surface():
    assert (
        list(surface()) == Path(__file__).with_name("public_surface.txt").read_text().splitlines()
    )


if __name__ == "__main__":
    print(*surface(), sep="\n")
