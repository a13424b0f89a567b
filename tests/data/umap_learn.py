"""Writes umap_learn.json. Run it where umap-learn is installed."""

import json
from pathlib import Path

import numpy as np
import umap
from scipy import sparse

X = np.random.default_rng(0).normal(size=(24, 4)).round(3)
X[1] = X[0]
CASES = [
    {"n_neighbors": 6},
    {"n_neighbors": 5, "metric": "cosine"},
    {"n_neighbors": 7, "metric": "manhattan", "local_connectivity": 1.5, "set_op_mix_ratio": 0.3},
    {"n_neighbors": 6, "metric": "minkowski", "metric_kwds": {"p": 3}, "local_connectivity": 0},
]
graphs = []
for arguments in CASES:
    model = umap.UMAP(transform_mode="graph", compatibility_layout=False, **arguments).fit(X)
    upper = sparse.triu(model.graph_).tocoo()
    edges = [upper.row.tolist(), upper.col.tolist(), upper.data.astype(float).round(6).tolist()]
    graphs.append({"arguments": arguments, "edges": edges})
curves = [[s, d, *umap.umap_.find_ab_params(s, d)] for s, d in [(1, 0.1), (1, 0), (2, 1), (1, 1)]]
stored = {"X": X.tolist(), "graphs": graphs, "curves": curves}
Path(__file__).with_suffix(".json").write_text(json.dumps(stored) + "\n")
