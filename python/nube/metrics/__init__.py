"""Scores for a clustering, a map, and a table's fitness for PCA."""

from .._base.public import publish as _publish
from ._adequacy import Adequacy as Adequacy
from ._adequacy import Sphericity as Sphericity
from ._adequacy import bartlett_sphericity, kmo
from ._agreement import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    completeness_score,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    pair_confusion_matrix,
    purity_score,
    rand_score,
    v_measure_score,
)
from ._contingency import contingency_matrix
from ._evaluate import Scores as Scores
from ._evaluate import evaluate
from ._geometry import (
    calinski_harabasz_score,
    davies_bouldin_score,
    silhouette_samples,
    silhouette_score,
    squared_error,
)
from ._neighbours import neighbor_recall, trustworthiness

__all__ = [
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "bartlett_sphericity",
    "calinski_harabasz_score",
    "completeness_score",
    "contingency_matrix",
    "davies_bouldin_score",
    "evaluate",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "kmo",
    "mutual_info_score",
    "neighbor_recall",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "purity_score",
    "rand_score",
    "silhouette_samples",
    "silhouette_score",
    "squared_error",
    "trustworthiness",
    "v_measure_score",
]
_publish(globals())
