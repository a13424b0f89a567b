"""The race card: each job, its data and its peers."""

from typing import NamedTuple


class Race(NamedTuple):
    job: str
    data: str
    k: int
    peers: tuple[str, ...]
    seeds: int = 3

    @property
    def name(self) -> str:
        return f"{self.job}/{self.data}" + (f"/{self.k}" if self.k else "")


_TABLES = [("fashion", 10), ("fashion50", 100), ("china", 64), ("birch1", 100)]
_LLOYD = ("sklearn", "intel", "faiss")
_SMALLER = [
    ("digits", 10),
    ("birch1:5000", 15),
    ("glosses:10000", 50),
    ("fashion50:20000x32", 200),
    ("normal384:20000x32", 200),
]
_LISTS = [
    ("glosses", 2048),
    ("photos32", 1024),
    ("blends:300000", 4096),
    ("blends", 16_384),
    ("blends", 65_536),
]
_INDEX = ("e-means", "superkmeans", "qgkmeans")
_GRAPHS = ("fashion50", "glosses", "million")
LABELLED = ("digits", "fashion50", "letters", "shuffled_glosses:30000")
_PCA = ("sklearn", "intel")

RACES = [
    Race("tsne", "digits", 0, ("opentsne", "sklearn", "intel", "qdtsne", "numpy")),
    Race("tsne", "fashion50:10000", 0, ("opentsne", "sklearn", "h2pack", "intel", "qdtsne")),
    Race("tsne", "fashion50", 0, ("opentsne", "intel", "qdtsne")),
    Race("tsne", "glosses", 0, ("intel",), seeds=1),
    Race("tsne", "million:10000", 0, (), seeds=1),
    Race("tsne", "million:100000", 0, (), seeds=1),
    Race("tsne", "million", 0, (), seeds=1),
    Race("umap", "fashion50", 0, ("umap-learn",)),
    Race("umap", "glosses", 0, ("umap-learn",)),
    Race("umap", "million", 0, (), seeds=1),
    Race("single_cell", "fashion:30000", 0, ("scanpy",), seeds=1),
    Race("placement", "fashion50", 0, ("opentsne",), seeds=1),
    Race("place_one", "fashion50", 0, (), seeds=1),
    Race("graph", "fashion50", 15, ("rinnd",)),
    Race("graph", "million", 15, ("rinnd",)),
    Race("graph", "glosses", 15, ("rinnd", "pynndescent")),
    Race("graph", "blends:300000", 15, ("rinnd",)),
    Race("graph", "tfidf", 90, ("sklearn",)),
    *(Race("leiden", data, 15, ("igraph", "libreville")) for data in _GRAPHS),
    *(Race("groups", data, 15, ("igraph", "evoc")) for data in LABELLED),
    *(Race("lloyd", data, k, (*_LLOYD, "numpy")) for data, k in _TABLES),
    Race("lloyd", "fashion", 1000, ("sklearn-elkan", "faiss", "superkmeans")),
    *(Race("kmeans", data, k, ("sklearn", "intel", "bkmeans")) for data, k in _TABLES),
    Race("kmeans", "fashion", 1000, ("sklearn",), seeds=1),
    *(Race("kmeans", data, k, ("sklearn", "intel")) for data, k in _SMALLER),
    Race("kmeans", "hashed", 50, ("sklearn",)),
    Race("quantiser", "glosses:20000x64", 256, ("sklearn", "intel", "faiss"), seeds=1),
    *(Race("lists", data, k, ("superkmeans",)) for data, k in _LISTS),
    Race("index", "glosses", 2048, _INDEX),
    Race("index", "patches", 1024, _INDEX),
    Race("balanced", "fashion50:10000", 20, ("k-means-constrained",)),
    Race("balanced", "million", 100, (), seeds=1),
    Race("predict", "normal768", 1, ("faiss",)),
    Race("predict", "normal768", 8, ("faiss",)),
    *(Race("sampled", data, k, ("faiss",)) for data, k in [*_TABLES, ("fashion", 1000)]),
    Race("sampled", "glosses", 2048, ("faiss",)),
    *(Race("minibatch", data, k, ("sklearn",)) for data, k in _TABLES),
    Race("pca", "fashion", 50, (*_PCA, "numpy")),
    Race("pca", "fashion64", 784, _PCA),
    Race("pca", "tall", 5, (*_PCA, "numpy")),
    Race("pca", "fashion_wide", 20, _PCA),
    Race("pca", "noisy", 20, _PCA),
    Race("pca", "sparse", 50, ("sklearn",)),
    Race("pca", "hashed", 50, ("sklearn",)),
    Race("pca", "tfidf", 50, ("sklearn",)),
    Race("svd", "tfidf", 100, ("sklearn",)),
    Race("silhouette", "fashion50:30000", 0, ("sklearn",)),
    Race("ami", "labelings", 0, ("sklearn",)),
    Race("correlation", "columns", 0, ("pandas",), seeds=1),
]
