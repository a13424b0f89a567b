"""Parquet shards with a column of vectors."""

from collections import Counter

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nube
from nube.dask import PCA, HierarchicalKMeans, KMeans

BACKENDS = pytest.mark.parametrize("reading", [{}, {"dtype_backend": "pyarrow"}])


def write(folder, shards, kind):
    start = 0
    for number, vectors in enumerate(shards):
        ids = np.arange(start, start := start + len(vectors))
        columns = {"id": ids, "weight": 1.0 + ids % 3, "v": pa.array(list(vectors), kind)}
        pq.write_table(pa.table(columns), folder / f"{number}.parquet")
    return folder


@BACKENDS
@pytest.mark.parametrize("length", [-1, 5])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_vectors_give_the_results_of_their_table(tmp_path, table, dtype, length, reading):
    rows = (3 * table[:200]).astype(dtype)
    kind = pa.list_(pa.from_numpy_dtype(dtype), length)
    X = dd.read_parquet(write(tmp_path, np.split(rows, [0, 120]), kind), **reading)[["v"]]
    scores, expected = PCA(2).fit_transform(X), nube.PCA(2).fit_transform(rows)
    assert scores.dtype == expected.dtype
    assert_allclose(scores.compute(), expected, atol=1e-4)
    arguments = {"init": rows[:4], "max_iter": 2, "metric": "cosine" if length > 0 else "euclidean"}
    ours, local = KMeans(4, **arguments).fit(X), nube.KMeans(4, **arguments).fit(rows)
    assert ours.cluster_centers_.dtype == local.cluster_centers_.dtype
    assert_allclose(ours.cluster_centers_, local.cluster_centers_, atol=1e-4)
    assert_array_equal(ours.labels_.compute(), local.labels_)


@BACKENDS
@pytest.mark.parametrize("kind", [KMeans, HierarchicalKMeans])
def test_weights_and_labels_stay_with_shuffled_vectors(tmp_path, table, kind, reading):
    write(tmp_path, np.split(table, 3), pa.list_(pa.float64()))
    frame = dd.read_parquet(tmp_path, **reading).shuffle("id")
    model = kind(6, random_state=0).fit(frame["v"], sample_weight=frame["weight"])
    found = frame.assign(cluster=model.labels_).compute().sort_values("id")
    assert_array_equal(found["cluster"], model.predict(table))
    assert_array_equal(found["cluster"], model.predict(found[["v"]]))
    assert model.inertia_ == pytest.approx(-model.score(table, sample_weight=found["weight"]))


def test_the_length_of_the_vectors_costs_one_reading_of_one_shard():
    rows, reads = np.random.default_rng(0).uniform(size=(3, 12_000, 2)), Counter()

    def read(number):
        reads[number] += 1
        return pd.DataFrame({"v": pd.arrays.ArrowExtensionArray(pa.array(list(rows[number])))})

    X = dd.from_map(read, range(3), meta=read(0)[:0])
    reads.clear()
    KMeans(20, tol=0, random_state=0).fit(X)
    assert reads == {0: 6, 1: 5, 2: 5}


GOOD = [[1, 2], [3, 5], [4, 0]]


@BACKENDS
@pytest.mark.parametrize(
    ("shards", "message"),
    [
        ([GOOD, [[1, 2], None]], "block 1: row 1 of X is (null|None), not a vector"),
        ([GOOD, [None, None]], "block 1: row 0 of X is (null|None), not a vector"),
        ([[None, [1, 2]], GOOD], "block 0: row 0 of X is (null|None), not a vector"),
        ([GOOD, [[1, 2], [3, None]]], "block 1: X contains (a null|NaN) at row 1, column 1"),
        ([GOOD, [[1, 2], [3]]], "block 1: .* equally long, but row 1 has 1 elements"),
        ([GOOD, [[1, 2, 3]]], "block 1: .* these have 3 elements and the first has 2"),
        ([[], []], "X has no rows"),
    ],
)
def test_bad_vectors_are_refused_by_block_and_row(tmp_path, shards, message, reading):
    X = dd.read_parquet(write(tmp_path, shards, pa.list_(pa.int8())), **reading)["v"]
    with pytest.raises(ValueError, match=message):
        KMeans(2).fit(X)
    model = PCA(1).fit(dd.from_array(np.array(GOOD)))
    with pytest.raises(ValueError, match=message):
        model.transform(X).compute()


def test_vectors_beside_other_columns_or_turned_into_text_are_explained(tmp_path):
    with pytest.raises(ValueError, match=r"column 'v' .* must be X's only column"):
        PCA().fit(dd.read_parquet(write(tmp_path, [GOOD], pa.list_(pa.int8()))))
    with pytest.raises(ValueError, match="convert-string"):
        PCA().fit(dd.from_pandas(pd.Series(list(np.eye(3)), name="v")))
