"""Draws the start-up times."""

from pathlib import Path

import matplotlib.pyplot as plt
from measure import Cost
from startup import OURS


def draw(costs: dict[str, Cost], count: int, path: Path) -> None:
    names = sorted(costs, key=costs.__getitem__, reverse=True)
    times = [1000 * costs[name].seconds for name in names]
    figure, axes = plt.subplots(figsize=(7, 2.6), layout="constrained")
    bars = axes.barh(
        names,
        times,
        color=["#1f6feb" if name == OURS else "#b1b8c0" for name in names],
    )
    axes.bar_label(bars, [f"{time:,.0f} ms" for time in times], padding=4)
    axes.set_title(f"Import, then list {count:,} skills (median; shorter is better)", loc="left")
    axes.margins(x=0.12)
    axes.xaxis.set_visible(False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=130, metadata={"Software": None})
