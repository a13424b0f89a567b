"""Where a cloud's groups lie, and which of its rows would shrink the rest to a dot."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ._style import PALETTE

_ROWS_TO_FIND_HEART = 300
_FEWEST_ROWS = 10
_FAR_SHARE = 0.005
_FAR = 1.5  # Widths of the cloud, past its edge.
_MARGIN = 0.08


def heart(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a point where a group is dense. Its mean may lie in the void between two parts."""
    some = points[:: -(-len(points) // _ROWS_TO_FIND_HEART)]
    nearer_half = np.sort(cdist(some, some), axis=1)[:, : len(some) // 2 + 1]
    return some[nearer_half.sum(axis=1).argmin()]


def shades_kept_apart(hearts: NDArray[np.float64]) -> list[int]:
    """Give each group in turn the colour whose nearest use so far is furthest away."""
    nearest_use = np.full((len(hearts), len(PALETTE)), np.inf)
    shades: list[int] = []
    most_uses = len(hearts) // len(PALETTE) + 2
    for group, distances in enumerate(cdist(hearts, hearts)):
        shade = int(nearest_use[group].argmax())
        nearest_use[:, shade] = np.minimum(nearest_use[:, shade], distances)
        shades.append(shade)
        if shades.count(shade) == most_uses:
            nearest_use[:, shade] = -1
    return shades


def drawn_in(
    points: NDArray[np.float64], same_unit: bool = True
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return the points with the few far ones moved to the cloud's edge, and which those are."""
    rows = len(points)
    if rows < _FEWEST_ROWS:
        return points, np.zeros(rows, bool)
    few = max(1, int(_FAR_SHARE * rows))
    low, high = np.partition(points, [few, -few - 1], axis=0)[[few, -few - 1]]
    width = (high - low).max() if same_unit else high - low
    reach = np.where(width > 0, _FAR * width, np.inf)
    far = ((points < low - reach) | (points > high + reach)).any(axis=1)
    if not far.any():
        return points, far
    low, high = points[~far].min(axis=0), points[~far].max(axis=0)
    return points.clip(low - _MARGIN * width, high + _MARGIN * width), far
