"""The steps of an exploration, each done by a public estimator."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from .._choose_k import choose_k
from .._choose_k.choice import KChoice
from .._estimators.kmeans import KMeans
from .._estimators.pca import PCA
from .._estimators.tsne import TSNE
from ..metrics import evaluate
from .cleaning import FEWEST_ROWS, Cleaned, clean, filled
from .model import ExploreModel, distances_to_centres
from .options import Options
from .placement import Placement, gap_flags
from .progress import Progress
from .table import Column, Table, as_text, classify_columns, read_table

_MOST_COMPONENTS = 50
_PERPLEXITY = 30.0
MOST_SCORED_ROWS = 100_000  # The silhouette's time grows with the square of this.


@dataclass
class Analysis:
    """All that the steps found, for the outputs to draw on."""

    options: Options
    table: Table
    columns: list[Column]
    cleaned: Cleaned
    model: ExploreModel
    placement: Placement
    choice: KChoice | None  # None if the user gave k.
    truth: pl.Series | None  # For the rows used.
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
    table.require_all(options.show, "--show")
    columns = classify_columns(table, options)
    cleaned = clean(table, columns, options)
    truth = _known_classes(table, cleaned.used, options)
    _check_against_shape(options, *cleaned.observed.shape)
    shared: dict[str, Any] = {"random_state": options.random_state, "n_jobs": options.n_jobs}

    progress.step("Finding the principal components")
    X = filled(cleaned.observed, cleaned.fills)
    pca = PCA(_components(options, *X.shape), scale=options.scale, **shared)
    points = pca.fit_transform(X)

    k, choice = options.k, None
    if k is None:
        progress.step("Choosing the number of clusters")
        choice = choose_k(points, verbose=progress.bars, **shared)
        k = choice.k
    progress.step("Clustering and scoring")
    # Fitted afresh, so that passing the chosen k repeats the result.
    kmeans = KMeans(k, **shared)
    numbers = _fit_and_number(kmeans, points)
    scores = _scores(points, kmeans, truth, options)

    tsne = None
    if options.tsne:
        progress.step("Drawing the t-SNE map")
        perplexity = options.perplexity or min(_PERPLEXITY, (len(points) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, verbose=progress.bars, **shared).fit(points)
        tsne.set_params(verbose=0)

    model = ExploreModel(
        columns=X.columns,
        missing=list(options.missing),
        max_row_gaps=options.max_row_gaps,
        fills=cleaned.fills,
        lowest=np.array(X.min().row(0)),
        highest=np.array(X.max().row(0)),
        deviations=cleaned.deviations,
        farthest=float(distances_to_centres(X, points, pca, kmeans).max()),
        pca=pca,
        kmeans=kmeans,
        cluster_numbers=numbers,
        tsne=tsne,
    )
    placement = Placement(
        used=cleaned.used,
        clusters=numbers[kmeans.labels_],
        components=points,
        positions=tsne.embedding_ if tsne else None,
        flags=gap_flags(cleaned.gaps, cleaned.used, X.width),
    )
    return Analysis(options, table, columns, cleaned, model, placement, choice, truth, scores)


def _known_classes(table: Table, used: np.ndarray, options: Options) -> pl.Series | None:
    if options.truth is None:
        return None
    name = table.require(options.truth, "--truth")
    truth = as_text(table.cells[name], options.missing).filter(used)
    if not truth.count():
        raise ValueError(f"--truth names {name!r}, which is empty")
    return truth


def _check_against_shape(options: Options, rows: int, columns: int) -> None:
    for flag, value in (("--k", options.k), ("--perplexity", options.perplexity)):
        if value is not None and value >= rows:
            raise ValueError(f"{flag} must be below the {rows:,} rows used; got {value:g}")
    if options.components is not None and options.components > min(rows, columns):
        raise ValueError(
            f"--components can be at most {min(rows, columns)}, with {columns:,} measurements "
            f"and {rows:,} rows; got {options.components:g}"
        )


def _components(options: Options, rows: int, columns: int) -> int | float:
    if options.components is None:
        return min(_MOST_COMPONENTS, rows - 1, columns)
    return options.components if options.components < 1 else int(options.components)


def _fit_and_number(kmeans: KMeans, points: np.ndarray) -> np.ndarray:
    """Return the number that people see for each label: 1 is the largest cluster."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Empty clusters are an error below.
        kmeans.fit(points)
    sizes = np.bincount(kmeans.labels_, minlength=kmeans.n_clusters)
    if not sizes.all():
        raise ValueError(f"--k is {len(sizes)}, but only {np.count_nonzero(sizes)} rows differ")
    return np.argsort(np.argsort(-sizes, kind="stable")) + 1


def _scores(
    points: np.ndarray, kmeans: KMeans, truth: pl.Series | None, options: Options
) -> dict[str, float]:
    def scored(rows: np.ndarray, classes: pl.Series | None) -> dict[str, float]:
        if len(rows) > MOST_SCORED_ROWS:
            rows = np.random.default_rng(options.random_state).choice(rows, MOST_SCORED_ROWS, False)
        codes = None if classes is None else classes.gather(rows).rank("dense").to_numpy()
        return dict(evaluate(points[rows], kmeans.labels_[rows], codes, n_jobs=options.n_jobs))

    everyone = np.arange(len(points))
    if truth is not None and truth.has_nulls():
        scores = scored(truth.is_not_null().arg_true().to_numpy(), truth) | scored(everyone, None)
    else:
        scores = scored(everyone, truth)
    return scores | {"squared_error": float(kmeans.inertia_)}
