"""Default k-means against the best known errors, and on mixtures with many noisy columns."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans as Reference
from sklearn.metrics import adjusted_rand_score

import nube

from .. import sipu
from .finding import Finding, Skipped

SEEDS = 5
# The errors that HG-means (Gribel and Vidal, 2019) reached with 10, 25 and 50 clusters.
RECORDS = {
    "tsplib1060": (1754840214.06, 606604987.73, 255695703.91),
    "tsplib3038": (560251191.25, 214464078.53, 98381815.07),
    "image": (9795192.24, 4159794.68, 2225694.66),
    "page": (4532995966.49, 1202894119.11, 416318840.87),
    "liver": (127416.557, 68308.507, 37870.915),
    "pima": (930369.52, 488311.58, 308605.08),
    "ionosphere": (1550.1326, 1107.4489, 686.9342),
    "breast": (10190.26, 6884.151, 4817.549),
}
# For each n_init.
MOST_MEAN_EXCESS = {1: 0.004, 10: 0.0}
# Rows, columns, clusters, and the distance between the means of unit Gaussians.
WIDE = [
    (100, 5000, 5, 25),
    (300, 200, 10, 9),
    (1000, 2000, 10, 12),
    (2000, 1000, 100, 15),
    (3000, 400, 100, 11),
    (4000, 2000, 20, 9),
]


def _excesses(X: np.ndarray, k: int, best: float, n_init: int = 1) -> np.ndarray:
    models = (nube.KMeans(k, n_init=n_init, random_state=seed).fit(X) for seed in range(SEEDS))
    return np.array([((X - m.cluster_centers_[m.labels_]) ** 2).sum() for m in models]) / best - 1


def _planted(subject: str, X: np.ndarray, means: np.ndarray) -> Finding:
    """Lloyd's iteration from the true means gives the best known error."""
    best = Reference(len(means), init=means, n_init=1, tol=0).fit(X).inertia_
    return Finding(subject, "worst excess", _excesses(X, len(means), best).max(), sipu.MOST_EXCESS)


def best_known() -> Iterator[Finding | Skipped]:
    random = np.random.default_rng(0)
    for side, rows in [(4, 5000), (7, 10_000), (10, 100_000)]:
        means = 5.0 * np.indices((side, side)).reshape(2, -1).T
        X = means[np.arange(rows) % len(means)] + random.normal(size=(rows, 2))
        yield _planted(f"a grid of {len(means)} clusters", X, means)
    if "NUBE_MSSC" not in os.environ:
        yield Skipped("the SIPU sets and HG-means' tables", "they need --data")
        return
    for name in sipu.ALL_SETS:
        yield _planted(name, *sipu.load(name))
    tables = {
        name: np.loadtxt(Path(os.environ["NUBE_MSSC"]) / f"{name}.data.gz") for name in RECORDS
    }
    for n_init, most in MOST_MEAN_EXCESS.items():
        excesses = [
            _excesses(tables[name], k, record, n_init)
            for name, records in RECORDS.items()
            for k, record in zip((10, 25, 50), records, strict=True)
        ]
        subject = f"HG-means' tables, n_init={n_init}"
        yield Finding(subject, "mean excess", float(np.mean(excesses)), most)


def _mixture(rows: int, columns: int, k: int, gap: float, seed: int) -> tuple[np.ndarray, ...]:
    random, truth = np.random.default_rng(seed), np.arange(rows) % k
    means = np.linalg.qr(random.normal(size=(columns, k)))[0].T * gap / 2**0.5
    return (means[truth] + random.normal(size=(rows, columns))).astype(np.float32), truth


def wide_mixtures() -> Iterator[Finding]:
    for rows, columns, k, gap in WIDE:
        scores: dict[str, list[float]] = {}
        for seed in range(SEEDS):
            X, truth = _mixture(rows, columns, k, gap, seed)
            labelings = {
                "dense": nube.KMeans(k, random_state=seed).fit_predict(X),
                "sparse": nube.KMeans(k, random_state=seed).fit_predict(sparse.csr_array(X)),
                "cosine": nube.KMeans(k, metric="cosine", random_state=seed).fit_predict(X),
                "mini-batches": nube.MiniBatchKMeans(k, random_state=seed).fit_predict(X),
            }
            for way, labels in labelings.items():
                scores.setdefault(way, []).append(adjusted_rand_score(truth, labels))
        for way, found in scores.items():
            subject = f"{rows} x {columns}, {k} clusters, {way}"
            yield Finding(subject, "1 - adjusted Rand index", 1 - float(np.mean(found)), 0.05)
