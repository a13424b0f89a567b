"""Whether a table's columns have enough in common for PCA or factor analysis."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from .. import _kernels
from .._base import linalg
from .._base.public import public
from .._base.rounding import constant_columns
from .._base.runtime import Run
from .._base.types import Integer, TableLike
from .._data.matrix import as_matrix, column_names
from .._kernels import Doubles

# A correlation matrix with an eigenvalue below this share of the largest counts as singular.
_SINGULAR = 1e-12


@public("nube.metrics")
class Adequacy(NamedTuple):
    overall: float
    per_column: Doubles


@public("nube.metrics")
class Sphericity(NamedTuple):
    statistic: float
    pvalue: float
    df: int


def kmo(X: TableLike, *, n_jobs: Integer | None = None) -> Adequacy:
    """Return the Kaiser-Meyer-Olkin measure of sampling adequacy.

    It compares the columns' correlations with their partial correlations. Near one, columns share
    their variance widely; at about 0.5 or below, they are related in pairs at best.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The table whose columns' correlations are judged.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.

    Returns
    -------
    overall : float
    per_column : ndarray of shape (n_features,)
        A column that correlates with no other gets 0.5, the limit as correlations vanish.
    """
    correlations, _, _ = _correlations(X, n_jobs)
    inverse = linalg.inverse(correlations)
    roots = np.sqrt(inverse.diagonal())
    others = ~np.eye(len(roots), dtype=bool)
    plain = (correlations**2).sum(axis=1, where=others)
    both = plain + ((inverse / roots / roots[:, None]) ** 2).sum(axis=1, where=others)
    per_column = np.divide(plain, both, out=np.full(len(roots), 0.5), where=both > 0)
    return Adequacy(float(plain.sum() / both.sum()) if both.any() else 0.5, per_column)


def bartlett_sphericity(X: TableLike, *, n_jobs: Integer | None = None) -> Sphericity:
    """Test the hypothesis that the columns are uncorrelated, assuming that they are normal.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The table whose columns' correlations are judged.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.

    Returns
    -------
    statistic : float
        Bartlett's chi-squared.
    pvalue : float
        A small one says that there is some correlation for PCA to find.
    df : int
    """
    _, eigenvalues, rows = _correlations(X, n_jobs)
    columns = len(eigenvalues)
    statistic = max(0.0, -(rows - 1 - (2 * columns + 5) / 6) * float(np.log(eigenvalues).sum()))
    freedom = columns * (columns - 1) // 2
    return Sphericity(statistic, float(chdtrc(freedom, statistic)), freedom)


def _correlations(X: Any, n_jobs: Integer | None) -> tuple[Doubles, Doubles, int]:
    """Return a correlation matrix that has an inverse, its eigenvalues and the number of rows."""
    matrix, names = as_matrix(X), column_names(X)
    rows, columns = matrix.shape
    if not 2 <= columns < rows:
        raise ValueError(
            f"X needs at least 2 columns, and more rows than columns; its shape is {matrix.shape}"
        )
    with Run(n_jobs, names=names) as run:
        _kernels.check_finite(matrix, run)
        constant = constant_columns(_kernels.column_statistics(matrix, None, run), matrix.dtype)
        correlations = _kernels.correlations(matrix, run)

    def label(column: np.intp) -> str:
        return f"column {column}" + (f" ({names[column]!r})" if names else "")

    constant |= np.isnan(correlations.diagonal())
    if constant.any():
        raise ValueError(
            f"{label(constant.argmax())} of X is constant, so it has no correlations. "
            "Drop it (nube.selection.VarianceFilter)."
        )
    eigenvalues = linalg.eigenvalues(correlations)
    if eigenvalues[-1] < _SINGULAR * eigenvalues[0]:
        null_vector = linalg.eigenpairs(correlations)[1][-1]
        raise ValueError(
            f"{label(np.abs(null_vector).argmax())} of X is a linear combination of others, so "
            "the correlation matrix is singular. Drop one of the columns involved."
        )
    return correlations, eigenvalues, rows
