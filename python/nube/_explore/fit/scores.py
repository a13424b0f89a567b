"""How good a clustering is, and what an outcome comes to in each of its clusters."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri, stdtrit

from ..._clusters.describe.naming import is_no
from ...metrics import evaluate
from ..plan import Plan
from ..privacy import RARE
from .clusters import Level, Space

# The silhouette's time grows with the square of the rows scored.
_MOST_SCORED = 100_000
_ENOUGH_SCORED = 20_000


def most_scored(plan: Plan, is_opening: bool) -> int:
    """Topics are themselves found on a sample, and the page's other levels are only on offer."""
    return _MOST_SCORED if is_opening and not plan.has_topics else _ENOUGH_SCORED


def scores_of(
    level: Level, space: Space, truth: pl.Series | None, plan: Plan, is_opening: bool = True
) -> dict[str, float]:
    most = most_scored(plan, is_opening)

    def scored(kept: np.ndarray, classes: pl.Series | None) -> dict[str, float]:
        rows = np.flatnonzero(kept)
        if len(rows) > most:
            rows = np.random.default_rng(plan["random_state"]).choice(rows, most, replace=False)
        codes = None if classes is None else classes.gather(rows).to_physical().to_numpy()
        return dict(evaluate(space.points[rows], level.numbers[rows], codes, n_jobs=plan["n_jobs"]))

    if truth is not None and (truth.has_nulls() or level.unusual.any()):
        scores = scored(truth.is_not_null().to_numpy(), truth) | scored(~level.unusual, None)
    else:
        scores = scored(~level.unusual, truth)
    return scores | {"squared_error": float(level.kmeans.inertia_)}


class Outcome(NamedTuple):
    """An outcome's mean, or one category's rate, in a cluster, with a 95% interval."""

    cluster: int
    category: str | None
    rows: int
    value: float
    low: float
    high: float
    overall: float


def outcomes_of(values: pl.Series, level: Level) -> list[Outcome]:
    """Of two categories the rate is that of the yes, or of the rarer; of more, of the commonest."""
    is_rate, found = not values.dtype.is_numeric(), []
    values = values.cast(pl.String if is_rate else pl.Float64)
    everyone = values.drop_nulls()
    levels = _by_frequency(everyone) if is_rate else []
    for number in range(1, level.k + 1):
        own, category = values.filter(level.numbers == number).drop_nulls(), None
        if len(levels) == 2:
            category = min(reversed(levels), key=is_no)
        elif is_rate:
            category = next(iter(_by_frequency(own) + levels), RARE)
        x, overall = (
            (each == category if is_rate else each).to_numpy() for each in (own, everyone)
        )
        value, low, high = (_wilson if is_rate else _student)(x) if len(x) else [np.nan] * 3
        found.append(Outcome(number, category, len(x), value, low, high, float(overall.mean())))
    return found


def _by_frequency(cells: pl.Series) -> list[str]:
    counts = cells.filter(cells != RARE).alias("level").value_counts()
    return counts.sort(["count", "level"], descending=[True, False])["level"].to_list()


def _wilson(hits: np.ndarray) -> tuple[float, float, float]:
    rate, pull = float(hits.mean()), ndtri(0.975) ** 2 / len(hits)
    middle, reach = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return rate, max((middle - reach) / (1 + pull), 0.0), min((middle + reach) / (1 + pull), 1.0)


def _student(values: np.ndarray) -> tuple[float, float, float]:
    mean, rows = float(values.mean()), len(values)
    reach = stdtrit(rows - 1, 0.975) * values.std(ddof=1) / rows**0.5 if rows > 1 else np.nan
    return mean, mean - reach, mean + reach
