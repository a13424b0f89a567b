"""On two worker processes."""

import os
import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

import nube
from nube.dask import PCA, KMeans


def test_pca_of_a_data_frame_equals_one_machine(client, table):
    frame = pd.DataFrame(table, columns=list("abcde"))
    scores = PCA(3, scale=True).fit_transform(dd.from_pandas(frame, npartitions=5))
    assert_allclose(scores.compute(), nube.PCA(3, scale=True).fit_transform(frame), atol=1e-10)


def test_kmeans_equals_one_machine_from_the_same_start(client, table):
    ours = KMeans(6, init=table[:6]).fit(da.from_array(table, (300, 5)).persist())
    local = nube.KMeans(6, init=table[:6]).fit(table)
    assert_allclose(ours.cluster_centers_, local.cluster_centers_)
    assert_array_equal(ours.labels_.compute(), local.labels_)


def test_only_summaries_come_back_from_the_workers(client):
    X, sizes = da.random.default_rng(0).normal(size=(100_000, 4), chunks=(25_000, 4)), []

    def measuring(*arguments, **options):
        result = client.get(*arguments, **options)
        sizes.append(len(pickle.dumps(result)))
        return result

    with dask.config.set(scheduler=measuring):
        KMeans(3, max_iter=2).fit(PCA(3).fit_transform(X))
    assert 0 < max(sizes) < X.nbytes / 100


def test_a_fitted_tsne_places_rows_block_by_block(client, table):
    model = nube.TSNE(max_iter=300, random_state=0).fit(table[:200])
    positions = model.transform(da.from_array(table[200:], (300, 5)))
    assert positions.chunks == ((300, 300, 300, 100), (2,))
    assert_array_equal(positions.compute(), model.transform(table[200:]))


def test_a_fit_of_parquet_shards_survives_the_loss_of_a_worker(client, tmp_path):
    visits, shards = tmp_path / "visits", tmp_path / "shards"
    visits.touch()
    rows = np.random.default_rng(0).normal(size=(40_000, 5)).astype(np.float32)
    shards.mkdir()
    for number, part in enumerate(np.split(rows, 4)):
        pd.DataFrame({"v": list(part)}).to_parquet(shards / f"{number}.parquet")

    def die_while_sampling(partition, partition_info=None):
        if partition_info["number"] == 2:
            with visits.open("a") as file:
                print(os.getpid(), file=file)
            if len(visits.read_text().split()) == 2:
                os._exit(1)
        return partition

    X = dd.read_parquet(shards)
    survivor = KMeans(6, random_state=0).fit(X.map_partitions(die_while_sampling, meta=X._meta))
    _, lost, heir, *_ = visits.read_text().split()
    assert lost != heir
    with dask.config.set(scheduler="synchronous"):
        undisturbed = KMeans(6, random_state=0).fit(X)
    assert_array_equal(survivor.cluster_centers_, undisturbed.cluster_centers_)
