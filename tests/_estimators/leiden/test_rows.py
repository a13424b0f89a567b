"""Leiden on rows and on their distances."""

import io
import pickle

import dask.array
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_circles, make_moons
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import nube
from nube import KNeighborsTransformer, Leiden


def blobs(sizes, columns, apart, seed=0):
    """Unit Gaussians whose centres lie on a square grid."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(groups), columns))
    X[:, :2] += apart * np.c_[divmod(groups, int(np.ceil(np.sqrt(len(sizes)))))]
    return X, groups


X, GROUPS = blobs([90, 60, 30], 4, 12)
NEW = blobs([90, 60, 30], 4, 12, seed=1)[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks_pass():
    check_estimator(Leiden())


@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.parametrize("apart", [5.5, 14])
@pytest.mark.parametrize("sizes", [[20] * 3, [1000] * 2, [60] * 25], ids=["3", "2", "25"])
def test_auto_finds_gaussian_blobs(sizes, apart, columns):
    rows, groups = blobs(sizes, columns, apart)
    model = Leiden().fit(rows)
    assert model.n_clusters_ == len(sizes)
    assert adjusted_rand_score(groups, model.labels_) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_auto_keeps_a_large_blob_whole_beside_a_small_one(seed):
    rows, groups = blobs([1800, 200], 2, 14, seed)
    assert_array_equal(Leiden(random_state=seed).fit_predict(rows), groups)


def test_auto_finds_shapes_and_digits():
    rows, groups = make_circles(1000, noise=0.04, factor=0.5, random_state=0)
    assert adjusted_rand_score(groups, Leiden().fit_predict(rows)) == 1
    rows, groups = make_moons(1000, noise=0.1, random_state=0)
    assert adjusted_rand_score(groups, Leiden().fit_predict(rows)) > 0.95
    rows, groups = load_digits(return_X_y=True)
    assert adjusted_mutual_info_score(groups, Leiden().fit_predict(rows)) > 0.87


def topics(seed):
    """Like texts: 200 subjects in 20 topics that overlap, in two families that touch."""
    random, subjects = np.random.default_rng(seed), np.arange(2000) // 10
    rows = random.normal(size=(2000, 30))
    for size, spread in [(1, 1.0), (10, 0.6)]:
        rows += spread * random.normal(size=(200, 30))[subjects // size]
    rows[1000:, 0] += 5
    return rows, subjects


@pytest.mark.parametrize("seed", range(3))
def test_auto_prefers_many_loose_groups_to_two_stable_families(seed):
    rows, subjects = topics(seed)
    model, plain = Leiden().fit(rows), Leiden(resolution=1).fit(rows)
    auto, one = (adjusted_mutual_info_score(subjects, m.labels_) for m in (model, plain))
    assert auto > one - 0.03
    assert adjusted_rand_score(subjects // 100, model.levels_[0]) > 0.85
    assert max(adjusted_mutual_info_score(subjects // 10, level) for level in model.levels_) > 0.55
    counts = np.max(model.levels_, axis=1) + 1
    assert ((counts > 10) & (counts < 50)).any() and counts[-1] > 150


def test_a_small_island_does_not_hide_the_topics():
    rows = topics(0)[0]
    rows[:30] += 50
    assert Leiden().fit(rows).n_clusters_ > 10


def test_noise_in_many_dimensions_is_one_cluster():
    assert Leiden().fit(blobs([1000], 50, 0)[0]).n_clusters_ == 1


def test_levels_hold_groups_and_the_groups_within_them():
    rows, groups = blobs([100] * 9, 12, 0)
    rows += 5 * np.eye(12)[groups] + 20 * np.eye(12)[9 + groups // 3]
    model = Leiden().fit(rows)
    coarse, *_, fine = model.levels_
    assert adjusted_rand_score(groups // 3, coarse) == 1
    assert adjusted_rand_score(groups, fine) > 0.98
    assert (np.diff(model.level_resolutions_) > 0).all()
    assert_array_equal(model.labels_, fine)
    assert model.resolution_ == model.level_resolutions_[-1]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_dense_rows_sparse_rows_and_distances_agree(metric):
    arguments = {"resolution": 3, "n_neighbors": 8}
    model = Leiden(metric=metric, **arguments).fit(X)
    twin = Leiden(metric=metric, **arguments).fit(sparse.csr_array(X))
    assert_array_equal(twin.labels_, model.labels_)
    assert_array_equal(twin.predict(sparse.csr_array(NEW)), model.predict(NEW))
    given = Leiden(metric="precomputed", **arguments)
    name = metric.replace("manhattan", "cityblock")
    assert_array_equal(given.fit_predict(cdist(X, X, name)), model.labels_)
    assert_array_equal(given.predict(cdist(NEW, X, name)), model.predict(NEW))
    steps = make_pipeline(KNeighborsTransformer(n_neighbors=12, metric=metric), given)
    assert_array_equal(steps.fit_predict(X), model.labels_)
    assert_array_equal(steps.predict(NEW), model.predict(NEW))
    assert "_rows" not in vars(given)


def test_a_graph_may_list_any_number_of_neighbours_but_none():
    graph = radius_neighbors_graph(np.vstack([X, np.full(4, 99)]), 5, mode="distance")
    model = Leiden(metric="precomputed", n_neighbors=100)
    assert_array_equal(model.fit_predict(graph[:-1, :-1]), GROUPS)
    with pytest.raises(ValueError, match="row 180 of the sparse graph X has no neighbours"):
        model.fit(graph)


def test_predict_labels_each_row_on_its_own():
    assert_array_equal(Leiden().fit(X).predict(NEW), GROUPS)
    model = Leiden(resolution=5).fit(X)
    together = model.predict(NEW)
    assert_array_equal(together, [model.predict(row[None])[0] for row in NEW])
    assert_array_equal(model.predict(dask.array.from_array(NEW, 50)).compute(), together)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("form", [np.float32, np.float64, sparse.csr_array])
def test_copies_share_a_label_and_predict_gives_it(metric, form):
    copied = np.repeat(np.arange(len(X)), [200, 20, *[1, 2] * 89])
    rows = form(X[copied])
    model = Leiden(resolution=20, metric=metric, min_cluster_size=1).fit(rows)
    assert len(set(zip(copied, model.labels_, strict=True))) == len(X)
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    assert_array_equal(model.predict(rows), model.labels_)


def test_a_table_of_a_few_distinct_rows_has_a_cluster_for_each():
    rows = np.repeat(np.eye(3), [20, 50, 30], axis=0)
    assert_array_equal(Leiden().fit_predict(rows), np.repeat([2, 0, 1], [20, 50, 30]))
    assert Leiden().fit(np.ones((40, 2))).n_clusters_ == 1
    with pytest.raises(ValueError, match="only 3 distinct rows"):
        Leiden(n_clusters=4).fit(rows)


@pytest.mark.parametrize("rows", [1, 2, 3, 9])
def test_a_table_too_small_to_split_is_one_cluster(rows):
    model = Leiden().fit(X[:rows])
    assert_array_equal(model.labels_, [0] * rows)
    assert_array_equal(model.predict(NEW[:2]), [0, 0])


def test_threads_change_nothing_and_the_seed_does():
    rows = blobs([13_000], 3, 0)[0]
    one, three = (Leiden(resolution=1, n_jobs=n).fit_predict(rows) for n in (1, 3))
    assert_array_equal(one, three)
    assert (one != Leiden(resolution=1, random_state=1).fit_predict(rows)).any()
    one, three = (Leiden(n_jobs=n).fit(rows[:2000]) for n in (1, 3))
    assert_array_equal(one.levels_, three.levels_)


def test_a_stored_model_predicts_the_same(tmp_path):
    frames = [pd.DataFrame(rows, columns=list("abcd")) for rows in (X, NEW)]
    model, file, buffers = Leiden(n_neighbors=5).fit(frames[0]), io.BytesIO(), []
    expected = model.predict(frames[1])
    nube.save(model, file)
    joblib.dump(model, tmp_path / "model")
    pickled = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    unaligned = [memoryview(b"x" + buffer.raw().tobytes())[1:] for buffer in buffers]
    for twin in [
        nube.load(io.BytesIO(file.getvalue())),
        joblib.load(tmp_path / "model", mmap_mode="r"),
        pickle.loads(pickled, buffers=unaligned),
    ]:
        assert_array_equal(twin.predict(frames[1]), expected)
        assert_array_equal(twin.levels_, model.levels_)


def test_a_changed_row_is_noticed():
    rows = X.copy()
    model = Leiden().fit(rows)
    rows[17] += 1
    with pytest.raises(ValueError, match="has been changed since, at row 17"):
        model.predict(NEW)


@pytest.mark.parametrize(
    "arguments",
    [
        *({"n_neighbors": 0}, {"resolution": -1}, {"resolution": "best"}, {"recall": 0}),
        *({"n_clusters": 2.5}, {"n_clusters": 2}, {"min_cluster_size": 0}, {"metric": "dice"}),
    ],
    ids=str,
)
def test_a_failed_fit_names_the_argument_and_changes_nothing(arguments):
    model = Leiden().fit(X)
    with pytest.raises(ValueError, match=next(iter(arguments))):
        model.set_params(**arguments).fit(X[::-1, :3])
    assert_array_equal(model.set_params(**Leiden().get_params()).predict(NEW), GROUPS)


def test_progress_goes_to_standard_error_when_asked_for(capsys):
    Leiden().fit(X)
    assert capsys.readouterr() == ("", "")
    Leiden(verbose=1).fit(X)
    out, err = capsys.readouterr()
    assert not out and f"resolutions  [{'#' * 30}]" in err and err.endswith("\n")
