"""The silhouette diagram."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._base.runtime import Run
from .._base.types import TableLike
from .._data.matrix import column_names
from ..metrics._geometry import Partition
from ._style import GREY, GUIDE, PALETTE, largest_groups, name_ticks, prepare, some_of

_OUTLINE_POINTS = 200


def silhouette(
    X: TableLike, labels: ArrayLike, *, metric: str = "euclidean", ax: Axes | None = None
) -> Axes:
    """Draw every row's silhouette, sorted within its cluster. The dashed line is their mean.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Or distances of shape (n_samples, n_samples).
    labels : array-like of shape (n_samples,)
        The 50 largest clusters are drawn.
    metric : str, default="euclidean"
        As in `nube.metrics.silhouette_samples`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    with Run(names=column_names(X)) as run:
        partition = Partition(X, labels, run)
        scores = partition.silhouettes(metric)
    shown = largest_groups(partition.codes)
    groups = [np.sort(scores[partition.codes == code])[::-1] for code in shown]
    sizes = np.array([len(group) for group in groups])
    # Even the smallest cluster gets a slot tall enough for its name.
    slots = np.maximum(sizes, sizes.sum() / max(len(shown), 16)) + 0.1 * sizes.mean()
    middles = slots.cumsum() - slots / 2

    ax = prepare(ax, (6.4, max(4.8, 0.18 * len(shown))))
    for code, group, middle in zip(shown, groups, middles, strict=True):
        ranks = np.linspace(0, len(group), min(len(group), _OUTLINE_POINTS) + 1).astype(int)
        widths = group[np.linspace(0, len(group) - 1, len(ranks) - 1).astype(int)]
        edges, colour = middle - len(group) / 2 + ranks, PALETTE[code % len(PALETTE)]
        ax.stairs(widths, edges, orientation="horizontal", fill=True, color=colour)
    ax.axvline(0, color=GREY, linewidth=0.6)
    ax.axvline(scores.mean(), **GUIDE)
    name_ticks(ax.yaxis, partition.names[shown], middles)
    ax.set(xlabel=f"silhouette (mean {scores.mean():.2f})", xlim=(min(scores.min(), 0) - 0.05, 1))
    ax.set(ylabel=some_of("cluster", len(shown), partition.clusters), ylim=(slots.sum(), 0))
    return ax
