from types import SimpleNamespace


def by_name(tools):
    """Return the model's tools as attributes, as in `by_name(skills.tools()).load_skill`."""
    return SimpleNamespace(**{tool.__name__: tool for tool in tools})
