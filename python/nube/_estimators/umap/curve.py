"""The chance `1 / (1 + a * d**(2 * b))` that two rows at distance d on the map count as joined."""

import math
from typing import Any

import numpy as np

from ..._base.arguments import check_number
from ..._kernels import Doubles

# The map's unit may be this many powers of ten from one, which leaves room in float32.
_MOST_DECADES = 15


def curve_of(a: Any, b: Any, min_dist: Any, spread: Any) -> tuple[float, float]:
    """Return the curve's unit, the distance at which the chance is a half, and its `b`."""
    if (a is None) != (b is None):
        raise ValueError(f"give both a and b, or neither; got a={a!r} and b={b!r}")
    if a is None:
        spread = check_number("spread", spread, 10.0**-_MOST_DECADES, 10.0**_MOST_DECADES)
        if check_number("min_dist", min_dist) > spread:
            raise ValueError(f"min_dist ({min_dist:g}) must be at most spread ({spread:g})")
        a, b = _fitted(min_dist / spread)
    else:
        a, b, spread = check_number("a", a, above=True), check_number("b", b, 0.01, 100), 1.0
    decades = -math.log10(a) / (2 * b)
    if abs(decades) > _MOST_DECADES:
        raise ValueError(f"a={a:g} and b={b:g} give a map about 1e{decades:.0f} wide")
    return spread * 10**decades, b


def _fitted(min_dist: float) -> tuple[float, float]:
    """Fit a and b to a curve that is one up to `min_dist` and then decays, as the paper does."""
    from scipy.optimize import least_squares

    distances = np.linspace(0, 3, 300)[1:]
    wanted = np.exp(-np.maximum(distances - min_dist, 0))

    def errors(curve: Doubles) -> Doubles:
        return np.asarray(1 / (1 + curve[0] * distances ** (2 * curve[1])) - wanted)

    a, b = least_squares(errors, [1.0, 1.0], method="lm").x
    return float(a), float(b)
