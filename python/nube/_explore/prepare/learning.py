"""Learns the steps from the training rows, and takes those rows through them."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from ..._base.wording import count
from ..._clusters.words.keywords import Terms, terms_of
from ..._estimators.kmeans import KMeans
from .. import privacy
from ..options import option
from ..plan import Plan, Transform
from ..read.cells import present
from ..read.variables import Variable
from ..sampling import some_rows
from .coding import coded, fewest_in_category, numbers_of, rows_of
from .directions import Directed, directed
from .steps import Steps, comparable, count_gaps, filled, has_enough, with_logarithms
from .unusual import far_rows

FEWEST_ROWS = 5
_MOST_DONORS = 64
_ROWS_A_DONOR = 10


@dataclass
class Prepared:
    """`gaps`, `used` and `strays` cover all of a table's rows, and the rest only those used."""

    gaps: np.ndarray
    used: np.ndarray
    strays: np.ndarray  # They were prepared, and then fitted no topic.
    observed: pl.DataFrame  # With its gaps.
    far: np.ndarray
    aside: np.ndarray  # They shape nothing: the far rows, and short or repeated texts.
    directed: Directed
    weights: np.ndarray
    steps: Steps
    is_float32: bool

    @cached_property
    def terms(self) -> Terms | None:
        """The words that can name the clusters."""
        corpus = self.directed.corpus
        return terms_of(corpus, privacy.FEWEST_TOGETHER).of_rows(self.used) if corpus else None

    def of_rows(self, kept: np.ndarray) -> "Prepared":
        """Keep some of the rows used. The others become strays."""
        used, far, aside = self.used.copy(), self.far[kept], self.aside[kept]
        used[used] = kept
        observed, strays = rows_of(self.observed, kept), self.used & ~used
        return replace(self, used=used, strays=strays, observed=observed, far=far, aside=aside)

    @property
    def measurements(self) -> pl.DataFrame:
        return filled(self.observed, self.steps)

    @property
    def comparable(self) -> pl.DataFrame:
        return comparable(self.measurements, self.steps, self.is_float32)


def prepare(variables: list[Variable], among: np.ndarray, plan: Plan) -> Prepared:
    """Prepare the rows that `among` marks, on the variables that shape and that vary in them."""
    _check_enough(int(among.sum()), plan)
    found = directed(variables, plan, among)
    shaping = [x for x in found.variables if x.plan.role.shapes and _varies(x.values.filter(among))]
    if not shaping:
        raise ValueError(
            "no column is left to measure: none varies among the rows, but for rare categories. "
            f"To find topics in free text, name its column with {option('text')}."
        )
    shaping.sort(key=lambda variable: not variable.is_numeric)
    values = pl.DataFrame([variable.values for variable in shaping])
    gaps = count_gaps(values)
    used = among & ~found.is_blank & has_enough(gaps, values.width, plan["max_row_gaps"])
    _check_enough(int(used.sum()), plan)
    observed = rows_of(values, used)
    shifts = {
        x.name: x.plan.shift or 1.0
        for x in shaping
        if x.is_numeric and x.plan.transform is Transform.LOG
    }
    logged = with_logarithms(observed, shifts)
    keeps_all = plan["keep_unusual"] or plan.has_topics  # No direction is far from the rest.
    far = np.zeros(observed.height, bool) if keeps_all else far_rows(logged, plan["scale"])

    if far.any() and all(x.drop_nulls().n_unique() < 2 for x in rows_of(observed, ~far)):
        far[:] = False  # They are the only rows that differ.
    aside = far | (found.is_short | found.is_repeat)[used]
    usual, weights = rows_of(observed, ~aside), np.array([x.plan.weight for x in shaping])
    numbers, logged = numbers_of(usual), rows_of(logged, ~aside)
    lowest, median, highest, mean, deviations = np.reshape([*map(_statistics, numbers)], (-1, 5)).T
    spreads = np.array(
        [
            _statistics(logged[x])[-1] if x in shifts else y
            for x, y in zip(numbers.columns, deviations, strict=True)
        ]
    )
    steps = Steps(
        columns=observed.columns,
        max_row_gaps=plan["max_row_gaps"],
        fills=(mean if plan["fill"] == "mean" else median).copy(),
        lowest=lowest.copy(),
        highest=highest.copy(),
        deviations=deviations.copy(),
        categories={x.name: privacy.common_levels(x, 1) for x in usual[:, numbers.width :]} or None,
        logarithms=shifts or None,
        spreads=np.where(spreads > 0, spreads, 1),
        reductions=found.reductions or None,
    )
    if not steps.categories and (weights != 1).any():
        is_scaled = [plan["scale"] or x.plan.role.has_direction for x in shaping]
        steps.multipliers = np.sqrt(weights) / np.where(is_scaled, steps.spreads, 1)  # type: ignore[arg-type]
    if plan["fill"] == "similar" and not all(x.plan.role.has_direction for x in shaping):
        steps.donors = _donors(usual, logged, weights, plan)
    is_float32, strays = all(x == pl.Float32 for x in observed.dtypes), np.zeros_like(used)
    return Prepared(gaps, used, strays, observed, far, aside, found, weights, steps, is_float32)


def _varies(values: pl.Series) -> bool:
    if values.dtype.is_numeric():
        return values.min() != values.max()
    return len(privacy.common_levels(values, fewest_in_category(len(values)))) > 1


def _check_enough(rows: int, plan: Plan) -> None:
    if rows < FEWEST_ROWS:
        raise ValueError(
            f"the table has {count(rows, 'row')} with enough measurements "
            f"({plan.called('max_row_gaps')}), and exploring needs {FEWEST_ROWS}"
        )


def _statistics(column: pl.Series) -> np.ndarray:
    """Return the least, median, greatest, mean and deviation, which are 0 if there is no value."""
    values = present(column).astype(np.float64)
    if not values.any():
        return np.zeros(5)
    unit = 2.0 ** (np.frexp(abs(values).max())[1] - 1)  # This keeps the squares in range.
    values /= unit
    middle = values.min(), np.median(values), values.max(), values.mean()
    return unit * np.array([*middle, values.std(ddof=len(values) > 1)])


def _donors(
    usual: pl.DataFrame, logged: pl.DataFrame, weights: np.ndarray, plan: Plan
) -> dict[str, list[float | str | None]]:
    """Average small groups of alike rows. Each value stands for five rows or more."""
    rows = some_rows(*usual.shape, most=5_000)
    k = int(np.clip(len(rows) // _ROWS_A_DONOR, 1, _MOST_DONORS))
    kmeans = KMeans(k, refine=False, random_state=plan["random_state"], n_jobs=plan["n_jobs"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        groups = kmeans.fit_predict(coded(logged[rows], weights, plan["n_jobs"])[1])
    return {column.name: _averages(column, groups, k) for column in usual[rows]}


def _averages(column: pl.Series, groups: np.ndarray, k: int) -> list[float | str | None]:
    if not column.dtype.is_numeric():
        levels, text = (
            privacy.common_levels(column, privacy.FEWEST_TOGETHER),
            column.cast(pl.String),
        )
        marks = ((text == level).fill_null(False).to_numpy() for level in levels)
        counts = np.reshape([np.bincount(groups[x], minlength=k) for x in marks], (-1, k)).T
        return [levels[x.argmax()] if x.sum() >= privacy.FEWEST_TOGETHER else None for x in counts]
    groups, values = groups[column.is_not_null().to_numpy()], present(column).astype(np.float64)
    sizes = np.bincount(groups, minlength=k)
    means = np.bincount(groups, values / sizes[groups], k)
    # Two overlapping averages could otherwise be subtracted to leave one row.
    quartiles = np.quantile(values, [0.25, 0.75]) if len(values) else [0, 0]
    means = privacy.rounded(
        means, (quartiles[1] - quartiles[0] or _statistics(column)[-1] or 1) / 32
    )
    return [
        float(x) if n >= privacy.FEWEST_TOGETHER else None
        for x, n in zip(means, sizes, strict=True)
    ]
