"""What sets each cluster apart."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from ... import _kernels
from ..._base.arguments import check_count
from ..._base.public import public
from ..._base.runtime import Run, interruptible
from ..._base.types import Integer, MixedLike, TableLike
from ..._data.matrix import as_matrix
from ..._data.mixed import Categories, Columns, MixedTable
from ..._data.nulls import with_true_nulls
from ..._estimators.famd import Coding
from ..._kernels import Codes, Matrix
from ...metrics._labels import encode
from . import contrasts, naming
from .description import ClusterDescription, Descriptions, Trait

SIGNIFICANT = 0.05
_Mask = NDArray[np.bool_]
# Each field of a trait, with a row for each column or category and a column for each cluster.
_Figures = dict[str, NDArray[Any]]


@public("nube")
def describe_clusters(
    X: MixedLike,
    labels: ArrayLike,
    *,
    supplementary: Columns = None,
    categorical_features: Columns = None,
    names: ArrayLike | None = None,
    points: TableLike | None = None,
    n_typical: Integer = 5,
) -> Descriptions:
    """Say what sets each cluster apart, in the columns' own units, and find its typical rows.

    Parameters
    ----------
    X : data frame or array-like of shape (n_samples, n_features)
        Numbers and categories, unscaled. A missing number is skipped, and a missing category is
        a category of its own.
    labels : array-like of shape (n_samples,)
        The clusters.
    supplementary : list of str or int, optional
        The columns that took no part in the clustering. They are described too, and marked so.
    categorical_features : list of str or int, optional
        Columns of numbers that are codes for categories.
    names : array-like of shape (n_samples,), optional
        What to call the rows; by default a pandas index of text.
    points : {array-like, sparse matrix} of shape (n_samples, n_dimensions), optional
        What was clustered, in which the typical rows are nearest their cluster's mean. By default
        the columns that are not supplementary, weighted as in `FAMD`.
    n_typical : int, default=5
        How many typical rows to find in each cluster.

    Returns
    -------
    Descriptions
        A mapping from each label to its `name`, `sentence`, `size`, `traits` and `typical_rows`.
        Its `table` has every figure. It prints as text.
    """
    return describe_each(
        X, [labels], supplementary, categorical_features, names, points, n_typical
    )[0]


def describe_each(
    X: MixedLike,
    labellings: Sequence[ArrayLike],
    supplementary: Columns = None,
    categorical_features: Columns = None,
    names: ArrayLike | None = None,
    points: TableLike | None = None,
    n_typical: Integer = 5,
) -> list[Descriptions]:
    """Run `describe_clusters` for several clusterings, in one reading of the table."""
    table, run = MixedTable(X), Run()
    encoded = [encode(labels, run, rows=table.rows) for labels in labellings]
    categorical = table.categorical(categorical_features)
    is_extra = np.isin(range(len(table.names)), table.positions(supplementary, "supplementary"))
    row_names = _row_names(X, names, table.rows)
    space = _space(table, categorical, is_extra, points, run)
    wanted = check_count("n_typical", n_typical, least=0)
    each_figures, categories = _figures(table, categorical, is_extra, [x for x, _ in encoded])
    wording = naming.Wording(categories, int((~is_extra).sum()))

    def described(codes: Codes, labels: NDArray[Any], figures: _Figures) -> Descriptions:
        sizes = np.bincount(codes).tolist()
        shares = [size / table.rows for size in sizes]
        traits = [_traits(figures, cluster) for cluster in range(len(sizes))]
        titles, clusters = wording.names(traits, shares), []
        for j, label in enumerate(labels.tolist()):
            typical = _nearest_the_mean(space, np.flatnonzero(codes == j), run)[:wanted].tolist()
            called = [] if row_names is None else [*map(str, row_names[typical])]
            words = titles[j], wording.sentence(traits[j], shares[j])
            clusters.append(
                ClusterDescription(label, sizes[j], shares[j], *words, traits[j], typical, called)
            )
        long = {name: values.T.ravel() for name, values in figures.items()}
        return Descriptions(clusters, {"cluster": labels.repeat(len(figures["column"]))} | long)

    return [described(*each, figures) for each, figures in zip(encoded, each_figures, strict=True)]


def _row_names(X: Any, names: ArrayLike | None, rows: int) -> NDArray[Any] | None:
    if names is None:
        has_text_index = hasattr(X, "iloc") and X.index.dtype.kind == "O"
        return with_true_nulls(X.index).to_numpy() if has_text_index else None
    if np.shape(names) != (rows,):
        raise ValueError(f"names has shape {np.shape(names)}, but X has {rows} rows")
    return np.asarray(with_true_nulls(names))


def _space(table: MixedTable, categorical: _Mask, is_extra: _Mask, points: Any, run: Run) -> Matrix:
    """Return the points among which typical rows are sought."""
    if points is None:
        if is_extra.all():
            raise ValueError("every column is supplementary, so typical rows need points")
        columns = list(compress(table.read(categorical), ~is_extra))
        return Coding.of(columns, 1, run).apply(columns, table.rows)
    space = as_matrix(points, "points")
    if space.shape[0] != table.rows:
        raise ValueError(f"points has {space.shape[0]} rows, but X has {table.rows}")
    with run:
        _kernels.check_finite(space, run)
    return space


def _nearest_the_mean(points: Matrix, rows: NDArray[np.intp], run: Run) -> NDArray[np.intp]:
    """Order a cluster's rows by distance from their mean. The first are FactoMineR's paragons."""
    members = points[rows]
    mean = _kernels.column_statistics(members, None, run).means
    costs = _kernels.kmeans_costs(members, mean[None], False, run).costs
    return np.asarray(rows[interruptible(np.argsort, costs, kind="stable")])


def _figures(
    table: MixedTable, categorical: _Mask, is_extra: _Mask, labellings: list[Codes]
) -> tuple[list[_Figures], dict[str, list[str]]]:
    """Return the figures of each labelling, and the categories of each column."""
    parts: list[list[Any]] = [[] for _ in labellings]
    categories: dict[str, list[str]] = {name: [] for name in table.names}
    for name, column, extra in zip(table.names, table.read(categorical), is_extra, strict=True):
        levels: list[Any] = [None]
        if isinstance(column, Categories):
            levels = [naming.MISSING if level is None else level for level in column.levels]
            categories[name] += levels
            each = [contrasts.of_categories(column, labels) for labels in labellings]
        else:
            each = contrasts.of_numbers(column, labellings)
        titles = np.array(name, object), np.array(levels, object)[:, None]
        for part, found in zip(parts, each, strict=True):
            chance = 2 * ndtr(-abs(found.test_value))
            part.append(np.broadcast_arrays(*titles, *found, chance, extra))
    names = [field.name for field in fields(Trait)]
    stacked = (map(np.concatenate, zip(*part, strict=True)) for part in parts)
    return [dict(zip(names, arrays, strict=True)) for arrays in stacked], categories


def _traits(figures: _Figures, cluster: int) -> list[Trait]:
    kept = np.flatnonzero(figures["p_value"][:, cluster] < SIGNIFICANT)
    kept = kept[np.argsort(-abs(figures["rank_effect"][kept, cluster]).round(12), kind="stable")]
    rows = zip(*(values[kept, cluster].tolist() for values in figures.values()), strict=True)
    return [Trait(*row) for row in rows]
