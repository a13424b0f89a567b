"""The steps of an exploration, each done by a public estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn import config_context

from .._clusters.choose_k.choice import KChoice
from .._estimators.famd import FAMD
from .._estimators.pca import PCA
from .._estimators.tsne import TSNE
from ..metrics import evaluate
from .categories import use_categories
from .cleaning import FEWEST_ROWS, Cleaned, clean, filled, numbers_of, rows_of, statistics
from .clustering import Clustering, cluster, numbers_by_size
from .model import ExploreModel, component_prefix, distances_to_centres, prepared
from .names import name_column
from .options import Options
from .placement import Placement, gap_flags, with_flag
from .progress import Progress
from .questionnaire import find_items
from .skew import with_logarithms
from .spelling import option_name
from .table import Column, Table, as_text, classify_columns, read_table
from .table.columns import EXCLUDED

_PERPLEXITY = 30.0
MOST_SCORED_ROWS = 100_000  # The silhouette's time grows with the square of this.


@dataclass
class Analysis:
    """All that the steps found, for the outputs to draw on."""

    options: Options
    table: Table
    all_columns: list[Column]  # For the rows that are handed back, and nothing else.
    columns: list[Column]  # Those that were not excluded.
    names: Column | None
    cleaned: Cleaned
    decisions: list[str]
    model: ExploreModel  # With the rows in it.
    placement: Placement
    choice: KChoice
    narrowest: PCA | FAMD  # The components from which any other k starts.
    unusual: np.ndarray  # For the rows used, as `truth` is.
    truth: pl.Series | None
    scores: dict[str, float]

    @property
    def k(self) -> int:
        return len(self.model.cluster_numbers)


@config_context(transform_output="default")  # The steps hand each other arrays.
def analyse(source: Any, options: Options, verbose: bool) -> Analysis:
    progress = Progress(verbose, source)
    progress.step("Reading the table")
    table = read_table(source, options, fewest_rows=FEWEST_ROWS)
    progress.expect(*table.cells.shape)
    progress.step(f"Choosing among {table.cells.width:,} columns of {table.cells.height:,} rows")
    all_columns = classify_columns(table, options)
    columns = [column for column in all_columns if column.left_out != EXCLUDED]
    names = name_column(table, columns, options)
    about_categories = use_categories(table, columns, options)
    wanted = table.require_all([*options.columns, *options.include], "include")
    about_items = find_items(columns, options, set(wanted))
    cleaned = clean(table, columns, options)
    truth = _known_classes(table, cleaned.used, options)
    _check_against_rows(options, cleaned.observed.height)

    X = filled(cleaned.observed, cleaned.fills)
    found = cluster(with_logarithms(X, cleaned.logarithms.shifts), options, progress)
    model = _model(X, found, table, cleaned, options)
    if options.tsne:
        progress.step("Drawing the t-SNE map")
        model.tsne = _map(found.points, options, progress)
    placement = _placement(X, found, model, cleaned)
    progress.step("Scoring and describing")
    decisions = about_categories, cleaned.logarithms.decision, about_items
    return Analysis(
        options=options,
        table=table,
        all_columns=all_columns,
        columns=columns,
        names=names,
        cleaned=cleaned,
        decisions=[decision for decision in decisions if decision],
        model=model,
        placement=placement,
        choice=found.choice,
        narrowest=found.narrowest,
        unusual=found.unusual,
        truth=truth,
        scores=_scores(placement, found, truth, options),
    )


def _known_classes(table: Table, used: np.ndarray, options: Options) -> pl.Series | None:
    if options.truth is None:
        return None
    name = table.require(options.truth, "truth")
    truth = as_text(table.cells[name], options.missing).filter(used)
    if not truth.count():
        raise ValueError(f"{option_name('truth')} names {name!r}, which is empty")
    return truth


def _check_against_rows(options: Options, rows: int) -> None:
    for name, value in (("k", options.k), ("perplexity", options.perplexity)):
        if value is not None and value >= rows:
            raise ValueError(
                f"{option_name(name)} must be below the {rows:,} rows used; got {value:g}"
            )


def _model(
    X: pl.DataFrame,
    found: Clustering,
    table: Table,
    cleaned: Cleaned,
    options: Options,
) -> ExploreModel:
    usual = rows_of(X, ~found.unusual)
    numbers, sizes = numbers_of(usual), np.bincount(found.kmeans.labels_)
    distances = distances_to_centres(
        with_logarithms(usual, cleaned.logarithms.shifts), found.points, found.pca, found.kmeans
    )
    return ExploreModel(
        columns=X.columns,
        missing=list(options.missing),
        max_row_gaps=options.max_row_gaps,
        fills=cleaned.fills,
        lowest=np.array([column.min() for column in numbers]),
        highest=np.array([column.max() for column in numbers]),
        deviations=statistics(numbers)[2] if found.unusual.any() else cleaned.deviations,
        farthest=float(distances.max()),
        pca=found.pca,
        kmeans=found.kmeans,
        cluster_numbers=numbers_by_size(sizes),
        tsne=None,
        categories={c.name: list(c.drop_nulls().unique().sort()) for c in X[:, numbers.width :]}
        or None,
        logarithms=cleaned.logarithms.shifts or None,
        transpose=table.is_transposed,
    )


def _map(points: np.ndarray, options: Options, progress: Progress) -> TSNE:
    tsne = TSNE(
        perplexity=options.perplexity or min(_PERPLEXITY, (len(points) - 1) / 3),
        verbose=progress.bars,
        random_state=options.random_state,
        n_jobs=options.n_jobs,
    )
    return tsne.fit(points).set_params(verbose=0)


def _placement(
    X: pl.DataFrame, found: Clustering, model: ExploreModel, cleaned: Cleaned
) -> Placement:
    """Put the unusual rows among the others, placed as new rows would be."""
    points, kmeans = found.points, model.kmeans
    positions = model.tsne.embedding_ if model.tsne else None
    flags = gap_flags(cleaned.gaps, cleaned.used, X.width, bool(model.categories))
    if len(rows := np.flatnonzero(found.unusual)):
        before = rows - np.arange(len(rows))
        added = model.pca.transform(prepared(X[rows], model))
        points = np.insert(points, before, added, axis=0)
        kmeans.labels_ = np.insert(kmeans.labels_, before, kmeans.predict(added))
        model.cluster_numbers = numbers_by_size(np.bincount(kmeans.labels_))
        if model.tsne:
            positions = np.insert(
                model.tsne.embedding_, before, model.tsne.transform(added), axis=0
            )
        flags = with_flag(flags, np.flatnonzero(cleaned.used)[rows], "unusual")
    clusters, prefix = model.cluster_numbers[kmeans.labels_], component_prefix(model)
    return Placement(cleaned.used, clusters, points, positions, flags, prefix)


def _scores(
    placement: Placement, found: Clustering, truth: pl.Series | None, options: Options
) -> dict[str, float]:
    def scored(kept: np.ndarray, classes: pl.Series | None) -> dict[str, float]:
        rows = np.flatnonzero(kept)
        if len(rows) > MOST_SCORED_ROWS:
            rows = np.random.default_rng(options.random_state).choice(rows, MOST_SCORED_ROWS, False)
        codes = None if classes is None else classes.gather(rows).rank("dense").to_numpy()
        points, labels = placement.components[rows], found.kmeans.labels_[rows]
        return dict(evaluate(points, labels, codes, n_jobs=options.n_jobs))

    usual = ~found.unusual
    if truth is not None and (truth.has_nulls() or not usual.all()):
        scores = scored(truth.is_not_null().to_numpy(), truth) | scored(usual, None)
    else:
        scores = scored(usual, truth)
    return scores | {"squared_error": float(found.kmeans.inertia_)}
