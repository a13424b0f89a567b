"""Chooses logarithms for skewed amounts, whose few largest would otherwise decide the clusters."""

import numpy as np

from ..plan import Transform
from ..prepare.steps import logarithm
from .look import Look

_FEWEST_VALUES = 20
_TRIMMED = 0.01
_LEAST_AMOUNTS = 0.85  # The share of the values that must not be negative.
_LEAST_SKEW = 1.0
_SEVERE_SKEW = 2.0
_SHARE_OF_AMOUNTS = 1 / 3
_MOST_LEFT = 0.7  # Of the skewness, after the logarithm.
_LEAST_TAIL = 4.0  # The largest amounts over the median.
_SHIFT_QUANTILE = 0.1


def decide_transforms(looks: list[Look], are_guessed: bool) -> None:
    """Mild skew is left alone, unless the table is one of amounts, which are treated alike."""
    skews = {}
    for look in looks:
        ordered = np.sort(look.numbers).astype(np.float64)
        # Differences under a small amount count for little, which lets zero in.
        sizes = abs(ordered[ordered != 0])
        shift = float(f"{np.quantile(sizes, _SHIFT_QUANTILE):.3g}") if len(sizes) else 1.0
        look.column.decide("shift", shift, "The logarithm is that of 1 + x / shift.")
        if are_guessed and not look.column.length and (found := _skews(ordered, shift)):
            skews[look] = found
    are_amounts = len(skews) > _SHARE_OF_AMOUNTS * len(looks)
    for look in looks:
        if look in skews and (are_amounts or skews[look][0] >= _SEVERE_SKEW):
            reason = "A logarithm takes its skewness from {:.1f} to {:.1f}.".format(*skews[look])
            look.column.decide("transform", Transform.LOG, reason)
        else:
            look.column.decide("transform", Transform.NONE)


def _skews(ordered: np.ndarray, shift: float) -> tuple[float, float] | None:
    """Return the skewness before and after a logarithm, if one suits these values."""
    # A few wild values are no reason, nor a few refunds an obstacle.
    cut = max(int(_TRIMMED * len(ordered)), 1)
    bulk = ordered[ordered >= 0][cut:-cut]
    if len(bulk) < max(_FEWEST_VALUES, _LEAST_AMOUNTS * len(ordered) - 2 * cut):
        return None
    if bulk[0] == bulk[-1] or bulk[-1] < _LEAST_TAIL * np.median(bulk[bulk > 0]):
        return None
    before, after = _skewness(bulk), _skewness(logarithm(bulk, shift))
    return (before, after) if before >= _LEAST_SKEW and abs(after) <= _MOST_LEFT * before else None


def _skewness(ordered: np.ndarray) -> float:
    centred = ordered / ordered[-1] - np.mean(ordered / ordered[-1])
    return float(np.mean(centred**3) / np.mean(centred**2) ** 1.5)
