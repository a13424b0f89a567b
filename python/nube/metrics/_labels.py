"""Turns labels of any kind into the codes that the kernels take."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _kernels
from .._base.runtime import Run, interruptible
from .._data.nulls import is_missing, with_true_nulls

_MISSING = "NaN or a missing value"


class Encoded(NamedTuple):
    """The distinct labels in ascending order, and each row's position among them."""

    codes: NDArray[np.uint32]
    names: NDArray[Any]


def encode(labels: ArrayLike, run: Run, name: str = "labels", rows: int | None = None) -> Encoded:
    """Encode one label a row. Errors call the argument `name`."""
    values = _as_vector(with_true_nulls(labels), name)
    if rows is not None and len(values) != rows:
        raise ValueError(f"{name} has {len(values)} entries, but the data have {rows} rows")
    if np.can_cast(values.dtype, np.int64):
        found = _kernels.encode_labels(np.require(values, np.int64, ("C", "A")), run)
        return Encoded(found.codes, found.distinct.astype(values.dtype))
    if values.dtype == object:
        return _encode_objects(values, name)
    _refuse(values != values, name, _MISSING)
    if values.dtype.kind in "fc":
        _refuse(np.isinf(values), name, "infinity")
    names = interruptible(np.unique, values)
    return Encoded(np.asarray(interruptible(np.searchsorted, names, values), np.uint32), names)


def _as_vector(labels: Any, name: str) -> NDArray[Any]:
    if str(getattr(labels, "dtype", "")).endswith("Int128"):  # Polars has these, and NumPy has not.
        labels = labels.to_list()
    # Left to guess a list's type, NumPy rounds huge integers and turns NaN among text into text.
    values = np.asarray(labels, dtype=None if hasattr(labels, "__array__") else object)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        got = f"shape {values.shape}" if values.ndim else type(labels).__name__
        raise ValueError(f"{name} must be a 1D sequence with one label a row; got {got}")
    if isinstance(labels, np.ma.MaskedArray):
        _refuse(np.ma.getmaskarray(labels), name, _MISSING)
    return values.reshape(-1)


def _encode_objects(values: NDArray[np.object_], name: str) -> Encoded:
    """Hash the rows and sort only the distinct labels: comparing Python objects is slow."""
    try:
        distinct = set(values)
        if any(map(is_missing, distinct)):
            _refuse(np.fromiter(map(is_missing, values), bool), name, _MISSING)
        if math.inf in distinct or -math.inf in distinct:
            _refuse((values == math.inf) | (values == -math.inf), name, "infinity")
        position = {label: code for code, label in enumerate(sorted(distinct))}
    except TypeError as error:
        raise TypeError(f"{name} must be all numbers or all strings: {error}") from None
    codes = np.fromiter(map(position.__getitem__, values), np.uint32, len(values))
    return Encoded(codes, np.fromiter(position, object, len(position)))


def _refuse(wrong: NDArray[np.bool_], name: str, what: str) -> None:
    if wrong.any():
        raise ValueError(
            f"{name} contains {what} in row {wrong.argmax()}. "
            "Drop such rows, or give them a label of their own."
        )
