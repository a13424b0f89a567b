"""Clusters against classes, and against columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .. import _kernels
from .._base.arguments import check_count
from .._base.runtime import Run
from .._base.types import Integer, MixedLike, TableLike
from .._base.wording import percent
from .._clusters.describe.naming import MISSING
from .._data.mixed import Categories, Columns, MixedTable
from .._kernels import Doubles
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
    every = sparse.csr_array((cells.counts, (cells.first, cells.second)))
    counts = every[rows][:, columns].toarray()
    order = np.lexsort([-counts.max(axis=0), counts.argmax(axis=0)])
    counts, columns = counts[:, order], columns[order]

    ax = _heat_map(ax, counts, "Blues", (0, max(counts.max(), 1)), "rows")
    _write_on(ax, np.where(counts > 0, counts, np.nan), ["{:,.0f}".format] * len(rows))
    name_ticks(ax.xaxis, clusters.names[columns])
    name_ticks(ax.yaxis, classes.names[rows])
    ax.set_xlabel(some_of("cluster", len(columns), len(clusters.names)))
    ax.set_ylabel(some_of("class", len(rows), len(classes.names)))
    return ax


def profiles(
    X: TableLike | MixedLike,
    labels: ArrayLike,
    *,
    column_names: Sequence[str] | None = None,
    categorical_features: Columns = None,
    max_columns: Integer = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's mean of each column, coloured by how far it is from the overall mean.

    The columns that part the clusters best come first. A category has a line of its own, with its
    share of each cluster.

    Parameters
    ----------
    X : {data frame, array-like, sparse matrix} of shape (n_samples, n_features)
        Best in its own units, even if it was scaled for clustering. NaN is skipped.
    labels : array-like of shape (n_samples,)
        The 50 largest clusters are drawn.
    column_names : sequence of str, optional
        By default a data frame's.
    categorical_features : list of str or int, optional
        Columns of numbers that are codes for categories.
    max_columns : int, default=20
        How many to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    numbers, names, is_share = _as_numbers(X, column_names, categorical_features)
    partition = Partition(numbers, labels, Run())
    groups = largest_groups(partition.codes)
    means, standardised = _cluster_means(partition, groups)
    between = np.nan_to_num(standardised) ** 2 @ np.bincount(partition.codes)[groups]
    shown = greatest(between, check_count("max_columns", max_columns))

    reach = np.clip(abs(np.nan_to_num(standardised[shown])).max(), 1.5, 3)
    title = "deviations from the mean"
    ax = _heat_map(ax, standardised[shown], "RdBu_r", (-reach, reach), title)
    _write_on(ax, means[shown], [percent if is_share[column] else _show_mean for column in shown])
    name_ticks(ax.xaxis, partition.names[groups])
    name_ticks(ax.yaxis, [names[column] for column in shown])
    ax.set_xlabel(some_of("cluster", len(groups), partition.clusters))
    ax.set_ylabel(some_of("column", len(shown), len(names)))
    return ax


def _as_numbers(X: Any, given: Any, categorical: Columns) -> tuple[Any, list[str], list[bool]]:
    """Return X with an indicator for each category, the names, and which are indicators."""
    table = None if sparse.issparse(X) else MixedTable(X)
    names = table.names if table else [f"x{j}" for j in range(X.shape[1])]
    if given is not None and len(given) != len(names):
        raise ValueError(f"column_names has {len(given)} entries, but X has {len(names)} columns")
    names = names if given is None else list(given)
    if table is None or not (flags := table.categorical(categorical)).any():
        return X, names, [False] * len(names)
    blocks, titles, is_share = [], [], []
    for name, column in zip(names, table.read(flags), strict=True):
        if isinstance(column, Categories):
            # Of two categories, the first says nothing that the second does not.
            first = int(len(column.levels) == 2)
            ones = sparse.identity(len(column.levels), format="csr")[column.codes]
            blocks.append(ones[:, first:])
            titles += [f"{name}={MISSING if x is None else x}" for x in column.levels[first:]]
        else:
            blocks.append(sparse.csr_array(column[:, None]))
            titles.append(name)
        is_share += [isinstance(column, Categories)] * blocks[-1].shape[1]
    return sparse.hstack(blocks, "csr"), titles, is_share


def _cluster_means(partition: Partition, groups: NDArray[np.intp]) -> tuple[Doubles, Doubles]:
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


def _write_on(ax: Axes, numbers: Any, shows: Sequence[Callable[[float], str]]) -> None:
    """Write numbers on the newest heat map, each line in its own style, and in white on dark."""
    places = np.argwhere(~np.isnan(numbers))
    if not 0 < len(places) <= _MOST_WRITTEN_CELLS:
        return
    image: Any = ax.images[-1]
    luma = image.to_rgba(image.get_array())[..., :3] @ [0.299, 0.587, 0.114]
    inks = np.where(luma < 0.5, "white", INK)
    write_cells(ax, [(i, j, shows[i](numbers[i, j]), inks[i, j]) for i, j in places])


def _show_mean(mean: float) -> str:
    return f"{mean:,.0f}" if 100 <= abs(mean) < 1e7 else f"{mean:.3g}"
