"""The clusters that the other good values of k would give."""

import numpy as np
from sklearn import config_context

from .._estimators.famd import FAMD
from .cleaning import filled, rows_of
from .clustering import fit_clusters, numbers_by_size
from .components import with_room_for
from .model import prepared
from .pipeline import Analysis


@config_context(transform_output="default")
def runners_up(analysis: Analysis) -> list[np.ndarray]:
    """Return the rows' cluster numbers for each, as passing that k would, best first."""
    ks = [k for k in (analysis.choice.k, *analysis.choice.runners_up) if k != analysis.k]
    usual, found = ~analysis.unusual, []
    for k in ks:
        points = _points(analysis, k)
        kmeans = fit_clusters(points if usual.all() else points[usual], k, analysis.options)
        if len(np.unique(kmeans.labels_)) < k:
            continue
        labels = np.empty(len(points), np.intp)
        labels[usual] = kmeans.labels_
        if not usual.all():
            labels[~usual] = kmeans.predict(points[~usual])
        found.append(numbers_by_size(np.bincount(labels))[labels])
    return found


def _points(analysis: Analysis, k: int) -> np.ndarray:
    model, cleaned = analysis.model, analysis.cleaned
    if not isinstance(model.pca, FAMD):
        return analysis.placement.components
    X = prepared(filled(cleaned.observed, cleaned.fills), model)
    pca = with_room_for(k, analysis.narrowest, rows_of(X, ~analysis.unusual), analysis.options)
    if pca.n_components_ == model.pca.n_components_:
        return analysis.placement.components
    return np.asarray(pca.transform(X))
