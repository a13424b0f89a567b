"""The kinds of array that the kernels take and return."""

from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy import sparse

Doubles: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.floating[Any]]  # Of X's own type.
Labels: TypeAlias = NDArray[np.int32]
Codes: TypeAlias = NDArray[np.uint32]
Integers: TypeAlias = NDArray[np.int64]
Matrix: TypeAlias = Union[Floats, "sparse.csr_array", "sparse.csr_matrix"]
