"""How each library is called in each job.

An entry does its imports and set-up, then returns the call to be timed.
"""

import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import baselines
from . import datasets
from .communities import groups as groups
from .communities import leiden as leiden
from .inverted_file import rows_and_queries

Call = Callable[[], Any]
THREADS = os.cpu_count() or 1
LLOYD_STEPS = 20
HELD_OUT = 10_000
BAND_STARTS = (4, 8, 12, 16, 24, 32, 48)
CALLS = 100


def _find(library: str, submodule: str, name: str) -> Any:
    """Return a scikit-learn style class from the library that offers it."""
    modules = {"nube": "nube", "intel": f"sklearnex.{submodule}"}
    module = modules.get(library.partition("-")[0], f"sklearn.{submodule}")
    return getattr(importlib.import_module(module), name)


def _superkmeans(X: np.ndarray, k: int, seed: int, steps: int) -> Call:
    from superkmeans import SuperKMeans

    options = {"hierarchical": False, "early_termination": False, "sampling_fraction": 1.0}
    model = SuperKMeans(k, X.shape[1], iters=steps, seed=seed, **options)
    return lambda: model.train(X)


def _faiss(X: np.ndarray, k: int, start: np.ndarray | None, **options: int) -> Call:
    import faiss

    def call() -> np.ndarray:
        rows = X.astype(np.float32, copy=False)
        model = faiss.Kmeans(X.shape[1], k, **options)
        model.train(rows, init_centroids=start)
        model.index.search(rows, 1)
        return model.centroids

    return call


def lloyd(library: str, X: np.ndarray, k: int, seed: int, steps: int = LLOYD_STEPS) -> Call:
    start = X[np.random.default_rng(seed).choice(len(X), k, replace=False)]
    if library == "numpy":
        return lambda: baselines.lloyd(X, start, steps)[0]
    if library == "superkmeans":
        return _superkmeans(X, k, seed, steps)
    if library == "faiss":
        start = start.astype(np.float32)
        return _faiss(X, k, start, niter=steps, max_points_per_centroid=len(X))
    variant = library.partition("-")[2]
    options = {"algorithm": variant} if variant in ("elkan", "lloyd") else {}
    model = _find(library, "cluster", "KMeans")(
        k, init=start, n_init=1, max_iter=steps, tol=0, **options
    )
    return lambda: model.fit(X).cluster_centers_


def kmeans(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    if library == "bkmeans":
        from bkmeans import BKMeans

        model = BKMeans(n_clusters=k, random_state=seed)
    else:
        model = _find(library, "cluster", "KMeans")(k, random_state=seed)
    return lambda: model.fit(X).cluster_centers_


def sampled(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    if library == "faiss":
        return _faiss(X, k, None, seed=seed)
    model = _find(library, "cluster", "KMeans")(
        k, max_samples=128 * k, max_iter=10, random_state=seed
    )
    return lambda: model.fit(X).cluster_centers_


def minibatch(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    model = _find(library, "cluster", "MiniBatchKMeans")(k, random_state=seed)
    return lambda: model.fit(X).cluster_centers_


def index(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    if library == "superkmeans":
        return _superkmeans(X, k, seed, steps=10)
    if library == "e-means":
        from faiss.contrib.e_means import NumpyEmeans

        return lambda: NumpyEmeans(X.shape[1], k, seed=seed).train(X)[0]
    if library == "qgkmeans":
        from rabitqlib import QGKMeans

        model = QGKMeans(X.shape[1], k, niter=10, seed=seed)
        return lambda: (model.train(X), model.centroids)[1]
    return minibatch(library, X, k, seed)


def lists(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    """Train the centres of an inverted file in two levels, and label no row."""
    rows, _ = rows_and_queries(X)
    if library == "superkmeans":
        from superkmeans import SuperKMeans

        peer = SuperKMeans(k, rows.shape[1], hierarchical=True, seed=seed)
        return lambda: peer.train(rows)
    trainer = _find(library, "cluster", "HierarchicalKMeans")
    model = trainer(k, compute_labels=False, random_state=seed)
    return lambda: model.fit(rows).cluster_centers_


def size_limits(rows: int, k: int) -> tuple[int, int]:
    """Sizes within 5% of equal."""
    return round(0.95 * rows / k), round(1.05 * rows / k)


def balanced(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    least, most = size_limits(len(X), k)
    if library == "k-means-constrained":
        from k_means_constrained import KMeansConstrained

        model = KMeansConstrained(k, least, most, n_init=1, random_state=seed)
    else:
        model = _find(library, "cluster", "KMeans")(
            k, size_min=least, size_max=most, random_state=seed
        )
    return lambda: model.fit(X).labels_


def quantiser(library: str, X: np.ndarray, k: int, seed: int) -> Call:
    """Fit one codebook to each band of columns, as a product quantiser does."""
    bands = [np.ascontiguousarray(band) for band in np.split(X, BAND_STARTS, axis=1)]
    fits = [
        _faiss(band, k, None, seed=seed) if library == "faiss" else kmeans(library, band, k, seed)
        for band in bands
    ]
    return lambda: np.hstack([fit() for fit in fits])


def predict(library: str, centres: np.ndarray, rows: int, seed: int) -> Call:
    """Label a few rows at a time, over and over."""
    batches = np.random.default_rng(seed).standard_normal((CALLS, rows, centres.shape[1]), "f4")
    if library == "faiss":
        import faiss

        flat = faiss.IndexFlatL2(centres.shape[1])
        flat.add(centres)
        return lambda: sum(flat.search(batch, 1)[1].sum() for batch in batches)
    model = _find(library, "cluster", "KMeans")(1).fit(centres[:2])
    model.cluster_centers_ = centres
    return lambda: sum(model.predict(batch).sum() for batch in batches)


def pca(library: str, X: Any, k: int, seed: int) -> Call:
    if library == "numpy":
        return lambda: baselines.pca(X, k)[1]
    model = _find(library, "decomposition", "PCA")(k, random_state=seed)

    def call() -> np.ndarray:
        model.fit_transform(X)
        return model.explained_variance_

    return call


def svd(library: str, X: Any, k: int, seed: int) -> Call:
    model = _find(library, "decomposition", "TruncatedSVD")(k, random_state=seed)

    def call() -> np.ndarray:
        model.fit_transform(X)
        return model.singular_values_

    return call


def tsne(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    if library == "numpy":
        return lambda: baselines.tsne(X)
    if library == "qdtsne":
        from scranpy import run_tsne

        return lambda: run_tsne(X.T, seed=seed, num_threads=THREADS)
    if library == "opentsne":
        from openTSNE import TSNE

        return lambda: np.asarray(TSNE(n_jobs=THREADS, random_state=seed).fit(X))
    if library == "h2pack":
        from tsne_h2pack import TSNE as H2TSNE

        return lambda: H2TSNE(n_jobs=THREADS, random_state=seed).fit_transform(X)
    options = {} if library == "nube" else {"n_jobs": THREADS}
    model = _find(library, "manifold", "TSNE")(random_state=seed, **options)
    return lambda: model.fit_transform(X)


def umap(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    if library == "umap-learn":
        from umap import UMAP

        # A seed would hold it to one thread.
        model = UMAP(compatibility_layout=False, n_jobs=THREADS)
        model.fit(X[:12_000])  # Compiles it.
    else:
        model = _find(library, "manifold", "UMAP")(random_state=seed)
    return lambda: model.fit_transform(X)


def single_cell(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    """PCA, neighbours, Leiden and UMAP, with nothing warmed up. It returns the map and labels."""
    import scanpy as sc

    def by_scanpy(adata: Any, seed: int) -> None:
        sc.pp.pca(adata, random_state=seed)
        sc.pp.neighbors(adata, random_state=seed)
        sc.tl.leiden(adata, flavor="igraph", n_iterations=2, random_state=seed)
        sc.tl.umap(adata, random_state=seed)

    adata, recipe = sc.AnnData(X), by_scanpy
    if library != "scanpy":
        recipe = importlib.import_module("examples.single_cell").cluster_and_map

    def call() -> np.ndarray:
        recipe(adata, seed=seed)
        return np.c_[adata.obsm["X_umap"], adata.obs["leiden"].cat.codes]

    return call


def placement(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    known, new = X[:-HELD_OUT], X[-HELD_OUT:]
    if library == "opentsne":
        from openTSNE import TSNE

        model = fitted = TSNE(n_jobs=THREADS, random_state=seed).fit(known)
    else:
        model = _find(library, "manifold", "TSNE")(random_state=seed).fit(known)
        fitted = model.embedding_
    return lambda: np.vstack([np.asarray(fitted), np.asarray(model.transform(new))])


def place_one(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    """Place one row at a time, over and over."""
    model = _find(library, "manifold", "TSNE")(random_state=seed).fit(X[:-CALLS])
    return lambda: sum(len(model.transform(row[None])) for row in X[-CALLS:])


def graph(library: str, X: Any, k: int, seed: int) -> Call:
    """Each call returns the rows' neighbours, a row's own number among them."""
    if library == "pynndescent":
        from pynndescent import NNDescent

        options = {"n_neighbors": k + 1, "n_jobs": THREADS, "random_state": seed}
        NNDescent(X[:5000], **options)  # Compiles it.
        return lambda: NNDescent(X, **options).neighbor_graph[0]
    if library == "rinnd":
        from rinnd import RINND

        # Its users buy recall by asking for more neighbours than they keep.
        return lambda: RINND(X, n_neighbors=2 * k, graph_only=True).neighbor_graph[0][:, : k + 1]
    search = _find(library, "neighbors", "KNeighborsTransformer")
    if library == "sklearn":
        # On rows of length one, cosine gives the same neighbours in less time.
        model = search(n_neighbors=k, metric="cosine", n_jobs=THREADS)
    else:
        model = search(n_neighbors=k, recall=0.98, random_state=seed)
    return lambda: model.fit_transform(X).indices.reshape(X.shape[0], -1)


def overlapping_labels(n: int) -> np.ndarray:
    """Fashion-MNIST's ten classes, which overlap heavily."""
    return datasets.load("fashion_labels")[:n]


def silhouette(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    score = importlib.import_module(f"{library}.metrics").silhouette_score
    labels = overlapping_labels(len(X))
    return lambda: score(X, labels)


def ami(library: str, labelings: np.ndarray, _: int, seed: int) -> Call:
    metrics = importlib.import_module(f"{library}.metrics")
    return lambda: metrics.adjusted_mutual_info_score(*labelings)


def correlation(library: str, X: np.ndarray, _: int, seed: int) -> Call:
    import pandas as pd

    frame = pd.DataFrame(X)
    if library == "pandas":
        return lambda: len(frame.corr())
    model = importlib.import_module("nube.selection").CorrelationFilter()
    return lambda: model.fit(frame).get_support().sum()
