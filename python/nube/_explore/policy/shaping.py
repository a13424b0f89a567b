"""Decides, with the whole table in view, which usable columns had better only describe."""

from collections import Counter

import numpy as np
import polars as pl

from ..._base.wording import count, listing, percent
from ...selection import CorrelationFilter, VarianceFilter
from ..options import option
from ..plan import Kind, Plan, Role
from ..prepare.coding import fewest_in_category
from ..prepare.unusual import far_rows
from ..privacy import common_levels
from .derived import derived_columns
from .look import Look
from .relations import associations
from .roles import MOST_ANSWERS

_NEARLY_CONSTANT = 0.95
_LEAST_ASSOCIATION = 0.3
_MANY_CATEGORIES = 10
_FEWEST_ITEMS = 8
_ITEMS_SHARE = 0.75
_DEGREES = {"lat": 90, "latitude": 90, "lon": 360, "long": 360, "lng": 360, "longitude": 360}


def narrow_down(looks: list[Look], plan: Plan, notes: list[str]) -> None:
    """Take the looks that could shape the clusters, and change the guess for some."""
    for look in looks:
        if (gaps := _share_missing(look)) > plan["max_column_gaps"]:
            look.guess(Role.DESCRIBE, f"{percent(gaps)} of its values are missing.")
    # These make way only for a table that has enough other columns.
    for find in (_lopsided, _places):
        reasons = find(_shaping(looks))
        if 2 * len(reasons) < _width(_shaping(looks)):
            for look, reason in reasons.items():
                look.guess(Role.DESCRIBE, reason)
    _weigh_categories(_shaping(looks), plan)
    _find_items(_shaping(looks), plan, notes)
    single = {look.name: look for look in _shaping(looks) if look.is_single}
    sample = pl.DataFrame({name: look.variable.values for name, look in single.items()})
    for name, sources in derived_columns(_without_far_rows(sample)).items():
        single[name].guess(Role.DESCRIBE, f"It is worked out from {listing(sources, 4)}.")


def _shaping(looks: list[Look]) -> list[Look]:
    return [look for look in looks if look.role.shapes]


def _width(looks: list[Look]) -> int:
    return sum(look.column.length or 1 for look in looks)


def _share_missing(look: Look) -> float:
    return look.variable.values.null_count() / len(look.cells)


def _lopsided(looks: list[Look]) -> dict[Look, str]:
    """Once it is scaled, a rare value lies so far out that it takes a cluster for itself."""
    found = {}
    for look in looks:
        counts = look.variable.values.drop_nulls().unique_counts().to_numpy()
        if look.is_single and counts.max(initial=0) > _NEARLY_CONSTANT * counts.sum():
            found[look] = f"{percent(counts.max() / counts.sum())} of its values are the same."
    return found


def _places(looks: list[Look]) -> dict[Look, str]:
    """Return a latitude and a longitude, if the table has both."""
    found = {
        look: limit
        for look in looks
        if look.kind is Kind.NUMBERS and (limit := _DEGREES.get(look.words[-1]))
        if abs(look.numbers).max() <= limit and (look.numbers % 1).any()
    }
    reason = "It says where a row is, and not what it is like."
    return dict.fromkeys(found, reason) if len({*found.values()}) == 2 else {}


def is_category(look: Look) -> bool:
    return look.kind in (Kind.CATEGORIES, Kind.TICKS)


def _weigh_categories(looks: list[Look], plan: Plan) -> None:
    """Once scaled, a two-way split outweighs real measurements. So categories must earn a part."""
    switches = [look for look in looks if not look.column.length and look.variable.is_yes_or_no]
    numbers = [
        x for x in looks if not is_category(x) and (x.column.length or not x.variable.is_yes_or_no)
    ]
    spare = [look for look in looks if is_category(look)]
    spare += switches if len(switches) < _width(numbers) else []
    for look in spare:
        look.is_spare = True
    if plan["categories"] and "all" in plan["categories"]:
        return
    many = [look for look in spare if _levels(look) > MOST_ANSWERS]
    if len(many) < len(looks):
        for look in many:
            look.guess(Role.DESCRIBE, f"Its {_levels(look)} categories are too many to cluster on.")
    spare, total = _shaping(spare), _width(_shaping(looks))
    others = total - _width(numbers)
    share = f"{others} of the {count(total, 'usable column')}"
    # Among many, no one split can decide the clusters.
    is_enough = others >= max(_width(numbers), 2) or others >= max(total / 3, _MANY_CATEGORIES)
    if not plan["scale"]:
        is_used, reason = False, "Categories have no unit, and the columns keep their own."
    elif not numbers or is_enough:
        is_used, reason = True, f"Categories and yes/no columns are {share}, so they count."
    elif len(spare) > 1 and _closeness(spare) >= max(_closeness(numbers), _LEAST_ASSOCIATION):
        is_used, reason = True, "The categories go together as closely as the numbers do."
    else:
        is_used, reason = False, f"Categories are only {share}."
    for look in spare:
        look.guess(look.role if is_used else Role.DESCRIBE, reason)


def _levels(look: Look) -> int:
    return len(common_levels(look.variable.values, fewest_in_category(len(look.cells))))


def _closeness(looks: list[Look]) -> float:
    """Return the mean of each column's closest association with another."""
    if any(look.column.length for look in looks):
        return 1.0
    return float(associations(looks).overall.max(axis=1).mean())


def _find_items(looks: list[Look], plan: Plan, notes: list[str]) -> None:
    """If factors are sought in a questionnaire, the background questions only describe."""
    scales = {look: _scale(look) for look in looks if not is_category(look)}
    usual, items = next(iter(Counter(scales.values()).most_common()), (None, 0))
    if usual is None or items < max(_FEWEST_ITEMS, _ITEMS_SHARE * _width(looks)):
        return
    scale = f"from {usual[0]:g} to {usual[1]:g}"
    if plan["rotation"] is None:
        advice = f"If they are a questionnaire, {option('rotation', 'varimax')} gives its factors."
        return notes.append(f"{items} columns are ratings {scale}. {advice}")
    for look in looks:
        if not _is_on_scale(look, scales.get(look), usual):
            look.guess(Role.DESCRIBE, f"It is background: the items are ratings {scale}.")


def _scale(look: Look) -> tuple[float, float] | None:
    low, high = float(look.numbers.min(initial=np.inf)), float(look.numbers.max(initial=-np.inf))
    return (low, high) if 2 <= high - low <= 10 and not (look.numbers % 1).any() else None


def _is_on_scale(look: Look, own: tuple[float, float] | None, usual: tuple[float, float]) -> bool:
    """An item may miss an end of the scale, but only if its answers were thinning out there."""
    if own is None or own[0] < usual[0] or own[1] > usual[1]:
        return False
    ends = [end for end, full in zip(own, usual, strict=True) if end != full]
    return all(np.count_nonzero(look.numbers == end) <= 20 for end in ends)


def _without_far_rows(sample: pl.DataFrame) -> pl.DataFrame:
    """One far row makes any two columns look alike."""
    return sample.filter(~far_rows(sample, scale=True)) if sample.width else sample


def apply_filters(looks: list[Look], plan: Plan) -> None:
    """Carry out the filters that were asked for in this run. They override the plan's roles."""
    reasons = {}
    if "max_column_gaps" in plan.asked:
        shares = {look.name: _share_missing(look) for look in looks}
        reasons = {
            name: f"{percent(share)} of its values are missing"
            for name, share in shares.items()
            if share > plan["max_column_gaps"]
        }
    filters = {"min_variance": VarianceFilter, "max_correlation": CorrelationFilter}
    for key in filters:
        numbers = [x for x in looks if x.variable.is_numeric and not x.column.length]
        sample = pl.DataFrame({x.name: x.variable.values for x in numbers if x.name not in reasons})
        if plan[key] is not None and sample.width and (key, plan[key]) != ("max_correlation", 1):
            reasons |= filters[key](plan[key]).fit(_without_far_rows(sample)).dropped_
    for look in looks:
        if reason := reasons.get(look.name):
            look.column.role = Role.DESCRIBE
            look.column.reasons["role"] = f"{reason[0].upper()}{reason[1:]}."
