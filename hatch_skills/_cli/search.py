"""`hatch-skills search`."""

from argparse import Namespace

from hatch_skills._cli.skills import open_skills, skill_set
from hatch_skills._cli.terminal import FAILURE, SUCCESS, print_json, print_text
from hatch_skills._model.text import one_line


def run(options: Namespace) -> int:
    source = open_skills(options)
    hits = skill_set(source).search(options.query, options.limit)
    if options.json:
        print_json([{"name": s.name, "path": p, "score": n, "snippet": t} for s, p, n, t in hits])
    else:
        entries = [f"{s.name}  ({n:.1f}, {one_line(p)})\n  {one_line(t)}" for s, p, n, t in hits]
        print_text("\n".join(entries) or "No skill matches.")
    return FAILURE if source.errors else SUCCESS
