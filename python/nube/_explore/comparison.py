"""How a model's clusters changed between two tables: in size, in profile, and in who is where."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from .._base.wording import excerpt
from .model import ExploreModel, place
from .options import option_name
from .placement import Placement
from .plan import Role
from .privacy import FEWEST_TOGETHER, RARE
from .read.cells import as_categories
from .read.variables import read_variables

_LEAST_SHIFT = 0.2  # In deviations of the old table. A smaller one is not worth a word.


class Shift(NamedTuple):
    """A cluster's mean of a column, or its share of a category, before and after."""

    column: str
    category: str | None
    old: float
    new: float
    deviation: float


class Change(NamedTuple):
    number: int
    name: str
    sizes: tuple[int, int]
    shares: tuple[float, float]
    is_clear: bool  # Chance would hardly move the share this far.
    shifts: list[Shift]  # Those that are large and beyond chance, largest first.


@dataclass
class Comparison:
    files: tuple[str, str]
    changes: list[Change]
    # With names, a row for each: "name", "old" and "new". Cluster 0 is absent, or not placed.
    members: pl.DataFrame | None
    warnings: list[str]


def compare(
    model: ExploreModel, old: Any, new: Any, names: str | None, options: dict[str, Any]
) -> Comparison:
    (before, old_values), (after, new_values) = (_read(model, x, options) for x in (old, new))
    k = len(model.cluster_numbers)
    sizes = np.array([np.bincount(x.clusters, minlength=k + 1)[1:] for x in (before, after)])
    totals = sizes.sum(axis=1, keepdims=True)
    shares, pooled = sizes / totals, sizes.sum(axis=0) / totals.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / totals).sum())
    is_clear = abs(shares[1] - shares[0]) > _critical(k) * error
    shifts = _shifts(old_values, new_values, before.clusters, after.clusters, k)
    titles = model.cluster_names or [f"Cluster {j + 1}" for j in range(k)]
    changes = [
        Change(j + 1, titles[j], (*sizes[:, j].tolist(),), (*shares[:, j],), is_clear[j], shifts[j])
        for j in range(k)
    ]
    members = None
    if names is not None:
        then, now = _members(before, names, "old"), _members(after, names, "new")
        joined = then.join(now, "name", "full", coalesce=True, maintain_order="left_right")
        members = joined.fill_null(0)
    files = before.table.file_name or "the old table", after.table.file_name or "the new table"
    pairs = zip(files, (before, after), strict=True)
    warnings = [f"{file}: {x.text}" for file, each in pairs for x in each.table.cautions]
    return Comparison(files, changes, members, warnings)


def _read(
    model: ExploreModel, source: Any, options: dict[str, Any]
) -> tuple[Placement, dict[str, pl.Series]]:
    """Return where the rows land, and their values in the shaping columns and the outcome."""
    placement, plan = place(model.without_map(), source, options)
    if not placement.used.any():
        raise ValueError(f"no row of {placement.table.file_name or 'a table'} could be placed")
    outcome = read_variables(placement.table, plan.columns, plan, lambda x: x.role is Role.OUTCOME)
    variables = [*outcome, *(x for x in placement.variables if x.plan.is_described)]
    return placement, {x.name: x.readable.filter(placement.used) for x in variables}


def _critical(tests: int) -> float:
    """Return the normal deviate that any of this many tests passes by chance once in twenty."""
    return float(-ndtri(0.025 / max(tests, 1)))


@np.errstate(invalid="ignore", divide="ignore")
def _shifts(
    old: dict[str, pl.Series],
    new: dict[str, pl.Series],
    before: np.ndarray,
    after: np.ndarray,
    k: int,
) -> list[list[Shift]]:
    lines = [
        (name, level)
        for name, values in old.items()
        if name in new
        for level in ([None] if values.dtype.is_numeric() else _levels(values))
    ]
    found: list[list[Shift]] = [[] for _ in range(k)]
    for name, level in lines:
        x, y = (_as_numbers(each[name], level) for each in (old, new))
        n0, mean0, variance0 = _moments(x, before, k)
        n1, mean1, variance1 = _moments(y, after, k)
        deviation, distance = float(np.nanstd(x)), abs(mean1 - mean0)
        is_clear = distance > _critical(k * len(lines)) * np.sqrt(variance0 / n0 + variance1 / n1)
        is_large = (distance >= _LEAST_SHIFT * deviation) & (np.minimum(n0, n1) >= FEWEST_TOGETHER)
        for j in np.flatnonzero(is_clear & is_large & (deviation > 0)):
            found[j].append(Shift(name, level, mean0[j], mean1[j], deviation))
    return [sorted(each, key=lambda x: -abs(x.new - x.old) / x.deviation) for each in found]


def _levels(values: pl.Series) -> list[str]:
    """Of two categories, one tells the other."""
    levels = values.cast(pl.String).drop_nulls().unique().sort().to_list()
    return [level for level in levels[len(levels) == 2 :] if level != RARE]


def _as_numbers(values: pl.Series, level: str | None) -> np.ndarray:
    if level is None and not values.dtype.is_numeric():  # A batch of only 0 and 1 reads as words.
        level = "yes"
    elif level is not None and values.dtype.is_numeric():
        return values.to_numpy()
    return (values if level is None else values.cast(pl.String) == level).cast(float).to_numpy()


def _moments(values: np.ndarray, clusters: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
    """Return each cluster's count of values, their mean and their variance."""
    labels, values = clusters[~np.isnan(values)] - 1, values[~np.isnan(values)]
    counts = np.bincount(labels, minlength=k)
    means = np.bincount(labels, values, k) / counts
    return counts, means, np.bincount(labels, (values - means[labels]) ** 2, k) / (counts - 1)


def _members(placement: Placement, names: str, title: str) -> pl.DataFrame:
    table = placement.table
    cells = as_categories(table.cells[table.require(names, option_name("names"))]).cast(pl.String)
    clusters = np.zeros(len(cells), int)
    clusters[placement.used] = placement.clusters
    members = pl.DataFrame({"name": cells, title: clusters}).drop_nulls()
    if len(repeated := members["name"].filter(members["name"].is_duplicated())):
        raise ValueError(
            f"{option_name('names')} must tell the rows apart, but {table.file_name or 'a table'} "
            f"has {excerpt(repeated[0])!r} more than once"
        )
    return members
