"""k-means|| (Bahmani, Moseley, Vattani, Kumar and Vassilvitskii 2012)."""

import numpy as np

from .._base.runtime import Run
from .._estimators.kmeans import KMeans
from .._kernels import Doubles
from ._blocks import Blocks
from ._lloyd import Cells
from ._picks import draw

# A round reads all of X however few rows it draws, so it draws at least this many.
_LEAST_DRAW = 64


def random_start(blocks: Blocks, clusters: int, cosine: bool, seed: int) -> Doubles:
    """Return rows drawn in proportion to their weights."""
    return _first_draw(blocks, clusters, clusters, cosine, seed)


def parallel_start(
    blocks: Blocks, clusters: int, size: int, rounds: int, cosine: bool, seed: int, run: Run
) -> Doubles:
    """Draw `size` rows a round, far from those drawn so far, and cluster the cells around them."""
    size = max(size, clusters, _LEAST_DRAW)
    candidates = _first_draw(blocks, size, clusters, cosine, seed)
    for done in range(1, rounds + 1):
        if run.progress:
            run.progress("seeding", done, rounds)
        drawn = draw(blocks, size, candidates, cosine, seed + done)
        candidates = np.vstack([candidates, drawn])
    cells = Cells.of(blocks, candidates, cosine)
    # A cell's mean stands for its rows better than the candidate does.
    means, weights = cells.means()[cells.weights > 0], cells.weights[cells.weights > 0]
    if len(means) <= clusters:
        return np.resize(means, (clusters, blocks.columns))
    metric = "cosine" if cosine else "euclidean"
    model = KMeans(clusters, metric=metric, random_state=seed, n_jobs=run.threads)
    return model.fit(means, sample_weight=weights)._centres()


def _first_draw(blocks: Blocks, size: int, clusters: int, cosine: bool, seed: int) -> Doubles:
    rows = draw(blocks, size, None, cosine, seed)
    if len(rows) < clusters:
        raise ValueError(f"X has {len(rows)} rows with weight, fewer than n_clusters={clusters}")
    return rows
