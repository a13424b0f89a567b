"""Pairs each block of rows with its weights, so that one computation gives both."""

import warnings
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._data.matrix import as_doubles
from ._frames import as_frame, is_shuffled
from ._input import Table


def weighted_blocks(table: Table, sample_weight: Any) -> list[Any]:
    """Return each block as a delayed pair of rows and weights."""
    rows, frame = table.array, table.frame
    if sample_weight is None or np.isscalar(sample_weight):
        return [dask.delayed(_pair)(block, sample_weight) for block in rows.to_delayed().ravel()]
    if not dask.is_dask_collection(sample_weight):
        sample_weight = as_doubles(sample_weight)
    if sample_weight.ndim != 1:
        raise ValueError(f"sample_weight must have one dimension; got {sample_weight.ndim}")
    series = as_frame(sample_weight)
    if frame is not None and series is not None and frame.npartitions == series.npartitions:
        return _frame_pairs(frame, series)
    if any(is_shuffled(side) for side in (frame, series) if side is not None):
        warnings.warn(
            "sample_weight is matched with X by position, but a shuffle may order the rows "
            "differently each time. Pass columns of one Dask data frame for both, or "
            "persist() the frame first.",
            stacklevel=4,
        )
    weights = da.asarray(sample_weight)
    # Count a frame's rows, since Dask may have merged the partitions behind the weights.
    return _array_pairs(rows if frame is None else _counted(rows), weights)


def _frame_pairs(frame: Any, series: Any) -> list[Any]:
    both = frame.map_partitions(
        _pair, series, meta=(None, object), align_dataframes=False, enforce_metadata=False
    )
    # The optimiser may merge each side's partitions differently. Even its first step, which drops
    # the unused columns, may give each side a narrower shuffle of its own.
    return (both if is_shuffled(both) else both.simplify()).to_delayed(optimize_graph=False)


def _array_pairs(rows: da.Array, weights: da.Array) -> list[Any]:
    # Arrays from one data frame line up already, and counting their rows would cost a pass.
    unknown = np.isnan(rows.shape[0]) and np.isnan(weights.shape[0])
    if not (unknown and weights.numblocks[0] == rows.numblocks[0]):
        rows, weights = _counted(rows), _counted(weights)
        if len(weights) != len(rows):
            raise ValueError(f"sample_weight has {len(weights)} values, but X has {len(rows)} rows")
        weights = weights.rechunk(rows.chunks[:1])
    # One graph for both, or Dask would compute their shared tasks twice.
    meta = np.empty(0, dtype=object)
    both = da.blockwise(_pair_blocks, "i", rows, "ij", weights, "i", align_arrays=False, meta=meta)
    return both.to_delayed().tolist()


def _counted(array: da.Array) -> da.Array:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape[0]) else array


def _pair(rows: Any, weights: Any) -> tuple[Any, Any]:
    return rows, weights


def _pair_blocks(row_of_blocks: list[Any], weights: Any) -> tuple[Any, Any]:
    return row_of_blocks[0], weights
