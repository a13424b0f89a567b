"""The types of what users pass.

Tables are typed by protocols. A class of a library that is untyped, or not installed, would be Any
to a type checker, which would then accept every argument.
"""

import typing
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from typing_extensions import Self as Self  # Checkers bring their own copy.
else:
    Self = getattr(typing, "Self", Any)  # Python 3.10 lacks it.

Integer: TypeAlias = int | np.integer[Any]
Number: TypeAlias = float | Integer | np.floating[Any]


class SupportsArray(Protocol):
    """An array, a data frame or a column, of any library."""

    def __array__(self) -> Any: ...


class SparseFormat(Protocol):
    """A SciPy sparse array or matrix of any one format."""

    def tocsr(self) -> Any: ...


class SparseMatrix(Protocol):
    """SciPy's base class `spmatrix`, which has no `tocsr`."""

    def getnnz(self) -> Any: ...


class DaskCollection(Protocol):
    """A Dask array, data frame or series."""

    def __dask_graph__(self) -> Any: ...


Sparse: TypeAlias = SparseFormat | SparseMatrix
DenseLike: TypeAlias = SupportsArray | Sequence[SupportsArray | Sequence[SupportsFloat | None]]
TableLike: TypeAlias = DenseLike | Sparse | DaskCollection
MixedLike: TypeAlias = SupportsArray | Sequence[SupportsArray | Sequence[object]]
Weights: TypeAlias = ArrayLike | DaskCollection | None
