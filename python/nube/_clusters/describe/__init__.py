"""What sets each cluster apart."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from ..._base.arguments import check_count
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, MixedLike, TableLike
from ..._data.matrix import as_matrix
from ..._data.mixed import Categories, Columns, MixedTable
from ..._data.nulls import with_true_nulls
from ..._estimators.famd import Coding
from ...metrics._labels import encode
from . import contrasts, naming
from .contrasts import Partition
from .description import ClusterDescription, Descriptions, Trait
from .typical import typical_rows

_SIGNIFICANT = 0.05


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
    partitions = [Partition(codes.astype(np.intp), len(distinct)) for codes, distinct in encoded]
    categorical = table.categorical(categorical_features)
    is_extra = np.isin(range(len(table.names)), table.positions(supplementary, "supplementary"))
    row_names = _row_names(X, names, table.rows)
    space = _space(table, categorical, is_extra, points, run)
    wanted = check_count("n_typical", n_typical, least=0)
    typical = [typical_rows(space, *partition, wanted, run) for partition in partitions]
    figures = _figures(table, categorical, is_extra, partitions)
    return [
        _described(*each, int((~is_extra).sum()), row_names)
        for each in zip(encoded, figures, typical, strict=True)
    ]


def _described(
    encoded: tuple[NDArray[Any], NDArray[Any]],
    figures: dict[str, NDArray[Any]],
    typical: list[list[int]],
    columns: int,
    row_names: NDArray[Any] | None,
) -> Descriptions:
    codes, distinct = encoded
    traits = [_traits({name: x[:, j] for name, x in figures.items()}) for j in range(len(distinct))]
    words = naming.Vocabulary(figures["column"][:, 0], figures["category"][:, 0])
    titles, sizes = naming.names(traits, columns, words), np.bincount(codes).tolist()
    described = [
        ClusterDescription(
            label=label,
            size=sizes[j],
            share=sizes[j] / len(codes),
            name=titles[j],
            sentence=naming.sentence(traits[j], words),
            traits=traits[j],
            typical_rows=typical[j],
            typical_names=[] if row_names is None else [*map(str, row_names[typical[j]])],
        )
        for j, label in enumerate(distinct.tolist())
    ]
    long = {name: values.T.ravel() for name, values in figures.items()}
    return Descriptions(described, {"cluster": distinct.repeat(len(figures["column"]))} | long)


def _row_names(X: Any, names: ArrayLike | None, rows: int) -> NDArray[Any] | None:
    if names is None:
        has_text_index = hasattr(X, "iloc") and X.index.dtype.kind == "O"
        return with_true_nulls(X.index).to_numpy() if has_text_index else None
    if np.shape(names) != (rows,):
        raise ValueError(f"names has shape {np.shape(names)}, but X has {rows} rows")
    return np.asarray(with_true_nulls(names))


def _space(
    table: MixedTable,
    categorical: NDArray[np.bool_],
    is_extra: NDArray[np.bool_],
    points: TableLike | None,
    run: Run,
) -> Any:
    if points is not None:
        space = as_matrix(points, "points")
        if space.shape[0] != table.rows:
            raise ValueError(f"points has {space.shape[0]} rows, but X has {table.rows}")
        return space
    if is_extra.all():
        raise ValueError("every column is supplementary, so typical rows need points")
    pairs = zip(table.read(categorical), is_extra, strict=True)
    columns = [column for column, extra in pairs if not extra]
    return Coding.of(columns, 1, run).apply(columns, table.rows)


def _figures(
    table: MixedTable,
    categorical: NDArray[np.bool_],
    is_extra: NDArray[np.bool_],
    partitions: list[Partition],
) -> list[dict[str, NDArray[Any]]]:
    """Return for each partition each field of a trait, with a row for each column or category."""
    parts: list[list[Any]] = [[] for _ in partitions]
    for name, column, extra in zip(table.names, table.read(categorical), is_extra, strict=True):
        levels: list[str | None] = [None]
        if isinstance(column, Categories):
            levels = [naming.MISSING if level is None else level for level in column.levels]
            each = [contrasts.of_categories(column, *partition) for partition in partitions]
        else:
            each = contrasts.of_numbers(column, partitions)
        labels = np.array(name, object), np.array(levels, object)[:, None]
        for part, found in zip(parts, each, strict=True):
            chance = 2 * ndtr(-abs(found.test_value))
            part.append(np.broadcast_arrays(*labels, *found, chance, extra))
    names = [field.name for field in fields(Trait)]
    return [
        dict(zip(names, map(np.concatenate, zip(*part, strict=True)), strict=True))
        for part in parts
    ]


def _traits(figures: dict[str, NDArray[Any]]) -> list[Trait]:
    kept = np.flatnonzero(figures["p_value"] < _SIGNIFICANT)
    kept = kept[np.argsort(-abs(figures["rank_effect"][kept]).round(12), kind="stable")]
    rows = zip(*(values[kept].tolist() for values in figures.values()), strict=True)
    return [Trait(*row) for row in rows]
