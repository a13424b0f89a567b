"""From embeddings to a labelled map: python examples/labelled_map.py vectors.npy"""

import sys

import numpy as np

from nube import UMAP, Leiden, plot

X = np.load(sys.argv[1])
umap = UMAP(metric="cosine", random_state=0).fit(X)
labels = Leiden(metric="affinities").fit_predict(umap.graph_)
ax = plot.embedding(umap.embedding_, labels=labels)
ax.figure.savefig("map.png", dpi=150)
