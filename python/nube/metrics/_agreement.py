"""Scores of clusters against known classes. Higher is better for all of them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base.arguments import check_choice, check_number
from .._base.runtime import Run
from .._base.types import Number, TableLike
from ._comparison import AVERAGES, Comparison
from ._contingency import cells_of


def purity_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Return the share of rows that are in their cluster's commonest class.

    More clusters raise it whether or not they are right, so compare at equal k.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    """
    return Comparison.of(labels_true, labels_pred).purity()


def rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Return the share of pairs of rows that both labellings join or both part.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    """
    return Comparison.of(labels_true, labels_pred).rand()


def adjusted_rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Return the Rand index, rescaled so that chance scores 0 and a perfect match 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    """
    return Comparison.of(labels_true, labels_pred).adjusted_rand()


def fowlkes_mallows_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Return the geometric mean of precision and recall over pairs of rows, from 0 to 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    """
    return Comparison.of(labels_true, labels_pred).fowlkes_mallows()


def pair_confusion_matrix(labels_true: ArrayLike, labels_pred: ArrayLike) -> NDArray[np.int64]:
    """Count the ordered pairs of rows by whether they share a class and a cluster.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.

    Returns
    -------
    ndarray of shape (2, 2)
        Row 1 holds the pairs that share a class, and column 1 those that share a cluster.
    """
    pairs = Comparison.of(labels_true, labels_pred)
    unordered = [[pairs.neither, pairs.cluster_only], [pairs.class_only, pairs.both]]
    return 2 * np.array(unordered, dtype=np.int64)


def mutual_info_score(
    labels_true: ArrayLike | None,
    labels_pred: ArrayLike | None,
    *,
    contingency: TableLike | None = None,
) -> float:
    """Return the mutual information of two labellings, in nats.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters. Ignored if `contingency` is given.
    contingency : {array-like, sparse matrix} of shape (n_classes, n_clusters), optional
        Counts of rows, as from `contingency_matrix`.
    """
    if contingency is not None:
        return Comparison(cells_of(contingency), Run()).information
    if labels_true is None or labels_pred is None:
        raise ValueError("give labels_true and labels_pred, or contingency")
    return Comparison.of(labels_true, labels_pred).information


def normalized_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """Return the mutual information over the mean entropy, from 0 to 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How the two labellings' entropies are averaged.
    """
    check_choice("average_method", average_method, AVERAGES)
    return Comparison.of(labels_true, labels_pred).normalized_information(average_method)


def adjusted_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """Return the mutual information, rescaled so that chance scores 0 and a perfect match 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How the two labellings' entropies are averaged.
    """
    check_choice("average_method", average_method, AVERAGES)
    comparison = Comparison.of(labels_true, labels_pred, expected=True)
    return comparison.adjusted_information(average_method)


def homogeneity_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Return how nearly each cluster holds a single class, from 0 to 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    """
    return Comparison.of(labels_true, labels_pred).homogeneity()


def completeness_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Return how nearly each class lies in a single cluster, from 0 to 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    """
    return Comparison.of(labels_true, labels_pred).completeness()


def v_measure_score(labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: Number = 1.0) -> float:
    """Return the harmonic mean of homogeneity and completeness, from 0 to 1.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    beta : float, default=1.0
        Above 1, completeness weighs more; below 1, homogeneity does.
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta)[2]


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: Number = 1.0
) -> tuple[float, float, float]:
    """Return homogeneity, completeness and V-measure from one pass over the labels.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The known classes and the clusters.
    beta : float, default=1.0
        Above 1, completeness weighs more; below 1, homogeneity does.
    """
    beta = check_number("beta", beta)
    comparison = Comparison.of(labels_true, labels_pred)
    return comparison.homogeneity(), comparison.completeness(), comparison.v_measure(beta)
