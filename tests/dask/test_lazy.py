import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import nube
from nube.dask import PCA, KMeans

PCA_METHODS = ["transform", "row_cos2", "row_contributions", "hotelling_t2", "spe", "score_samples"]


def refuse_to_compute(*_, **__):
    raise AssertionError("something was computed")


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize(
    ("kind", "method"),
    [(KMeans, "predict"), (KMeans, "transform"), *((PCA, method) for method in PCA_METHODS)],
)
def test_results_are_lazy_and_equal_those_in_memory(table, kind, method, dtype):
    rows = table[:90].astype(dtype)
    X = da.from_array(rows, ((50, 0, 40), (2, 3)))
    apply = getattr(kind(3).fit(X), method)
    with dask.config.set(scheduler=refuse_to_compute):
        result = apply(X)
    expected = apply(rows)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_allclose(result.compute(), expected, rtol=1e-6)


def test_a_model_in_tiny_units(table):
    rows = (table * 1e-18).astype(np.float32)
    model = PCA(2).fit(da.from_array(rows))
    assert_allclose(model.row_contributions(da.from_array(rows)).sum(axis=0), 100, rtol=1e-4)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_tsne_places_a_data_frame_under_any_metric(table, metric):
    frame = pd.DataFrame(table[:100], columns=list("abcde"))
    model = nube.TSNE(perplexity=10, metric=metric, max_iter=20).fit(frame[:50])
    with dask.config.set(scheduler=refuse_to_compute):
        positions = model.transform(dd.from_pandas(frame, npartitions=2))
    assert_array_equal(positions.compute(), model.transform(frame))


def test_a_full_pca_rebuilds_the_table(table):
    X = da.from_array(table, (500, 5))
    model = PCA().fit(X)
    with dask.config.set(scheduler=refuse_to_compute):
        rebuilt, (U, D, Vt) = model.inverse_transform(model.transform(X)), model.svd(X)
    assert_allclose(rebuilt.compute(), table)
    assert_allclose(U.compute() * D @ Vt + model.mean_, table)
    assert model.score(X) == pytest.approx(model.score(table))


def test_a_pipeline_of_a_data_frame_stays_lazy_under_pandas_output(table):
    frame = pd.DataFrame(table, columns=list("abcde"))
    spread = dd.from_pandas(frame, npartitions=3)
    with sklearn.config_context(transform_output="pandas"):
        model = make_pipeline(PCA(3), KMeans(4, random_state=0)).fit(spread)
        with dask.config.set(scheduler=refuse_to_compute):
            labels = model.predict(spread)
    assert_array_equal(labels.compute(), model.predict(frame))


def test_a_later_fit_does_not_change_an_earlier_result(table):
    X = da.from_array(table, (500, 5))
    model = PCA(2).fit(X)
    scores, expected = model.transform(X), model.transform(table)
    other = model.fit(X[:, ::-1]).transform(X)
    assert_allclose(dask.compute(scores, other), [expected, model.transform(table)])


def test_wrong_columns_are_refused_at_once_and_wrong_values_when_computed(table):
    spread = dd.from_pandas(pd.DataFrame(table, columns=list("abcde")), npartitions=3)
    with pytest.raises(NotFittedError):
        PCA().transform(spread)
    with pytest.raises(ValueError, match="same order"):
        PCA(2).fit(spread).transform(spread[list("edcba")])
    model = PCA(2).fit(da.from_array(table))
    with pytest.raises(ValueError, match="X has 4 features"):
        model.transform(da.ones((9, 4)))
    table[503, 1] = np.inf
    scores = model.transform(da.from_array(table, (500, 5)))
    with pytest.raises(ValueError, match="block 1: X contains infinity at row 3, column 1"):
        scores.compute()
