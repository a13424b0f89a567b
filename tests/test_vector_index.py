"""The manual's recipes for an inverted file, tried in faiss beside the centres that it trains."""

import numpy as np
import pytest

from nube import HierarchicalKMeans

LISTS, QUERIES, NEIGHBOURS = 300, 500, 10


@pytest.fixture(scope="module")
def faiss():
    return pytest.importorskip("faiss")


def rows_and_queries(spread_of_lengths=0):
    """Clumps of very uneven density. The spread is the deviation of a log-normal factor."""
    random, clumps = np.random.default_rng(0), np.arange(16_000) % 20
    widths = np.geomspace(0.05, 1, 20)[clumps, None]
    X = random.normal(size=(20, 8))[clumps] + widths * random.normal(size=(len(clumps), 8))
    X = (X * random.lognormal(0, spread_of_lengths, (len(X), 1))).astype(np.float32)
    return X[QUERIES:], X[:QUERIES]


def rows_scanned(faiss, index, queries, truth):
    """Return the mean number of rows that faiss scans to find 90% of the true neighbours."""
    recalls, scanned = [0], [0]
    while recalls[-1] < 0.9:
        index.nprobe = max(len(recalls), round(1.3 ** len(recalls) / 4))
        faiss.cvar.indexIVF_stats.reset()
        found = index.search(queries, NEIGHBOURS)[1]
        recalls.append((found[:, :, None] == truth[:, None, :]).any(axis=1).mean())
        scanned.append(faiss.cvar.indexIVF_stats.ndis / len(queries))
    return np.interp(0.9, recalls, scanned)


def assert_as_good_as_its_own(faiss, centres, rows, queries, metric, leeway):
    columns, truth = rows.shape[1], faiss.knn(queries, rows, NEIGHBOURS, metric)[1]
    coarse = faiss.IndexFlat(columns, metric)
    coarse.add(centres)
    ours = faiss.IndexIVFFlat(coarse, columns, LISTS, metric)
    theirs = faiss.index_factory(columns, f"IVF{LISTS},Flat", metric)
    theirs.train(rows)
    ours.add(rows), theirs.add(rows)
    assert min(map(ours.invlists.list_size, range(LISTS))) > 0
    scanned = [rows_scanned(faiss, index, queries, truth) for index in (ours, theirs)]
    assert scanned[0] < leeway * scanned[1]


def trained(rows, weights=None, **options):
    model = HierarchicalKMeans(LISTS, compute_labels=False, random_state=0, **options)
    return model.fit(rows, sample_weight=weights).cluster_centers_


def test_l2(faiss):
    rows, queries = rows_and_queries()
    assert_as_good_as_its_own(faiss, trained(rows), rows, queries, faiss.METRIC_L2, 1.1)


def test_cosine(faiss):
    rows, queries = rows_and_queries(spread_of_lengths=1)
    centres = trained(rows, metric="cosine")
    faiss.normalize_L2(rows)
    assert_as_good_as_its_own(faiss, centres, rows, queries, faiss.METRIC_INNER_PRODUCT, 1.1)


@pytest.mark.parametrize("spread_of_lengths", [0, 1])
def test_inner_products(faiss, spread_of_lengths):
    rows, queries = rows_and_queries(spread_of_lengths)
    centres = trained(rows, np.linalg.norm(rows, axis=1), metric="cosine")
    # A few long rows answer most queries, so the figure swings with the lists that they fall in.
    assert_as_good_as_its_own(faiss, centres, rows, queries, faiss.METRIC_INNER_PRODUCT, 1.25)
