"""What an exploration learned, and how it places new rows."""

import dataclasses
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import polars as pl
from sklearn import config_context

from .._estimators.kmeans import KMeans
from .._estimators.pca import PCA
from .._estimators.tsne import TSNE
from .._public import public
from .cleaning import count_gaps, filled, has_enough
from .keywords import Pandas, ReadKeywords, Source
from .options import ReadOptions
from .placement import Placement, gap_flags
from .progress import Progress
from .table import Column, Table, measured_columns, read_table
from .._wording import count, listing, quantity, row_listing

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DEVIATIONS_PAST_THE_RANGE = 2
_TIMES_THE_FARTHEST = 1.5
_DEVIATIONS_KEPT = 1e9  # Wilder values are clipped, so that one row cannot overflow the rest.


@dataclass
class Applied:
    """New rows as they were read, where they landed, and what the user should be told."""

    table: Table
    columns: list[Column]
    placement: Placement
    warnings: list[str]


@public("nube")
@dataclass(eq=False, repr=False, kw_only=True)
class ExploreModel:
    """The fitted steps of an exploration. `nube.save` writes it, and `apply` places new rows.

    Attributes
    ----------
    columns : list of str
        The measurements that new rows need.
    pca : PCA
    kmeans : KMeans
        Fitted to the component scores.
    cluster_numbers : ndarray of shape (k,)
        The number, from 1 for the largest cluster, that stands for each of `kmeans`' labels.
    tsne : TSNE or None
        It holds the training rows' component scores.
    """

    # These names are in saved files. A new field needs a default.
    columns: list[str]
    missing: list[str]
    max_row_gaps: float
    fills: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    deviations: np.ndarray
    farthest: float  # The greatest distance from a training row to its centre.
    pca: PCA
    kmeans: KMeans
    cluster_numbers: np.ndarray
    tsne: TSNE | None

    def __repr__(self) -> str:
        clusters = count(len(self.cluster_numbers), "cluster")
        return f"<nube model: {clusters} from {listing(self.columns)}>"

    def without_map(self) -> "ExploreModel":
        """Return a model that holds no training row's scores, and so places no row on the map."""
        return dataclasses.replace(self, tsne=None)

    @overload
    def apply(self, table: Source, **options: "Unpack[ReadKeywords]") -> pl.DataFrame: ...
    @overload
    def apply(self, table: Pandas, **options: "Unpack[ReadKeywords]") -> Pandas: ...
    def apply(self, table: Any, **options: Any) -> Any:
        """Place new rows in the clusters and on the map. Columns are matched by name.

        Parameters
        ----------
        table : path, pandas or polars DataFrame, or ndarray of shape (n_rows, n_columns)
        **options
            `explore`'s sheet, encoding, separator, decimal, header_row, missing and keep_totals.

        Returns
        -------
        DataFrame
            The rows with "cluster", the component scores, the map position and "flag" added. It
            is pandas' if the table was, and otherwise polars'.

        Warns
        -----
        UserWarning
            If rows are empty, far outside the training data, or have words for numbers.
        """
        applied = place(self, table, ReadOptions(**options))
        for warning in applied.warnings:
            warnings.warn(warning, stacklevel=2)
        return applied.placement.beside_source(table, applied.columns)


def distances_to_centres(
    X: pl.DataFrame, points: np.ndarray, pca: PCA, kmeans: KMeans
) -> np.ndarray:
    """Return each row's distance to its centre, counting what the components leave out."""
    within = kmeans.transform(points).min(axis=1)
    return np.hypot(within, np.sqrt(pca.spe(X)))


@config_context(transform_output="default")
def place(model: ExploreModel, source: Any, options: ReadOptions, verbose: bool = False) -> Applied:
    options = dataclasses.replace(options, missing=[*model.missing, *options.missing])
    progress = Progress(verbose, source)
    progress.step("Reading the table")
    table = read_table(source, options, keep_blank_rows=True)
    progress.expect(*table.cells.shape)
    progress.step("Placing the rows")
    columns, measured = measured_columns(table, model.columns, options)
    values = pl.DataFrame([column.numbers.values for column in measured])
    values.columns = model.columns
    gaps = count_gaps(values)
    used = has_enough(gaps, values.width, model.max_row_gaps)
    flags = gap_flags(gaps, used, values.width)
    told = [*table.warnings, *(warning for column in measured for warning in column.warnings)]
    if not used.all():
        rows = row_listing(table.row_numbers[~used].tolist())
        told.append(f"No cluster for {rows}: empty, or too many gaps.")

    dtype = model.pca.components_.dtype
    clusters, points = np.empty(0, int), np.empty((0, model.pca.n_components_), dtype)
    positions = np.empty((0, 2), np.float32) if model.tsne else None
    if used.any():
        X = filled(values.filter(used), model.fills)
        tamed = _tamed(X, model).cast(pl.Float32 if dtype == np.float32 else pl.Float64)
        points = model.pca.transform(tamed)
        clusters = model.cluster_numbers[model.kmeans.predict(points)]
        positions = model.tsne.transform(points) if model.tsne else None
        distances = distances_to_centres(tamed, points, model.pca, model.kmeans)
        for rows_far, flag, warning in _far_rows(model, X, distances, table.row_numbers[used]):
            where = np.flatnonzero(used)[rows_far]
            flags = flags.scatter(where, (flag + "; " + flags.gather(where)).fill_null(flag))
            told.append(warning)
    return Applied(table, columns, Placement(used, clusters, points, positions, flags), told)


def _tamed(X: pl.DataFrame, model: ExploreModel) -> pl.DataFrame:
    reach = _DEVIATIONS_KEPT * model.deviations
    bounds = zip(X, model.lowest - reach, model.highest + reach, strict=True)
    return pl.DataFrame([cells.cast(pl.Float64).clip(low, high) for cells, low, high in bounds])


def _far_rows(
    model: ExploreModel, X: pl.DataFrame, distances: np.ndarray, row_numbers: np.ndarray
) -> list[tuple[np.ndarray, str, str]]:
    """Return each kind of far row: which they are, their flag, and a warning."""
    margins = _DEVIATIONS_PAST_THE_RANGE * model.deviations
    found, flagged = [], np.zeros(X.height, bool)
    for cells, low, high, margin in zip(X, model.lowest, model.highest, margins, strict=True):
        values = cells.to_numpy()
        far = (values < low - margin) | (values > high + margin)
        if far.any():
            flagged |= far
            warning = (
                f"{cells.name} is far outside the training range ({quantity(low, margin)} to "
                f"{quantity(high, margin)}) in {row_listing(row_numbers[far].tolist())}, starting "
                f"with {values[far][0]:g}. Check its unit."
            )
            found.append((far, f"far outside the training data: {cells.name}", warning))
    far = (distances > _TIMES_THE_FARTHEST * model.farthest) & ~flagged
    if far.any():
        rows = row_listing(row_numbers[far].tolist())
        found.append((far, "far from every cluster", f"Far from every cluster: {rows}."))
    return found
