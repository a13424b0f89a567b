"""What the k-means models of a Dask collection share."""

# The inherited methods are typed to return an ndarray, and these return a Dask array.
# mypy: disable-error-code="assignment"

from typing import TYPE_CHECKING, Any

import dask
import dask.array as da
from sklearn.utils.validation import check_is_fitted

from .._base.arguments import as_seed, check_count, check_number
from .._base.types import DaskCollection, Number, TableLike, Weights
from .._estimators.kmeans import CentresModel
from .._estimators.kmeans.base import is_cosine, warn_unless_all_used
from .._kernels import Floats, Labels
from ._blocks import Blocks
from ._lazy import LazyMethod, lazy, map_rows
from ._lloyd import Cells
from ._sample import Sampler


# set_output would gather the result into one data frame, so it is turned off.
class LazyCentresModel(CentresModel, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Centres whose results for a Dask collection are lazy."""

    oversampling_factor: Number | None
    labels_: da.Array

    if TYPE_CHECKING:

        def fit_predict(
            self, X: DaskCollection, y: object = None, *, sample_weight: Weights = None
        ) -> da.Array: ...
        def fit_transform(
            self, X: DaskCollection, y: object = None, *, sample_weight: Weights = None
        ) -> da.Array: ...

    predict: LazyMethod[Labels] = lazy(CentresModel.predict)
    transform: LazyMethod[Floats] = lazy(CentresModel.transform)

    def score(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> float:
        """Return minus the inertia of X, so that higher is better. Takes one pass.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features), or a column of vectors
            Rows with the columns that `fit` saw.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        if not dask.is_dask_collection(X):
            return super().score(X, sample_weight=sample_weight)  # type: ignore[arg-type]
        check_is_fitted(self)
        blocks = Blocks(self, X, sample_weight, reset=False)
        return -Cells.of(blocks, self._centres(), self._is_cosine).inertia

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "labels_"}

    def _sampler(self) -> Sampler:
        factor = self.oversampling_factor
        return Sampler(
            check_count("n_clusters", self.n_clusters),
            None if factor is None else check_number("oversampling_factor", factor, above=True),
            is_cosine(self.metric),
            as_seed(self.random_state),
            self._run().threads,
        )

    def _label(self, blocks: Blocks, cells: Cells) -> None:
        """Set `labels_` and `inertia_`, once the centres are set."""
        self.inertia_ = cells.inertia
        self.labels_ = map_rows(CentresModel.predict, self, blocks.table)
        warn_unless_all_used(cells.weights != 0, stacklevel=4)
