"""Algebra in pieces, between which Ctrl-C is heard."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nube import PCA, metrics
from nube._base import linalg
from nube.selection import SequentialSelector

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 30)) + RANDOM.normal(size=(200, 2)) @ RANDOM.normal(size=(2, 30))


def cut_small(monkeypatch):
    """Shrink the pieces, and return a list of the sides of the matrices that LAPACK gets."""
    for name, size in {"_QUICK_WORK": 2000, "_QUICK_SIDE": 10, "_PIVOT_SIDE": 8}.items():
        monkeypatch.setattr(linalg, name, size)
    sides = []
    for name in ("inv", "solve", "eigh", "eigvalsh"):

        def counted(matrix, *rest, call=getattr(np.linalg, name)):  # noqa: B008
            sides.append(len(matrix))
            return call(matrix, *rest)

        monkeypatch.setattr(np.linalg, name, counted)
    return sides


@pytest.mark.parametrize(
    "job",
    [
        lambda: metrics.kmo(X).per_column,
        lambda: metrics.bartlett_sphericity(X).statistic,
        lambda: PCA("parallel", rotation="varimax").fit(X).get_precision(),
        lambda: PCA(5, rotation="varimax").fit(X).components_,
        lambda: list(SequentialSelector(direction="backward").fit(X).scores_.values()),
    ],
)
def test_pieces_are_small_and_give_the_same_result(job, monkeypatch):
    whole = job()
    sides = cut_small(monkeypatch)
    assert_allclose(job(), whole, rtol=1e-10, atol=1e-13)
    assert max(sides, default=0) <= 10


def test_a_dependent_column_is_named_in_a_large_matrix_too(monkeypatch):
    cut_small(monkeypatch)
    with pytest.raises(ValueError, match="column 30 of X is a linear combination"):
        metrics.kmo(np.c_[X, X[:, :4].sum(axis=1)])
