"""Principal component analysis of rows that come in batches."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ... import _kernels
from ..._base.arguments import check_count
from ..._base.estimator import all_or_nothing
from ..._base.inherited import TypedOutput
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, Number, Self, TableLike
from ..._data.features import new_matrix, training_matrix
from ..._data.matrix import as_weights, result_type
from ..._kernels import Doubles, Floats, Matrix, Moments, PcaOptions
from .count import check_request
from .estimator import BasePCA
from .fit import variances_as
from .rest import rest_from_spectrum
from .schema import INCREMENTAL_SCHEMA
from .sketch import Sketch, updated
from .solve import Request, solve_moments
from .spectrum import Sample

# The moments of this many columns take 32 MiB.
_MOST_EXACT_COLUMNS = 2048


@public("nube")
class IncrementalPCA(TypedOutput, BasePCA):
    """PCA that learns from one batch at a time, in memory that does not grow with the rows.

    Up to 2,048 columns it merges the batches' moments, and equals one fit to all the rows. A
    wider table gets a truncated update, which is approximate: only twice the components asked
    for, plus ten, are carried from one batch to the next.

    It has the attributes and read-outs of `PCA`, beside those below.

    Parameters
    ----------
    n_components : int, float, {"mle", "kaiser", "parallel"} or None, default=None
        As in `PCA`. Past 2,048 columns it must be a count, or None for all the first batch has.
    whiten, copy, scale, rotation, n_jobs, verbose
        As in `PCA`.
    batch_size : int or None, default=None
        Has no effect: `fit` reads X in place, a block at a time, even if it is memory-mapped.

    Attributes
    ----------
    n_samples_seen_ : int
        How many rows all the batches had.
    var_ : ndarray of shape (n_features,)
        Each column's variance, with n as the denominator.
    batch_size_ : int
        `batch_size`, or five times the number of columns.
    """

    _schema = INCREMENTAL_SCHEMA
    if TYPE_CHECKING:
        _with_pandas: "PandasIncrementalPCA"
        _with_polars: "PolarsIncrementalPCA"
    n_samples_seen_: int
    var_: Floats
    batch_size_: int
    _moments: Moments | None
    _sketch: Sketch | None

    def __init__(
        self,
        n_components: Number | str | None = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: Integer | None = None,
        scale: bool = False,
        rotation: str | None = None,
        n_jobs: Integer | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.scale = scale
        self.rotation = rotation
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: TableLike, y: object = None, *, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Forget earlier batches, and fit to X.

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
            matrix = training_matrix(self, X, narrow=True)
            self._moments = self._sketch = None
            self._rows = self.n_samples_seen_ = 0
            self._add(matrix, sample_weight, result_type(matrix))
        return self

    if TYPE_CHECKING:

        def fit_transform(
            self, X: TableLike, y: object = None, *, sample_weight: ArrayLike | None = None
        ) -> Floats: ...

    def partial_fit(
        self,
        X: TableLike,
        y: object = None,
        check_input: bool = True,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch. One that is refused leaves the model as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The first batch needs at least two rows, and `n_components`; later ones need one.
        y, check_input : ignored
            Accepted for scikit-learn's sake. X is always checked.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequencies: a row of weight three counts as three rows.

        Returns
        -------
        self
        """
        if not hasattr(self, "components_"):
            return self.fit(X, sample_weight=sample_weight)
        with all_or_nothing(self):
            self._add(new_matrix(self, X, narrow=True), sample_weight, self._fit.dtype)
        return self

    def _add(self, X: Matrix, sample_weight: ArrayLike | None, dtype: np.dtype) -> None:
        self._check_arguments()
        rows, columns = X.shape
        size = 5 * columns if self.batch_size is None else self.batch_size
        self.batch_size_ = check_count("batch_size", size)
        weights = as_weights(sample_weight, rows)
        if self._sketch is not None and self._sketch.is_truncated(self._rows):
            self._check_arguments_unchanged()
        self._rows += Sample.of(X, weights).rows
        add = self._merge if columns <= _MOST_EXACT_COLUMNS else self._truncate
        with self._run(self.verbose) as run:
            add(X, weights, dtype, run)
        self.n_samples_ = self.n_samples_seen_ = self.n_samples_seen_ + rows
        deviations = self._fit.column_deviations * np.sqrt(1 - 1 / self._fit.weight)
        self.var_ = variances_as(np.float64, deviations)

    def _check_arguments_unchanged(self) -> None:
        count, scaled = self._fit.count, self._fit.scaled
        if isinstance(self.n_components, Integral) and int(self.n_components) > count:
            change = f"n_components cannot rise from {count} to {self.n_components}"
        elif bool(self.scale) != scaled:
            change = f"scale cannot change from {scaled}"
        else:
            return
        raise ValueError(
            f"{change} between batches: with more than {_MOST_EXACT_COLUMNS} columns, only the "
            "leading components of the earlier rows are kept. Start again with fit."
        )

    def _merge(self, X: Matrix, weights: Doubles | None, dtype: np.dtype, run: Run) -> None:
        earlier, batch = self._moments, _kernels.moments(X, weights, run)
        self._moments = batch if earlier is None else _kernels.merge_moments(earlier, batch)
        sample = Sample(self._moments.weight, self._rows, dtype)
        request = Request(self.n_components, bool(self.scale))
        self._store(*solve_moments(self._moments, sample, request, run))

    def _truncate(self, X: Matrix, weights: Doubles | None, dtype: np.dtype, run: Run) -> None:
        request = self.n_components
        if request is None and self._sketch is not None:
            request = self._fit.count
        count = check_request(request, self._rows, X.shape[1])
        if not isinstance(count, int):
            raise ValueError(
                f"n_components must be a count when X has more than {_MOST_EXACT_COLUMNS} "
                f"columns; got {request!r}"
            )
        carried = min(2 * count + 10, self._rows, X.shape[1])
        options = PcaOptions(carried, bool(self.scale))
        self._sketch, spectrum = updated(self._sketch, X, weights, options, self._rows, dtype, run)
        self._store(spectrum.leading(count), rest_from_spectrum(spectrum, count))


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasIncrementalPCA(GivesPandas, IncrementalPCA): ...  # type: ignore[misc, unused-ignore]

    class PolarsIncrementalPCA(GivesPolars, IncrementalPCA): ...  # type: ignore[misc]
