"""What an exploration learned, and how it places new rows."""

import dataclasses
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import polars as pl
from sklearn import config_context

from .._base.public import public
from .._base.wording import count, excerpt, listing, quantity, row_listing
from .._estimators.famd import FAMD
from .._estimators.kmeans import KMeans
from .._estimators.pca import PCA
from .._estimators.tsne import TSNE
from .cleaning import count_gaps, filled, has_enough, numbers_of
from .keywords import Pandas, ReadKeywords, Source
from .landmarks import Landmarks, positions_among
from .options import ReadOptions
from .placement import Placement, gap_flags, with_flag
from .progress import Progress
from .skew import with_logarithms
from .table import Column, Table, measured_columns, read_table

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
    categories : dict of str to list of str, or None
        Those of them that are categories, which come last, with their values that were not rare.
    logarithms : dict of str to float, or None
        The columns that are taken as log(1 + x / shift), with their shifts.
    pca : PCA or FAMD
        A FAMD if there are categories.
    kmeans : KMeans
        Fitted to the component scores.
    cluster_numbers : ndarray of shape (k,)
        The number, from 1 for the largest cluster, that stands for each of `kmeans`' labels.
    tsne : TSNE or None
        Only with `model_rows`. It holds the training rows' component scores.
    landmarks : tuple of three ndarrays, or None
        The component scores, map positions and `kmeans` labels of averages of five rows or more.
        They place new rows on the map where there is no `tsne`.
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
    pca: PCA | FAMD
    kmeans: KMeans
    cluster_numbers: np.ndarray
    tsne: TSNE | None
    categories: dict[str, list[str]] | None = None
    logarithms: dict[str, float] | None = None
    transpose: bool = False
    landmarks: Landmarks | None = None

    def __repr__(self) -> str:
        clusters = count(len(self.cluster_numbers), "cluster")
        return f"<nube model: {clusters} from {listing(self.columns)}>"

    def without_map(self) -> "ExploreModel":
        """Return a model that holds neither `tsne` nor `landmarks`, and so gives no positions."""
        return dataclasses.replace(self, tsne=None, landmarks=None)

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
            `explore`'s sheet, encoding, separator, decimal, header_row, missing, keep_totals and
            transpose, which is by default as it was in training.

        Returns
        -------
        DataFrame
            The rows with "cluster", the component scores, the map position and "flag" added. It
            is pandas' if the table was, and otherwise polars'.

        Warns
        -----
        UserWarning
            If rows are empty, far outside the training data, or have words for numbers or new
            categories.
        """
        applied = place(self, table, ReadOptions(**options))
        for warning in applied.warnings:
            warnings.warn(warning, stacklevel=2)
        return applied.placement.beside_source(table, applied.table, applied.columns)


def component_prefix(model: ExploreModel) -> str:
    return "PC" if model.pca.rotation is None else "RC"


def distances_to_centres(
    X: pl.DataFrame, points: np.ndarray, pca: PCA | FAMD, kmeans: KMeans
) -> np.ndarray:
    """Return each row's distance to its centre, counting what the components leave out."""
    within = kmeans.transform(points).min(axis=1)
    return np.hypot(within, np.sqrt(pca.spe(X)))


@config_context(transform_output="default")
def place(model: ExploreModel, source: Any, options: ReadOptions, verbose: bool = False) -> Applied:
    options = dataclasses.replace(
        options,
        missing=[*model.missing, *options.missing],
        transpose=model.transpose if options.transpose is None else options.transpose,
    )
    progress = Progress(verbose, source)
    progress.step("Reading the table")
    table = read_table(source, options, keep_blank_rows=True)
    progress.expect(*table.cells.shape)
    progress.step("Placing the rows")
    columns, measured = measured_columns(
        table, model.columns, list(model.categories or ()), options
    )
    values = pl.DataFrame([column.values for column in measured])
    values.columns = model.columns
    gaps = count_gaps(values)
    used = has_enough(gaps, values.width, model.max_row_gaps)
    flags = gap_flags(gaps, used, values.width, bool(model.categories))
    told = [*table.warnings, *(warning for column in measured for warning in column.warnings)]
    if not used.all():
        rows = row_listing(table.row_numbers[~used].tolist())
        told.append(f"No cluster for {rows}: empty, or too many gaps.")

    dtype = model.pca.components_.dtype
    clusters, points = np.empty(0, int), np.empty((0, model.pca.n_components_), dtype)
    positions = np.empty((0, 2), np.float32) if model.tsne or model.landmarks else None
    if used.any():
        X = filled(values.filter(used), model.fills)
        tamed = prepared(X, model)
        points = model.pca.transform(tamed)
        labels = model.kmeans.predict(points)
        clusters = model.cluster_numbers[labels]
        if model.tsne:
            positions = model.tsne.transform(points)
        elif model.landmarks:
            positions = positions_among(model.landmarks, points, labels, model.kmeans.n_jobs)
        distances = distances_to_centres(tamed, points, model.pca, model.kmeans)
        numbers = table.row_numbers[used]
        doubts = _far_rows(model, numbers_of(X), distances, numbers)
        for which, flag, warning in doubts + _strange_categories(model, X, numbers):
            flags = with_flag(flags, np.flatnonzero(used)[which], flag)
            told.append(warning)
    placement = Placement(used, clusters, points, positions, flags, component_prefix(model))
    return Applied(table, columns, placement, told)


def prepared(X: pl.DataFrame, model: ExploreModel) -> pl.DataFrame:
    """Return filled rows as the components take them."""
    dtype = pl.Float32 if model.pca.components_.dtype == np.float32 else pl.Float64
    reach = _DEVIATIONS_KEPT * model.deviations
    bounds = zip(numbers_of(X), model.lowest - reach, model.highest + reach, strict=True)
    tamed = [cells.cast(pl.Float64).clip(low, high).cast(dtype) for cells, low, high in bounds]
    return with_logarithms(X.with_columns(tamed), model.logarithms or {})


def _strange_categories(
    model: ExploreModel, X: pl.DataFrame, row_numbers: np.ndarray
) -> list[tuple[np.ndarray, str, str]]:
    """Return, as `_far_rows` does, the rows with a category that the model does not know."""
    found = []
    for name, seen in (model.categories or {}).items():
        text = X[name].cast(pl.String)
        if (new := (~text.is_in(seen)).fill_null(False).to_numpy()).any():
            warning = (
                f"{name} has a category that was rare or absent in training, in "
                f"{row_listing(row_numbers[new].tolist())}, starting with "
                f"{excerpt(text.filter(new)[0])!r}. It counts for no cluster."
            )
            found.append((new, f"new category: {name}", warning))
    return found


def _far_rows(
    model: ExploreModel, X: pl.DataFrame, distances: np.ndarray, row_numbers: np.ndarray
) -> list[tuple[np.ndarray, str, str]]:
    """Return each kind of far row: which they are, their flag, and a warning."""
    margins = _DEVIATIONS_PAST_THE_RANGE * model.deviations
    found, flagged = [], np.zeros(len(distances), bool)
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
