"""What every estimator makes of its input: missing times, column names and global settings."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_array_equal

import nube
from nube import metrics
from nube.selection import CorrelationFilter, MissingFilter, SequentialSelector, VarianceFilter

X = np.random.default_rng(0).normal(size=(40, 3)) + 8 * np.eye(3)[np.arange(40) % 3]
MODELS = {
    "KMeans": lambda: nube.KMeans(3, random_state=0),
    "MiniBatchKMeans": lambda: nube.MiniBatchKMeans(3, random_state=0),
    "HierarchicalKMeans": lambda: nube.HierarchicalKMeans(3, random_state=0),
    "PCA": lambda: nube.PCA(2),
    "IncrementalPCA": lambda: nube.IncrementalPCA(2),
    "TruncatedSVD": lambda: nube.TruncatedSVD(2),
    "MissingFilter": MissingFilter,
    "VarianceFilter": VarianceFilter,
    "CorrelationFilter": lambda: CorrelationFilter(0.3),
    "SequentialSelector": SequentialSelector,
}


def times(unit):
    values = np.arange(1, 21).reshape(10, 2).astype(unit)
    values[7, 1] = "NaT"
    return values


@pytest.mark.parametrize("unit", ["datetime64[ms]", "timedelta64[ns]"])
@pytest.mark.parametrize(
    ("table", "vector"),
    [
        (np.asarray, np.asarray),
        (np.ma.array, np.ma.array),
        (list, list),
        (pd.DataFrame, pd.Series),
        (lambda values: pl.DataFrame({"a": values[:, 0], "b": values[:, 1]}), pl.Series),
    ],
)
def test_a_missing_time_is_nan(unit, table, vector):
    values = times(unit)
    for model in (nube.KMeans(2), nube.PCA()):
        with pytest.raises(ValueError, match="NaN at row 7, column 1"):
            model.fit(table(values))
        with pytest.raises(ValueError, match="sample_weight is NaN at row 7"):
            model.fit(X[:10], sample_weight=vector(values[:, 1]))
    with pytest.raises(ValueError, match="missing value in row 7"):
        metrics.rand_score(vector(values[:, 1]), range(10))
    assert MissingFilter().fit(table(values)).missing_shares_.tolist() == [0, 0.1]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_dates_beside_numbers_are_named(frame):
    with pytest.raises(TypeError, match="column 'when' of X holds dates"):
        nube.PCA().fit(frame({"count": np.arange(10), "when": times("datetime64[ms]")[:, 1]}))


def test_the_least_integer_is_still_a_number():
    assert nube.KMeans(1).fit([[-(2**63)]]).cluster_centers_[0, 0] == -(2.0**63)


def test_a_masked_weight_is_missing():
    with pytest.raises(ValueError, match="sample_weight is NaN at row 3"):
        nube.PCA().fit(X, sample_weight=np.ma.masked_equal(np.arange(40), 3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
def test_a_polars_frame_keeps_its_names(name):
    frame = pl.DataFrame(X, schema=list("abc"), orient="row")
    model = MODELS[name]().fit(frame)
    assert model.feature_names_in_.tolist() == list("abc")
    assert_array_equal(model.transform(frame), MODELS[name]().fit(X).transform(X))
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame.select("b", "a", "c"))
    named = model.set_output(transform="polars").transform(frame)
    assert named.columns == model.get_feature_names_out().tolist()


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_the_global_output_setting_changes_no_number(output):
    def results():
        found = [np.asarray(make().fit_transform(X)) for make in MODELS.values()]
        pca = nube.PCA(2).fit(X)
        found += [pca.inverse_transform(pca.transform(X)), pca.spe(X), pca.row_cos2(X)]
        found += [nube.choose_k(X, [2, 3], random_state=0).table["silhouette"]]
        for draw in (nube.plot.biplot, nube.plot.outliers, nube.plot.principal_axes):
            found.append(draw(pca, X).collections[0].get_offsets())
        plt.close("all")
        return found

    plt.switch_backend("agg")
    plain = results()
    with sklearn.config_context(transform_output=output):
        for found, wanted in zip(results(), plain, strict=True):
            assert_array_equal(found, wanted)
