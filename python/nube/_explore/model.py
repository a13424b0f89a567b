"""What an exploration learned, and how it places new rows."""

import dataclasses
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from sklearn import config_context

from .._base.extras import needs_extra
from .._base.public import public
from .._base.wording import count, excerpt, listing, quantity, row_listing
from .._estimators.famd import FAMD
from .._estimators.kmeans import KMeans
from .._estimators.pca import PCA
from .._estimators.tsne import TSNE
from .._estimators.umap import UMAP
from .options import READ_OPTIONS, ReadKeywords, checked, documented

with needs_extra("cli"):  # Loading a model is enough to import this file.
    import polars as pl

    from .fit.clusters import distances_to_centres
    from .fit.landmarks import Landmarks, positions_among
    from .fit.topics import at_length_one, misfits
    from .placement import (
        EMPTY,
        NO_KNOWN_WORD,
        NO_TOPIC,
        TOO_MANY_GAPS,
        Placement,
        gap_flags,
        outside_flags,
        with_flag,
    )
    from .plan import Plan, Role
    from .policy.new_rows import bare_plan, check_unit, read_new_rows, trained_plan
    from .prepare.coding import numbers_of
    from .prepare.directions import directed
    from .prepare.steps import Steps, comparable, count_gaps, filled, has_enough
    from .progress import Progress
    from .read.frames import Pandas, Source
    from .read.table import Caution, Table
    from .read.variables import Variable, read_variables

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DEVIATIONS_PAST_THE_RANGE = 2
_TIMES_THE_FARTHEST = 1.5


@public("nube")
@dataclass(eq=False, repr=False, kw_only=True)
class ExploreModel(Steps):
    """The fitted steps of an exploration. `nube.save` writes it, and `apply` places new rows.

    Attributes
    ----------
    plan : str or None
        The text of plan.toml. A model from before plans has none.
    columns : list of str
        The columns on which rows are compared. Words or a vector stand here as their directions.
    reductions : dict of str to tuple, or None
        For each column of words or vectors: the weight of each stem that five texts share (None for
        a vector), the axes that give its directions, and their variance.
    categories : dict of str to list of str, or None
        Those of them that are categories, which come last, with their values that were not rare.
    logarithms : dict of str to float, or None
        The columns that are taken as log(1 + x / shift), with their shifts.
    pca : PCA or FAMD
        A FAMD if there are categories.
    kmeans : KMeans
        Fitted to the component scores. For topics it holds their centres, and compares by cosine.
    cluster_numbers : ndarray of shape (k,)
        The number, from 1 for the largest cluster, that stands for each of `kmeans`' labels.
    cluster_names : list of str, or None
        The clusters' names, in the order of their numbers.
    tsne, umap : TSNE, UMAP or None
        The map, only with `model_rows`. It holds the training rows' component scores.
    landmarks : tuple of three ndarrays, or None
        The component scores, map positions and `kmeans` labels of averages of five rows or more.
        They place new rows on the map where there is no `tsne` or `umap`.
    within : tuple of ExploreModel and int, or None
        With `split`, the outer model and the cluster of it that this model divides.
    max_row_gaps : float
        A row with more than this share missing gets no cluster.
    missing, transpose
        The options of those names, by which the training table was read.
    donors : dict of str to list, or None
        Each column's average or commonest value in small groups of alike rows, to fill gaps from.
    fills : ndarray
        For each column of numbers, the value for a gap that `donors` do not fill.
    lowest, highest, deviations : ndarray
        Their training ranges and standard deviations, by which far values are flagged.
    spreads : ndarray or None
        Their standard deviations after any logarithms.
    multipliers : ndarray or None
        What weights them, in a table that has only numbers.
    farthest : float
        How far from its centre a training row can be.
    """

    # The names of these fields are in saved files. A new one needs a default.
    missing: list[str]
    farthest: float  # How far from its centre a training row can be.
    pca: PCA | FAMD
    kmeans: KMeans
    cluster_numbers: np.ndarray
    tsne: TSNE | None
    umap: UMAP | None = None
    transpose: bool = False
    landmarks: Landmarks | None = None
    plan: str | None = None
    cluster_names: list[str] | None = None
    within: "tuple[ExploreModel, int] | None" = None  # The cluster that this model splits.

    def __repr__(self) -> str:
        clusters = count(len(self.cluster_numbers), "cluster")
        return f"<nube model: {clusters} from {listing(self._sources)}>"

    @property
    def _sources(self) -> list[str]:
        """The table's columns that `columns` come from."""
        leading = [*(self.reductions or ())]
        directions = tuple(f"{name}: direction " for name in leading)
        return leading + [name for name in self.columns if not name.startswith(directions)]

    def without_map(self) -> "ExploreModel":
        """Return a model that holds neither a map nor `landmarks`, and so gives no positions."""
        return dataclasses.replace(self, tsne=None, umap=None, landmarks=None)

    @overload
    def apply(self, table: Source, **options: "Unpack[ReadKeywords]") -> pl.DataFrame: ...
    @overload
    def apply(self, table: Pandas, **options: "Unpack[ReadKeywords]") -> Pandas: ...
    def apply(self, table: Any, **options: Any) -> Any:
        """Place new rows in the clusters and on the map.

        Columns are matched by name, and read as they were in training unless an option says
        otherwise.

        Parameters
        ----------
        table : path, pandas or polars DataFrame, or ndarray of shape (n_rows, n_columns)
            The new rows. A path is a CSV, TSV, workbook, Parquet or .npy file.
        **options

        Returns
        -------
        DataFrame
            The rows with "cluster", the component scores, the map position and "flag" added, and
            "cluster_name" for topics or if the plan names any. It is pandas' if the table was, and
            else polars'.

        Warns
        -----
        UserWarning
            If rows are empty, far outside the training data, or have words for numbers or new
            categories, or fit no topic.
        """
        placement, plan = place(self, table, options)
        for caution in placement.table.cautions:
            warnings.warn(caution.text, stacklevel=2)
        return placement.beside(table, plan["transpose"])

    apply.__doc__ = documented(apply.__doc__, READ_OPTIONS)


def component_prefix(pca: PCA | FAMD) -> str:
    return "PC" if pca.rotation is None else "RC"


@config_context(transform_output="default")
def place(
    model: ExploreModel, source: Any, options: dict[str, Any], verbose: bool = False
) -> tuple[Placement, Plan]:
    """Return where new rows land, and the plan by which they were read."""
    if model.plan:
        plan = trained_plan(model.plan)
    else:
        settings = {"missing": model.missing, "transpose": model.transpose}
        plan = bare_plan(model.columns, [*(model.categories or ())], settings)
    for column in plan.columns.values():
        if column.role is Role.VECTOR and not model.reductions:  # It was measured place by place.
            column.role = Role.MEASURE
    progress = Progress(verbose, source)
    progress.step("Reading the table")
    table = read_new_rows(source, plan, checked(options, READ_OPTIONS))
    progress.expect(*table.cells.shape)
    progress.step("Placing the rows")
    variables = read_variables(table, plan.columns, plan, lambda column: column.role.shapes)
    highest = dict(zip(model.columns, model.highest, strict=False))
    for variable in variables:
        check_unit(variable, highest.get(variable.name, np.inf), table)
    placement = _placed(model, variables, table, plan)
    is_lost = placement.flags.is_in([EMPTY, TOO_MANY_GAPS]).fill_null(False)
    if len(lost := table.row_numbers[is_lost]):
        text = f"No cluster for {row_listing(lost.tolist())}: empty, or too many gaps."
        table.cautions.append(Caution(text))
    if len(lost := table.row_numbers[placement.flags.eq_missing(NO_KNOWN_WORD)]):
        text = f"No topic for {row_listing(lost.tolist())}: the model knows none of the words."
        table.cautions.append(Caution(text))
    placement.names = model.cluster_names if plan.names or model.reductions else None
    return placement, plan


def _placed(model: ExploreModel, variables: list[Variable], table: Table, plan: Plan) -> Placement:
    found = directed(variables, plan, np.ones(table.cells.height, bool), model.reductions)
    by_name = {variable.name: variable.values for variable in found.variables}
    values = pl.DataFrame([by_name[name] for name in model.columns])
    gaps = count_gaps(values)
    used = has_enough(gaps, values.width, model.max_row_gaps) & ~found.is_blank
    flags = gap_flags(gaps, used, values.width, bool(model.donors or not model.categories), found)
    if model.within:
        outer = _placed(model.within[0], variables, table, plan)
        inside, others = outside_flags(outer, model.within[1])
        used, flags = used & inside, flags.zip_with(pl.Series(inside), others)

    dtype = model.pca.components_.dtype
    clusters, points = np.empty(0, int), np.empty((0, model.pca.n_components_), dtype)
    fitted, kind = model.tsne or model.umap, plan.map or "tsne"
    positions = np.empty((0, 2), np.float32) if fitted or model.landmarks else None
    if used.any():
        observed = values.filter(used)
        X = comparable(filled(observed, model), model, dtype == np.float32)
        points, residuals = model.pca.transform(X), model.pca.spe(X)
        if model.reductions:
            distances = misfits(points, residuals + found.lost[used], model.kmeans)
            points = at_length_one(points)
        else:
            distances = distances_to_centres(points, residuals, model.kmeans)
        labels = model.kmeans.predict(points)
        clusters = model.cluster_numbers[labels]
        if fitted:
            positions = fitted.transform(points)
        elif model.landmarks:
            positions = positions_among(model.landmarks, points, labels, kind, model.kmeans.n_jobs)
        for which, flag, warning in _doubts(model, observed, distances, table.row_numbers[used]):
            flags = with_flag(flags, np.flatnonzero(used)[which], flag)
            table.cautions.append(Caution(warning))
    prefix = component_prefix(model.pca)
    return Placement(table, variables, used, clusters, points, positions, flags, prefix, kind)


def _doubts(
    model: ExploreModel, X: pl.DataFrame, distances: np.ndarray, row_numbers: np.ndarray
) -> list[tuple[np.ndarray, str, str]]:
    """Return each kind of row that training did not see: which they are, a flag, and a warning."""
    found, flagged = [], np.zeros(len(distances), bool)

    def rows(which: np.ndarray) -> str:
        return row_listing(row_numbers[which].tolist())

    sources = {*model._sources}
    margins = _DEVIATIONS_PAST_THE_RANGE * model.deviations
    for cells, low, high, margin in zip(
        numbers_of(X), model.lowest, model.highest, margins, strict=True
    ):
        values = cells.to_numpy()
        if (
            cells.name in sources
            and (far := (values < low - margin) | (values > high + margin)).any()
        ):
            flagged |= far
            warning = (
                f"{cells.name} is far outside the training range ({quantity(low, margin)} to "
                f"{quantity(high, margin)}) in {rows(far)}, starting with {values[far][0]:g}. "
                "Check its unit."
            )
            found.append((far, f"far outside the training data: {cells.name}", warning))
    if model.reductions:
        if (far := distances > model.farthest).any():
            found.append((far, NO_TOPIC, f"No topic fits {rows(far)}. Each has the nearest."))
    elif (far := (distances > _TIMES_THE_FARTHEST * model.farthest) & ~flagged).any():
        found.append((far, "far from every cluster", f"Far from every cluster: {rows(far)}."))
    for name, seen in (model.categories or {}).items():
        text = X[name].cast(pl.String)
        if (new := (~text.is_in(seen)).fill_null(False).to_numpy()).any():
            warning = (
                f"{name} has a category that was rare or absent in training, in {rows(new)}, "
                f"starting with {excerpt(text.filter(new)[0])!r}. It counts for no cluster."
            )
            found.append((new, f"new category: {name}", warning))
    return found
