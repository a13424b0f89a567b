"""What the selectors share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.validation import check_is_fitted

from .._input import check_columns, hides_its_names
from .._names import input_names
from .._schema import StoredEstimator
from .._vectors import as_table, vector_column


class Selector(SelectorMixin, StoredEstimator):
    """Keeps every column for which there is no reason to drop it."""

    def transform(self, X: Any) -> Any:
        """Return the columns kept, with their values as they are.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
        """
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
