"""Reads a column of cells as numbers, however people typed them.

`parse` takes the cells apart and decides nothing. `read_numbers` gives the values that a column's
plan makes of those parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..plan import BLANK_MARKS, ColumnPlan
from .cells import as_text, stored_numbers
from .units import CURRENCY, worth

_GAPS_AMONG_NUMBERS = ("none", "missing", *BLANK_MARKS)
_MINUS = "[-−–]"
_AMOUNT = (
    rf"^(?<bound>[<>]=?|[≤≥~≈]|(?i:about|approx\.?|ca\.))?\s?(?<before>\(|\+|{_MINUS})?"
    rf"(?<currency>{CURRENCY})?\s?(?<inside>{_MINUS})?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?\.?)(?<exponent>[eE][+-]?[0-9]+)?"
    rf"\s?(?<suffix>[%‰]|[\p{{L}}°][\p{{L}}/²³]{{0,6}}?)??\s?(?<trailing>{CURRENCY})?"
    r"(?<after>[)+-])?$"
)
# "7 - Strongly agree", "7 (high)" and "Strongly agree (7)".
_LABELLED = (
    r"^(-?[0-9]{1,2})(?:\s*[-–=:.)]\s*\p{L}\D+|\s*[(\[]\p{L}\D{2,}[)\]])$"
    r"|^\p{L}\D+[(\[](-?[0-9]{1,2})[)\]]$"
)
# "4.5*", "4.5 (e)", "4.5[2]", "4.5 ± 0.3" and "4.5²". A whole number's raised digit may be a power.
_FOOTNOTE = (
    r"([0-9%])\s*(?:[*†‡]+|[(\[]\p{L}{1,2}[)\]]|\[[0-9]{1,3}\]|(?:±|\+/-)\s*[0-9.,]+)$"
    r"|([.,][0-9]+)[⁰¹²³⁴-⁹]$"
)
_PART = r"[0-9]+(?:\.[0-9]+)?"
# "1:05:30", "2 days 01:05:30", "5:30" for minutes and seconds, "1h 30m" and "PT1H30M".
_CLOCK = r"^(?:(?<d>[0-9]+) days?,? )?(?:(?<h>[0-9]+):)?(?<m>[0-9]+):(?<s>[0-5][0-9](?:\.[0-9]+)?)$"
_SPAN = (
    rf"(?i)^P?(?:(?<d>{_PART}) ?d(?:ays?)?)? ?T?(?:(?<h>{_PART}) ?h(?:rs?|ours?)?)? ?"
    rf"(?:(?<m>{_PART}) ?m(?:ins?|inutes?)?)? ?(?:(?<s>{_PART}) ?s(?:ecs?|econds?)?)?$"
)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_FEET = r"""^(?<feet>[0-9])['’] ?(?<inches>[0-9]{1,2})(?:["”]|'')?$"""
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"


@dataclass
class Amounts:
    """A column's cells, taken apart. The arrays have an item for each cell."""

    point: np.ndarray  # The number if a point comes before decimals, and NaN if it cannot.
    comma: np.ndarray
    is_filled: np.ndarray
    marks: list[tuple[str, str]]  # The distinct pairs of a currency and a suffix; first, neither.
    mark_of: np.ndarray
    is_respelled: np.ndarray  # It is a bare number, but not as Python writes one.
    is_dressed: np.ndarray  # It is a number with something else, or a boolean.
    is_bound: np.ndarray  # Such as <0.5 and 10+.
    is_labelled: np.ndarray
    is_stored: np.ndarray

    @property
    def is_number(self) -> np.ndarray:
        return np.isfinite(self.point) | np.isfinite(self.comma)

    @property
    def is_doubtful(self) -> np.ndarray:
        """Which cells read two ways, as 1,234 does."""
        return np.isfinite(self.point) & np.isfinite(self.comma) & (self.point != self.comma)

    @property
    def proven_mark(self) -> str | None:
        """The decimal mark that most of the cells with only one reading have."""
        lead = int(np.isfinite(self.point).sum() - np.isfinite(self.comma).sum())
        return None if lead == 0 else "." if lead > 0 else ","

    def values(self, decimal: str | None) -> np.ndarray:
        first, second = (self.comma, self.point) if decimal == "," else (self.point, self.comma)
        return first if first is second else np.where(np.isfinite(first), first, second)


def parse(cells: pl.Series, gaps: Sequence[str] = ()) -> Amounts:
    def nowhere() -> np.ndarray:
        return np.zeros(len(cells), bool)

    def bare(point: np.ndarray, comma: np.ndarray, is_filled: np.ndarray) -> Amounts:
        mark_of = np.zeros(len(cells), np.int32)
        return Amounts(point, comma, is_filled, [("", "")], mark_of, *(nowhere() for _ in range(5)))

    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = (cells if cells.dtype == pl.Float32 else cells.cast(pl.Float64)).to_numpy()
        return bare(values, values, ~np.isnan(values))
    text, stored = as_text(cells, [*_GAPS_AMONG_NUMBERS, *gaps]), stored_numbers(cells)
    if _are_booleans(text):
        found = parse(text.str.to_lowercase() == "true")
        return replace(found, is_dressed=found.is_filled)

    # Most cells are plain. Only the others go through the patterns, and each spelling just once.
    point = text.cast(pl.Float64, strict=False).to_numpy(writable=True)
    has_point = text.str.contains(".", literal=True).fill_null(False).to_numpy()
    found = bare(point, np.where(has_point, np.nan, point), text.is_not_null().to_numpy())
    is_odd = found.is_filled & np.isnan(point)
    if has_point.any():
        is_odd |= text.str.contains(_EITHER_WAY).fill_null(False).to_numpy()
    if stored is not None:
        found.is_stored = stored.is_not_null().to_numpy() & found.is_filled
        found.point[found.is_stored] = found.comma[found.is_stored] = stored.filter(found.is_stored)
        is_odd &= ~found.is_stored
    if is_odd.any():
        odd = text.filter(is_odd)
        spellings = odd.unique()
        parts = _taken_apart(spellings)
        marked = parts.select("currency", "suffix").unique().sort("currency", "suffix").rows()
        found.marks += [pair for pair in marked if pair != ("", "")]
        keys = [" ".join(pair) for pair in found.marks]
        mark_of = (parts["currency"] + " " + parts["suffix"]).replace_strict(keys, range(len(keys)))
        which = odd.replace_strict(spellings, range(len(spellings))).to_numpy()
        for column in (*parts.drop("currency", "suffix"), mark_of.alias("mark_of")):
            getattr(found, column.name)[is_odd] = column.to_numpy()[which]
    return found


def _are_booleans(text: pl.Series) -> bool:
    parts = text.drop_nulls().head(1), text  # The first cell nearly always settles it.
    return all(x.count() and x.str.to_lowercase().is_in(["true", "false"]).all() for x in parts)


def _taken_apart(spellings: pl.Series) -> pl.DataFrame:
    """Return `Amounts`' fields for each spelling, and its currency and suffix."""
    cell, part = pl.col("cell"), pl.col
    # Normalising turns full-width digits into ours, but a raised ² into a digit too.
    normal = pl.when(cell.str.contains(r"\p{No}")).then(cell).otherwise(cell.str.normalize("NFKC"))
    plain = cell.str.replace(_LABELLED, "${1}${2}").str.replace(_FOOTNOTE, "${1}${2}")
    before, after = part("before").fill_null("+"), part("after").fill_null("")
    is_negative = (before != "+") | (after == "-") | part("inside").is_not_null()
    is_balanced = (before == "(") == (after == ")")

    def read_with(decimal: str) -> pl.Expr:
        digits = _respelled(part("digits"), decimal) + part("exponent").fill_null("")
        size = digits.cast(pl.Float64, strict=False)
        amount = pl.when(is_balanced).then(pl.when(is_negative).then(-size).otherwise(size))
        return pl.coalesce(amount, "seconds", "inches")

    has_digits = part("digits").is_not_null()
    is_unmarked = pl.all_horizontal(part("currency", "suffix", "trailing", "bound").is_null())
    is_bare = has_digits & is_unmarked & part("is_whole") & (after != "+")
    feet = cell.str.extract_groups(_FEET).struct
    return (
        pl.LazyFrame({"cell": spellings})
        .select(normal)
        .with_columns(plain.str.extract_groups(_AMOUNT).alias("parts"), is_whole=plain == cell)
        .unnest("parts")
        .with_columns(
            seconds=pl.coalesce(_seconds(cell, _CLOCK), _seconds(cell, _SPAN)),
            inches=12 * feet["feet"].cast(pl.Float64) + feet["inches"].cast(pl.Float64),
        )
        .select(
            point=read_with("."),
            comma=read_with(","),
            is_respelled=is_bare,
            is_dressed=~is_bare,
            is_bound=part("bound").is_not_null() | (after == "+"),
            is_labelled=cell.str.contains(_LABELLED),
            currency=pl.coalesce("currency", "trailing", pl.lit("")),
            suffix=pl.when(part("inches").is_not_null())
            .then(pl.lit("in"))
            .when(~has_digits & part("seconds").is_not_null())
            .then(pl.lit("s"))
            .otherwise(part("suffix").fill_null("")),
        )
        .collect()
    )


def _seconds(cell: pl.Expr, pattern: str) -> pl.Expr:
    parts = [cell.str.extract_groups(pattern).struct[key].cast(pl.Float64) for key in _SECONDS]
    total = pl.sum_horizontal(part * x for part, x in zip(parts, _SECONDS.values(), strict=True))
    count = pl.sum_horizontal(part.is_not_null() for part in parts)
    # A lone "P1" or "T5s" is more likely a code than a duration.
    return pl.when((count > 1) | ((count == 1) & cell.str.starts_with("PT"))).then(total)


def _respelled(digits: pl.Expr, decimal: str) -> pl.Expr:
    """Return digits as Python writes them, or null where they make no sense with this mark."""
    thousands = r"[,'’\s]" if decimal == "." else r"[.'’\s]"
    grouped = rf"[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+"
    if decimal == ".":
        grouped += "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # India groups by hundreds.
    is_valid = digits.str.contains(rf"^([0-9]*|{grouped})([{decimal}][0-9]*)?$")
    plain = digits.str.replace_all(thousands, "").str.replace(decimal, ".", literal=True)
    return pl.when(is_valid).then(plain)


def read_numbers(
    amounts: Amounts, column: ColumnPlan, decimal: str | None, gaps: Sequence[str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Return the values with NaN for gaps, and the positions of cells that hold something else."""
    written = values = amounts.values(column.decimal or decimal)
    factors = np.array([worth(*pair, column) for pair in amounts.marks])
    if (factors != 1).any():
        with np.errstate(over="ignore", invalid="ignore"):
            values = written * factors[amounts.mark_of]
    is_usable = np.isfinite(values)
    is_stray = amounts.is_filled & ~is_usable
    if gaps:
        codes = pl.Series(gaps, dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()
        is_code = np.isin(written, codes.astype(written.dtype))
        is_usable, is_stray = is_usable & ~is_code, is_stray & ~is_code
    values = values if is_usable.all() else np.where(is_usable, values, np.nan)
    return values, np.flatnonzero(is_stray)
