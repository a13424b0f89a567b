"""What `n_jobs` and scikit-learn's global settings do to the work on the blocks."""

import os
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal

import nube
from nube._base.runtime import Run
from nube.dask import PCA, KMeans


def everything(X, table, n_jobs=1):
    pca = PCA(3, rotation="varimax", n_jobs=n_jobs).fit(X)
    seeded = KMeans(4, max_iter=2, random_state=0, n_jobs=n_jobs).fit(X)
    # Equal centres leave clusters empty, to be filled with far rows.
    refilled = KMeans(3, init=table[[0, 0, 0]], max_iter=2, n_jobs=n_jobs).fit(X)
    scores = pca.transform(X)
    results = [scores, pca.inverse_transform(scores), pca.svd(X)[0], pca.spe(X), pca.row_cos2(X)]
    results += [pca.row_contributions(X), pca.hotelling_t2(X), pca.score_samples(X)]
    results += [seeded.labels_, seeded.transform(X), refilled.labels_]
    return [*(result.compute() for result in results), seeded.score(X), pca.score(X)]


def test_every_kernel_call_keeps_to_n_jobs(table, monkeypatch):
    threads, start = set(), Run.__init__

    def recording(run, *arguments, **options):
        start(run, *arguments, **options)
        threads.add(run.threads)

    monkeypatch.setattr(Run, "__init__", recording)
    everything(da.from_array(table, (600, 5)), table, n_jobs=3)
    assert threads == {3}


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_global_output_changes_no_result(table, output):
    X = dd.from_pandas(pd.DataFrame(table, columns=list("abcde"), dtype=np.float32), npartitions=2)
    with sklearn.config_context(transform_output=output):
        found = everything(X, table)
    for result, expected in zip(found, everything(X, table), strict=True):
        assert type(result) is type(expected)
        assert_array_equal(result, expected, strict=True)


def test_global_output_changes_no_placement(table):
    model = nube.TSNE(perplexity=10, max_iter=20).fit(table[:50])
    with sklearn.config_context(transform_output="pandas"):
        positions = model.transform(da.from_array(table[50:90], (20, 5)))
    assert isinstance(positions, da.Array)
    assert_array_equal(positions.compute(), model.transform(table[50:90]))


WITH_ARRAY_EXPRESSIONS = """
import dask.array as da, numpy as np, pytest, nube.dask
rows = np.random.default_rng(0).normal(size=(20, 2))
tsne = nube.TSNE(perplexity=3, max_iter=1).fit(rows)
for call in nube.dask.KMeans(2).fit, nube.dask.PCA(1).fit, tsne.transform:
    with pytest.raises(ValueError, match="array.query-planning"):
        call(da.from_array(rows))
"""


def test_array_expressions_are_refused_by_the_name_of_their_setting():
    environment = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    subprocess.run([sys.executable, "-c", WITH_ARRAY_EXPRESSIONS], env=environment, check=True)
