"""Reads a column of cells as numbers, however people typed them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..._base.wording import count

_GAPS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n")
_BLANK_MARKS = ("-", "--", "–", "—", ".", "..", "?")
_GAPS_AMONG_NUMBERS = ("none", "missing", *_BLANK_MARKS)
_MINUS = "[-−–]"
_CURRENCY = "[$€£¥₹]"
_AMOUNT = (
    rf"^(?<bound>[<>]=?|[≤≥])?\s?(?<before>\(|\+|{_MINUS})?(?<currency>{_CURRENCY})?\s?(?<inside>{_MINUS})?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?\.?)(?<exponent>[eE][+-]?[0-9]+)?"
    rf"\s?(?<unit>%|{_CURRENCY}|[\p{{L}}°][\p{{L}}/²³]{{0,5}})?(?<after>\)|-)?$"
)
_INDIAN_GROUPS = "[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"
_POWERS_OF_TEN = {"k": 3, "K": 3, "m": 6, "M": 6, "mn": 6, "Mio": 6, "B": 9, "bn": 9, "Mrd": 9}
_BOOLEANS = ["false", "true"]
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


@dataclass
class Numbers:
    """One column's numbers, and what stood in the way."""

    values: pl.Series  # Finite floats, and null for gaps and strays.
    strays: np.ndarray  # The positions of cells that hold something else.
    decimal: str | None = None  # The mark that the cells prove.
    doubtful: int | None = None  # A cell such as 1,234, if nothing in the column settles it.
    unit: str = ""
    plain: pl.Series | None = None  # The cells with their numbers respelled, if any needed it.
    other_units: int = 0  # How many of the strays are amounts in another unit.
    bounds: int = 0  # How many of the values are limits, such as <0.5.
    remarks: tuple[tuple[int, str], ...] = ()  # Cells that stand for a guess, and what it was.

    @property
    def share(self) -> float:
        """The share of filled cells that are numbers."""
        return self.values.count() / max(self.filled, 1)

    @property
    def filled(self) -> int:
        return self.values.count() + len(self.strays)


def present(values: pl.Series) -> np.ndarray:
    """Return the numbers without the gaps."""
    return (values.drop_nulls() if values.has_nulls() else values).to_numpy()


def as_text(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Return trimmed text, with null for every spelling of a gap."""
    text = cells.cast(pl.String).str.strip_chars()
    gaps = [*_GAPS, *(word.lower() for word in missing)]
    return text.set(text.str.to_lowercase().is_in(gaps).fill_null(False), None)


def as_categories(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Return text in which a code or a boolean reads the same, however its column was typed."""
    cells = cells.cast(pl.String)
    distinct = cells.unique()
    text = as_text(distinct, missing).str.replace(r"^(-?\d+)[.,]0+$", "${1}")
    text = text.str.to_lowercase().zip_with(text.str.contains("(?i)^(true|false)$"), text)
    text = text.set(text.is_in([*missing, *_BLANK_MARKS]).fill_null(False), None)
    levels = pl.Enum(text.drop_nulls().unique().sort())
    codes = cells.replace_strict(distinct, range(len(distinct)))
    return text.cast(levels).gather(codes).alias(cells.name)


def read_numbers(
    cells: pl.Series, missing: Sequence[str], decimal: str | None, typed: pl.Series | None = None
) -> Numbers:
    """Read cells; those such as 1,234 take the given decimal mark, or the one the others show.

    `typed` holds the cells that came as numbers, whose text is not read.
    """
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells if cells.dtype == pl.Float32 else cells.cast(pl.Float64)
        numbers = Numbers(values, np.flatnonzero(np.isinf(values.to_numpy())))
    else:
        text = as_text(cells, [*_GAPS_AMONG_NUMBERS, *missing])
        numbers = _parse(text, decimal) if typed is None else _parse_among(text, typed, decimal)
        if numbers.plain is not None:
            numbers.plain = numbers.plain.fill_null(cells.cast(pl.String))
    array = numbers.values.to_numpy()
    gaps = ~np.isfinite(array)
    if missing:
        codes = pl.Series(missing).cast(numbers.values.dtype, strict=False)
        gaps |= np.isin(array, codes.to_numpy())
    if gaps.any():
        numbers.values = pl.Series(cells.name, np.where(gaps, np.nan, array), nan_to_null=True)
    return numbers


def _parse_among(text: pl.Series, typed: pl.Series, decimal: str | None) -> Numbers:
    """Read text that stands among true numbers, whose size may settle cells such as 1,234."""
    words = text.set(typed.is_not_null(), None)
    numbers = _parse(words, decimal, typed)
    if numbers.doubtful is not None:
        readings = {mark: _parse(words, mark, typed) for mark in ".,"}
        differ = readings["."].values != readings[","].values
        for mark, reading in readings.items():
            ratio = _size(reading.values.filter(differ)) / (_size(typed) or np.inf)
            if 0.1 < ratio < 10:
                numbers, reading.decimal = reading, mark
    numbers.values = typed.fill_null(numbers.values).alias(text.name)
    numbers.strays = _strays(text, numbers.values)
    return numbers


def _size(values: pl.Series) -> float:
    return float(np.median(abs(present(values))))


def _parse(text: pl.Series, decimal: str | None, typed: pl.Series | None = None) -> Numbers:
    values = text.cast(pl.Float64, strict=False)
    if typed is None and _are_booleans(text):
        values = (text.str.to_lowercase() == "true").cast(pl.Float64)
        return Numbers(values, _strays(text, values))
    if typed is None and not values.count() and _are_words(text, decimal):
        return Numbers(values, _strays(text, values))
    if values.count() < text.count() or decimal == ",":
        return _parse_amounts(text, decimal, typed)
    either_way = text.str.contains(_EITHER_WAY)
    proven = (text.str.contains(".", literal=True) & ~either_way).any()
    doubtful = None if proven or decimal else _first(either_way)
    return Numbers(values, _strays(text, values), "." if proven else None, doubtful)


def _are_words(text: pl.Series, decimal: str | None) -> bool:
    """Say whether no cell is an amount, which a long column of categories shows in a few cells."""
    distinct = text.unique()
    if 2 * len(distinct) > len(text):
        return False
    found = _parse_amounts(distinct, decimal, None)
    return not (found.values.count() or found.other_units)


def _are_booleans(text: pl.Series) -> bool:
    parts = text.drop_nulls().head(1), text  # The first cell nearly always settles it.
    return all(part.count() and part.str.to_lowercase().is_in(_BOOLEANS).all() for part in parts)


def _parse_amounts(text: pl.Series, decimal: str | None, typed: pl.Series | None) -> Numbers:
    """Read signs, limits, thousands marks, decimal commas and a unit that the column shares."""
    # Normalising turns full-width digits into ours, but a footnote's ² into a digit too.
    has_footnote = text.str.contains(r"\p{No}").fill_null(False)
    normal = text.zip_with(has_footnote, text.str.normalize("NFKC"))
    parts = normal.str.extract_groups(_AMOUNT).struct.unnest()
    point, comma = (_respelled(parts["digits"], mark) for mark in ".,")
    only_point = (point.is_not_null() & comma.is_null()).sum()
    only_comma = (comma.is_not_null() & point.is_null()).sum()
    proven = None if only_point == only_comma == 0 else "." if only_point >= only_comma else ","
    digits = comma.fill_null(point) if (decimal or proven) == "," else point.fill_null(comma)

    suffixes, exponents = parts["unit"].fill_null(""), parts["exponent"].fill_null("")
    kinds = set(suffixes.filter(digits.is_not_null()).unique()) | (
        {""} if typed is not None else set()
    )
    if is_scaled := _are_magnitudes(kinds, has_currency=parts["currency"].count() > 0):
        powers = {suffix: f"e{power}" for suffix, power in _POWERS_OF_TEN.items()}
        exponents += suffixes.replace_strict(powers, default="", return_dtype=pl.String)
        suffixes = suffixes.replace(list(powers), "")
    units = parts["currency"].fill_null("") + suffixes
    common = units.filter(digits.is_not_null()).mode().sort()
    unit = common[0] if len(common) else ""
    before, after = parts["before"].fill_null("+"), parts["after"].fill_null("")
    sound = units.is_in(["", unit]) & ((before == "(") == (after == ")"))
    negative = (before != "+") | (after == "-") | parts["inside"].is_not_null()
    sign = negative.replace_strict({True: "-", False: ""}, return_dtype=pl.String)
    plain = (sign + digits + exponents).set(~sound, None).alias(text.name)

    values = plain.cast(pl.Float64, strict=False)
    is_bound = parts["bound"].is_not_null() & values.is_not_null()
    has_suffix = parts["unit"].is_not_null() & values.is_not_null()
    guesses = [(is_bound, f"{count(int(is_bound.sum()), 'limit')} taken for the value")]
    if is_scaled:
        guesses.append((has_suffix, "letters taken for thousands, millions or billions"))
    elif unit in _POWERS_OF_TEN and unit != "m":
        guesses.append((has_suffix, f"{unit} taken for a unit, not for a multiple"))
    else:
        bare = values.set(units != "", None)
        bare = bare if typed is None else typed.fill_null(bare)
        if _differ_in_size(bare, values.filter(has_suffix)):
            guesses.append((has_suffix, "numbers with and without a unit taken to share it"))
    as_typed = is_bound | (has_suffix & is_scaled)
    return Numbers(
        values,
        _strays(text, values),
        decimal=proven,
        doubtful=None if proven or decimal else _first(point != comma),
        unit=unit,
        plain=None if unit else plain.set(as_typed, None),
        other_units=digits.count() - plain.count(),
        bounds=int(is_bound.sum()),
        remarks=tuple((row, why) for rows, why in guesses if (row := _first(rows)) is not None),
    )


def _are_magnitudes(suffixes: set[str], has_currency: bool) -> bool:
    """Say whether K and M multiply, as in 850 beside 12.5K. Alone, they may be kelvins or moles."""
    letters = suffixes - {""}
    if not letters or not letters <= _POWERS_OF_TEN.keys():
        return False
    return has_currency or (len(suffixes) > 1 and letters != {"m"})


def _differ_in_size(bare: pl.Series, marked: pl.Series) -> bool:
    """Say whether bare numbers are out of scale with those that have a unit: 0.3 beside 12%."""
    bare = bare.filter(bare != 0)
    if not bare.count() or not marked.count():
        return False
    return not _size(marked) / 10 < _size(bare) < _size(marked) * 10


def _respelled(digits: pl.Series, decimal: str) -> pl.Series:
    """Return digits as Python writes them, or null where they make no sense with this mark."""
    thousands = r"[,'’\s]" if decimal == "." else r"[.'’\s]"
    grouped = rf"[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+"
    if decimal == ".":
        grouped += f"|{_INDIAN_GROUPS}"
    valid = digits.str.contains(rf"^([0-9]*|{grouped})([{decimal}][0-9]*)?$")
    plain = digits.str.replace_all(thousands, "").str.replace(decimal, ".", literal=True)
    return plain.set(~valid.fill_null(False), None)


def _strays(text: pl.Series, values: pl.Series) -> np.ndarray:
    return np.flatnonzero(text.is_not_null().to_numpy() & ~np.isfinite(values.to_numpy()))


def _first(flags: pl.Series) -> int | None:
    return flags.arg_true()[0] if flags.any() else None
