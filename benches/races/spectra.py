"""The errors of variances and singular values, against NumPy's and SciPy's in float64."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, eigsh

from . import datasets


def _true_variances(X: Any, k: int) -> np.ndarray:
    n, d = X.shape
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        mean = X.mean(0)
        scatter = LinearOperator((d, d), lambda v: X.T @ (X @ v) - n * mean * (mean @ v))
        return np.sort(eigsh(scatter, k, return_eigenvectors=False))[::-1] / (n - 1)
    X = X.astype(np.float64)
    X -= X.mean(0)
    if k == min(n, d):  # The smallest variances are below what a covariance resolves.
        return np.linalg.svd(X, compute_uv=False) ** 2 / (n - 1)
    return np.linalg.eigvalsh(X.T @ X if n >= d else X @ X.T)[::-1][:k] / (n - 1)


def variance_error(data: str, k: int, variances: np.ndarray) -> dict[str, float]:
    true = datasets.cached(f"{data}-variances{k}", lambda: _true_variances(datasets.load(data), k))
    return {"worst error": float(np.abs(variances / true - 1).max())}


def singular_value_error(data: str, k: int, values: np.ndarray) -> dict[str, float]:
    def exact() -> np.ndarray:
        X = aslinearoperator(datasets.load(data).astype(np.float64))
        return np.sort(eigsh(X.T @ X, k, return_eigenvectors=False))[::-1] ** 0.5

    true = datasets.cached(f"{data}-singular{k}", exact)
    return {"worst error": float(np.abs(values / true - 1).max())}
