"""Clusters against classes, and against columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from .. import _kernels
from .._base.arguments import check_count
from .._base.runtime import Run
from .._base.types import Integer, TableLike
from .._data import matrix
from ..metrics._contingency import cross_tabulate
from ..metrics._geometry import Partition
from ._placement import write_cells
from ._style import INK, greatest, largest_groups, name_ticks, prepare, some_of

_MOST_WRITTEN_CELLS = 400


def contingency(labels_true: ArrayLike, labels_pred: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows of each class are in each cluster.

    Clusters are ordered by their commonest class, so that agreement shows as a diagonal.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters. The 50 largest of each are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    classes, clusters, cells = cross_tabulate(labels_true, labels_pred, Run())
    if len(classes.codes) == 0:
        raise ValueError("labels_true and labels_pred are empty")
    rows, columns = largest_groups(classes.codes), largest_groups(clusters.codes)
    counts = csr_array((cells.counts, (cells.first, cells.second)))[rows][:, columns].toarray()
    order = np.lexsort([-counts.max(axis=0), counts.argmax(axis=0)])
    counts, columns = counts[:, order], columns[order]

    ax = _heat_map(ax, counts, "Blues", (0, max(counts.max(), 1)), "rows")
    _write_on(ax, np.where(counts > 0, counts, np.nan), "{:,.0f}".format)
    name_ticks(ax.xaxis, clusters.names[columns])
    name_ticks(ax.yaxis, classes.names[rows])
    ax.set_xlabel(some_of("cluster", len(columns), len(clusters.names)))
    ax.set_ylabel(some_of("class", len(rows), len(classes.names)))
    return ax


def profiles(
    X: TableLike,
    labels: ArrayLike,
    *,
    column_names: Sequence[str] | None = None,
    max_columns: Integer = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's mean of each column, coloured by how far it is from the overall mean.

    The columns that part the clusters best come first.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Best in its own units, even if it was scaled for clustering. NaN is skipped.
    labels : array-like of shape (n_samples,)
        The 50 largest clusters are drawn.
    column_names : sequence of str, optional
        By default a data frame's.
    max_columns : int, default=20
        How many to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    run = Run()
    partition = Partition(X, labels, run)
    width = partition.X.shape[1]
    names = matrix.column_names(X) if column_names is None else list(column_names)
    names = [f"x{column}" for column in range(width)] if names is None else names
    if len(names) != width:
        raise ValueError(f"column_names has {len(names)} entries, but X has {width} columns")
    groups = largest_groups(partition.codes)
    means, standardised = _cluster_means(partition, groups)
    between = np.nan_to_num(standardised) ** 2 @ np.bincount(partition.codes)[groups]
    shown = greatest(between, check_count("max_columns", max_columns))

    reach = np.clip(abs(np.nan_to_num(standardised[shown])).max(), 1.5, 3)
    title = "deviations from the mean"
    ax = _heat_map(ax, standardised[shown], "RdBu_r", (-reach, reach), title)
    _write_on(ax, means[shown], _show_mean)
    name_ticks(ax.xaxis, partition.names[groups])
    name_ticks(ax.yaxis, [names[column] for column in shown])
    ax.set_xlabel(some_of("cluster", len(groups), partition.clusters))
    ax.set_ylabel(some_of("column", len(shown), width))
    return ax


def _cluster_means(
    partition: Partition, groups: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the means, of shape (columns, groups), as they are and as standard scores."""
    X, run = partition.X, partition.run
    whole = _kernels.column_statistics(X, None, run)
    means = np.empty((X.shape[1], len(groups)))
    for place, code in enumerate(groups):
        part = _kernels.column_statistics(X[partition.codes == code], None, run)
        means[:, place] = np.where(part.counts > 0, part.means, np.nan)
    deviations = whole.spreads / np.sqrt(np.maximum(whole.counts - 1, 1))
    deviations = np.where(whole.lowest < whole.highest, deviations, np.inf)
    with np.errstate(invalid="ignore"):  # A column that holds infinity is left blank.
        return means, (means - whole.means[:, None]) / deviations[:, None]


def _heat_map(
    ax: Axes | None, values: Any, colours: str, limits: tuple[float, float], title: str
) -> Axes:
    rows, columns = values.shape
    ax = prepare(ax, (min(4.5 + 0.45 * columns, 11), min(2.2 + 0.3 * rows, 9)))
    image = ax.imshow(values, colours, aspect="auto", interpolation="nearest")
    image.set_clim(*limits)
    ax.figure.colorbar(image, ax=ax, label=title, ticks=MaxNLocator(5, integer=True))
    ax.spines[:].set_visible(False)
    return ax


def _write_on(ax: Axes, numbers: Any, show: Callable[[float], str]) -> None:
    """Write numbers on the newest heat map, in white where it is dark."""
    places = np.argwhere(~np.isnan(numbers))
    if not 0 < len(places) <= _MOST_WRITTEN_CELLS:
        return
    image: Any = ax.images[-1]
    luma = image.to_rgba(image.get_array())[..., :3] @ [0.299, 0.587, 0.114]
    inks = np.where(luma < 0.5, "white", INK)
    write_cells(ax, [(i, j, show(numbers[i, j]), inks[i, j]) for i, j in places])


def _show_mean(mean: float) -> str:
    return f"{mean:,.0f}" if 100 <= abs(mean) < 1e7 else f"{mean:.3g}"
