"""Decides what kind of thing a column's cells are: numbers, dates, answers or other text."""

import numpy as np
import polars as pl

from ..._base.wording import listing, percent, row_listing
from .. import privacy
from ..options import option
from ..plan import BLANK_MARKS, Kind, Plan, Role
from ..read.cells import as_dates, as_text, text_of
from ..read.numbers import read_numbers
from ..read.table import Table
from ..read.variables import quoted
from .answers import NO_ANSWER, in_order, ticked_options
from .look import Look
from .roles import MOST_ANSWERS, guess_number_role, guess_text_role
from .spelling import decide_decimals, decide_unit, gap_codes

_MOSTLY_NUMBERS = 0.8
PARTLY_NUMBERS = 0.2
_LEAST_BLANK = 0.05  # Of the cells of a box that can be ticked.
_DATE = (
    r"^\d{1,4}[-/. ](\d{1,2}|\p{L}{3,9})[-/. ]\d{2,4}|^\d{1,4}[-/.]\d{1,2}[-/.]\d|^\d{8}T\d"
    r"|^\p{L}{3,9} \d{1,2}, \d{4}|^\d{4}-\d\d$|^\d{1,2}:\d\d(:\d\d)? ?[AaPp][Mm]$"
)
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d.%m.%Y"),
    *(f"{a}{x}{b}{x}%{y}" for y in "yY" for x in "/-" for a, b in (("%d", "%m"), ("%m", "%d"))),
    "%s",
)
_DURATION_WORDS = {"duration", "elapsed", "length", "spent", "took", "lap"}


def guess_forms(looks: list[Look], table: Table, plan: Plan) -> None:
    """Fill in how each column is read, and guess its role from its own cells alone."""
    numeric = [look for look in looks if not _guess_words(look, table)]
    decide_decimals([x for x in numeric if x.amounts.is_number.any()], plan)
    for look in numeric:
        _guess_numbers(look, table)
    # An item on which nobody chose some answer still has that step.
    ratings = [look.column for look in looks if look.kind is Kind.RATINGS]
    scales = sorted({tuple(column.levels) for column in ratings}, key=lambda x: (-len(x), x))
    for column in ratings:
        if "levels" not in column.given:
            column.levels = list(next(x for x in scales if {*column.levels} <= {*x}))


def _guess_words(look: Look, table: Table) -> bool:
    """Guess the kinds that are no amounts, although some of their cells may read as numbers."""
    column, dtype = look.column, look.cells.dtype
    if dtype.is_temporal():
        look.guess(Role.IGNORE, "It holds dates or times.", Kind.DATES)
        return True
    _decide_blanks(look)
    if column.length or (dtype.is_numeric() and not _is_box(look)):
        return False
    amounts = look.amounts
    is_plain = amounts.is_number & ~amounts.is_respelled & (amounts.mark_of == 0)
    are_numbers = (is_plain == amounts.is_filled).all() and not amounts.is_labelled.any()
    if are_numbers and not _is_box(look):
        return False
    text = look.text
    answers = text.unique().sort().to_list() if text.n_unique() <= 2 * MOST_ANSWERS else []
    silent = [answer for answer in answers if NO_ANSWER.fullmatch(answer)]
    order = _known_order(table.orders.get(look.name, []), answers)
    # "2 days 09:42:00" starts as a date does, but reads as a number.
    are_dates = 2 * text.str.contains(_DATE).sum() > len(text) >= 2 * amounts.is_number.sum()
    if are_dates or _are_times_of_day(look):
        look.guess(Role.IGNORE, "It holds dates or times.", Kind.DATES)
        column.decide("format", date_format(text))
    elif _is_box(look) and not text.str.contains(privacy.CONTACT).any():
        look.guess(Role.CATEGORY, "It is a box to tick, so a blank is a no.", Kind.TICKS)
        column.decide("levels", answers)
    elif levels := order or in_order([x for x in answers if x not in silent]):
        look.guess(Role.ORDERED, "Its answers have an order.", Kind.RATINGS)
        column.decide("levels", levels, "They count as 1, 2, 3 and so on.")
        gaps = [x for x in silent if x not in levels]
        column.decide("gaps", gaps, "These are off the scale." if gaps else "")
    elif ticks := ticked_options(text, amounts.is_number.sum() > len(text) / 2):
        look.guess(Role.CATEGORY, "It lists ticked options.", Kind.TICKS)
        column.decide("separator", ticks[0])
        column.decide("levels", ticks[1], "Each becomes a column of yes and no.")
    else:
        return False
    return True


def _known_order(order: list[str], answers: list[str]) -> list[str] | None:
    """Return pandas' order of categories, if they can be read as ratings, which ignore case."""
    is_usable = 2 < len(order) == len({*map(str.lower, order)}) <= 2 * MOST_ANSWERS
    return order if is_usable and answers else None


def _decide_blanks(look: Look) -> None:
    """Beside a plus, as in a laboratory's results, a minus is an answer and no gap."""
    if not look.cells.dtype.is_numeric() and as_text(look.cells).is_in(["+", "++"]).any():
        blanks = [mark for mark in BLANK_MARKS if mark.strip("-–—")]
        look.column.decide("blanks", blanks, "Beside a plus, a minus is an answer.")


def _is_box(look: Look) -> bool:
    """Say whether it holds one value and blanks."""
    cells = look.cells.fill_nan(None) if look.cells.dtype.is_float() else look.cells
    if look.amounts.is_filled.mean() > 1 - _LEAST_BLANK or cells.n_unique() > 3:
        return False
    is_tick = not look.amounts.is_number.any() or look.text[0] == "1"
    return (
        look.text.n_unique() == 1 and is_tick and len(look.text) >= privacy.fewest_named(len(cells))
    )


def _are_times_of_day(look: Look) -> bool:
    """8:30 could also be a duration. Times of day stay under 24, and are mostly after seven."""
    hours = look.text.str.extract(r"^([0-9]{1,2}):[0-9][0-9]").cast(pl.Int8).drop_nulls().to_numpy()
    is_clock = 2 * len(hours) > len(look.text) and hours.max() < 24 and np.median(hours) >= 7
    return bool(is_clock and not _DURATION_WORDS & {*look.words})


def date_format(text: pl.Series) -> str | None:
    """Return the format that reads nearly every cell, unless day and month are left in doubt."""
    text = text.unique()
    for form in _DATE_FORMATS:
        days = as_dates(text, form)
        if days.count() >= 0.99 * len(text) > 0 and days.dt.year().min() > 1000:  # type: ignore[operator]
            other = form.replace("%d", "%?").replace("%m", "%d").replace("%?", "%m")
            is_open = (
                form.startswith(("%d/", "%d-%m")) and as_dates(text, other).count() >= days.count()
            )
            return None if is_open else form
    return None


def _guess_numbers(look: Look, table: Table) -> None:
    column, amounts, decimal = look.column, look.amounts, look.plan["decimal"]
    if not (filled := amounts.is_filled.sum()):
        return look.guess(Role.IGNORE, "It is empty.")
    decide_unit(look)
    is_usable = np.isfinite(read_numbers(amounts, column, decimal)[0])
    look.share_of_numbers = is_usable.sum() / filled
    if column.length:
        role = Role.VECTOR if look.is_embedding else Role.MEASURE
        return look.guess(role, f"It holds lists of {column.length:,} numbers.", Kind.NUMBERS)
    if _are_no_amounts(look):
        look.share_of_numbers = 0
    if look.share_of_numbers >= _MOSTLY_NUMBERS:
        is_summary = any(look.name in names for names in table.summaries.values())
        codes = [] if is_summary else gap_codes(amounts.values(column.decimal or decimal))
        if amounts.is_labelled.any():
            codes += [x for x in look.text.unique().sort() if NO_ANSWER.fullmatch(x)]
        reason = f"{listing(codes)} cannot be a measurement: it lies apart, as codes do."
        column.decide("gaps", codes, reason if codes else "")
        look.guess(Role.MEASURE, "It holds amounts.", Kind.NUMBERS)
        if not is_summary:
            guess_number_role(look)
        if look.kind is Kind.DATES:
            column.decide("format", date_format(look.text))
        return None
    guess_text_role(look)
    return _leave_out_spoiled(look, np.flatnonzero(amounts.is_filled & ~is_usable), table)


def _leave_out_spoiled(look: Look, strays: np.ndarray, table: Table) -> None:
    """Warn of a column that was probably meant for numbers, and has too few."""
    numbers, filled = look.amounts.is_number.sum(), look.amounts.is_filled.sum()
    is_mixed = look.share_of_numbers > 0 and numbers >= PARTLY_NUMBERS * filled
    if is_mixed and (look.role is not Role.CATEGORY or look.text.n_unique() > MOST_ANSWERS):
        look.guess(Role.IGNORE, "It mixes numbers with text or with other units.", Kind.LABELS)
        # It may hold telephone numbers or serial numbers, so no cell is quoted.
        rows = row_listing(table.row_numbers[look.rows[strays]].tolist(), 3)
        look.warning = (
            f"{look.name} was left out: only {percent(look.share_of_numbers)} of its cells are "
            f"numbers of one kind; see {rows}. To use it with the others as gaps, pass "
            f"{option('include', look.name)}."
        )
    elif 2 * look.text.str.contains(r"^(#[A-Z/0]+[!?]$|=)").sum() > len(look.text):
        look.guess(Role.IGNORE, "It holds errors, or formulas with no result.", Kind.LABELS)
        look.warning = (
            f"{look.name} was left out: it holds errors or formulas with no result, such as "
            f"{quoted(look.cells, strays, table.row_numbers[look.rows])}."
        )


def _are_no_amounts(look: Look) -> bool:
    """Say whether its numbers are only bands, as <18 and >65 are, or codes with their labels."""
    amounts = look.amounts
    if not amounts.is_labelled.any():
        return bool((amounts.is_bound | ~amounts.is_number).all())
    labelled = text_of(look.cells).filter(amounts.is_labelled).unique().sort()
    if len(labelled) > MOST_ANSWERS:
        return True
    labels = labelled.str.replace_all(r"^[\d\W]+|[\d\W]+$", "").to_list()
    is_scale = in_order([label for label in labels if not NO_ANSWER.fullmatch(label)])
    return not is_scale and bool((amounts.is_labelled | ~amounts.is_number).all())
