import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import nube
from nube.dask import HierarchicalKMeans


def imbalance(labels, clusters, weights=None):
    lengths = np.bincount(labels, weights, clusters)
    assert lengths.all()
    return clusters * np.square(lengths / lengths.sum()).sum()


@pytest.fixture(scope="module")
def uneven():
    """Sorted from a dense core to a thin halo."""
    random = np.random.default_rng(0)
    spreads = np.sort(random.lognormal(size=(100_000, 1)), axis=0)
    return (1 + spreads * random.normal(size=(100_000, 6))).astype(np.float32)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_lists_are_as_even_as_on_one_machine(counted, uneven, metric):
    X, reads = counted(uneven)
    ours = HierarchicalKMeans(300, metric=metric, oversampling_factor=128, random_state=0).fit(X)
    assert set(reads.values()) == {3}
    local = nube.HierarchicalKMeans(300, metric=metric, random_state=0).fit(uneven)
    assert imbalance(ours.labels_.compute(), 300) < 1.05 * imbalance(local.labels_, 300)
    assert ours.inertia_ == pytest.approx(-ours.score(uneven))
    assert ours.inertia_ < 1.1 * local.inertia_


def test_weights_count_towards_the_length_of_a_list(uneven):
    weights = np.where(uneven[:, 0] > 1, 10.0, 1)
    model = HierarchicalKMeans(300, random_state=0)
    model.fit(da.from_array(uneven, (30_000, -1)), sample_weight=weights)
    local = nube.HierarchicalKMeans(300, random_state=0).fit(uneven, sample_weight=weights)
    ours, theirs = (imbalance(x, 300, weights) for x in (model.predict(uneven), local.labels_))
    assert ours < 1.1 * theirs


def test_without_labels_two_passes_give_the_same_centres(counted, uneven):
    X, reads = counted(uneven)
    model = HierarchicalKMeans(20, random_state=0).fit(X)
    centres = model.cluster_centers_
    reads.clear()
    model.set_params(compute_labels=False).fit(X)
    assert set(reads.values()) == {2}
    assert_array_equal(model.cluster_centers_, centres)
    assert not {"labels_", "inertia_"} & vars(model).keys()


@pytest.mark.parametrize("compute_labels", [True, False])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_no_list_is_empty_when_the_sample_misses_distinct_rows(metric, compute_labels):
    # The rare rows are equally far from the common one, and some have copies.
    rows = np.eye(30, dtype=np.float32).repeat([100_000, 90, 90] + [1] * 27, axis=0)
    model = HierarchicalKMeans(30, metric=metric, compute_labels=compute_labels, random_state=0)
    assert len(set(model.fit(da.from_array(rows, (30_000, -1))).predict(rows))) == 30


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_too_few_distinct_rows_warn(table, metric):
    X = da.from_array(np.tile(table[:3], (70, 1)), (50, 5))
    with pytest.warns(ConvergenceWarning, match="Only 3 of the n_clusters=5"):
        HierarchicalKMeans(5, metric=metric, random_state=0).fit(X)


def test_it_saves_and_pickles_without_its_rows(table, tmp_path):
    model = HierarchicalKMeans(9, metric="cosine").fit(da.from_array(table, (400, 5)))
    nube.save(model, tmp_path / "lists.nube")
    for copy in nube.load(tmp_path / "lists.nube"), pickle.loads(pickle.dumps(model)):
        assert type(copy) is HierarchicalKMeans
        assert (copy.get_params(), copy.inertia_) == (model.get_params(), model.inertia_)
        assert not hasattr(copy, "labels_")
        assert_array_equal(copy.predict(table), model.labels_.compute())
