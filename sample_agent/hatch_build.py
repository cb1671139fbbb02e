"""Makes the sample depend on the checkout around it, which pyproject.toml cannot express."""

from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class DependOnCheckout(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = [f"hatch-skills @ {Path(self.root).resolve().parent.as_uri()}"]
