"""HierarchicalKMeans has one level up to 256 centres, and two above."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

import nube
from nube import HierarchicalKMeans, KMeans, MiniBatchKMeans

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
levels = pytest.mark.parametrize("k", [40, 300])
metrics = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


def normal(rows, columns=6, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def uneven(rows, columns=6):
    """Clumps of equal counts, the widest of which is a hundred times as wide as the narrowest."""
    clumps = np.arange(rows) % 10
    widths = np.geomspace(0.01, 1, 10)[clumps, None]
    return 3 * normal(10, columns, 1)[clumps] + widths * normal(rows, columns)


def copies(distinct, rows):
    """Most of the distinct rows come once, and a few fill the table."""
    random = np.random.default_rng(0)
    picks = np.append(np.arange(distinct), random.zipf(2, rows - distinct) % distinct)
    return normal(distinct)[random.permutation(picks)]


def words(rows):
    X = sparse.random(rows, 80, density=0.08, format="csr", random_state=0)
    return sparse.hstack([X, sparse.csr_matrix((rows, 100))], format="csr")


def costs_of(X, model):
    X = X.toarray() if sparse.issparse(X) else X.astype(float)
    if model.metric == "cosine":
        return 1 - normalize(X) @ normalize(model.cluster_centers_.astype(float)).T
    return cdist(X, model.cluster_centers_, "sqeuclidean")


def checked_fit(X, k, weights=None, **options):
    """Fit with and without labels, and check all that every fit promises."""
    model, bare = (
        HierarchicalKMeans(k, compute_labels=labels, random_state=0, n_jobs=threads, **options)
        for labels, threads in ((True, 1), (False, 4))
    )
    model.fit(X, sample_weight=weights), bare.fit(X, sample_weight=weights)
    assert model.cluster_centers_.shape == (k, X.shape[1])
    assert_array_equal(bare.cluster_centers_, model.cluster_centers_, strict=True)
    costs, weights = costs_of(X, model), np.ones(X.shape[0]) if weights is None else weights
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert np.bincount(costs.argmin(axis=1), weights, minlength=k).all()
    assert_allclose(model.inertia_, weights @ costs.min(axis=1), rtol=1e-6, atol=1e-9)
    return model


def imbalance(labels, weights=None):
    shares = np.bincount(labels, weights)
    return len(shares) * (shares**2).sum() / shares.sum() ** 2


TABLES = {
    "uneven density": lambda k: uneven(4000),
    "long rows": lambda k: uneven(1500, 130).astype(np.float32),
    "one column": lambda k: normal(2000, 1),
    "heavy copies": lambda k: copies(3 * k, 4000),
    "one distinct row to spare": lambda k: copies(k + 1, 4000),
    "no distinct row to spare": lambda k: copies(k, 4000),
    "one row to spare": lambda k: normal(k + 1),
    "no row to spare": lambda k: normal(k),
    "far tight clumps": lambda k: 1e6 * normal(5)[np.arange(3000) % 5] + 1e-3 * normal(3000),
    "a far row": lambda k: np.vstack([normal(2000), np.full(6, 1e9)]),
    "a large offset": lambda k: normal(3000) + 1e12,
    "an offset that float32 rounds": lambda k: (normal(3000) + 3e6).astype(np.float32),
    "a lattice": lambda k: np.random.default_rng(0).integers(0, 3, (3000, 6)).astype(np.float32),
    "sparse": lambda k: words(2000),
}


@levels
@pytest.mark.parametrize("table", TABLES)
def test_every_centre_is_the_nearest_to_some_row(table, k):
    checked_fit(TABLES[table](k), k)


@pytest.mark.parametrize("k", [1, 2, 256, 257])
def test_the_ends_of_each_level(k):
    checked_fit(normal(1500), k)


@pytest.mark.parametrize(("k", "rows"), [(40, 100_000), (260, 200_000)])
def test_distinct_rows_that_the_sample_misses_get_their_centres(k, rows):
    X = copies(k, rows).astype(np.float32)
    model = HierarchicalKMeans(k, compute_labels=False, random_state=0).fit(X)
    assert len(set(costs_of(normal(k).astype(np.float32), model).argmin(axis=1))) == k


@levels
@pytest.mark.parametrize("labels", [True, False])
def test_too_few_distinct_rows_each_get_a_centre_and_a_warning(k, labels):
    X = copies(k - 5, 2000)
    with pytest.warns(ConvergenceWarning, match=f"Only {k - 5} of the n_clusters={k}"):
        model = HierarchicalKMeans(k, compute_labels=labels, random_state=0).fit(X)
    assert model.cluster_centers_.shape == (k, 6)
    assert np.isfinite(model.cluster_centers_).all()
    assert_allclose(costs_of(X, model).min(axis=1), 0, atol=1e-20)


@levels
@metrics
def test_rows_of_weight_zero_have_no_say(k, metric):
    X, weights = np.abs(normal(3000)), np.random.default_rng(0).integers(0, 3, 3000) / 2
    X[weights == 0] *= -1e3
    model = checked_fit(X, k, weights, metric=metric)
    assert (model.cluster_centers_ > 0).all()


@levels
def test_just_enough_rows_with_weight_each_get_a_list(k):
    X, weights = normal(3000), np.zeros(3000)
    weights[: 7 * k : 7] = np.geomspace(1e-6, 1e6, k)
    assert len(set(checked_fit(X, k, weights).labels_[weights > 0])) == k


@levels
def test_weights_count_towards_the_lengths_of_lists(k):
    X = normal(6000)
    weights = np.where(X[:, 0] > 0, 5.0, 1.0)
    plain = HierarchicalKMeans(k, random_state=0).fit(X).labels_
    weighted = checked_fit(X, k, weights).labels_
    assert imbalance(weighted, weights) - 1 < (imbalance(plain, weights) - 1) / 2


@levels
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_cosine_ignores_lengths_and_rows_of_zeros(k, form):
    X = normal(3000) * np.exp(3 * normal(3000, 1, 1))
    X[::3] = 0
    model = checked_fit(form(X), k, metric="cosine")
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1, rtol=1e-6)
    assert len(set(model.labels_[X.any(axis=1)])) == k
    assert imbalance(model.labels_[X.any(axis=1)]) < 1.3


@levels
@metrics
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_a_read_only_mapped_file_gives_what_its_copy_gives(k, metric, dtype, tmp_path):
    np.save(tmp_path / "rows.npy", (20 * normal(2000, 24)).astype(dtype))
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    model = checked_fit(X, k, metric=metric)
    copy = X.astype(np.float32 if dtype == np.float32 else np.float64)
    expected = HierarchicalKMeans(k, metric=metric, random_state=0).fit(copy).cluster_centers_
    assert model.cluster_centers_.dtype == copy.dtype
    assert_allclose(model.cluster_centers_, expected, atol=1e-10)


@levels
def test_lists_are_far_more_even_than_those_of_the_least_error(k):
    X = uneven(12_000)
    ours, theirs = (
        imbalance(kind(k, random_state=0).fit(X).labels_) for kind in (HierarchicalKMeans, KMeans)
    )
    assert ours < 1.3 and theirs > 2.5


@levels
def test_on_even_density_the_error_is_near_that_of_k_means(k):
    X = np.random.default_rng(0).random((8000, 6))
    ours, theirs = (kind(k, random_state=0).fit(X) for kind in (HierarchicalKMeans, KMeans))
    assert ours.inertia_ < 1.15 * theirs.inertia_


@metrics
@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize(("k", "rows"), [(3, 30), (300, 2000), (3, 200_000)])
def test_nan_is_named_and_the_earlier_fit_survives(k, rows, labels, metric):
    X = normal(rows, 3)
    model = HierarchicalKMeans(2, metric=metric, compute_labels=labels).fit(X[:20, :2])
    before = pickle.dumps(model.set_params(n_clusters=k))
    X[rows - 7, 2] = np.nan
    with pytest.raises(ValueError, match=f"NaN at row {rows - 7}, column 2"):
        model.fit(X)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 11}, "n_samples=10 should be >= n_clusters=11"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"metric": "inner"}, "metric must be one of"),
        ({"compute_labels": "no"}, "compute_labels must be one of"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalKMeans(**options).fit(normal(10))


@pytest.mark.parametrize("kind", [HierarchicalKMeans, MiniBatchKMeans])
def test_a_model_without_labels_drops_the_old_ones_and_still_serves(kind, tmp_path):
    X, weights = normal(500), np.arange(500.0)
    model = kind(5, random_state=0).fit(X, sample_weight=weights)
    labels, centres = model.labels_, model.cluster_centers_
    model.set_params(compute_labels=False)
    assert_array_equal(model.fit_predict(X, sample_weight=weights), labels, strict=True)
    nube.save(model.align_to(centres[::-1]), tmp_path / "model.nube")
    for each in (model, nube.load(tmp_path / "model.nube"), pickle.loads(pickle.dumps(model))):
        assert not hasattr(each, "labels_")
        assert hasattr(each, "inertia_") == (kind is MiniBatchKMeans)
        assert_array_equal(each.predict(X), 4 - labels)


def test_progress_is_shown_only_on_request(capfd):
    HierarchicalKMeans(300).fit(normal(2000))
    assert capfd.readouterr() == ("", "")
    HierarchicalKMeans(300, verbose=1).fit(normal(2000))
    assert "lists" in capfd.readouterr().err
