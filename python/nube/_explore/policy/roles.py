"""Tells measurements and categories from identifiers, dates and free text."""

import numpy as np
import polars as pl

from ..._clusters.words.corpus import UNSPACED
from .. import privacy
from ..plan import Kind, Role
from .look import Look

MOST_ANSWERS = 12  # To a closed question.
_MOST_CATEGORIES = 100
_ROWS_A_CODE = 5
_FEWEST_FOR_A_PATTERN = 10
_SURELY_A_PATTERN = 50  # Among fewer numbers, a measurement's may nearly all differ by chance.
_FEWEST_SERIALS = 25
_CLOCK_YEARS = 1e9, 2.2e9  # From 2001 to 2039, in seconds since 1970.

# The words with which a name can break a tie.
_IDS = {"id", "uid", "uuid", "guid", "sku", "isbn", "ean", "ssn", "mrn", "iban", "fips"}
_CONTACTS = {"zip", "zipcode", "postcode", "plz", "phone", "telephone", "tel", "fax", "mobile"}
HOLDERS = {
    *("customer", "client", "patient", "member", "user", "employee", "student", "person"),
    *("respondent", "participant", "subject", "account", "acct", "card"),
}
_PAPERS = {"invoice", "order", "ticket", "passport", "licence", "license", "badge", "serial"}
_NUMBERINGS = {"no", "nr", "num", "number", "code", "key", "ref", "reference", "index", "row", "#"}
_PERSONAL = {
    *("name", "firstname", "lastname", "surname", "username", "login", "email", "mail", "address"),
    *("note", "notes", "comment", "comments", "remark", "remarks", "contact"),
}
_ANSWERS = {"class", "label", "target", "cluster"}
_NOMINAL = {
    *("group", "category", "type", "code", "region", "country", "state", "province", "county"),
    *("city", "district", "zone", "site", "channel", "branch", "department", "dept", "segment"),
    *("sector", "industry", "brand", "sex", "gender", "race", "ethnicity", "religion", "species"),
    *("nationality", "language", "occupation", "profession", "job", "marital", "status", "colour"),
    "color",
}
_YEARS = {"year", "yr", "año", "ano", "anno", "année", "annee", "jahr", "jaar", "rok", "år"}
_CALENDAR = {"month": 12, "day": 366, "weekday": 7, "week": 53, "quarter": 4, "hour": 24}
_DATES = {"date", "datetime", "timestamp", "fecha", "datum", "dob", "created", "updated", "at"}


def guess_number_role(look: Look) -> None:
    """Change the guess for a column of numbers that are no measurements."""
    levels = np.unique(look.numbers).astype(np.float64)
    if len(levels) < 2:
        return look.guess(Role.IGNORE, "Every value is the same.")
    if look.column.unit or look.column.scale:
        return None
    if _are_times(levels, has_name=bool(_DATES & {*look.words})):
        return look.guess(Role.IGNORE, "Its numbers are dates.", Kind.DATES)
    if (levels % 1).any():
        return None
    words, name = look.words, " ".join(look.words)
    has_pattern = len(look.numbers) >= _FEWEST_FOR_A_PATTERN and levels[0] >= 1900
    is_named = name in _YEARS or (levels[0] >= 1000 and _YEARS & {*words})
    if levels[-1] <= 2100 and (has_pattern or is_named):
        # A year of birth or of building is a trait of the row, and a year of observation is not.
        if name in _YEARS or len(levels) <= MOST_ANSWERS or _are_even(np.sort(look.numbers)):
            look.guess(Role.DESCRIBE, "It says in which year a row was observed.")
    elif levels[0] >= 0 and levels[-1] <= _CALENDAR.get(name, -1):
        kind = Kind.CATEGORIES if len(levels) <= MOST_ANSWERS else Kind.NUMBERS
        look.guess(Role.DESCRIBE, "It is a part of a date.", kind)
    elif reason := _why_identifier(look, levels):
        look.guess(Role.IGNORE, reason, Kind.LABELS)
    elif _could_be_codes(look, levels) and _subject(look) in _NOMINAL | _ANSWERS:
        _guess_categories(look, "Its few whole numbers are codes, to judge by its name.")
    elif levels.tolist() == [1, 2]:
        _guess_categories(look, "Its two values are codes.")
    return None


def is_named_as_key(look: Look) -> bool:
    return bool({*look.words} & (_IDS | HOLDERS | _PAPERS | {"email"}))


def _subject(look: Look) -> str | None:
    """Return the name's last word, unless it is as in "sales by region" or "lines of code"."""
    return None if {"by", "per", "in", "at", "of"} & {*look.words} else look.words[-1]


def _could_be_codes(look: Look, levels: np.ndarray) -> bool:
    is_dense = levels[-1] - levels[0] < 2 * len(levels)
    most = _MOST_CATEGORIES if is_dense else MOST_ANSWERS
    return len(levels) <= min(most, max(len(look.numbers) / _ROWS_A_CODE, 3))


def _why_identifier(look: Look, levels: np.ndarray) -> str | None:
    cells, numbers = look.cells, look.numbers
    if cells.dtype == pl.String and cells.str.contains(r"^0\d+$").any():
        return "Its leading zeros show that it is an identifier."
    is_exact = not cells.dtype.is_float() and (
        cells.dtype != pl.String or look.text.str.contains(r"^\d+$").all()
    )
    if is_exact and levels[0] >= 2**53:
        return "Its numbers are too long to be amounts."
    if (
        _subject(look) in _IDS | _CONTACTS
        or look.words[0] == "id"
        or look.words == ["unnamed", "0"]
    ):
        return "Its whole numbers are identifiers, to judge by its name."
    if len(numbers) < _FEWEST_FOR_A_PATTERN or levels[0] < 0:
        return None

    span, is_long = levels[-1] - levels[0], len(numbers) >= _SURELY_A_PATTERN
    all_differ = len(levels) >= len(numbers) * (0.9 if is_long else 1)
    if all_differ:
        # A counter may have lost some rows, or go in steps.
        distinct = look.all_cells.drop_nulls().n_unique()
        may_skip = is_long or (np.diff(numbers) > 0).all()
        places = span / (np.diff(levels).min() if is_long else 1) + 1
        filled = len(numbers) / len(cells) * len(look.all_cells)
        if places <= distinct * (1 + may_skip) and distinct >= 0.9 * filled:
            return "It counts the rows."
    is_dense = _FEWEST_SERIALS <= span < 1.1 * len(levels)
    if is_dense and (np.diff(numbers) >= 0).all() and _are_even(numbers):
        return "It counts groups of rows, one after another."
    if not all_differ and not (levels % 100).any():
        return None  # Amounts that repeat are mostly round, and serial numbers are not.
    digits, is_even = len(f"{levels[-1]:.0f}"), _are_even(levels)
    is_one_length = levels[0] >= 10.0 ** (digits - 1)
    if is_one_length and (
        digits > 8 or (digits > 6 and is_even and len(levels) >= _SURELY_A_PATTERN)
    ):
        return "Its long numbers of one length are identifiers."
    *before, last = ["", *look.words]
    has_holder = (before[-1] if last in _NUMBERINGS else last) in HOLDERS | _PAPERS
    is_named = has_holder or (last in _NUMBERINGS and is_even)
    is_roll = has_holder and len(before) == 1 and levels[0] == 1 and span < len(levels)
    if is_roll or (_subject(look) and is_named and (is_dense or digits > 3)):
        return "Its numbers could be serial numbers, and its name says that they are."
    return None


def _are_even(ordered: np.ndarray) -> bool:
    """Amounts bunch. This is the Kolmogorov-Smirnov test, at 1%, against an even spread."""
    shares = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    step = 1 / len(np.unique(ordered))  # Repeated values miss the line by up to this.
    bunching = abs(shares - np.linspace(0, 1, len(ordered))).max() - step
    return bool(bunching * len(ordered) ** 0.5 < 1.6)


def _are_times(levels: np.ndarray, has_name: bool) -> bool:
    """Say whether they are dates such as 19850412, a clock's seconds, or a spreadsheet's days."""
    first, last = levels[0], levels[-1]
    if first >= 1900_01_01 and last <= 2100_12_31:
        months, days = np.divmod(levels % 10_000, 100)
        return bool(np.isin(months, range(1, 13)).all() and np.isin(days, range(1, 32)).all())
    if has_name and first > 10_000 and last < 80_000:
        return True
    least = 0 if has_name else 86_400
    return any(
        _CLOCK_YEARS[0] <= first / unit < last / unit - least and last / unit <= _CLOCK_YEARS[1]
        for unit in (1, 1e3, 1e6, 1e9)
    )


def guess_text_role(look: Look) -> None:
    levels = look.text.unique()
    if len(levels) < 2:
        look.guess(Role.IGNORE, "Every value is the same." if len(levels) else "It is empty.")
    elif repeats(look) and not _is_personal(look, levels):
        _guess_categories(look, "It repeats a few values.")
    elif _mostly(levels, rf"(\S+\s+){{4}}\S|([{UNSPACED}].*){{8}}"):
        look.guess(Role.TEXT, "It holds free text.")
    else:
        look.guess(Role.IGNORE, "Its values could point to single rows.")


def _guess_categories(look: Look, reason: str) -> None:
    if look.words[-1] in _ANSWERS:
        look.guess(Role.DESCRIBE, "It holds an answer to be explained.", Kind.CATEGORIES)
    else:
        look.guess(Role.CATEGORY, reason, Kind.CATEGORIES)


def repeats(look: Look) -> bool:
    """Say whether it has few values, and most of its rows are not in rare ones."""
    text = look.text
    common = privacy.common_levels(text, privacy.fewest_named(len(look.cells)))
    is_few = 1 < text.n_unique() <= min(_MOST_CATEGORIES, len(text) / 2)
    return is_few and 2 * text.is_in(common).sum() >= len(text)


def _is_personal(look: Look, levels: pl.Series) -> bool:
    """Say whether values that repeat are still identifiers or free text."""
    if _IDS & {look.words[0], look.words[-1]} or _mostly(levels, privacy.CONTACT):
        return True
    is_named = look.words[-1] in HOLDERS | _PAPERS | _PERSONAL | _CONTACTS | _NUMBERINGS
    serial_or_sentence = r"^[\p{L}#]+[-_ ]?\d{3}|(\S+\s+){4}\S"
    return len(levels) > MOST_ANSWERS and (is_named or _mostly(levels, serial_or_sentence))


def _mostly(levels: pl.Series, pattern: str) -> bool:
    return 2 * levels.str.contains(pattern).sum() >= len(levels)
