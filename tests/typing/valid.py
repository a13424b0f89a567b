"""A user's script, which mypy and pyright must pass with exactly these types. It also runs."""

import io
import sys
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import nube
import nube.dask
from nube import PCA, TSNE, IncrementalPCA, KMeans, MiniBatchKMeans, metrics, plot
from nube.selection import CorrelationFilter, MissingFilter, SequentialSelector, VarianceFilter

if sys.version_info >= (3, 11):
    from typing import assert_type
else:
    from typing_extensions import assert_type

Floats = NDArray[np.floating[Any]]
Doubles = NDArray[np.float64]
Labels = NDArray[np.int32]

X = np.random.default_rng(0).normal(size=(40, 3))
in_pandas = pd.DataFrame(X, columns=["a", "b", "c"])
in_polars = pl.DataFrame(X, schema=["a", "b", "c"])
labels = np.arange(40) % 2
COUNTS = sparse.csc_matrix(X)


def tables(of_any_format: sparse.spmatrix = COUNTS) -> None:
    model = KMeans(2).fit(of_any_format)
    model.fit([[1, 2.5], [3, 4]]).fit(((1, 2), (3, 4))).fit([X[0], X[1]])
    model.fit(X).fit(X.astype(np.float16)).fit(X > 0).fit(np.ma.array(X))
    model.fit(sparse.csr_array(X)).fit(sparse.coo_matrix(X)).fit(sparse.lil_array(X))
    model.fit(in_pandas).fit(pd.Series(list(X))).fit(in_polars).fit(pl.Series(X))
    model.fit(pa.table({"a": X[:, 0]})).fit(pa.array(list(X)))
    model.fit(X, labels, sample_weight=[1] * 40).fit(X, sample_weight=in_polars["a"].abs())
    MissingFilter().fit([[1, None], [2, 3]])
    metrics.rand_score(["a", "b"], range(2))
    metrics.rand_score(pd.Series(["a", "b"]), pl.Series([1, 2]))


def arguments(metric: str = "cosine", solver: str = "full") -> None:
    two, half = np.int64(2), np.float32(0.5)
    KMeans(two, metric=metric, n_init=two, tol=half, random_state=two, n_jobs=two, verbose=False)
    KMeans(2, init=X[:2], random_state=np.random.default_rng(0), max_samples=0.5)
    KMeans(2, init=lambda rows, count, random_state: rows[:count])
    PCA(half, svd_solver=solver, random_state=np.random.RandomState(0))
    PCA("mle", rotation="varimax")
    TSNE(two, perplexity=[5, 10.5], init=X[:, :2], callback=lambda step, at: at.max() > step)
    TSNE(perplexity=np.array([5, 10]), metric=lambda a, b: np.linalg.norm(a - b))
    nube.choose_k(X, np.arange(2, 4), metric=metric, verbose=0)


def k_means() -> None:
    model = assert_type(KMeans(2).set_params(max_iter=5).fit(X), KMeans)
    assert_type(model.n_clusters, int)
    assert_type(model.cluster_centers_, Floats)
    assert_type(model.labels_, Labels)
    assert_type(model.inertia_, float)
    assert_type(model.n_iter_, int)
    assert_type(model.n_features_in_, int)
    assert_type(model.predict(X), Labels)
    assert_type(model.transform(X), Floats)
    assert_type(model.score(X), float)
    assert_type(model.nearest_centers(X, 2), tuple[Floats, Labels])
    assert_type(model.fit_predict(X, sample_weight=np.ones(40)), Labels)
    assert_type(model.fit_transform(in_pandas), Floats)
    assert_type(model.feature_names_in_, NDArray[np.object_])
    assert_type(model.get_feature_names_out(), NDArray[np.object_])
    assert_type(model.get_params(), dict[str, Any])
    assert_type(KMeans.from_centers(X[:2]).align_to(model).align_to(X[:2]), KMeans)
    assert_type(MiniBatchKMeans(2).fit(X).partial_fit(X), MiniBatchKMeans)
    assert_type(MiniBatchKMeans(2).fit(X).n_steps_, int)
    lists = assert_type(nube.HierarchicalKMeans(2).fit(X), nube.HierarchicalKMeans)
    assert_type(lists.fit_predict(X), Labels)
    assert_type(lists.nearest_centers(X, recall=0.9), tuple[Floats, Labels])
    assert_type(lists.set_output(transform="polars").transform(X), pl.DataFrame)
    assert_type(nube.k_means(X, 2), tuple[Floats, Labels, float])
    assert_type(nube.k_means(X, 2, return_n_iter=True), tuple[Floats, Labels, float, int])
    assert_type(nube.kmeans_plusplus(X, 2), tuple[Floats, NDArray[np.int64]])
    choice = assert_type(nube.choose_k(X, range(2, 4)), nube.KChoice)
    assert_type(choice.k, int)
    assert_type(choice.model, KMeans)
    assert_type(plot.k_sweep(choice), Axes)


def pca() -> None:
    model = assert_type(PCA(2).fit(X), PCA)
    assert_type(model.components_, Floats)
    assert_type(model.explained_variance_ratio_, Floats)
    assert_type(model.scale_, Floats | None)
    assert_type(model.loadings_, Floats)
    assert_type(model.n_components_, int)
    assert_type(model.noise_variance_, float)
    assert_type(model.inverse_transform(model.fit_transform(X)), Floats)
    assert_type(model.spe(X), Doubles)
    assert_type(model.summary(), nube.Summary)
    batches = assert_type(IncrementalPCA(2).partial_fit(X), IncrementalPCA)
    assert_type(batches.n_samples_seen_, int)
    assert_type(batches.fit_transform(X), Floats)
    assert_type(plot.scree(batches), Axes)
    assert_type(plot.biplot(model, X, labels, ax=plot.embedding(X, labels)), Axes)


def truncated_svd(algorithm: str = "arpack") -> None:
    model = nube.TruncatedSVD(np.int64(2), algorithm=algorithm).set_params(tol=0)
    assert_type(model.fit(sparse.csr_array(X)), nube.TruncatedSVD)
    assert_type(model.singular_values_, Floats)
    assert_type(model.inverse_transform(model.fit_transform(in_polars)), Floats)
    assert_type(model.set_output(transform="polars").transform(in_polars), pl.DataFrame)


def files() -> None:
    nube.save(KMeans(2).fit(X), "model.nube")
    model: KMeans = nube.load(Path("model.nube"))
    assert_type(model.predict(X), Labels)
    buffer = io.BytesIO()
    nube.save(make_pipeline(PCA(2), KMeans(2)).fit(X), buffer)
    buffer.seek(0)
    nube.load(buffer).predict(X)


def neighbours() -> None:
    model = assert_type(nube.KNeighborsTransformer(recall=1).fit(X), nube.KNeighborsTransformer)
    assert_type(model.recall_, float)
    assert_type(model.kneighbors(X, 2)[0], Doubles)


def leiden() -> None:
    model = assert_type(nube.Leiden(resolution=0.5).fit(X), nube.Leiden)
    assert_type(model.modularity_, float)
    assert_type(model.levels_[0], Labels)
    assert_type(model.fit_predict(X), Labels)
    assert_type(model.predict(X), Labels)


def tsne() -> None:
    model = assert_type(TSNE(perplexity=5, max_iter=5).fit(X).resume(1), TSNE)
    assert_type(model.embedding_, Floats)
    assert_type(model.kl_divergence_, float)
    assert_type(model.fit_transform(X), Floats)
    assert_type(model.transform(X), Floats)


def umap() -> None:
    model = assert_type(nube.UMAP(5, n_epochs=5, metric="cosine").fit(X), nube.UMAP)
    assert_type(model.embedding_, Floats)
    assert_type(model.fit_transform(X), Floats)
    assert_type(model.transform(X), Floats)
    assert_type(model.set_output(transform="polars").fit_transform(X), pl.DataFrame)


def frames_as_output(chosen: str = "default") -> None:
    model = PCA(2).set_output(transform="polars").fit(X)
    assert_type(model.transform(X), pl.DataFrame)
    assert_type(model.components_, Floats)
    plot.scree(model)
    assert_type(KMeans(2).set_output(transform="polars").fit_transform(X), pl.DataFrame)
    assert_type(VarianceFilter().set_output(transform="polars").fit_transform(X), pl.DataFrame)
    assert_type(PCA().set_output(transform=chosen), PCA)
    clusters: KMeans = KMeans(2).set_output(transform="pandas")
    assert_type(clusters.fit_predict(X), Labels)
    assert_type(IncrementalPCA().set_output(transform="pandas").fit(X).mean_, Floats)
    TSNE(perplexity=5, max_iter=5).set_output(transform="pandas").fit_transform(X).head()


def scikit_learn() -> None:
    class Mine(KMeans):
        def sizes(self) -> NDArray[np.intp]:
            return np.bincount(self.labels_)

    assert_type(Mine(2).set_params(tol=0).fit(X), Mine).sizes()
    cross_val_score(clone(KMeans(2)), X, cv=2)
    cross_val_score(PCA(1), X, cv=2)
    make_pipeline(VarianceFilter(), PCA(2), KMeans(2)).fit(X)


def scores() -> None:
    assert_type(metrics.silhouette_score(X, labels, sample_size=np.int64(20)), float)
    assert_type(metrics.silhouette_samples(in_polars, labels), Floats)
    assert_type(metrics.trustworthiness(X, X[:, :2]), float)
    assert_type(metrics.evaluate(X, labels)["silhouette"], float)
    assert_type(metrics.kmo(X).per_column, Doubles)
    assert_type(metrics.contingency_matrix(labels, labels), NDArray[Any])
    metrics.contingency_matrix(labels, labels, sparse=True).toarray()
    assert_type(nube.show_config(as_dict=True), dict[str, Any])


def selection() -> None:
    model = assert_type(CorrelationFilter().fit(X), CorrelationFilter)
    assert_type(model.dropped_, dict[str, str])
    assert_type(model.get_support(), NDArray[np.bool_])
    assert_type(model.get_support(indices=True), NDArray[np.intp])
    assert_type(model.inverse_transform(model.transform(X)), NDArray[Any])
    model.fit_transform(sparse.csr_array(X)).toarray()
    assert_type(MissingFilter().fit(X).missing_shares_, Doubles)
    assert_type(VarianceFilter().fit(X).variances_, Doubles)
    assert_type(SequentialSelector().fit(X).scores_, dict[str, float])


def on_dask() -> None:
    rows: da.Array = da.from_array(X)
    model = assert_type(nube.dask.KMeans(2).fit(rows), nube.dask.KMeans)
    assert_type(model.labels_, da.Array)
    assert_type(model.cluster_centers_, Floats)
    assert_type(model.predict(rows), da.Array)
    assert_type(model.predict(X), Labels)
    assert_type(model.fit_predict(rows), da.Array)
    assert_type(model.score(rows, sample_weight=rows[:, 0] ** 2), float)
    axes = nube.dask.PCA(2)
    assert_type(axes.fit_transform(rows), da.Array)
    assert_type(axes.spe(rows), da.Array)
    assert_type(axes.spe(X), Doubles)
    assert_type(axes.svd(rows), tuple[da.Array, Floats, Floats])
    assert_type(TSNE(perplexity=5, max_iter=5).fit(X).transform(rows), da.Array)


def mixed_tables() -> None:
    rows = [[1.5, "a"], [2.5, "b"], [0.5, "a"], [4.0, "b"]]
    famd = assert_type(nube.FAMD(1, categorical_features=[1]).fit(rows), nube.FAMD)
    assert_type(famd.transform(rows), Doubles)
    assert_type(PCA(1, missing="impute").fit(X).impute(X), Floats)
    described = assert_type(nube.describe_clusters(rows, [0, 1, 0, 1]), nube.Descriptions)
    assert_type(described[0].name, str)


def explore() -> None:
    in_polars.write_csv("rows.csv")
    result = nube.explore(Path("rows.csv"), k=np.int64(2), exclude="c", tsne=False)
    assert_type(result.rows, pl.DataFrame)
    assert_type(result.scores["silhouette"], float)
    assert_type(result.model, nube.ExploreModel)
    assert_type(result.model.apply(in_polars, missing=["-999"]), pl.DataFrame)
    nube.save(result.model, "model.nube")
    result.model.apply(in_pandas).iloc[0]
    nube.explore(in_pandas, k=2, tsne=False).rows.iloc[0]
