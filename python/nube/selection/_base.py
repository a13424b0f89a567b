"""What the selectors share."""

from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.validation import check_is_fitted

from .._base.inherited import TypedEstimator, TypedOutput
from .._base.types import DenseLike, Sparse, TableLike
from .._data.features import check_columns, hides_its_names, input_names
from .._data.nulls import with_true_nulls
from .._data.vectors import as_table, vector_column
from .._io.schema import StoredEstimator


class Selector(TypedOutput, TypedEstimator, SelectorMixin, StoredEstimator):
    """Keeps every column for which there is no reason to drop it."""

    support_: NDArray[np.bool_]
    dropped_: dict[str, str]

    if TYPE_CHECKING:

        @overload
        def fit_transform(
            self, X: DenseLike, y: object = None, **fit_params: ArrayLike | None
        ) -> NDArray[Any]: ...
        @overload
        def fit_transform(
            self, X: Sparse, y: object = None, **fit_params: ArrayLike | None
        ) -> sparse.csr_array | sparse.csr_matrix: ...
        def fit_transform(self, X: TableLike, y: object = None, **fit_params: Any) -> Any: ...

        @overload
        def inverse_transform(self, X: DenseLike) -> NDArray[Any]: ...
        @overload
        def inverse_transform(self, X: Sparse) -> sparse.csc_array | sparse.csc_matrix: ...
        def inverse_transform(self, X: TableLike) -> Any: ...

        @overload
        def get_support(self, indices: Literal[False] = False) -> NDArray[np.bool_]: ...
        @overload
        def get_support(self, indices: Literal[True]) -> NDArray[np.intp]: ...
        @overload
        def get_support(self, indices: bool) -> NDArray[Any]: ...
        def get_support(self, indices: bool = False) -> NDArray[Any]: ...

    @overload
    def transform(self, X: DenseLike) -> NDArray[Any]: ...
    @overload
    def transform(self, X: Sparse) -> sparse.csr_array | sparse.csr_matrix: ...
    def transform(self, X: TableLike) -> Any:
        """Return the columns kept, with their values as they are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        """
        X = with_true_nulls(X)
        column = vector_column(X)
        if column is None and not hides_its_names(X):
            return super().transform(X)
        kept, table = self.get_support(), X if column is None else as_table(column)
        check_columns(self, X, reset=False)
        finite = not get_tags(self).input_tags.allow_nan
        return check_array(table, dtype=None, ensure_all_finite=finite, estimator=self)[:, kept]

    def _drop(self, reasons: dict[int, str]) -> None:
        names = input_names(self)
        self.support_ = np.ones(len(names), dtype=bool)
        self.support_[list(reasons)] = False
        self.dropped_ = {names[column]: reasons[column] for column in sorted(reasons)}

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
