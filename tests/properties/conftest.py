"""Tables that are drawn to be awkward, for the contract on numbers."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import strategies as st


@dataclass(frozen=True)
class Recipe:
    """What is done to a cloud of rows. Each float is a power of ten, and zero leaves it plain."""

    rows: int
    columns: int
    dtype: str
    seed: int
    scale: float
    offset: float
    huge_column: float
    clumps: float
    outlier: float
    has_copies: bool

    def table(self):
        random = np.random.default_rng(self.seed)
        X = random.normal(size=(self.rows, self.columns)) * np.linspace(1, 3, self.columns)
        X += (10**self.clumps - 1) * random.normal(size=(4, self.columns))[np.arange(len(X)) % 4]
        X[7] *= 10**self.outlier
        X += 10**self.offset - 1
        X[:, self.columns // 2] = (X[:, self.columns // 2] + 5) * 10**self.huge_column
        if self.has_copies:
            X[12::3] = X[np.arange(len(X[12::3])) % 4]
        X *= 10**self.scale
        # Variances must fit the type.
        fits = np.ptp(X, axis=0).min() > 1e-15 and np.abs(X).max() < 1e15
        return X.astype(self.dtype if fits else "f8")


def powers(least, most):
    return st.just(0.0) | st.floats(least, most)


@pytest.fixture(scope="session")
def recipes():
    return st.builds(
        Recipe,
        rows=st.integers(30, 200),
        columns=st.integers(2, 80),
        dtype=st.sampled_from(["f8", "f4"]),
        seed=st.integers(0, 2**32),
        scale=powers(-30, 30),
        offset=powers(0, 6),
        huge_column=powers(0, 18),
        clumps=powers(0, 4),
        outlier=powers(0, 4),
        has_copies=st.booleans(),
    )
