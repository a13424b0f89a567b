"""Whether the default t-SNE and UMAP keep a continuum as whole as t-SNE's even pace does."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

import nube

from .finding import Finding

# Rows within this share of the map's width are joined, and a piece counts from so many rows.
REACH = 0.015
LEAST_ROWS = 20


def pieces(embedding: np.ndarray) -> int:
    tree = KDTree(embedding)
    near = tree.query_pairs(REACH * np.ptp(embedding, axis=0).max(), output_type="ndarray")
    graph = sparse.coo_matrix((np.ones(len(near)), near.T), (tree.n, tree.n))
    return int((np.bincount(connected_components(graph, directed=False)[1]) >= LEAST_ROWS).sum())


def trajectory(rows: int, branches: int, seed: int) -> np.ndarray:
    """Random walks in 30 columns, each from some row of the earlier ones, seen through noise."""
    random, X = np.random.default_rng(seed), np.zeros((rows, 30))
    for branch in np.array_split(np.arange(rows), branches):
        fork = X[random.integers(max(branch[0], 1))].copy()
        X[branch] = fork + random.normal(size=(len(branch), 30)).cumsum(axis=0)
    return X + 2.5 * random.normal(size=X.shape)


def trajectories() -> Iterator[Finding]:
    for rows, branches, seeds in [(6000, 10, 10), (10_000, 1, 6), (20_000, 5, 4), (30_000, 1, 3)]:
        default = even = umap = 0
        for X in (trajectory(rows, branches, seed) for seed in range(seeds)):
            default += pieces(nube.TSNE(random_state=0).fit_transform(X))
            even += pieces(nube.TSNE(method="barnes_hut", random_state=0).fit_transform(X))
            umap += pieces(nube.UMAP(random_state=0).fit_transform(X))
        # Two runs of the even pace differ by about a piece.
        subject = f"{rows} rows in {branches} branches"
        yield Finding(subject, "pieces a map", default / seeds, even / seeds + 1)
        yield Finding(f"{subject}, UMAP", "pieces a map", umap / seeds, even / seeds + 1)
