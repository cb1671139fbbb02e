"""Import, then list names and descriptions: with each loader, on the same installed files."""

from functools import partial
from pathlib import Path

from measure import Cost, medians, snippet

OURS, FLOOR = "hatch-skills", "floor"

_LOADERS = {
    OURS: """
from hatch_skills import load_skills
found = [(s.name, s.description) for s in load_skills("agent").values()]
""",
    FLOOR: """
import importlib.resources, json
manifest = importlib.resources.files("agent").joinpath("skills-manifest.json").read_bytes()
found = [(s["name"], s["frontmatter"]["description"]) for s in json.loads(manifest)["skills"]]
""",
    # It has no public function for a folder; this is the one that its scanner calls.
    "library-skills": """
from pathlib import Path
from library_skills.scanner import _load_skill
loaded = [
    _load_skill(skill_dir=d, skill_md=d / "SKILL.md", package_name="agent", package_version="1")[0]
    for d in Path("agent/skills").iterdir()
]
found = [(s.name, s.description) for s in loaded]
""",
    "skills-ref": """
from pathlib import Path
from skills_ref import read_properties
found = [(s.name, s.description) for s in map(read_properties, Path("agent/skills").iterdir())]
""",
    "ADK": """
from google.adk.skills import list_skills_in_dir
found = [(s.name, s.description) for s in list_skills_in_dir("agent/skills").values()]
""",
    "openai-agents": """
from pathlib import Path
from agents.sandbox.capabilities.skills import LocalDirLazySkillSource
from agents.sandbox.entries import LocalDir
source = LocalDirLazySkillSource(source=LocalDir(src=Path("agent/skills")))
found = [(s.name, s.description) for s in source.list_skill_metadata(skills_path="skills")]
""",
}
PEERS = [name for name in _LOADERS if name not in (OURS, FLOOR)]


def startup(names: list[str], site: Path, count: int, runs: int) -> dict[str, Cost]:
    check = f"assert len(found) == {count} and all(d.startswith('Use when') for _, d in found)"
    return medians({n: partial(snippet, _LOADERS[n], site, check=check) for n in names}, runs)
