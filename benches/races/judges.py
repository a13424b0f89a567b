"""Quality of what a call returned, measured with code that shares nothing with nube."""

from typing import Any

import numba
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, euclidean_distances
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from .. import baselines
from . import communities, datasets
from .contenders import BAND_STARTS, HELD_OUT, size_limits
from .inverted_file import rows_scanned
from .spectra import singular_value_error, variance_error

Scores = dict[str, float]
JUDGED_IN_FULL = 100_000
SAMPLE = 2000


def _error(X: Any, centres: np.ndarray) -> float:
    centres, total = centres.astype(np.float64), 0.0
    for top in range(0, X.shape[0], 4096):
        block = X[top : top + 4096].astype(np.float64)
        total += (euclidean_distances(block, centres).min(1) ** 2).sum()
    return total


def squared_error(data: str, _: int, centres: np.ndarray) -> Scores:
    return {"error": _error(datasets.load(data), centres)}


def banded_error(data: str, _: int, centres: np.ndarray) -> Scores:
    bands = (np.split(matrix, BAND_STARTS, axis=1) for matrix in (datasets.load(data), centres))
    return {"error": sum(map(_error, *bands))}


def error_within_limits(data: str, k: int, labels: np.ndarray) -> Scores:
    X, sizes = datasets.load(data), np.bincount(labels, minlength=k)
    least, most = size_limits(len(X), k)
    if sizes.min() < least or sizes.max() > most:
        raise ValueError(f"clusters of {sizes.min()} to {sizes.max()} rows break the limits")
    return {"error": sum(sizes[j] * X[labels == j].var(0, np.float64).sum() for j in range(k))}


@numba.njit(parallel=True, fastmath=True)
def _kernel_sum(x: np.ndarray, y: np.ndarray, rows: np.ndarray) -> float:
    total = 0.0
    for r in numba.prange(len(rows)):
        a, b, row_total = x[rows[r]], y[rows[r]], -1.0
        for j in range(len(x)):
            row_total += 1 / (1 + (a - x[j]) ** 2 + (b - y[j]) ** 2)
        total += row_total
    return total


def _affinities(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, sparse.coo_array]:
    """Return the judged rows, their ten nearest neighbours, and their affinities."""
    n = len(X)
    whole = n <= JUDGED_IN_FULL
    rows = np.arange(n) if whole else np.random.default_rng(0).choice(n, SAMPLE, replace=False)
    distances, found = NearestNeighbors(n_neighbors=91).fit(X).kneighbors(X[rows])
    conditional = baselines.conditional_affinities(distances[:, 1:].astype(np.float64) ** 2, 30)
    pairs = (np.repeat(rows, 90), found[:, 1:].ravel())
    P = sparse.coo_array((conditional.ravel() / n, pairs), shape=(n, n))
    return rows, found[:, 1:11], ((P + P.T) / 2).tocoo() if whole else P


def map_quality(data: str, _: int, Y: np.ndarray) -> Scores:
    """KL divergence and neighbours kept; past 100,000 rows, from a sample's own affinities."""
    key = f"{data.replace(':', '-')}-affinities"
    rows, nearest, P = datasets.cached(key, lambda: _affinities(datasets.load(data)))
    Y, stretch = Y.astype(np.float64), len(Y) / len(rows)
    normaliser = _kernel_sum(Y[:, 0].copy(), Y[:, 1].copy(), rows) * stretch
    q = 1 / (1 + ((Y[P.row] - Y[P.col]) ** 2).sum(1)) / normaliser
    in_map = NearestNeighbors(n_neighbors=11).fit(Y).kneighbors(Y[rows])[1][:, 1:]
    return {
        "KL": float(np.sum(P.data * np.log(np.maximum(P.data, 1e-300) / q)) * stretch),
        "kept": float((in_map[:, :, None] == nearest[:, None, :]).any(2).mean()),
    }


def _last_distances(X: Any, rows: np.ndarray, k: int) -> np.ndarray:
    """Return the distance from each of these rows to its kth nearest other row."""
    X, lasts = X.astype(np.float64), []
    for part in np.array_split(rows, 20):
        distances = euclidean_distances(X[part], X)
        distances[np.arange(len(part)), part] = np.inf
        lasts.append(np.partition(distances, k - 1)[:, k - 1].copy())
    return np.concatenate(lasts)


def missed(data: str, k: int, found: np.ndarray) -> Scores:
    """Share of a sample's true neighbours that were not found. A row that ties is as good."""
    X = datasets.load(data)
    rows, hits = np.random.default_rng(0).choice(X.shape[0], SAMPLE, replace=False), 0
    key = f"{data.replace(':', '-')}-distance{k}"
    lasts = datasets.cached(key, lambda: _last_distances(X, rows, k))
    for row, last in zip(rows, lasts, strict=True):
        listed = X[np.append(row, np.setdiff1d(found[row], row))].astype(np.float64)
        hits += min(k, (euclidean_distances(listed[:1], listed[1:]) <= last + 1e-6).sum())
    return {"missed": 1 - hits / (SAMPLE * k)}


def map_order(data: str, _: int, Y: np.ndarray) -> Scores:
    """The share of ten neighbours kept, and of random triplets whose order is kept, on samples."""
    X, random = datasets.load(data), np.random.default_rng(0)
    rows = random.choice(len(X), 5 * SAMPLE, replace=False)
    triplets = random.integers(len(X), size=(3, 25 * SAMPLE))

    def nearest(Z: np.ndarray) -> np.ndarray:
        return NearestNeighbors(n_neighbors=11).fit(Z).kneighbors(Z[rows])[1][:, 1:]

    def is_nearer(Z: np.ndarray) -> np.ndarray:
        return np.less(*(np.linalg.norm(Z[triplets[0]] - Z[to], axis=1) for to in triplets[1:]))

    true = datasets.cached(f"{data.replace(':', '-')}-map-neighbours", lambda: nearest(X))
    return {
        "kept": float((nearest(Y)[:, :, None] == true[:, None, :]).any(2).mean()),
        "triplets": float((is_nearer(X) == is_nearer(Y)).mean()),
    }


def labelled_map(data: str, k: int, returned: np.ndarray) -> Scores:
    classes = datasets.load("fashion_labels")[: len(returned)]
    agreement = adjusted_rand_score(classes, returned[:, 2].astype(int))
    return map_order(data, k, returned[:, :2]) | {"ARI": agreement}


def own_class(_data: str, _: int, Y: np.ndarray) -> Scores:
    """Share of held-out rows whose ten nearest fitted rows vote for their class."""
    labels = datasets.load("fashion_labels")
    vote = KNeighborsClassifier(10).fit(Y[:-HELD_OUT], labels[:-HELD_OUT])
    return {"own class": vote.score(Y[-HELD_OUT:], labels[-HELD_OUT:])}


def value(_data: str, _: int, returned: np.ndarray) -> Scores:
    return {"value": float(returned)}


JUDGES = {
    "lloyd": squared_error,
    "kmeans": squared_error,
    "sampled": squared_error,
    "minibatch": squared_error,
    "lists": rows_scanned,
    "index": squared_error,
    "balanced": error_within_limits,
    "quantiser": banded_error,
    "predict": value,
    "pca": variance_error,
    "svd": singular_value_error,
    "tsne": map_quality,
    "umap": map_order,
    "single_cell": labelled_map,
    "placement": own_class,
    "place_one": value,
    "graph": missed,
    "leiden": communities.modularity,
    "groups": communities.known_classes,
    "silhouette": value,
    "ami": value,
    "correlation": value,
}
