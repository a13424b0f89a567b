"""The contenders and judges of the races "leiden" and "groups"."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from . import datasets

ITERATIONS = 2


def _graph(X: np.ndarray, k: int) -> sparse.csr_matrix:
    """Return nube's graph of k neighbours, with a weight of one each way, averaged."""
    from nube import KNeighborsTransformer

    one_way = KNeighborsTransformer(n_neighbors=k, recall=0.98).fit(X).kneighbors_graph()
    graph = sparse.csr_matrix((one_way + one_way.T) / 2, dtype=np.float32)
    graph.sum_duplicates()
    return graph


def _igraph(graph: sparse.csr_matrix, seed: int) -> Callable[[], Any]:
    """The graph's conversion to igraph's own form is not timed."""
    import random

    import igraph

    random.seed(seed)
    upper = sparse.triu(graph).tocoo()
    peer, weights = igraph.Graph(graph.shape[0], np.c_[upper.row, upper.col]), upper.data.tolist()
    return lambda: peer.community_leiden("modularity", weights, n_iterations=ITERATIONS).membership


def leiden(library: str, X: np.ndarray, k: int, seed: int) -> Callable[[], Any]:
    graph = _graph(X, k)
    if library == "igraph":
        return _igraph(graph, seed)
    if library == "libreville":
        import cluster_libreville

        return lambda: cluster_libreville.leiden(graph, seed=seed, n_iterations=ITERATIONS)
    from nube import Leiden

    model = Leiden(resolution=1, metric="affinities", random_state=seed)
    return lambda: model.fit_predict(graph)


def groups(library: str, X: np.ndarray, k: int, seed: int) -> Callable[[], Any]:
    """igraph finds no neighbours itself, so its call begins with nube's."""
    if library == "igraph":
        _igraph(_graph(X[:100], k), seed)  # Does the imports.
        return lambda: _igraph(_graph(X, k), seed)()
    if library == "evoc":
        from evoc_rs import EVoC

        return lambda: EVoC(k, seed=seed).fit(X).labels_
    from nube import Leiden

    return lambda: Leiden(n_neighbors=k, random_state=seed).fit_predict(X)


def modularity(data: str, k: int, labels: np.ndarray) -> dict[str, float]:
    edges = _graph(datasets.load(data), k).tocoo()
    shares = edges.data / edges.data.sum(dtype=np.float64)
    inside = shares[labels[edges.row] == labels[edges.col]].sum(dtype=np.float64)
    return {"modularity": float(inside - (np.bincount(labels[edges.row], shares) ** 2).sum())}


def known_classes(data: str, _: int, labels: np.ndarray) -> dict[str, float]:
    """Adjusted mutual information. Noise takes the label of the nearest row that has one."""
    from sklearn.metrics import adjusted_mutual_info_score
    from sklearn.neighbors import KNeighborsClassifier

    if (noise := labels < 0).any():
        X, labels = datasets.load(data), labels.copy()
        labels[noise] = KNeighborsClassifier(1).fit(X[~noise], labels[~noise]).predict(X[noise])
    table = data.partition(":")[0].removesuffix("50")
    classes = datasets.load(f"{table}_labels")[: len(labels)]
    return {"AMI": adjusted_mutual_info_score(classes, labels), "clusters": len(set(labels))}
