"""What needs a second look."""

import numpy as np

from ..._base.wording import count, listing, percent, quantity
from ..cleaning import BANDS, numbers_of
from ..pipeline import Analysis
from ..skew import with_logarithms
from ..spelling import option
from ..table import Column, present, roles
from ..table.columns import DESCRIBING, NOT_ASKED
from ..unusual import strangest_columns
from .grid import Cell, Grid
from .profile import Profile

_LEAST_COLUMNS = 0.5
_LEAST_ROWS = 2 / 3
_LOPSIDED = 0.9
_MOST_UNUSUAL = 50
_NAMED_UNUSUAL = 3


def warnings(analysis: Analysis, unusual: Grid | None) -> list[str]:
    of_cells = [warning for column in analysis.columns for warning in column.warnings]
    return _among_cautions(analysis, of_cells, unusual)


def warnings_without_rows(analysis: Analysis) -> list[str]:
    """The columns' warnings quote cells, so this only says which columns have any."""
    names = [column.name for column in analysis.columns if column.warnings]
    text = f"The run warned about {listing(names)}. The details stay off this page, as rows do."
    return _among_cautions(analysis, [text] * bool(names), None)


def _among_cautions(analysis: Analysis, of_cells: list[str], unusual: Grid | None) -> list[str]:
    found = _few_columns(analysis), _few_rows(analysis), _lopsided(analysis)
    texts = (*analysis.table.warnings, *of_cells, *found, _set_aside(analysis, unusual))
    return [text for text in texts if text]


def unusual_rows(analysis: Analysis, profile: Profile) -> Grid | None:
    everyone, cleaned = np.flatnonzero(analysis.unusual), analysis.cleaned
    if not len(everyone):
        return None
    distances = np.hypot.reduce(analysis.placement.components[everyone], axis=1, initial=0)
    rows = everyone[np.argsort(-distances, kind="stable")[:_MOST_UNUSUAL]]
    numbers = numbers_of(cleaned.observed)
    columns = strangest_columns(with_logarithms(numbers, analysis.cleaned.logarithms.shifts), rows)
    places, cells = np.flatnonzero(cleaned.used)[rows], []
    for row, place, name, column in zip(rows, places, profile.called(places), columns, strict=True):
        number, why = f"row {analysis.table.row_numbers[place]}", "a rare mix of values"
        if column is not None:
            value, median = numbers[column].item(int(row)), np.median(present(numbers[column]))
            why = f"{column} is {quantity(value)} against a median of {quantity(median)}"
        title = number if name == number else f"{name} ({number})"
        cells.append(
            [Cell(title), Cell(why, is_words=True), Cell(f"{analysis.placement.clusters[row]}")]
        )
    caption = f"The {len(rows)} farthest of {len(everyone):,}." * (len(rows) < len(everyone))
    return Grid(["", "Most unusual in", "Nearest cluster"], cells, caption)


def _set_aside(analysis: Analysis, unusual: Grid | None) -> str | None:
    if not (total := int(analysis.unusual.sum())):
        return None
    text = (
        f"{count(total, 'unusual row')} did not shape the clusters, and joined the nearest "
        f"afterwards ({option('keep_unusual', True)} changes that)"
    )
    if unusual is None:
        return f"{text}."
    named = [f"{title.text}, where {why.text}" for title, why, _ in unusual.rows[:_NAMED_UNUSUAL]]
    named += [f"and {total - len(named):,} more"] * (total > len(named))
    return f"{text}: {'; '.join(named)}."


def _few_columns(analysis: Analysis) -> str | None:
    lost = [column.name for column in analysis.columns if _is_lost(column, analysis)]
    used = analysis.model.columns
    if len(used) >= _LEAST_COLUMNS * (len(used) + len(lost)):
        return None
    return (
        f"The clusters rest on a small part of the table: {listing(used, 4)}, and not on "
        f"{count(len(lost), 'other column')}, such as {listing(lost[:3])}. The report gives the "
        f"reasons; see {option('categories')} and {option('include')}."
    )


def _is_lost(column: Column, analysis: Analysis) -> bool:
    """Say whether it tells something that no column in use tells, and was not ruled out."""
    if (
        not column.left_out
        or column.left_out in (DESCRIBING, NOT_ASKED)
        or column is analysis.names
    ):
        return False
    if column.name == getattr(analysis.truth, "name", None):
        return False
    if column.left_out.startswith(BANDS):
        return False
    if column.role is None:
        return not column.left_out.startswith(("its correlation", "every value"))
    return column.categories is not None or column.role in (roles.TEXT, roles.MIXED)


def _few_rows(analysis: Analysis) -> str | None:
    used = analysis.cleaned.used
    if used.mean() >= _LEAST_ROWS:
        return None
    return (
        f"The clusters rest on a small part of the table: {used.sum():,} of its {len(used):,} "
        f"rows. The others have too many gaps ({option('max_row_gaps')})."
    )


def _lopsided(analysis: Analysis) -> str | None:
    deviations = analysis.model.deviations
    if analysis.options.scale or len(deviations) < 2 or analysis.cleaned.logarithms.shifts:
        return None
    share = 1 / ((deviations / deviations.max()) ** 2).sum()
    if share < _LOPSIDED:
        return None
    return (
        f"Without scaling, {analysis.model.columns[deviations.argmax()]} alone has "
        f"{percent(share)} of the variance (its deviation is {quantity(deviations.max())}), so "
        "the other columns hardly count."
    )
