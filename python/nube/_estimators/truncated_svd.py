"""The truncated singular value decomposition: PCA's solvers, without the centring."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._base.arguments import Seed, check_choice, check_count, check_number, repeatable_seed
from .._base.estimator import all_or_nothing
from .._base.inherited import TypedOutput
from .._base.public import public
from .._base.runtime import Run
from .._base.types import Integer, Number, Self, TableLike
from .._data.features import new_matrix, training_matrix
from .._data.matrix import column_names, result_type
from .._io.schema import Schema, StoredEstimator
from .._kernels import Floats, Matrix, PcaOptions, SingularAxes
from .base import MatrixTransformer
from .pca.base import as_scores, check_unused_arguments
from .pca.fit import variances_as

# Far more exact than scikit-learn's "randomized". Full precision would take twice the time.
_RANDOMIZED_TOLERANCE = 1e-8


@public("nube")
class TruncatedSVD(TypedOutput, MatrixTransformer, StoredEstimator):
    """The leading singular vectors of a table that is not centred: latent semantic analysis.

    Parameters
    ----------
    n_components : int, default=2
        At most the number of columns. A table with fewer rows than this gives one for each row.
    algorithm : {"randomized", "arpack"}, default="randomized"
        Both run the quickest of PCA's solvers for the table's shape, to convergence.
    n_iter, n_oversamples, power_iteration_normalizer
        Accepted as in scikit-learn. They have no effect, since Lanczos stops on its residual.
    random_state : int, RandomState, Generator or None, default=None
        Seeds Lanczos. None acts as 0, so that a fit is repeatable.
    tol : float, default=0.0
        The relative residual at which Lanczos stops. Zero means 1e-8, or 1e-13 with "arpack", or
        1e-5 for float32.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.
    verbose : int, default=0
        Show the progress of `fit`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The right singular vectors, each with its largest entry positive.
    singular_values_ : ndarray of shape (n_components,)
        In descending order; zero past the rank.
    explained_variance_ : ndarray of shape (n_components,)
        The variance of each score, dividing by n_samples. It need not descend.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Its share of the columns' total variance, or zero if they have none.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names that are all strings.

    Examples
    --------
    >>> from nube import TruncatedSVD
    >>> TruncatedSVD(1).fit_transform([[3, 4], [6, 8]]).round(6)
    array([[ 5.],
           [10.]])
    """

    _schema = Schema(
        "components_", "singular_values_", "explained_variance_", "explained_variance_ratio_"
    )
    if TYPE_CHECKING:
        _with_pandas: "PandasTruncatedSVD"
        _with_polars: "PolarsTruncatedSVD"

    components_: Floats
    singular_values_: Floats
    explained_variance_: Floats
    explained_variance_ratio_: Floats

    def __init__(
        self,
        n_components: Integer = 2,
        *,
        algorithm: str = "randomized",
        n_iter: Integer = 5,
        n_oversamples: Integer = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
        tol: Number = 0.0,
        n_jobs: Integer | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            self._fit_rows(X)
        return self

    def fit_transform(self, X: TableLike, y: object = None) -> Floats:
        """Do as `fit` does, and return the rows' scores, of shape (n_samples, n_components).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        with all_or_nothing(self):
            return self._scores(self._fit_rows(X))

    def transform(self, X: TableLike) -> Floats:
        """Return the rows' scores, `X @ components_.T`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            float32 if X is, and otherwise float64.
        """
        return self._scores(new_matrix(self, X, narrow=True))

    def inverse_transform(self, X: TableLike) -> Floats:
        """Return the rows that scores stand for, `X @ components_`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)
            Scores, such as `transform` gives.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Dense, and float32 if X is.
        """
        check_is_fitted(self)
        scores = as_scores(self, X, len(self.components_))
        with Run(self.n_jobs, names=column_names(X)) as run:
            axes = np.asarray(self.components_, np.float64)
            return _kernels.reconstruct(scores, np.zeros(axes.shape[1]), axes, run)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _fit_rows(self, X: TableLike) -> Matrix:
        wanted = check_count("n_components", self.n_components)
        tolerance = check_number("tol", self.tol)
        check_choice("algorithm", self.algorithm, ("randomized", "arpack"))
        check_count("n_iter", self.n_iter, least=0)
        check_unused_arguments(self)
        matrix = training_matrix(self, X, narrow=True)
        rows, columns = matrix.shape
        if wanted > columns:
            raise ValueError(f"n_components={wanted} is more than X has: n_features={columns}")
        seed = repeatable_seed(self.random_state)
        if not tolerance and self.algorithm == "randomized" and result_type(matrix) == np.float64:
            tolerance = _RANDOMIZED_TOLERANCE
        options = PcaOptions(min(wanted, rows), tolerance=tolerance or None, seed=seed)
        with self._run(self.verbose) as run:
            self._store(_kernels.truncated_svd(matrix, options, run))
        return matrix

    def _store(self, svd: SingularAxes) -> None:
        dtype = svd.axes.dtype
        if svd.singular_values[0] > float(np.finfo(dtype).max):
            raise ValueError(
                f"X has a singular value that {dtype} cannot hold. Change the units of X."
            )
        # A variance that is only the input's rounding may underflow.
        matter = svd.deviations > float(np.finfo(dtype).eps) * svd.singular_values[0]
        self.components_ = svd.axes
        self.singular_values_ = svd.singular_values.astype(dtype)
        self.explained_variance_ = variances_as(dtype, svd.deviations, matter)
        shares = (svd.deviations / (svd.total_deviation or np.inf)) ** 2
        self.explained_variance_ratio_ = shares.astype(dtype)

    def _scores(self, matrix: Matrix) -> Floats:
        with self._run() as run:
            return _kernels.project_uncentred(matrix, self.components_, run)


if TYPE_CHECKING:
    from .._base.inherited import GivesPandas, GivesPolars

    class PandasTruncatedSVD(GivesPandas, TruncatedSVD): ...  # type: ignore[misc, unused-ignore]

    class PolarsTruncatedSVD(GivesPolars, TruncatedSVD): ...  # type: ignore[misc]
