"""Principal component analysis."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags

from ... import _kernels
from ..._base.arguments import Seed, as_number, check_choice, check_count, repeatable_seed
from ..._base.estimator import all_or_nothing
from ..._base.inherited import TypedOutput
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, Number, Self, TableLike
from ..._data.features import input_names, training_matrix
from ..._data.matrix import as_weights, result_type
from ..._kernels import Floats, Matrix, Solver
from .base import check_unused_arguments
from .density import Density
from .imputation import Imputer, fit_imputer
from .readouts import Readouts
from .schema import PCA_SCHEMA
from .solve import Request, solve_rows

_SOLVERS: dict[str, Solver] = {
    "auto": "auto",
    "covariance_eigh": "covariance",
    "gram": "gram",
    "full": "full",
    "arpack": "iterative",
    "randomized": "iterative",
}


class BasePCA(Readouts, Density):
    """All that a PCA estimator has but its way of fitting."""


@public("nube")
class PCA(TypedOutput, BasePCA):
    """Principal component analysis: the directions in which a table varies most.

    Parameters
    ----------
    n_components : int, float, {"mle", "kaiser", "parallel"} or None, default=None
        A count; a share of the variance to pass, between 0 and 1; Minka's estimate; those that
        vary more than the average column; or those that beat chance (Horn's parallel analysis).
        None keeps min(n_samples, n_features).
    copy : bool, default=True
        Has no effect: X is never written to.
    whiten : bool, default=False
        Give the scores unit variance. A component within the input's rounding scores zero.
    svd_solver : {"auto", "covariance_eigh", "gram", "full", "arpack", "randomized"}, default="auto"
        "auto" runs the quickest for the table's shape. "arpack" and "randomized" both name block
        Lanczos. Each makes a second pass for variances that are tiny beside the first.
    tol : float, default=0.0
        The relative residual at which Lanczos stops. Zero means 1e-13, or 1e-5 for float32.
    iterated_power, n_oversamples, power_iteration_normalizer
        Accepted as in scikit-learn. They have no effect, since Lanczos stops on its residual.
    random_state : int, RandomState, Generator or None, default=None
        Seeds Lanczos and parallel analysis. None acts as 0, so that a fit is repeatable.
    scale : bool, default=False
        Divide each column by its standard deviation (with n - 1), as R's `prcomp` does.
    rotation : {"varimax"} or None, default=None
        Turn the kept components so that each loads on few columns. Scores stay uncorrelated.
    missing : {"error", "impute"}, default="error"
        With "impute", NaN is a gap, which `fit` and every method fill by regularised iterative PCA.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.
    verbose : int, default=0
        Show the progress of `fit`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Unit vectors, each with its largest entry positive; orthogonal unless rotated.
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        The variance of each score, and its share of the total.
    singular_values_ : ndarray of shape (n_components,)
        Those of the centred (and scaled) table, one for each component.
    mean_ : ndarray of shape (n_features,)
        Each column's mean.
    scale_ : ndarray of shape (n_features,) or None
        What each column is divided by, with `scale=True`; one for a constant column.
    noise_variance_ : float
        The mean variance of the components left out.
    loadings_, column_correlations_, column_cos2_, column_contributions_ : ndarray
        Each of shape (n_features, n_components). `summary()` gives them with names.
    n_components_, n_samples_, n_features_in_ : int
        How many components were kept, and how many rows and columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names that are all strings.

    Examples
    --------
    >>> from nube import PCA
    >>> PCA(1).fit([[1, 2], [4, 6], [7, 10]]).formula(0)
    'PC1 = 0.6·(x0 - 4) + 0.8·(x1 - 6)'
    """

    _schema = PCA_SCHEMA
    _imputer: Imputer | None = None
    if TYPE_CHECKING:
        _with_pandas: "PandasPCA"
        _with_polars: "PolarsPCA"

    def __init__(
        self,
        n_components: Number | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: Number = 0.0,
        iterated_power: Integer | str = "auto",
        n_oversamples: Integer = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
        scale: bool = False,
        rotation: str | None = None,
        missing: str = "error",
        n_jobs: Integer | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.scale = scale
        self.rotation = rotation
        self.missing = missing
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: TableLike, y: object = None, *, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the components.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequencies: a row of weight three counts as three rows.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            self._fit_rows(X, sample_weight)
        return self

    def fit_transform(
        self, X: TableLike, y: object = None, *, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Do as `fit` does, and return the rows' scores, of shape (n_samples, n_components).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        with all_or_nothing(self):
            matrix = self._fit_rows(X, sample_weight)
            with self._run() as run:
                return self._fit.scores(matrix, run)

    def impute(self, X: TableLike) -> Floats:
        """Return a copy of X with its gaps filled from the components. Needs `missing="impute"`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The fitted rows or new ones, with NaN for a gap. An empty row gets the means.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        self._checked_fit()
        if self._imputer is None:
            raise ValueError("impute needs a PCA that was fitted with missing='impute'")
        rows = self._new_rows(X)
        if sparse.issparse(rows):
            raise TypeError("X is sparse, but impute fills only dense X")
        with self._run() as run:
            _kernels.check_finite(rows, run)
        return np.array(rows, result_type(rows))

    def _new_rows(self, X: Any) -> Matrix:
        rows = super()._new_rows(X)
        if self._imputer is None:
            return rows
        with self._run() as run:
            return self._imputer.filled(rows, run)

    def _fit_rows(self, X: Any, sample_weight: ArrayLike | None) -> Matrix:
        self._check_arguments()
        matrix = training_matrix(self, X, narrow=True)
        weights = as_weights(sample_weight, matrix.shape[0])
        request = Request(
            self.n_components,
            bool(self.scale),
            _SOLVERS[self.svd_solver],
            tolerance=float(self.tol) or None,
            seed=repeatable_seed(self.random_state),
        )
        with self._run(self.verbose) as run:
            self.__dict__.pop("_imputer", None)
            if self.missing == "impute":
                quiet = Run(self.n_jobs)
                self._imputer = fit_imputer(matrix, weights, request, input_names(self), quiet)
                matrix = self._imputer.filled(matrix, quiet)
            self._store(*solve_rows(matrix, weights, request, run))
        self.n_samples_ = matrix.shape[0]
        return matrix

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_choice("svd_solver", self.svd_solver, _SOLVERS)
        check_choice("missing", self.missing, ("error", "impute"))
        as_number("tol", self.tol)
        if not (isinstance(self.iterated_power, str) and self.iterated_power == "auto"):
            check_count("iterated_power", self.iterated_power, least=0)
        check_unused_arguments(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.svd_solver != "gram"
        tags.input_tags.allow_nan = self.missing == "impute"
        return tags


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasPCA(GivesPandas, PCA): ...  # type: ignore[misc, unused-ignore]

    class PolarsPCA(GivesPolars, PCA): ...  # type: ignore[misc]
