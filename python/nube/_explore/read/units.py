"""What the letters and signs around a number are worth."""

import math
import re

from ..plan import ColumnPlan

CURRENCY = r"[$€£¥₹]|R\$|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD"
MULTIPLES = {
    **dict.fromkeys(("k", "K"), 1e3),
    **dict.fromkeys(("m", "M", "mn", "Mio"), 1e6),
    **dict.fromkeys(("B", "bn", "Mrd"), 1e9),
    **{"万": 1e4, "億": 1e8, "亿": 1e8},
}
# Each family gives its units in one of them. Temperatures and currencies have no fixed ratio.
_FAMILIES: tuple[dict[str, float], ...] = (
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125}
    | dict.fromkeys(("lb", "lbs"), 453.59237),
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1e-3, "mL": 1e-3, "cl": 1e-2, "l": 1, "L": 1},
    {"ms": 1e-3}
    | dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1)
    | dict.fromkeys(("min", "mins", "minute", "minutes"), 60)
    | dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600)
    | dict.fromkeys(("d", "day", "days"), 86_400)
    | dict.fromkeys(("week", "weeks"), 604_800)
    | dict.fromkeys(("month", "months"), 2_629_800)
    | dict.fromkeys(("yr", "yrs", "year", "years"), 31_557_600),
    {"kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
    {"%": 1, "‰": 0.1},
    MULTIPLES,
)
# Statistical offices mark a figure as provisional, estimated and so on with these letters.
FLAG = re.compile("[bcdefnprsuz]{1,2}|[bd][dep]{1,2}[psu]")


def worth(currency: str, suffix: str, column: ColumnPlan) -> float:
    """Return what a number with these marks is multiplied by, or NaN if it is in another unit."""
    unit = column.unit
    if currency not in ("", unit):
        return math.nan
    if suffix in column.scale:
        return column.scale[suffix]
    if not suffix:
        # Beside 291K, a bare 850 could be in thousands or in ones.
        return math.nan if unit in MULTIPLES and unit != "m" else 1.0
    if suffix == unit or unit in (f"{suffix}s", suffix.removesuffix("s")):
        return 1.0
    for family in _FAMILIES:
        if suffix in family and unit in family and (family is not MULTIPLES or unit != "m"):
            return family[suffix] / family[unit]
    is_money = bool(re.fullmatch(CURRENCY, unit))
    if suffix in MULTIPLES and (is_money or (not unit and suffix != "m")):
        return MULTIPLES[suffix]
    return 1.0 if not unit and FLAG.fullmatch(suffix) else math.nan


def is_known(unit: str) -> bool:
    return any(unit in family for family in _FAMILIES)
