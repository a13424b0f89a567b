"""What a model asks to have routed to it is saved with it."""

import io

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import clone, config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nube
from nube.selection import SequentialSelector

X = np.random.default_rng(0).normal(size=(40, 4))


def saved(model):
    file = io.BytesIO()
    nube.save(model, file)
    return file.getvalue()


@pytest.mark.parametrize("alias", [True, False, "counts"])
@pytest.mark.parametrize(
    ("model", "method", "argument"),
    [
        (nube.KMeans(2), "score", "sample_weight"),
        (nube.MiniBatchKMeans(2), "partial_fit", "sample_weight"),
        (nube.PCA(2), "fit", "sample_weight"),
        (nube.IncrementalPCA(2), "partial_fit", "sample_weight"),
        (nube.dask.KMeans(2, max_iter=1), "fit", "sample_weight"),
        (nube.dask.PCA(2), "fit", "sample_weight"),
        (SequentialSelector(), "fit", "groups"),
        (StandardScaler(), "transform", "copy"),
    ],
    ids=str,
)
def test_a_request_is_loaded_even_with_routing_off(model, method, argument, alias):
    model = clone(model).fit(da.from_array(X) if model.__module__ == "nube.dask" else X)
    with config_context(enable_metadata_routing=True):
        getattr(model, f"set_{method}_request")(**{argument: alias})
    loaded = nube.load(io.BytesIO(saved(model)))
    assert f"{argument!r}: {alias!r}" in str(loaded.get_metadata_routing())
    assert str(loaded.get_metadata_routing()) == str(model.get_metadata_routing())
    assert saved(loaded) == saved(model)


def test_a_loaded_pipeline_routes_the_weights_as_before():
    weights = {"sample_weight": np.arange(40.0), "counts": np.arange(40.0)[::-1]}
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight="counts"),
            nube.PCA(2).set_fit_request(sample_weight=False),
            nube.KMeans(3, random_state=0).set_fit_request(sample_weight=True),
        ).fit(X, **weights)
        again = clone(nube.load(io.BytesIO(saved(model)))).fit(X, **weights)
        assert_array_equal(again.transform(X), model.transform(X))
