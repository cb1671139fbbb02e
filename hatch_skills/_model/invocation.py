"""The ways in which a skill opts out of use by a model, or by a user."""

import re
from collections.abc import Mapping
from typing import Any

from hatch_skills._model.names import split_tools
from hatch_skills._model.text import decode_leniently

POLICY_FILE = "agents/openai.yaml"

# The reader has no YAML parser. This finds the key under a top-level `policy`, in either style.
_POLICY = r"""(?ms)^["']?policy["']? *:(.*?)(?:^[^\s}]|\Z)"""
_FORBIDS = r"""(?i)(?:^|[\s{,])["']?allow_implicit_invocation["']? *:\s*["']?(?:false|no|off|0)\b"""


def allows_model_invocation(frontmatter: Mapping[str, Any], policy_file: bytes) -> bool:
    """Whether a model may use a skill, by its frontmatter and by Codex's policy file.

    `policy_file` is the content of `agents/openai.yaml`, or empty if the skill has none.
    """
    if str(frontmatter.get("disable-model-invocation")).lower() in ("true", "yes", "on", "1"):
        return False
    if not policy_file:
        return True
    policy = re.search(_POLICY, re.sub(r"(?m)(?:^|\s)#.*", "", decode_leniently(policy_file)))
    return not (policy and re.search(_FORBIDS, policy[1]))


def allows_user_invocation(frontmatter: Mapping[str, Any]) -> bool:
    return str(frontmatter.get("user-invocable")).lower() not in ("false", "no", "off", "0")


def bound_tools(frontmatter: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the names of the application's tools that a skill asks for."""
    names: list[str] = []
    for key in ("include_tools", "adk_additional_tools"):
        value = frontmatter.get("metadata", {}).get(key)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                names += split_tools(item)
    return tuple(dict.fromkeys(names))
