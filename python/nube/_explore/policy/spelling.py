"""Decides how a column's numbers are written: their decimal mark, unit and codes for gaps."""

import math
import re
from collections import Counter

import numpy as np

from ..plan import Plan
from ..read.cells import text_of
from ..read.units import FLAG, MULTIPLES, is_known
from .look import Look

_NINES = re.compile(r"-?9+[6-9](\.9+)?|-?3276[78]|65535")
_MOST_CODES = 3  # Surveys tell "does not know" from "refused" and "not asked".
_LEAST_COMMON = 0.05


def decide_decimals(looks: list[Look], plan: Plan) -> None:
    """Settle cells such as 1,234 by their column, by the file, by custom, or by their size."""
    proofs = {look: look.amounts.proven_mark for look in looks}
    marks, is_given = {*proofs.values()} - {None}, plan["decimal"] is not None
    usual = plan.decide("decimal", next(iter(marks)) if len(marks) == 1 else None)
    for look, mark in proofs.items():
        if "decimal" in plan.asked:
            look.column.given.discard("decimal")
        is_doubtful = look.amounts.is_doubtful.any()
        if is_doubtful and (is_given or not mark):
            mark = usual or (None if marks else _customary_mark(look)) or _fitting_mark(look)
        look.column.decide("decimal", None if mark == usual else mark)


def _customary_mark(look: Look) -> str | None:
    """A point comes before decimals, except where files have semicolons."""
    has_comma = text_of(look.cells).filter(look.amounts.is_doubtful).str.contains(",").any()
    is_open = has_comma or look.plan["separator"] == ";" or look.amounts.is_stored.any()
    return None if is_open else "."


def _fitting_mark(look: Look) -> str | None:
    """The two readings are a thousand times apart, so at most one is like the other numbers."""
    amounts = look.amounts
    for mark in ".,":
        values = amounts.values(mark)
        if _are_alike(values[amounts.is_doubtful], values[~amounts.is_doubtful]):
            return mark
    return None


def _size(values: np.ndarray) -> float:
    sizes = abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(np.log10(sizes))) if len(sizes) else math.nan


def _are_alike(some: np.ndarray, others: np.ndarray) -> bool:
    return abs(_size(some) - _size(others)) < 1


def decide_unit(look: Look) -> None:
    amounts, unit, scale = look.amounts, "", dict[str, float]()
    if len(amounts.marks) > 1:
        counts = np.bincount(amounts.mark_of[amounts.is_number], minlength=len(amounts.marks))
        currencies, suffixes = Counter[str](), Counter[str]()
        for (currency, suffix), cells in zip(amounts.marks, counts.tolist(), strict=True):
            currencies[currency] += cells * bool(currency)
            suffixes[suffix] += cells
        bare = suffixes.pop("")
        is_mostly_bare = bare > suffixes.total()
        flags = {x for x in +suffixes if FLAG.fullmatch(x)}
        has_flags = is_mostly_bare or sum(not is_known(x) for x in flags) > 1
        letters = [x for x, _ in (+suffixes).most_common() if not (has_flags and x in flags)]
        unit = next((currency for currency, _ in (+currencies).most_common()), "")
        # Alone, K may be kelvins, and m is metres unless it is money.
        is_mixed = letters != ["m"] and len(letters) + bool(bare) > 1
        if {*letters} <= MULTIPLES.keys() and (unit or is_mixed):
            scale = {letter: MULTIPLES[letter] for letter in letters}
        elif letters and not unit and (is_known(letters[0]) or not is_mostly_bare):
            unit, scale = _beside_bare_numbers(look, letters[0], is_mostly_bare)
    look.column.decide("unit", unit, "Other units are converted to it, or refused.")
    look.column.decide("scale", scale, "A number with this ending is multiplied by this.")


def _beside_bare_numbers(
    look: Look, unit: str, is_mostly_bare: bool
) -> tuple[str, dict[str, float]]:
    """Bare numbers share the unit if they are of a size with those that have it."""
    amounts = look.amounts
    values = amounts.values(look.column.decimal or look.plan["decimal"])
    bare = values[(amounts.mark_of == 0) & amounts.is_number]
    marked = values[amounts.mark_of == amounts.marks.index(("", unit))]
    if unit == "%" and _size(marked) - _size(bare) > 1:
        return unit, {"": 100.0}
    if not bare.any() or _are_alike(bare, marked):
        return unit, {}
    return ("", {}) if is_mostly_bare else (unit, {"": math.nan})


def gap_codes(values: np.ndarray) -> list[str]:
    """Return the lowest and highest values, if they look like codes and lie apart from the rest."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    codes: list[str] = []
    for is_low in (True, False, True):  # A code at one end can hide one at the other.
        for size in range(min(_MOST_CODES, len(levels) - 2), 0, -1):
            ends, rest = (slice(size), slice(size, None))
            if not is_low:
                ends, rest = slice(-size, None), slice(-size)
            texts = [np.format_float_positional(x, trim="-") for x in levels[ends]]
            are_codes = _are_low_codes if is_low else _are_high_codes
            if are_codes(texts, counts[ends].sum(), levels[rest].astype(float), counts[rest]):
                codes, levels, counts = codes + texts, levels[rest], counts[rest]
                break
    return sorted(codes, key=float)


def _are_low_codes(codes: list[str], cells: int, rest: np.ndarray, counts: np.ndarray) -> bool:
    if codes == ["0"]:
        return bool(rest[0] >= 1800 and rest[-1] <= 2100 and not (rest % 1).any())  # For "never".
    if not all(re.fullmatch(r"-[0-9]+(\.9+)?", code) for code in codes):
        return False
    distance, span = rest[0] - float(codes[-1]), rest[-1] - rest[0]
    are_nines = all(map(_NINES.fullmatch, codes))
    is_among_amounts = rest[0] >= 0 and distance >= 2 * np.median(np.diff(rest))
    if are_nines or (cells > 1 and {*codes} <= {"-1", "-7", "-8", "-9"}):
        return bool(is_among_amounts or (are_nines and distance > span))
    is_far = distance > (span / 4 if is_among_amounts else span)
    return bool(len(codes) == 1 and cells > 1 and is_far and len(rest) > _MOST_CODES)


def _are_high_codes(codes: list[str], cells: int, rest: np.ndarray, counts: np.ndarray) -> bool:
    if codes in (["9"], ["8", "9"]):  # After a scale that ends sooner, and does not thin out.
        is_scale = (
            rest[0] in (0, 1) and (np.diff(rest) == 1).all() and rest[-1] + 2 <= int(codes[0])
        )
        return bool(is_scale and cells > 1 and counts[-1] >= _LEAST_COMMON * counts.sum())
    if not all(map(_NINES.fullmatch, codes)) or not codes[-1].endswith(("9", "767", "535")):
        return False
    are_prices = np.mean([f"{x:.15g}".endswith("9") for x in rest[-10:]]) > 0.5
    distance, span = float(codes[0]) - rest[-1], rest[-1] - rest[0]
    return bool(not are_prices and distance > (span / 4 if cells > 1 else span))
