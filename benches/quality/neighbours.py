"""Whether an approximate search keeps its recall for the rows outside the clusters."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

import nube

from .finding import Finding

RECALL = 0.98
# A few hundred rows measure a recall to about this.
SAMPLING_ERROR = 0.01
ODD_ROWS = 200


def _tables() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield tables, each with some odd rows for it."""
    random = np.random.default_rng(0)

    def clumps(rows: int, columns: int) -> np.ndarray:
        means = random.normal(size=(400, columns))
        return means[random.integers(400, size=rows)] + 0.15 * random.normal(size=(rows, columns))

    def noise(columns: int) -> np.ndarray:
        return random.normal(size=(ODD_ROWS, columns))

    yield "between clumps", clumps(30_000, 128), noise(128)
    yield "far outside", clumps(40_000, 48), 4 * noise(48)
    yield "at the middle", clumps(40_000, 48), 0.3 * noise(48)
    plane = random.normal(size=(12, 100))
    yield "in the clumps' subspace", clumps(30_000, 12) @ plane, noise(12) @ plane
    spectrum = np.arange(1, 65) ** -1.0
    yield "off a smooth cloud", random.normal(size=(50_000, 64)) * spectrum, 0.3 * noise(64)


def odd_rows() -> Iterator[Finding]:
    for name, usual, odd in _tables():
        for metric in ("euclidean", "cosine", "cityblock"):
            for way, X in {"fitted": np.vstack([odd, usual]), "new": usual}.items():
                model = nube.KNeighborsTransformer(n_neighbors=15, metric=metric, recall=RECALL)
                found = model.fit(X).kneighbors(odd, 16)[0]
                last = np.partition(cdist(odd, X, metric), 15)[:, [15]]
                missed = float((found > last * (1 + 1e-6)).mean())
                subject = f"{way} rows {name}, {metric}"
                yield Finding(subject, "share missed", missed, 1 - RECALL + SAMPLING_ERROR)
