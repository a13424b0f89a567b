"""Takes the training rows out of a model, so that it can be handed over."""

import copy
import dataclasses

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from .._estimators.kmeans import KMeans
from . import privacy
from .fit.landmarks import find_landmarks
from .model import ExploreModel
from .prepare.coding import rows_of

# Steps to which a small cluster's centre may be rounded, as shares of the room around it.
_ROUNDINGS = (1 / 2, 1 / 4, 1 / 8, 1 / 16)


def without_rows(
    model: ExploreModel,
    observed: pl.DataFrame,
    points: np.ndarray,
    unusual: np.ndarray,
    aside: np.ndarray,
) -> ExploreModel:
    """The rows set aside are not on the model's map, and no unusual row has shaped its centres."""
    labels = model.kmeans.labels_
    kmeans = _without_labels(model, points[~unusual], labels[~unusual])
    moved = np.hypot.reduce(kmeans.cluster_centers_ - model.kmeans.cluster_centers_, 1, initial=0)
    landmarks = None
    if fitted := model.tsne or model.umap:
        mapped = points[~aside], fitted.embedding_, labels[~aside]
        landmarks = find_landmarks(*mapped, kmeans.cluster_centers_)
    X = rows_of(observed, ~aside)
    categories = {name: privacy.common_levels(X[name]) for name in model.categories or ()}
    # The ends of a column's range are single rows' values, so they are rounded outwards.
    steps = 10.0 ** np.floor(np.log10(np.where(model.deviations > 0, model.deviations, 2) / 2))
    return dataclasses.replace(
        model,
        lowest=np.floor(model.lowest / steps) * steps,
        highest=np.ceil(model.highest / steps) * steps,
        farthest=model.farthest + float(moved.max()),
        kmeans=kmeans,
        tsne=None,
        umap=None,
        landmarks=landmarks,
        categories=categories or None,
    )


def _without_labels(model: ExploreModel, points: np.ndarray, labels: np.ndarray) -> KMeans:
    """The centre of one row is that row, so beside a small cluster the centres are rounded.

    The large clusters' are too, finely, or they and the overall mean would add up to it. The
    rounding is the coarsest that leaves every row in its cluster.
    """
    kmeans = copy.deepcopy(model.kmeans)
    del kmeans.labels_
    exact, sizes = model.kmeans.cluster_centers_, np.bincount(labels)[:, None]
    if sizes.min() < privacy.FEWEST_TOGETHER:
        gaps = np.sort(cdist(exact, exact))[:, 1:2]
        room = np.minimum(gaps, 2 * model.farthest or np.inf)
        for share in _ROUNDINGS:
            kmeans.cluster_centers_ = privacy.rounded(exact, share * room / sizes)
            if (kmeans.predict(points) == labels).all():
                break
    return kmeans
