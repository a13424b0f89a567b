"""Keeps what is computed from a Dask data frame beside the rows that it came from.

A shuffle orders a partition's rows differently each time that it runs, and Dask runs it anew for
an array made from the frame. Values stay with their rows only inside one data frame expression.
"""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import dask.array as da
import numpy as np

_NEW_COLUMN = "__nube_result__"


class FrameResult(da.Array):
    """An array with a row for each row of a data frame, which can also be had as an expression."""

    _express: Callable[[], Any]
    _expressed_name: str

    @classmethod
    def of(cls, array: da.Array, express: Callable[[], Any]) -> "FrameResult":
        """Return `array`, whose values `express()` gives as a Dask series or data frame."""
        result = cls(array.dask, array.name, array.chunks, meta=array)
        result._express, result._expressed_name = express, array.name
        return result

    def __getitem__(self, index: Any) -> da.Array:
        part = super().__getitem__(index)
        match index:
            case (
                slice(start=None, stop=None, step=None),
                Integral() | slice() | list() as columns,
            ):
                if self.ndim == 2 and self.name == self._expressed_name:
                    return FrameResult.of(part, partial(_columns, self._express, columns))
        return part

    def __call__(self, frame: Any) -> Any:
        """Return these values as a column for `frame`.

        `DataFrame.assign` calls a value that it can call, and matches any other array by position.
        """
        if not is_frame(frame):
            return np.asarray(self)
        if self.ndim != 1:
            raise ValueError("a column has one dimension: pick one, as in result[:, 0]")
        if self.npartitions != frame.npartitions:
            raise ValueError(
                f"the result has {self.npartitions} partitions, "
                f"but the data frame has {frame.npartitions}"
            )
        values = as_frame(self)
        if values is None or not _sources(values) & _sources(frame):
            if frame.optimize().npartitions != frame.npartitions:
                raise ValueError(
                    "Dask merges this data frame's partitions, so it takes only a result that was "
                    "computed from it. Read the files once, and take X's columns from that frame."
                )
            values = self.to_dask_dataframe()
        # Dask's optimiser assumes that a step reads only the columns that it returns. If this one
        # returned just the new column, the frame would be read twice and partitioned differently.
        meta = frame._meta.assign(**{_NEW_COLUMN: np.empty(0, self.dtype)})
        both = frame.map_partitions(_with_column, values, meta=meta, align_dataframes=False)
        return both[_NEW_COLUMN]


def is_frame(X: Any) -> bool:
    """Return whether X is a Dask data frame, series or index."""
    return hasattr(type(X), "map_partitions")


def as_frame(X: Any) -> Any:
    """Return X as a Dask data frame or series, or None if it does not come from one."""
    # An array that has been written to has a new name, and no longer matches its expression.
    if isinstance(X, FrameResult) and X.name == X._expressed_name:
        return X._express()
    return X if is_frame(X) else None


def is_shuffled(frame: Any) -> bool:
    """Return whether computing `frame` takes a shuffle that may order its rows differently."""
    steps = {type(step).__name__ for step in frame.expr.lower_completely().walk()}
    return any("P2P" in name or name == "DiskShuffle" for name in steps)


def _columns(express: Callable[[], Any], columns: Any) -> Any:
    frame = express()
    return frame.map_partitions(_pick, columns, meta=_pick(frame._meta, columns))


def _pick(partition: Any, columns: Any) -> Any:
    return partition.iloc[:, columns]


def _sources(frame: Any) -> set[str]:
    return {step._name for step in frame.expr.walk() if not step.dependencies()}


def _with_column(partition: Any, values: Any) -> Any:
    if len(values) != len(partition):
        raise ValueError(
            f"a partition of {len(partition)} rows was given {len(values)} results. Assign them "
            "to the data frame that they were computed from."
        )
    return partition.assign(**{_NEW_COLUMN: values.to_numpy()})
