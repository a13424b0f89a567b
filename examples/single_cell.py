"""scanpy's pca, neighbors, leiden and umap, done by nube."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nube import PCA, UMAP, KNeighborsTransformer, Leiden


def cluster_and_map(adata: Any, n_pcs: int = 50, n_neighbors: int = 15, seed: int = 0) -> None:
    """Fill the fields that scanpy would, in an AnnData of normalised, logged counts."""
    genes = np.asarray(adata.var.get("highly_variable", np.ones(adata.n_vars, bool)))
    pca = PCA(n_pcs, random_state=seed)
    Z = adata.obsm["X_pca"] = pca.fit_transform(adata.X if genes.all() else adata.X[:, genes])
    adata.varm["PCs"] = np.zeros((adata.n_vars, n_pcs))
    adata.varm["PCs"][genes] = pca.components_.T
    adata.uns["pca"] = {
        "params": {"zero_center": True, "use_highly_variable": not genes.all()},
        "variance": pca.explained_variance_,
        "variance_ratio": pca.explained_variance_ratio_,
    }

    # scanpy and UMAP count a cell among its own neighbours.
    search = KNeighborsTransformer(n_neighbors=n_neighbors - 1, recall=0.95, random_state=seed)
    graph = search.fit_transform(Z)
    cells, distances = (part.reshape(len(Z), -1) for part in (graph.indices, graph.data))
    umap = UMAP(n_neighbors, min_dist=0.5, precomputed_knn=(cells, distances), random_state=seed)
    adata.obsm["X_umap"] = umap.fit_transform(Z)
    adata.obsp["connectivities"] = umap.graph_
    others = distances[:, 1:].ravel(), cells[:, 1:].ravel(), graph.indptr - np.arange(len(Z) + 1)
    adata.obsp["distances"] = sparse.csr_matrix(others, graph.shape)
    adata.uns["neighbors"] = {
        "connectivities_key": "connectivities",
        "distances_key": "distances",
        "params": {"n_neighbors": n_neighbors, "method": "umap", "metric": "euclidean"},
    }

    leiden = Leiden(resolution=1, metric="affinities", random_state=seed).fit(umap.graph_)
    names = [str(cluster) for cluster in range(leiden.n_clusters_)]
    adata.obs["leiden"] = pd.Categorical.from_codes(leiden.labels_, names)
    adata.uns["leiden"] = {"params": {"resolution": 1, "random_state": seed}}
