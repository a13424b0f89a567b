"""Every estimator and selector inside scikit-learn's machinery."""

import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import nube
from nube import selection

# Each model, with an argument to search over and two values for it.
SEARCHES = [
    (nube.KMeans(3, random_state=0), "n_clusters", [2, 4]),
    (nube.MiniBatchKMeans(3, random_state=0), "n_clusters", [2, 4]),
    (nube.HierarchicalKMeans(3, random_state=0), "n_clusters", [2, 4]),
    (nube.PCA(2, scale=True), "n_components", [1, 3]),
    (nube.IncrementalPCA(2), "n_components", [1, 3]),
    (nube.FAMD(2), "n_components", [1, 3]),
    (nube.TruncatedSVD(2), "n_components", [1, 3]),
    (nube.TSNE(perplexity=10, max_iter=50, random_state=0), "perplexity", [5, 20]),
    (nube.UMAP(n_epochs=20, target_weight=0, random_state=0), "n_neighbors", [5, 10]),
    (nube.KNeighborsTransformer(), "n_neighbors", [3, 8]),
    (selection.MissingFilter(), "threshold", [0.1, 0.9]),
    (selection.VarianceFilter(0.5), "threshold", [0.0, 0.5]),
    (selection.CorrelationFilter(), "threshold", [0.8, 1.0]),
    (selection.SequentialSelector(), "n_features_to_select", [1, 3]),
]
NAMES = ["wide", "narrow", "plain", "echo"]


def assert_same(found, expected):
    assert_array_equal(*(each.toarray() if issparse(each) else each for each in (found, expected)))


@pytest.fixture(params=[model for model, *_ in SEARCHES], ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


# A sparse graph cannot be a data frame.
@pytest.fixture(
    params=[model for model, *_ in SEARCHES if not hasattr(model, "kneighbors")],
    ids=lambda model: type(model).__name__,
)
def dense_model(request):
    return clone(request.param)


@pytest.fixture
def X():
    table = np.random.default_rng(0).normal(size=(90, 4)) * [3, 0.3, 1, 0.2]
    table[:, 3] += table[:, 2]
    return table


@pytest.fixture(scope="module")
def workers():
    yield
    get_reusable_executor().shutdown()


def test_every_public_estimator_is_covered():
    public = [getattr(nube, name) for name in nube.__all__ if name[0].isupper()]
    public += [getattr(selection, name) for name in selection.__all__]
    # Leiden has no `transform`, so its own tests cover the same ground with `predict`.
    assert set(public) == {nube.Leiden, *(type(model) for model, *_ in SEARCHES)}


def test_a_clone_is_unfitted_and_fits_to_the_same_bits(model, X):
    twin = clone(model.fit(X))
    with pytest.raises(NotFittedError):
        twin.transform(X)
    assert_same(twin.fit(X).transform(X), model.transform(X))


def test_a_pickle_gives_the_same_bits(model, X):
    assert_same(pickle.loads(pickle.dumps(model.fit(X))).transform(-X), model.transform(-X))


def test_a_pickle_whose_buffers_arrive_unaligned_gives_the_same_bits(model, X):
    # Dask and Ray send arrays beside the pickle, at any offset of a read-only message.
    buffers = []
    pickled = pickle.dumps(model.fit(X), protocol=5, buffer_callback=buffers.append)
    shifted = [memoryview(b"x" + buffer.raw().tobytes())[1:] for buffer in buffers]
    assert_same(pickle.loads(pickled, buffers=shifted).transform(-X), model.transform(-X))


def test_a_memory_mapped_model_gives_the_same_bits(model, X, tmp_path):
    joblib.dump(model.fit(X), tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_same(mapped.transform(-X), model.transform(-X))


def test_a_pipeline_equals_its_steps(model, X):
    y = X.sum(axis=1)
    pipeline = make_pipeline(clone(model), Ridge()).fit(X, y)
    by_hand = Ridge().fit(model.fit_transform(X), y).predict(model.transform(-X))
    assert_allclose(pipeline.predict(-X), by_hand)


@pytest.mark.parametrize(("step", "argument", "values"), SEARCHES, ids=lambda each: f"{each!s:.12}")
def test_a_search_in_two_processes_equals_one_in_this(step, argument, values, X, workers):
    pipeline, grid = Pipeline([("step", step), ("ridge", Ridge())]), {f"step__{argument}": values}
    here, there = (
        GridSearchCV(pipeline, grid, cv=2, n_jobs=n_jobs, error_score="raise").fit(X, X.sum(axis=1))
        for n_jobs in (1, 2)
    )
    assert_allclose(there.cv_results_["mean_test_score"], here.cv_results_["mean_test_score"])


def test_a_searchs_workers_share_the_cores(X, workers, monkeypatch):
    for name in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    search = GridSearchCV(
        nube.KMeans(),
        {"n_clusters": [2, 3]},
        scoring=lambda *_: nube.show_config(as_dict=True)["threads"],
        n_jobs=2,
    )
    assert set(search.fit(X).cv_results_["mean_test_score"]) == {max(1, joblib.cpu_count() // 2)}


@pytest.mark.parametrize("source", [pd, pl], ids=["from pandas", "from polars"])
@pytest.mark.parametrize("target", [pd, pl], ids=["to pandas", "to polars"])
def test_set_output_gives_named_frames(dense_model, X, source, target):
    frame = source.DataFrame(dict(zip(NAMES, X.T, strict=True)))
    plain = clone(dense_model)
    dense_model.set_output(transform=target.__name__)
    for method in ("fit_transform", "transform"):
        result = getattr(dense_model, method)(frame)
        assert isinstance(result, target.DataFrame)
        assert list(result.columns) == dense_model.get_feature_names_out().tolist()
        assert_allclose(result.to_numpy(), getattr(plain, method)(frame))


def test_pandas_output_keeps_the_index(dense_model, X):
    frame = pd.DataFrame(X, columns=NAMES, index=range(500, 590))
    assert dense_model.set_output(transform="pandas").fit_transform(frame).index.equals(frame.index)


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_column_names_are_recorded_checked_and_forgotten(model, X, library):
    frame = library.DataFrame(dict(zip(NAMES, X.T, strict=True)))
    assert model.fit(frame).feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame[NAMES[::-1]])
    with pytest.warns(UserWarning, match="fitted with feature names"):
        model.transform(X)
    assert not hasattr(model.fit(X), "feature_names_in_")


def test_names_flow_through_a_column_transformer(X):
    filters = make_pipeline(selection.VarianceFilter(0.5), selection.CorrelationFilter())
    model = make_column_transformer(
        (filters, NAMES[:3]), (nube.PCA(1), NAMES[2:]), (nube.KMeans(2), NAMES)
    )
    assert model.fit(pd.DataFrame(X, columns=NAMES)).get_feature_names_out().tolist() == [
        "pipeline__wide",
        "pipeline__plain",
        "pca__pca0",
        "kmeans__kmeans0",
        "kmeans__kmeans1",
    ]
