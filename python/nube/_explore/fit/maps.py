"""The map of the rows, by t-SNE or by UMAP."""

import numpy as np

from ..._estimators.tsne import TSNE
from ..._estimators.umap import UMAP
from ..plan import Plan
from ..progress import Progress

TITLES = {"tsne": "t-SNE", "umap": "UMAP"}
_PERPLEXITY = 30.0
_NEIGHBOURS = 15


def fit_map(points: np.ndarray, plan: Plan, progress: Progress) -> TSNE | UMAP:
    progress.step(f"Drawing the {TITLES[plan['map']]} map")
    model: TSNE | UMAP
    if plan["map"] == "umap":
        model = UMAP(n_neighbors=min(_NEIGHBOURS, len(points) - 1))
    else:
        model = TSNE(perplexity=plan["perplexity"] or min(_PERPLEXITY, (len(points) - 1) / 3))
    shared = {key: plan[key] for key in ("random_state", "n_jobs")}
    model.set_params(verbose=progress.bars, **shared).fit(points)
    return model.set_params(verbose=0)


def positions_on(model: TSNE | UMAP, points: np.ndarray, aside: np.ndarray) -> np.ndarray:
    """Put the rows that were set aside among the others, as new rows would be."""
    positions = np.empty((len(points), 2), model.embedding_.dtype)
    positions[~aside] = model.embedding_
    if aside.any():
        positions[aside] = model.transform(points[aside])
    return positions
