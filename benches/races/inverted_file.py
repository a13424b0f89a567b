"""How well some centres serve as an inverted file. faiss does every search."""

import numpy as np

from . import datasets

QUERIES = 2000
NEIGHBOURS = 10
RECALL = 0.9
MOST_PROBES = 1024
# Past this many rows times centres, the lists' lengths are estimated from a random sample of rows.
MOST_PAIRS = 2 * 10**9


def rows_and_queries(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hold out random rows as queries. The others keep their order."""
    held = np.random.default_rng(0).choice(len(X), QUERIES, replace=False)
    return np.delete(X, held, axis=0), X[held]


def _nearest(queries: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    import faiss  # Not before `blas.share_kernel` has run.

    return faiss.knn(queries, rows, count)[1]


def rows_scanned(data: str, k: int, centres: np.ndarray) -> dict[str, float]:
    """The mean number of rows in the lists that queries probe, for 90% of their ten nearest rows.

    Every query probes equally many lists, and the figure is interpolated between two such numbers.
    The imbalance is k times the chance that two rows share a list.
    """
    if len(centres) != k:
        raise ValueError(f"{len(centres)} centres were returned, and not {k}")
    rows, queries = rows_and_queries(datasets.load(data))
    key = f"{data.replace(':', '-')}-neighbours{NEIGHBOURS}"
    truth = datasets.cached(key, lambda: _nearest(queries, rows, NEIGHBOURS))
    homes = _nearest(rows[truth.ravel()], centres, 1).reshape(truth.shape)
    probed = _nearest(queries, centres, min(k, MOST_PROBES))
    recalls = (probed[:, :, None] == homes[:, None, :]).mean(axis=(0, 2)).cumsum()
    if recalls[-1] < RECALL:
        raise ValueError(f"{MOST_PROBES} probes find only {recalls[-1]:.0%} of the neighbours")

    size = min(len(rows), MOST_PAIRS // k)
    sample = rows[np.random.default_rng(1).choice(len(rows), size, replace=False)]
    counts = np.bincount(_nearest(sample, centres, 1).ravel(), minlength=k)
    scanned = counts[probed].mean(axis=0).cumsum() * len(rows) / size
    # Pairs of different rows are counted, so that a small sample does not inflate the figure.
    shared = (counts * (counts - 1)).sum() / (size * (size - 1))
    return {
        "scanned": float(np.interp(RECALL, np.append(0, recalls), np.append(0, scanned))),
        "imbalance": float(k * (shared + (1 - shared) / len(rows))),
    }
