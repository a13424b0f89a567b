"""Tells a questionnaire's items from the background questions beside them."""

from collections import Counter

import numpy as np

from .options import Options
from .spelling import option
from .table import Column, present

_FEWEST_ITEMS = 8
_LEAST_SHARE = 0.75
_STEPS = range(2, 11)
_SEEN_RARELY = 20


def find_items(columns: list[Column], options: Options, wanted: set[str]) -> str | None:
    """If factors are sought in a questionnaire, leave the background out. Say what was found."""
    measured = [c for c in columns if c.is_measured]
    if len(measured) < _FEWEST_ITEMS:
        return None
    scales = [_scale(column) for column in measured]
    usual, items = Counter(scales).most_common(1)[0]
    total = sum(not column.left_out for column in columns)
    if usual is None or items < max(_FEWEST_ITEMS, _LEAST_SHARE * total):
        return None
    scale = f"{usual[0]:g} to {usual[1]:g}"
    if options.rotation is None:
        return (
            f"{items} columns are ratings from {scale}. If they are a questionnaire, "
            f"{option('rotation', 'varimax')} gives its factors."
        )
    for column, own in zip(measured, scales, strict=True):
        if column.name not in wanted and not _is_on_scale(column, own, usual):
            column.left_out = f"background: not a rating from {scale}, as the items are"
    return None


def _scale(column: Column) -> tuple[float, float] | None:
    values = present(column.numbers.values)
    low, high = float(values.min()), float(values.max())
    return (low, high) if high - low in _STEPS and (values == values.round()).all() else None


def _is_on_scale(
    column: Column, own: tuple[float, float] | None, usual: tuple[float, float]
) -> bool:
    """An item may miss an end of the scale, but only if its answers were thinning out there."""
    if own is None or own[0] < usual[0] or own[1] > usual[1]:
        return False
    values = present(column.numbers.values)
    ends = [end for end, full in zip(own, usual, strict=True) if end != full]
    return all(np.count_nonzero(values == end) <= _SEEN_RARELY for end in ends)
