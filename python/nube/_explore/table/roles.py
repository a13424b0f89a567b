"""Tells measurements from the other things that are written as numbers."""

import re

import numpy as np
import polars as pl

from . import privacy
from .numbers import as_text, present

# The roles that other steps act on.
CATEGORIES = "categories"
DATE = "a date or time"
IDENTIFIER = "an identifier"
MIXED = "a mix of numbers and text"
ROW_NAMES = "the rows' names"
SWITCH = "a yes-or-no code"
TEXT = "text"
YEAR = "a year"
_CALENDAR = "a part of a date"
_CODE = "a code for categories, by its name"
_LABEL = "a label, by its name"

_IDENTIFIER_ENDINGS = {
    *("id", "uid", "uuid", "key", "code", "sku", "isbn", "ean", "ssn", "serial", "no", "nr", "#"),
    *("zip", "zipcode", "postcode", "plz", "fips", "phone", "telephone", "tel", "fax"),
}
_IDENTIFIER_NAMES = {"index", "idx", "row", "number"}
_OUTCOME_ENDINGS = {"class", "label", "target", "cluster"}
_LABEL_ENDINGS = {*_OUTCOME_ENDINGS, "group", "category", "type"}
_NOMINAL_ENDINGS = {
    *("region", "country", "state", "province", "county", "city", "district", "zone", "site"),
    *("channel", "branch", "department", "dept", "segment", "sector", "industry", "brand"),
    *("sex", "gender", "race", "ethnicity", "religion", "nationality", "language", "species"),
    *("occupation", "profession", "job", "marital", "status", "colour", "color"),
}
_YEAR_WORDS = {"year", "yr", "año", "ano", "anno", "année", "annee", "jahr", "jaar", "rok", "år"}
_CALENDAR_NAMES = {"month", "day", "weekday", "week", "quarter"}
_DATE_WORDS = {"date", "datetime", "timestamp", "fecha", "datum", "dob"}
_TIME_WORDS = {"time", "ts", "epoch", "created", "updated", "at"}
_DATE = r"^\d{1,4}[-/.](\d{1,2}|\p{L}{3,9})[-/.]\d{1,4}|^\d{4}-\d\d$|^\d{1,2}:\d\d"
_FEWEST_FOR_A_PATTERN = 10
_MOST_CATEGORIES = 100
_MOST_MIXED_CATEGORIES = 12
_ROWS_A_CODE = 5
_NEARLY_ALL = 0.9
_MOSTLY = 0.8
_MOST_BUNCHING = 1.6
_FEWEST_SERIALS = 25
_SURELY_A_PATTERN = 50  # Among fewer numbers, a measurement's may nearly all differ by chance.
_CLOCK_YEARS = 1e9, 2.2e9  # From 2001 to 2039, in seconds since 1970.
_DAY = 86_400


def role_of_numbers(cells: pl.Series, values: pl.Series) -> str | None:
    """Return what a column of numbers is, if it is not a measurement."""
    words, numbers = _words(cells.name), present(values)
    lowest, highest = numbers.min(), numbers.max()
    # Spreadsheets count days from 1900, and clocks count seconds from 1970.
    if (_DATE_WORDS & {*words} and lowest > 10_000) or (_TIME_WORDS & {*words} and lowest > 5e8):
        return "a date"
    if _are_times(numbers):
        return "a date"
    if (numbers != numbers.round()).any():
        return None

    enough = len(numbers) >= _FEWEST_FOR_A_PATTERN
    named_year = _YEAR_WORDS & {*words} and lowest >= 1000
    if highest <= 2100 and (named_year or (enough and lowest >= 1900)):
        return YEAR
    name = " ".join(words)
    if name in _CALENDAR_NAMES:
        return _CALENDAR
    if name == "unnamed 0":  # What pandas calls the row names in a file.
        return "an identifier: the rows' names"
    if words[-1] in _LABEL_ENDINGS:
        return _LABEL
    # "Sales by region" is an amount.
    subject = None if {"by", "per", "in", "at", "of"} & {*words} else words[-1]
    is_named = subject in _NOMINAL_ENDINGS
    if is_named and values.n_unique() <= min(_MOST_CATEGORIES, len(numbers) / _ROWS_A_CODE):
        return _CODE
    if words[-1] in _IDENTIFIER_ENDINGS or words[0] == "id" or name in _IDENTIFIER_NAMES:
        return "an identifier, by its name"
    if cells.dtype == pl.String and cells.str.contains(r"^0\d+$").any():
        return "an identifier, by its leading zeros"
    # A float has no room for their last digits, which is where they differ.
    is_exact = cells.dtype.is_integer() or (
        cells.dtype == pl.String and cells.str.contains(r"^\s*\d{16,}\s*$").sum() == len(numbers)
    )
    if is_exact and lowest >= 2**53:
        return "an identifier, by its length"
    return _kind_of_identifier(numbers, subject in privacy.HOLDERS) if enough else None


def _kind_of_identifier(numbers: np.ndarray, has_holder: bool) -> str | None:
    """Know whole numbers by their pattern, even if some repeat. A name may tip the balance."""
    levels = np.unique(numbers).astype(np.float64)
    span = levels[-1] - levels[0]
    is_long = len(numbers) >= _SURELY_A_PATTERN
    all_differ = len(levels) >= len(numbers) * (_NEARLY_ALL if is_long else 1)
    if all_differ:
        # A counter may have lost some rows, or go in steps.
        may_skip = is_long or (numbers[1:] > numbers[:-1]).all()
        step = np.diff(levels).min() if is_long else 1
        if span / step + 1 <= len(levels) * (2 if may_skip else 1):
            return "an identifier: it counts the rows"
    # Amounts that repeat are mostly round, and serial numbers are not.
    if levels[0] < 0 or not span or not (all_differ or (levels % 100).any()):
        return None
    digits = len(f"{levels[-1]:.0f}")
    # Amounts bunch. This is the Kolmogorov-Smirnov test against an even spread.
    bunching = abs((levels - levels[0]) / span - np.linspace(0, 1, len(levels))).max()
    is_even = len(levels) >= _SURELY_A_PATTERN and bunching * len(levels) ** 0.5 < _MOST_BUNCHING
    if levels[0] >= 10.0 ** (digits - 1) and (digits > 8 or (digits > 6 and is_even)):
        return "an identifier: long numbers of one length"
    are_of_a_size = np.mean(levels > levels[-1] / 10) >= _MOSTLY
    is_serial = (digits > 3 and are_of_a_size) or _FEWEST_SERIALS <= span < len(levels)
    return "an identifier, by its name" if has_holder and is_serial else None


def _are_times(numbers: np.ndarray) -> bool:
    """Say whether they are a clock's seconds or their fractions, or dates such as 19850412."""
    first, last = float(numbers.min()), float(numbers.max())
    if first >= 1900_01_01 and last <= 2100_12_31:
        months, days = np.divmod(numbers % 10_000, 100)
        return bool(np.isin(months, range(1, 13)).all() and np.isin(days, range(1, 32)).all())
    return any(
        _CLOCK_YEARS[0] <= first / unit < last / unit - _DAY and last / unit <= _CLOCK_YEARS[1]
        for unit in (1, 1e3, 1e6, 1e9)
    )


def role_of_text(text: pl.Series) -> str:
    """Return what a column that is not numbers is."""
    if 2 * text.str.contains(_DATE).sum() > text.count():
        return DATE
    return TEXT


def reads_as_categories(role: str | None, cells: pl.Series, is_asked_for: bool) -> bool:
    """Say whether a column that is no measurement repeats a few values, which point to nobody."""
    is_identifier = (role or "").startswith(IDENTIFIER)
    if not is_identifier and role not in (SWITCH, _CALENDAR, _CODE, _LABEL, TEXT, MIXED):
        return False
    most = _MOST_MIXED_CATEGORIES if role == MIXED else _MOST_CATEGORIES
    if not 1 < cells.drop_nulls().n_unique() <= min(most, cells.count() / 2):
        return False
    text = as_text(cells)
    if privacy.is_nearly_unique(text):
        return False
    return is_asked_for or not privacy.is_personal(text, _words(cells.name), is_identifier)


def may_shape_clusters(role: str | None, name: str) -> bool:
    """Say whether categories are traits of the rows, and not their answer, origin or date."""
    last = _words(name)[-1]
    is_trait = role in (SWITCH, TEXT, MIXED, _CODE, _LABEL) or last == "code"
    return is_trait and last not in _OUTCOME_ENDINGS


def _words(name: str) -> list[str]:
    """Split snake_case, camelCase and words."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def may_be_dates(values: pl.Series) -> bool:
    """Say whether all the values are whole days from 2000 to 2035, as spreadsheets count them."""
    days = present(values)
    return bool(days.min() >= 36_526 and days.max() <= 49_674 and (days == days.round()).all())


def is_yes_or_no(values: pl.Series) -> bool:
    """Say whether the values are just 0 and 1, or just 1 and 2."""
    numbers = present(values)
    ends = numbers.min(), numbers.max()
    return ends in ((0, 1), (1, 2)) and bool(np.isin(numbers, ends).all())
