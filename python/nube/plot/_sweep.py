"""The criteria that `choose_k` measured, against k."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._clusters.choose_k.choice import KChoice
from ..metrics._evaluate import show_score
from ._style import BLUE, GREY, INK, RED, prepare

_BAND = 0.7
# Each column of the sweep's table: its title, and how to find its best k.
_CRITERIA: dict[str, tuple[str, Any]] = {
    "error": ("squared error\nlook for a bend", None),
    "silhouette": ("silhouette\nhigher is better", np.argmax),
    "calinski_harabasz": ("Calinski-Harabasz\nhigher is better", np.argmax),
    "davies_bouldin": ("Davies-Bouldin\nlower is better", np.argmin),
    "stability": ("stability\nhigher is better", None),
}


def k_sweep(choice: KChoice, *, ax: Axes | None = None) -> Axes:
    """Draw each criterion against k, in a band of its own, with its best value marked.

    Parameters
    ----------
    choice : KChoice
        What `nube.choose_k` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    if not isinstance(choice, KChoice):
        raise TypeError(f"choice must be what choose_k returns; got {type(choice).__name__}")
    ks = choice.table["k"]
    floors = np.arange(len(_CRITERIA))[::-1]

    ax = prepare(ax, (7, 5.6))
    for floor, (name, (_, find_best)) in zip(floors, _CRITERIA.items(), strict=True):
        _draw_band(ax, floor, ks, choice.table[name], find_best)
    ax.axvline(choice.k, color=RED, linewidth=1.2, zorder=1, label=f"chosen: {choice.k}")
    others: Any = (
        ("coarser", choice.levels[:-1], RED, "--"),
        ("runners-up", choice.runners_up, GREY, ":"),
    )
    for title, marked, colour, dashes in others:
        if marked:
            label, across = f"{title}: {', '.join(map(str, marked))}", ax.get_xaxis_transform()
            ax.vlines(marked, 0, 1, colour, dashes, label=label, transform=across, lw=1, zorder=1)
    ax.set_yticks(floors + _BAND / 2, [title for title, _ in _CRITERIA.values()], fontsize="small")
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_locator(MaxNLocator(14, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set(xlabel="number of clusters, k", ylim=(-0.15, floors[0] + _BAND + 0.15))
    ax.spines["left"].set_visible(False)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize="small")
    return ax


def _draw_band(ax: Axes, floor: int, ks: Any, values: Any, find_best: Any) -> None:
    """Draw a curve stretched to fill its band, with its range written at the right."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (np.inf, np.inf)
    shares = np.interp(values, [low, high], [0, 1]) if low < high else np.ones(len(values))
    heights = floor + _BAND * shares
    ax.axhspan(floor - 0.08, floor + _BAND + 0.08, color=GREY, alpha=0.12, linewidth=0)
    ax.plot(ks, heights, color=BLUE, marker="o", markersize=3)
    if find_best is not None:
        best = find_best(values)
        ax.plot(ks[best], heights[best], color=INK, marker="D", markersize=6)
    edges = {floor + _BAND: values.max()} | ({floor: low} if low < high else {})
    for height, value in edges.items():
        beside = ax.get_yaxis_transform()
        ax.text(1.01, height, show_score(value), transform=beside, va="center", fontsize="x-small")
