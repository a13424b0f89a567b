"""Editing a public attribute in place must not reach the state that the methods compute from."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from nube import PCA, TSNE, IncrementalPCA, MiniBatchKMeans

X = np.random.default_rng(0).normal(size=(40, 4))
ROW_METHODS = "transform score_samples hotelling_t2 spe row_cos2 row_contributions svd"
MODEL_METHODS = "get_covariance get_precision hotelling_t2_limit spe_limit formula"
READ_OUTS = "loadings_ column_correlations_ column_cos2_ column_contributions_"


def scribble(model):
    for name, value in vars(model).items():
        if name.endswith("_") and isinstance(value, np.ndarray):
            value[...] = 7


def results(pca, rows):
    found = {name: getattr(pca, name)(rows) for name in ROW_METHODS.split()}
    found |= {name: getattr(pca, name)() for name in MODEL_METHODS.split()}
    found |= {name: getattr(pca, name) for name in READ_OUTS.split()}
    return found | {"rows": pca.inverse_transform(rows[:, :2]), "summary": vars(pca.summary())}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("options", [{}, {"scale": True, "whiten": True}, {"rotation": "varimax"}])
@pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
def test_no_method_of_a_pca_reads_its_attributes(kind, options, dtype):
    rows = X.astype(dtype)
    pca = kind(2, **options).fit(rows)
    found = results(pca, rows)
    expected = copy.deepcopy(found)
    scribble(pca)
    for array in [*found.values(), *found["svd"]]:
        if isinstance(array, np.ndarray):
            array[...] = 7
    assert_equal(results(pca, rows), expected)


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (IncrementalPCA(2), X),
        (IncrementalPCA(2), np.tile(X, 520)),
        (MiniBatchKMeans(3, random_state=0), X),
    ],
)
def test_the_next_batch_starts_from_private_state(model, rows):
    twin = copy.deepcopy(model.partial_fit(rows[:20]))
    scribble(model)
    model.partial_fit(rows[20:])
    assert_array_equal(model.transform(rows), twin.partial_fit(rows[20:]).transform(rows))


def test_a_map_places_rows_and_resumes_from_private_state():
    model = TSNE(perplexity=5, max_iter=20).fit(X.astype(np.float32))
    twin = copy.deepcopy(model)
    scribble(model)
    assert_array_equal(model.transform(X + 0.1), twin.transform(X + 0.1))
    assert_array_equal(model.resume(5).embedding_, twin.resume(5).embedding_)
