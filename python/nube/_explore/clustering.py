"""Fits the components and the clusters to the usual rows."""

import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from .._clusters.choose_k import MOST_COMPARED, choose
from .._clusters.choose_k.choice import KChoice
from .._estimators.famd import FAMD
from .._estimators.kmeans import KMeans
from .._estimators.pca import PCA
from .cleaning import numbers_of, rows_of
from .components import fit_components, origin_of, with_room_for
from .options import Options
from .progress import Progress
from .spelling import option_name
from .unusual import far_rows, in_tiny_clusters, most_unusual

_MOST_FITS = 4


@dataclass
class Clustering:
    unusual: np.ndarray  # The rows that were set aside.
    narrowest: PCA | FAMD  # Before any components were added to make room for k.
    pca: PCA | FAMD
    points: np.ndarray  # Of the other rows.
    choice: KChoice  # Made whether or not the user gave k, so that the verdict is the table's.
    kmeans: KMeans


def cluster(X: pl.DataFrame, options: Options, progress: Progress) -> Clustering:
    unusual = np.zeros(X.height, bool)
    if not options.keep_unusual:
        far = far_rows(numbers_of(X), X.height, options.scale)
        unusual = far if far.any() and _can_spare(X, far, options) else unusual
    choice = None
    for fits in range(1, _MOST_FITS + 1):
        progress.step("Finding the principal components")
        usual = rows_of(X, ~unusual)
        pca = narrowest = fit_components(usual, options)
        points = pca.transform(usual)
        if choice is None:
            progress.step("Looking for clusters")
            seed, origin = options.random_state, origin_of(pca, usual)
            choice = choose(
                points,
                None,
                "euclidean",
                MOST_COMPARED,
                seed,
                options.n_jobs,
                progress.bars,
                origin,
            )
        progress.step("Clustering")
        k = options.k or choice.k
        if (wider := with_room_for(k, pca, usual, options)) is not pca:
            pca, points = wider, wider.transform(usual)
        # Fitted afresh, so that passing the chosen k repeats the result.
        kmeans = fit_clusters(points, k, options)
        if (found := np.count_nonzero(np.bincount(kmeans.labels_))) < k:
            raise ValueError(f"{option_name('k')} is {k}, but only {found} rows differ")
        more = unusual.copy()
        more[~unusual] = tiny = in_tiny_clusters(kmeans.labels_, k)
        is_last = options.keep_unusual or fits == _MOST_FITS
        if is_last or not tiny.any() or not _can_spare(X, more, options, k):
            break
        unusual = more
    assert choice is not None
    return Clustering(unusual, narrowest, pca, points, choice, kmeans)


def _can_spare(X: pl.DataFrame, rows: np.ndarray, options: Options, k: int = 2) -> bool:
    """Say whether these rows are few, and leave enough that differ."""
    rest, k = X.filter(~rows), options.k or k
    if rows.sum() > most_unusual(X.height) or rest.height <= (options.perplexity or 0):
        return False
    return any(column.n_unique() > k for column in rest) or rest.n_unique() > k


def fit_clusters(points: np.ndarray, k: int, options: Options) -> KMeans:
    """The caller must look for empty clusters."""
    kmeans = KMeans(k, random_state=options.random_state, n_jobs=options.n_jobs)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return kmeans.fit(points)


def numbers_by_size(sizes: np.ndarray) -> np.ndarray:
    """Return the number that people see for each label: 1 is the largest cluster."""
    return np.argsort(np.argsort(-sizes, kind="stable")) + 1
