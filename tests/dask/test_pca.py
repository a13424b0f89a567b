import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose

import nube
from nube.dask import PCA


@pytest.mark.parametrize("origin", [0, 1e9])
def test_equals_scikit_learn(table, origin):
    # Enough blocks for two levels of merging.
    ours = PCA(3).fit(da.from_array(table + origin, (37, 2)))
    theirs = sklearn.decomposition.PCA(3).fit(table)
    for name in ("components_", "explained_variance_", "noise_variance_", "n_samples_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6 if origin else 1e-12)


@pytest.mark.parametrize(
    "arguments",
    [
        {"n_components": 0.9, "scale": True},
        {"n_components": 3, "whiten": True, "rotation": "varimax"},
        {"n_components": "kaiser"},
    ],
)
def test_equals_one_machine_with_weights(table, arguments):
    weights = np.r_[np.zeros(400), np.arange(800) % 4]
    ours = PCA(**arguments).fit(da.from_array(table, (400, 5)), sample_weight=weights)
    local = nube.PCA(**arguments).fit(table, sample_weight=weights)
    assert_allclose(ours.transform(table), local.transform(table), atol=1e-9)
    assert ours.n_samples_ == local.n_samples_


def test_a_data_frame_keeps_its_names_and_float32(table):
    frame = pd.DataFrame(table, columns=list("abcde"), dtype=np.float32)
    spread = dd.from_pandas(frame, npartitions=4)
    ours = PCA(2).fit(spread[spread["a"] > 0])
    assert ours.components_.dtype == np.float32
    assert ours.formula(0) == nube.PCA(2).fit(frame[frame["a"] > 0]).formula(0)


def test_bad_tables_are_refused_by_name(table):
    frame = pd.DataFrame({"a": table[:, 0], "b": pd.array([1] * 1199 + [None], dtype="Int64")})
    with pytest.raises(ValueError, match=r"block 2: X contains NaN at row 399, column 1 \('b'\)"):
        PCA().fit(dd.from_pandas(frame, npartitions=3))
    with pytest.raises(ValueError, match="column 'b' of X holds string"):
        PCA().fit(dd.from_pandas(frame.assign(b="text"), npartitions=3))
    with pytest.raises(ValueError, match="two dimensions"):
        PCA().fit(da.ones(5))
    with pytest.raises(ValueError, match="no rows"):
        PCA().fit(da.ones((0, 3)))
    with pytest.raises(TypeError, match="Dask array or data frame; got ndarray"):
        PCA().fit(table)
