"""Types for what the estimators inherit from scikit-learn, which ships none.

These classes are empty at run time. List them before scikit-learn's, so that checkers find them.
"""

from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .types import Self, TableLike

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    _Frame = TypeVar("_Frame", covariant=True)
    _Model = TypeVar("_Model", covariant=True)

    class GivesFrames(Generic[_Frame]):
        """What changes in a model that `set_output` has told to give data frames."""

        def transform(self, X: TableLike) -> _Frame: ...
        def fit_transform(
            self, X: TableLike, y: object = None, **fit_params: ArrayLike | None
        ) -> _Frame: ...

    class GivesPandas(GivesFrames[pd.DataFrame]): ...

    class GivesPolars(GivesFrames[pl.DataFrame]): ...

    class _WithPandas(Protocol[_Model]):
        @property
        def _with_pandas(self) -> _Model: ...

    class _WithPolars(Protocol[_Model]):
        @property
        def _with_polars(self) -> _Model: ...


class TypedEstimator:
    """What every estimator has."""

    if TYPE_CHECKING:
        n_features_in_: int
        feature_names_in_: NDArray[np.object_]

        def get_params(self, deep: bool = True) -> dict[str, Any]: ...
        def set_params(self, **params: object) -> Self: ...
        def get_feature_names_out(
            self, input_features: ArrayLike | None = None
        ) -> NDArray[np.object_]: ...
        def get_metadata_routing(self) -> Any: ...
        def set_fit_request(self, **requests: bool | str | None) -> Self: ...
        def set_partial_fit_request(self, **requests: bool | str | None) -> Self: ...
        def set_score_request(self, **requests: bool | str | None) -> Self: ...

    # mypy allows any attribute on a class with an untyped base, but tries `__getattr__` first. No
    # model matches `self: None`, so a misspelt attribute is an error. Only mypy reads this branch.
    if False:

        def __getattr__(self: None, no_such_attribute: str) -> Any: ...


class TypedOutput:
    """`set_output`. A model declares what it then becomes, as `_with_pandas` and `_with_polars`."""

    if TYPE_CHECKING:

        @overload
        def set_output(self: _WithPandas[_Model], *, transform: Literal["pandas"]) -> _Model: ...
        @overload
        def set_output(self: _WithPolars[_Model], *, transform: Literal["polars"]) -> _Model: ...
        @overload
        def set_output(self, *, transform: str | None = None) -> Self: ...
        def set_output(self, *, transform: str | None = None) -> Any: ...
