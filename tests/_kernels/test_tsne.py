"""The repulsion against its definition."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from nube import _kernels
from nube._base.runtime import Run


@pytest.mark.parametrize("width", [1e-4, 3, 40, 300])
@pytest.mark.parametrize(("dimensions", "dof"), [(1, 1), (2, 1), (2, 0.5), (3, 2)])
def test_repulsion_is_close_to_the_exact_sum(width, dimensions, dof):
    Y = make_blobs(8000, dimensions, centers=15, random_state=0)[0] * width / 25
    Y = Y.astype(np.float32)
    q = 1 + cdist(Y[:300], Y, "sqeuclidean") / dof
    strength = q ** (-(dof + 3) / 2)
    expected = strength.sum(1)[:, None] * Y[:300] - strength @ Y
    exact = _kernels.tsne_repulsion(Y, dof, 0, Run())
    assert np.linalg.norm(exact.forces[:300] - expected) < 1e-5 * np.linalg.norm(expected)
    for angle, most in [(0.5, 0.02), (0.15, 0.003)]:
        estimate = _kernels.tsne_repulsion(Y, dof, angle, Run())
        assert np.linalg.norm(estimate.forces - exact.forces) < most * np.linalg.norm(exact.forces)
        assert estimate.normaliser == pytest.approx(exact.normaliser, rel=most / 10)
