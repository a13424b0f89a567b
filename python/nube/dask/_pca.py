"""PCA for a Dask collection."""

# The inherited methods are typed to return an ndarray, and these return a Dask array.
# mypy: disable-error-code="assignment, override"

from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import dask
import dask.array as da

from .. import _kernels
from .._base.estimator import all_or_nothing
from .._base.types import DaskCollection, DenseLike, Integer, Number, Self, Sparse, Weights
from .._estimators.pca import BasePCA
from .._estimators.pca.schema import PCA_SCHEMA
from .._estimators.pca.solve import Request, solve_moments
from .._estimators.pca.spectrum import Sample
from .._kernels import Doubles, Floats, Moments
from ._blocks import Block, Blocks
from ._lazy import LazyMethod, lazy, map_rows


# set_output would gather the result into one data frame, so it is turned off.
class PCA(BasePCA, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """PCA of a Dask array or data frame, from the blocks' merged moments, in one pass.

    It has the attributes and read-outs of `nube.PCA`. Those with a result for each row return a
    Dask array for a Dask collection, and an ndarray for a table in memory. Each block's moments
    are a matrix of shape (n_features, n_features), which suits up to a few thousand columns.

    Parameters
    ----------
    n_components, copy, whiten, scale, rotation, verbose
        As in `nube.PCA`.
    n_jobs : int or None, default=1
        Threads for each block. Dask already runs several blocks at once.
    """

    _schema = PCA_SCHEMA

    def __init__(
        self,
        n_components: Number | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        scale: bool = False,
        rotation: str | None = None,
        n_jobs: Integer | None = 1,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.scale = scale
        self.rotation = rotation
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: DaskCollection, y: object = None, *, sample_weight: Weights = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features), or a column of vectors
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : Dask array, Dask series or array-like of shape (n_samples,), default=None
            Frequencies: a row of weight three counts as three rows.
        """
        self._check_arguments()
        with all_or_nothing(self):
            blocks = Blocks(self, X, sample_weight)
            total = blocks.reduce(_summarise, _merge)
            sample = Sample(total.moments.weight, total.counted_rows, blocks.dtype)
            request = Request(self.n_components, bool(self.scale))
            with self._run(self.verbose) as run:
                self._store(*solve_moments(total.moments, sample, request, run))
            self.n_samples_ = blocks.rows
        return self

    if TYPE_CHECKING:

        def fit_transform(
            self, X: DaskCollection, y: object = None, *, sample_weight: Weights = None
        ) -> da.Array: ...

    transform: LazyMethod[Floats] = lazy(BasePCA.transform)
    inverse_transform: LazyMethod[Floats] = lazy(BasePCA.inverse_transform, takes_features=False)
    row_cos2: LazyMethod[Floats] = lazy(BasePCA.row_cos2)
    row_contributions: LazyMethod[Floats] = lazy(BasePCA.row_contributions)
    hotelling_t2: LazyMethod[Doubles] = lazy(BasePCA.hotelling_t2)
    spe: LazyMethod[Doubles] = lazy(BasePCA.spe)
    score_samples: LazyMethod[Doubles] = lazy(BasePCA.score_samples)

    @overload
    def svd(self, X: DaskCollection) -> tuple[da.Array, Floats, Floats]: ...
    @overload
    def svd(self, X: DenseLike | Sparse) -> tuple[Floats, Floats, Floats]: ...
    def svd(self, X: Any) -> tuple[Any, Floats, Floats]:
        """Return U, D and Vt as `nube.PCA.svd` does. U is lazy if X is.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features), or a column of vectors
            The fitted rows.
        """
        if not dask.is_dask_collection(X):
            return super().svd(X)
        U = map_rows(_left_factor, self, X)
        singular_values = self._fit.axis_deviations * (self._fit.weight - 1) ** 0.5
        return U, singular_values.astype(U.dtype), self._fit.axes.astype(U.dtype)


class _Total(NamedTuple):
    moments: Moments
    counted_rows: int


def _summarise(block: Block) -> _Total:
    moments = _kernels.moments(block.X, block.weights, block.run)
    return _Total(moments, Sample.of(block.X, block.weights).rows)


def _merge(*parts: _Total) -> _Total:
    moments = reduce(_kernels.merge_moments, (part.moments for part in parts))
    return _Total(moments, sum(part.counted_rows for part in parts))


def _left_factor(model: PCA, rows: Any) -> Floats:
    return model.svd(rows)[0]
