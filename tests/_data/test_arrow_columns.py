"""Arrow's dictionaries and decimals mean what the plain values do, whoever holds them."""

from decimal import Decimal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

import nube
from nube import FAMD, PCA, KMeans, describe_clusters, metrics, plot
from nube.selection import MissingFilter, SequentialSelector

X = np.random.default_rng(0).normal(size=(24, 2))
GROUPS = np.arange(24) % 2
WORDS = ["oak", "elm", "ash", None] * 6
NUMBERS = [0.5, 1.5, 4.0, None] * 6
PRICES = [Decimal(cents) / 100 for cents in range(100, 2500, 100)]


def dictionary(values, chunks=2, nulls="mask"):
    """Each chunk has a dictionary of its own."""
    parts = np.array_split(np.array(values, object), chunks)
    return pa.chunked_array([pa.array(x.tolist()).dictionary_encode(nulls) for x in parts])


def in_pandas(column):
    return pd.Series(pd.arrays.ArrowExtensionArray(column))


COLUMNS = {
    "array": lambda values: dictionary(values, 1).chunk(0),
    "one chunk": lambda values: dictionary(values, 1),
    "chunks": dictionary,
    "null among the values": lambda values: dictionary(values, nulls="encode"),
    "pandas": lambda values: in_pandas(dictionary(values)),
    "pandas array": lambda values: in_pandas(dictionary(values)).array,
    "pandas index": lambda values: pd.Index(in_pandas(dictionary(values))),
}
TABLES = {
    "arrow": lambda table: table,
    "batch": lambda table: table.combine_chunks().to_batches()[0],
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("values", [WORDS, [7, 8, 9, None] * 6], ids=["words", "codes"])
def test_a_null_label_is_refused(kind, values):
    labels = COLUMNS[kind](values)
    for call in (
        lambda: metrics.rand_score(GROUPS, labels),
        lambda: metrics.silhouette_score(X, labels),
        lambda: describe_clusters(X, labels),
        lambda: plot.embedding(X, labels, ax=Figure().subplots()),
    ):
        with pytest.raises(ValueError, match="missing value in row 3"):
            call()


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_null_weight_is_refused(kind):
    weights = COLUMNS[kind](NUMBERS)
    with pytest.raises(ValueError, match="weight"):
        KMeans(2).fit(X, sample_weight=weights)
    with pytest.raises(ValueError, match="weight"):
        nube.dask.PCA(1).fit(da.from_array(X), sample_weight=weights)


def test_a_null_target_or_weight_in_a_frame_is_refused():
    frame = pd.DataFrame({"x": X[:, 0], "y": in_pandas(dictionary(NUMBERS))})
    with pytest.raises(ValueError, match="NaN"):
        SequentialSelector(LinearRegression(), cv=2).fit(X, frame["y"])
    spread = dd.from_pandas(frame, npartitions=2)
    with pytest.raises(ValueError, match="weight"):
        nube.dask.PCA(1).fit(spread[["x"]], sample_weight=spread["y"])


def test_a_null_quantity_is_drawn_as_a_gap():
    def colours(values):
        return plot.embedding(X, values, ax=Figure().subplots()).collections[0].get_facecolor()

    assert_array_equal(colours(dictionary(NUMBERS)), colours(np.array(NUMBERS, float)))


@pytest.mark.parametrize("kind", TABLES)
def test_a_null_category_is_one_of_its_own(kind):
    table = TABLES[kind](pa.table({"x": X[:, 0], "tree": dictionary(WORDS)}))
    plain = pd.DataFrame({"x": X[:, 0], "tree": WORDS})
    assert list(FAMD(2).fit(table).categories_.values()) == [["ash", "elm", "oak", None]]
    assert_allclose(FAMD(2).fit_transform(table), FAMD(2).fit_transform(plain))
    found, expected = (describe_clusters(each, GROUPS).table["value"] for each in (table, plain))
    assert_allclose(found, expected)


@pytest.mark.parametrize("kind", ["arrow", "batch", "pandas"])
def test_a_null_number_is_a_gap(kind):
    table = TABLES[kind](pa.table({"x": X[:, 0], "y": dictionary(NUMBERS)}))
    with pytest.raises(ValueError, match="row 3, column 1"):
        PCA(1).fit(table)
    model = MissingFilter(0.5).fit(table)
    assert_array_equal(model.missing_shares_, [0, 0.25])
    assert pd.isna(model.transform(table)[:, 1]).sum() == 6


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("prices", [PRICES, [None, *PRICES[1:]]], ids=["whole", "gap"])
def test_decimals_are_numbers(kind, prices):
    table = TABLES[kind](pa.table({"x": X[:, 0], "price": prices}))
    plain = np.c_[X[:, 0], np.array(prices, float)]
    assert_allclose(FAMD(2).fit_transform(table), FAMD(2).fit_transform(plain))
    found, expected = (describe_clusters(each, GROUPS).table["value"] for each in (table, plain))
    assert_allclose(found, expected)
    found, expected = (PCA(1, missing="impute").fit(each).mean_ for each in (table, plain))
    assert_allclose(found, expected)


def test_decimals_are_weights_and_numbers_for_dask():
    frame = TABLES["pandas"](pa.table({"x": X[:, 0], "price": PRICES}))
    expected = np.average(frame.astype(float), axis=0, weights=np.array(PRICES, float))
    assert_allclose(PCA(1).fit(frame, sample_weight=frame["price"]).mean_, expected)
    spread = dd.from_pandas(frame, npartitions=2)
    assert_allclose(nube.dask.PCA(1).fit(spread, sample_weight=spread["price"]).mean_, expected)


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 18, reason="this Arrow cannot cast views")
@pytest.mark.parametrize("holder", [lambda column: column, in_pandas])
def test_a_null_among_the_categories_that_polars_exports_is_refused(holder):
    labels = pa.chunked_array(pl.Series(WORDS, dtype=pl.Categorical))
    with pytest.raises(ValueError, match="missing value in row 3"):
        metrics.rand_score(GROUPS, holder(labels))
