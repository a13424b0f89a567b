"""Time `predict` and `transform` of one row against scikit-learn: python -m benches.latency"""

import timeit
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from sklearn import cluster, decomposition

import nube

# Columns, and clusters or components.
SHAPES = [(20, 8), (128, 32), (784, 100)]
CALLS, ROUNDS = 100, 7


def microseconds(*calls: Callable[[], object]) -> list[float]:
    """Return each call's median time. They take turns, so that they meet the same noise."""
    rounds = [[timeit.timeit(call, number=CALLS) for call in calls] for _ in range(ROUNDS)]
    return [1e6 * median(seconds) / CALLS for seconds in zip(*rounds, strict=True)]


def race(X: np.ndarray | pd.DataFrame, k: int, kind: str) -> None:
    start = {"init": np.asarray(X)[:k], "max_iter": 2}
    kmeans = nube.KMeans(k, **start).fit(X), cluster.KMeans(k, **start).fit(X)
    pca = nube.PCA(k).fit(X), decomposition.PCA(k).fit(X)
    for models, method in [(kmeans, "predict"), (kmeans, "transform"), (pca, "transform")]:
        ours, theirs = microseconds(*(partial(getattr(model, method), X[-1:]) for model in models))
        print(
            f"| {type(models[0]).__name__}.{method} | {kind} | {X.shape[1]} | {k} "
            f"| {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f} |"
        )


def main() -> None:
    print("| Call | Row | Columns | k | nube, µs | scikit-learn, µs | Times nube's |")
    print("|---" * 7 + "|")
    random = np.random.default_rng(0)
    for columns, k in SHAPES:
        for dtype in ("float32", "float64"):
            race(random.normal(size=(1000, columns)).astype(dtype), k, dtype)
    columns, k = SHAPES[0]
    race(pd.DataFrame(random.normal(size=(1000, columns))).add_prefix("x"), k, "pandas")


if __name__ == "__main__":
    main()
