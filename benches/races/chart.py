"""A bar for each race: how many times quicker nube is than its quickest peer."""

from pathlib import Path

from matplotlib.figure import Figure

from .standings import Result


def draw(results: list[Result], path: Path) -> None:
    results = [result for result in results if result.peers]
    names = [result.race for result in results]
    ratios = [result.lead(result.peers[0]) for result in results]
    notes = [f"{result.lead_text(result.peers[0])} {result.peers[0]}" for result in results]
    figure = Figure(figsize=(8, 0.24 * len(names) + 0.8), layout="constrained")
    ax = figure.subplots()
    colours = ["#0072B2" if ratio >= 1 else "#D55E00" for ratio in ratios]
    ax.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours)
    for row, (ratio, note) in enumerate(zip(ratios, notes, strict=True)):
        ax.text(1.1 * max(ratio, 1), row, note, va="center", fontsize=8)
    ax.set(
        xscale="log", xlim=(0.8 * min(*ratios, 1), 8 * max(ratios)), ylim=(len(names) - 0.4, -0.6)
    )
    ax.set_xlabel("the quickest peer's time, divided by nube's")
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
