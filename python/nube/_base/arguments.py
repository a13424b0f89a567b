"""Checks the scalar arguments of estimators and functions."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from .types import Integer

Seed: TypeAlias = Integer | np.random.RandomState | np.random.Generator | None

# The kernels' name for each distance.
DISTANCES = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "cosine": "cosine",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "precomputed": "precomputed",
}
_LARGEST_COUNT = 2**62


def as_seed(random_state: Seed) -> int:
    """Return a seed for the kernels. A generator is advanced; None uses NumPy's global one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, Integral):
        return check_count("random_state", random_state, least=0)
    return int(check_random_state(random_state).randint(2**32, dtype=np.int64))


def repeatable_seed(random_state: Seed) -> int:
    """Return `as_seed`, but 0 for None. It is for solvers whose result should not vary by run."""
    return 0 if random_state is None else as_seed(random_state)


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return an integer argument, or raise an error that names it."""
    if not isinstance(value, Integral) or not least <= int(value) <= _LARGEST_COUNT:
        raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}")
    return int(value)


def count_or_none(name: str, value: Any, least: int = 1) -> int | None:
    return None if value is None else check_count(name, value, least)


def as_number(name: str, value: Any) -> float:
    """Return an argument whose range the kernels check."""
    if not isinstance(value, Real):
        raise ValueError(f"{name} must be a number; got {value!r}")
    return float(value)


def check_number(
    name: str, value: Any, least: float = 0, most: float = math.inf, *, above: bool = False
) -> float:
    """Return a finite argument from `least` (excluded if `above`) to `most`, or raise."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and least <= number <= most) or (above and number == least):
        low = f"above {least:g}" if above else f"of at least {least:g}"
        high = f" and at most {most:g}" if math.isfinite(most) else ""
        raise ValueError(f"{name} must be a finite number {low}{high}; got {value!r}")
    return number


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return an argument that is one of `choices`, or raise an error that lists them."""
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value
