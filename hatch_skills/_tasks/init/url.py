"""Where a project can get hatch-skills from, in a form that both pip and uv accept."""

import json
import os
import re
from importlib.metadata import distribution
from pathlib import Path

from hatch_skills._sources.source import UsageError

_ARCHIVE = re.compile(r"\.(?:whl|zip|tar\.gz)(?:[#?]|\Z)")


def installed_url() -> str | None:
    """Return the URL that this installation came from (PEP 610), if it came from one."""
    record = json.loads(distribution("hatch-skills").read_text("direct_url.json") or "{}")
    if "url" not in record:
        return None
    url = record["url"]
    if vcs := record.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs.get('requested_revision') or vcs['commit_id']}"
    if "subdirectory" in record:
        url += f"#subdirectory={record['subdirectory']}"
    return normalize_url(url)


def normalize_url(given: str) -> str:
    url = re.sub(r"\Ahatch[-_]skills *@ *", "", given.strip())
    if os.path.exists(url):
        return Path(url).resolve().as_uri()
    url = re.sub(r"\A([\w.-]+@[\w.-]+):(?!//)", r"ssh://\1/", url)
    if not re.match(r"[a-z+]+://\S+\Z", url):
        raise UsageError(f"--from takes a URL, or a path that exists, not {given!r}.")
    if re.match(r"(?:https?|ssh)://", url) and not _ARCHIVE.search(url):
        url = f"git+{url}"
    # pip 23 refuses a build requirement whose git URL has no host.
    return re.sub(r"\Agit\+file:///", "git+file://localhost/", url)
