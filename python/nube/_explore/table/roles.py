"""Tells measurements from the other things that are written as numbers."""

import re

import numpy as np
import polars as pl

from .numbers import present

_IDENTIFIER_ENDINGS = {
    *("id", "uid", "uuid", "key", "code", "sku", "isbn", "ean", "ssn", "serial", "no", "nr", "#"),
    *("zip", "zipcode", "postcode", "plz", "fips", "phone", "telephone", "tel", "fax"),
}
_IDENTIFIER_NAMES = {"index", "idx", "row", "number"}
_LABEL_ENDINGS = {"class", "label", "target", "cluster", "group", "category", "type"}
_YEAR_WORDS = {"year", "yr", "año", "ano", "anno", "année", "annee", "jahr", "jaar", "rok", "år"}
_CALENDAR_NAMES = {"month", "day", "weekday", "week", "quarter"}
_DATE_WORDS = {"date", "datetime", "timestamp", "fecha", "datum", "dob"}
_TIME_WORDS = {"time", "ts", "epoch", "created", "updated", "at"}
_DATE = r"^\d{1,4}[-/.](\d{1,2}|\p{L}{3,9})[-/.]\d{1,4}|^\d{4}-\d\d$|^\d{1,2}:\d\d"
_FEWEST_FOR_A_PATTERN = 10


def role_of_numbers(cells: pl.Series, values: pl.Series) -> str | None:
    """Return what a column of numbers is, if it is not a measurement."""
    # Splits snake_case, camelCase and words.
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cells.name).lower())
    words = words or [""]
    numbers = present(values)
    lowest, highest = numbers.min(), numbers.max()
    # Spreadsheets count days from 1900, and clocks count seconds from 1970.
    if (_DATE_WORDS & {*words} and lowest > 10_000) or (_TIME_WORDS & {*words} and lowest > 5e8):
        return "a date"
    if (numbers != numbers.round()).any():
        return None

    enough = len(numbers) >= _FEWEST_FOR_A_PATTERN
    named_year = _YEAR_WORDS & {*words} and lowest >= 1000
    if highest <= 2100 and (named_year or (enough and lowest >= 1900)):
        return "a year"
    name = " ".join(words)
    if name in _CALENDAR_NAMES:
        return "a part of a date"
    if name == "unnamed 0":  # What pandas calls the row names in a file.
        return "an identifier: the rows' names"
    if words[-1] in _LABEL_ENDINGS:
        return "a label, by its name"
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
    if enough and len(np.unique(numbers)) == len(numbers):
        rising = (numbers[1:] > numbers[:-1]).all()
        # A counter may have lost some rows.
        if highest - lowest + 1 <= len(numbers) * (2 if rising else 1):
            return "an identifier: it counts the rows"
        if lowest >= 1e6 and len(f"{lowest:.0f}") == len(f"{highest:.0f}") > 8:
            return "an identifier: long numbers of one length, all different"
    return None


def role_of_text(text: pl.Series) -> str:
    """Return what a column that is not numbers is."""
    if 2 * text.str.contains(_DATE).sum() > text.count():
        return "a date or time"
    return "text"


def may_be_dates(values: pl.Series) -> bool:
    """Say whether all the values are whole days from 2000 to 2035, as spreadsheets count them."""
    days = present(values)
    return bool(days.min() >= 36_526 and days.max() <= 49_674 and (days == days.round()).all())


def is_yes_or_no(values: pl.Series) -> bool:
    """Say whether the values are just 0 and 1, or just 1 and 2."""
    numbers = present(values)
    ends = numbers.min(), numbers.max()
    return ends in ((0, 1), (1, 2)) and bool(np.isin(numbers, ends).all())
