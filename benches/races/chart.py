"""A bar for each race: how many times quicker nube is than its quickest peer."""

from pathlib import Path

from matplotlib.figure import Figure

from .card import Race
from .standings import Heat, medians


def draw(races: list[Race], heats: list[Heat], path: Path) -> None:
    names, ratios, notes = [], [], []
    for race in races:
        seconds = {name: figures["seconds"] for name, figures in medians(race, heats).items()}
        peers = [name for name in race.peers if name in seconds and name != "numpy"]
        if peers and "nube" in seconds:
            quickest = min(peers, key=seconds.__getitem__)
            names.append(race.name)
            ratios.append(seconds[quickest] / seconds["nube"])
            notes.append(f"{ratios[-1]:.1f}× {quickest}")
    figure = Figure(figsize=(8, 0.24 * len(names) + 0.8), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#0072B2")
    ax.bar_label(bars, notes, padding=4, fontsize=8)
    ax.set(xscale="log", xlim=(0.8, 8 * max(ratios)), ylim=(len(names) - 0.4, -0.6))
    ax.set_xlabel("the quickest peer's time, divided by nube's")
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
