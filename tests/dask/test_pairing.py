"""Rows keep their weights and labels, in whatever order each computation gives them."""

import itertools

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import nube
from nube.dask import PCA, KMeans

COLUMNS = list("abcde")
KEYS = pd.DataFrame({"key": range(40), "extra": 1.0})
REORDERINGS = {
    "none": lambda spread: spread,
    "shuffle": lambda spread: spread.shuffle("key"),
    "shuffle without index": lambda spread: spread.shuffle("key", ignore_index=True),
    "unique index": lambda spread: spread.set_index("id"),
    "repeated index": lambda spread: spread.set_index("key"),
    "sort": lambda spread: spread.sort_values("key"),
    "merge": lambda spread: spread.merge(dd.from_pandas(KEYS, 3), on="key", broadcast=False),
    "filter": lambda spread: (rows := spread.shuffle("key"))[rows["id"] >= 0].fillna(0),
}


@pytest.fixture
def frame(table):
    random = np.random.default_rng(1)
    return pd.DataFrame(table, columns=COLUMNS).assign(
        weight=np.where(table[:, 0] > 0, 5.0, 0.5),
        key=random.integers(40, size=len(table)),
        id=random.permutation(len(table)),
    )


@pytest.fixture(params=["in this process", "on workers"])
def scheduler(request):
    """The first shuffles through files, and the second between the workers."""
    if request.param == "on workers":
        request.getfixturevalue("client")


# Between workers, the other reorderings come down to one of these three shuffles.
@pytest.fixture(
    params=[*REORDERINGS, "shuffle on workers", "repeated index on workers", "merge on workers"]
)
def reordered(request, frame):
    name = request.param.removesuffix(" on workers")
    if name != request.param:
        request.getfixturevalue("client")
    return REORDERINGS[name](dd.from_pandas(frame, npartitions=4))


def test_weights_stay_with_their_rows(frame, table, reordered):
    X, weights = reordered[COLUMNS], reordered["weight"]
    local = nube.PCA(2).fit(table, sample_weight=frame["weight"])
    assert_allclose(PCA(2).fit(X, sample_weight=weights).components_, local.components_)
    local = nube.KMeans(3, init=table[:3], max_iter=1).fit(table, sample_weight=frame["weight"])
    ours = KMeans(3, init=table[:3], max_iter=1).fit(X, sample_weight=weights)
    assert_allclose(ours.cluster_centers_, local.cluster_centers_)
    assert ours.score(X, sample_weight=weights) == pytest.approx(-local.inertia_)


def test_labels_are_assigned_to_their_rows(table, reordered):
    model = KMeans(6, init=table[:6], max_iter=1).fit(reordered[COLUMNS])
    labelled = reordered.assign(cluster=model.labels_)
    whole, narrow = labelled.compute(), labelled[["a", "cluster"]].compute()
    assert len(whole) == len(table)
    assert_array_equal(whole["cluster"], model.predict(whole[COLUMNS]))
    assert_array_equal(narrow.sort_values("a")["cluster"], whole.sort_values("a")["cluster"])


def test_results_of_results_stay_with_their_rows(frame, scheduler):
    spread = dd.from_pandas(frame, npartitions=4).set_index("key")
    model = make_pipeline(PCA(2), KMeans(3, init=np.eye(3, 2), max_iter=1))
    model.fit(spread[COLUMNS], kmeans__sample_weight=spread["weight"])
    scores = model[0].transform(frame[COLUMNS])
    local = nube.KMeans(3, init=np.eye(3, 2), max_iter=1).fit(scores, sample_weight=frame["weight"])
    assert_allclose(model[1].cluster_centers_, local.cluster_centers_)

    second, labels = model[0].transform(spread[COLUMNS])[:, 1], model.predict(spread[COLUMNS])
    spread["cluster"] = labels
    found = spread.assign(one=1, second=second).compute()
    assert_array_equal(found["cluster"], model.predict(found[COLUMNS]))
    assert_allclose(found["second"], model[0].transform(found[COLUMNS])[:, 1])


def test_arrays_from_one_source_are_computed_together(frame, table):
    seeds = itertools.count()

    def in_a_new_order(rows):
        return np.random.default_rng(next(seeds)).permutation(rows)

    source = da.from_array(frame[[*COLUMNS, "weight"]].to_numpy(), (300, -1))
    source = source.map_blocks(in_a_new_order, meta=np.empty((0, 6)))
    ours = PCA(2).fit(source[:, :5], sample_weight=source[:, 5])
    local = nube.PCA(2).fit(table, sample_weight=frame["weight"])
    assert_allclose(ours.components_, local.components_)


def test_weights_that_cannot_follow_a_shuffle_are_named(frame):
    spread = dd.from_pandas(frame, npartitions=4).shuffle("key")
    with pytest.warns(UserWarning, match="matched with X by position"):
        PCA(2).fit(spread[COLUMNS], sample_weight=spread["weight"].compute())
    with pytest.warns(UserWarning, match="matched with X by position"):
        PCA(2).fit(spread[COLUMNS].to_dask_array(), sample_weight=spread["weight"])


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_persisted_shuffle_takes_weights_by_position(frame):
    spread = dd.from_pandas(frame, npartitions=4).shuffle("key").persist()
    ours = PCA(2).fit(spread[COLUMNS], sample_weight=spread["weight"].compute())
    assert_allclose(ours.mean_, np.average(frame[COLUMNS], axis=0, weights=frame["weight"]))


def test_the_labels_of_a_data_frame_are_an_array(frame):
    spread = dd.from_pandas(frame, npartitions=4)
    model = KMeans(3, max_iter=1).fit(spread[COLUMNS])
    labels, expected = model.labels_, model.predict(frame[COLUMNS])
    assert_array_equal(da.bincount(labels).compute(), np.bincount(expected))
    assert_array_equal(dask.delayed(np.copy)(labels).compute(), expected)
    assert_array_equal(frame.assign(cluster=labels)["cluster"], expected)
    renumbered = spread.reset_index(drop=True)
    assert_array_equal(renumbered.assign(cluster=labels).compute()["cluster"], expected)
    with pytest.raises(ValueError, match="4 partitions"):
        spread.repartition(npartitions=2).assign(cluster=labels)
    with pytest.raises(ValueError, match="one dimension"):
        spread.assign(distance=model.transform(spread[COLUMNS]))
    labels[labels == 0] = 7
    found = spread.assign(cluster=labels).compute()
    assert_array_equal(found["cluster"], np.where(expected == 0, 7, expected))


READINGS = {
    "whole": lambda spread: spread,
    "filtered by the reader": lambda spread: spread[spread["c"] > 0],
    "filtered later": lambda spread: spread[2 * spread["c"] > 0].fillna(0),
    "repartitioned": lambda spread: spread.repartition(npartitions=4),
}


@pytest.fixture
def files(frame, tmp_path):
    """Nine files that each count their rows from zero, so that the index cannot pair them."""
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), 9)):
        frame.iloc[rows].to_parquet(tmp_path / f"{number}.parquet", index=False)
    return tmp_path


@pytest.mark.parametrize("reading", READINGS)
def test_results_are_assigned_to_rows_from_parquet(files, table, reading):
    spread = READINGS[reading](dd.read_parquet(files))
    X = spread[["a", "b"]]
    model = KMeans(6, init=table[:6, :2], max_iter=1).fit(X)
    rows = spread.compute()
    expected = np.c_[
        rows["id"], model.predict(rows[["a", "b"]]), model.transform(rows[["a", "b"]])[:, 1]
    ]
    results = {"cluster": model.labels_, "distance": model.transform(X)[:, 1]}
    assert model.labels_.npartitions == spread.npartitions
    assert_allclose(spread.assign(**results).compute()[["id", *results]], expected)
    assert_allclose(spread.assign(**results)[["id", *results]].compute(), expected)
    assert_allclose(spread[["id"]].assign(**results).compute(), expected)


@pytest.mark.parametrize("reading", READINGS)
def test_weights_stay_with_rows_from_parquet(files, reading):
    spread = READINGS[reading](dd.read_parquet(files))
    rows = spread.compute()
    expected = np.average(rows[COLUMNS], axis=0, weights=rows["weight"])
    for weights in (spread["weight"], spread["weight"].to_dask_array(), rows["weight"]):
        assert_allclose(PCA(1).fit(spread[COLUMNS], sample_weight=weights).mean_, expected)


def test_results_of_other_rows_are_assigned_rightly_or_refused(files, frame):
    model = KMeans(3, max_iter=1).fit(dd.read_parquet(files, columns=["a", "b"]))
    spread = dd.read_parquet(files)
    found = spread.assign(cluster=model.labels_)[["id", "cluster"]].compute()
    assert_array_equal(found, np.c_[frame["id"], model.predict(frame[["a", "b"]])])
    with pytest.raises(ValueError, match="Read the files once"):
        dd.read_parquet(files, columns=["id"]).assign(cluster=model.labels_)
    with pytest.raises(ValueError, match=r"was given 13[34] results"):
        spread[spread["c"] > 0].assign(cluster=model.predict(spread[["a", "b"]])).compute()
