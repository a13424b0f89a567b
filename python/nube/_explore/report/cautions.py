"""What needs a second look."""

import numpy as np

from ..._base.wording import count, listing, percent, quantity
from ..fit.clusters import Level
from ..options import option
from ..pipeline import Analysis
from ..plan import ON_REQUEST, Role
from ..prepare.coding import numbers_of
from ..prepare.steps import with_logarithms
from ..prepare.unusual import strangest_columns
from ..read.cells import present
from .cards import called
from .grid import Cell, Grid

_LEAST_ROWS = 2 / 3
_LOPSIDED = 0.9
_MOST_UNUSUAL = 50
_NAMED_UNUSUAL = 3


def warnings_of(analysis: Analysis, with_rows: bool = True) -> list[str]:
    """Without rows, a warning that could quote a cell only names its column."""
    cautions = analysis.table.cautions
    texts = [x.text for x in cautions if with_rows or x.column is None]
    if names := [*dict.fromkeys(x.column for x in cautions if x.column and not with_rows)]:
        texts.append(
            f"The run warned about {listing(names)}. The details stay off this page, as rows do."
        )
    found = (
        _few_columns(analysis),
        _few_rows(analysis),
        _lopsided(analysis),
        _far(analysis, with_rows),
    )
    return [*dict.fromkeys(text for text in (*texts, *found) if text)]


def unusual_rows(analysis: Analysis, level: Level) -> Grid | None:
    everyone = np.flatnonzero(level.unusual)
    if not len(everyone):
        return None
    rows = _farthest_first(everyone, analysis)[:_MOST_UNUSUAL]
    cells = [
        [Cell(title), Cell(why, is_words=True), Cell(f"{level.numbers[row]}")]
        for row, (title, why) in zip(rows, _explained(rows, analysis), strict=True)
    ]
    caption = f"The {len(rows)} farthest of {len(everyone):,}." if len(rows) < len(everyone) else ""
    return Grid(["", "Most unusual in", "Nearest cluster"], cells, caption)


def _farthest_first(rows: np.ndarray, analysis: Analysis) -> np.ndarray:
    distances = np.hypot.reduce(analysis.space.points[rows], axis=1, initial=0)
    return rows[np.argsort(-distances, kind="stable")]


def _explained(rows: np.ndarray, analysis: Analysis) -> list[tuple[str, str]]:
    """Return what each of these rows is called, and what is unusual about it."""
    numbers, found = numbers_of(analysis.prepared.observed), []
    columns = strangest_columns(with_logarithms(numbers, analysis.model.logarithms), rows)
    medians = {name: np.median(present(numbers[name])) for name in {*columns} if name}
    places = np.flatnonzero(analysis.prepared.used)[rows]
    for row, place, name, column in zip(
        rows, places, called(places, analysis), columns, strict=True
    ):
        number, why = f"row {analysis.table.row_numbers[place]}", "the mix of values is rare"
        if column and (value := numbers[column].item(int(row))) is not None:
            why = f"{column} is {quantity(value)} against a median of {quantity(medians[column])}"
        found.append((number if name == number else f"{name} ({number})", why))
    return found


def _far(analysis: Analysis, with_rows: bool) -> str | None:
    if not len(rows := np.flatnonzero(analysis.prepared.far)):
        return None
    text = (
        f"{count(len(rows), 'unusual row')} did not shape the clusters, and joined the nearest "
        f"afterwards ({option('keep_unusual', True)} changes that)"
    )
    if not with_rows:
        return f"{text}."
    first = _farthest_first(rows, analysis)[:_NAMED_UNUSUAL]
    named = [f"{title}, where {why}" for title, why in _explained(first, analysis)]
    named += [f"and {len(rows) - len(named):,} more"] * (len(rows) > len(named))
    return f"{text}: {'; '.join(named)}."


def _few_columns(analysis: Analysis) -> str | None:
    """Count the categories, and the columns with many gaps, that nube itself has left out."""
    used = analysis.model.columns
    lost = [
        each.name
        for each in analysis.variables
        if each.plan.role is Role.DESCRIBE and each.plan.reasons["role"] != ON_REQUEST
        if not each.is_numeric or 2 * each.values.null_count() > len(each.values)
    ]
    if len(used) >= len(lost) or analysis.plan.has_topics:
        return None
    return (
        f"The clusters rest on a small part of the table: {listing(used, 4)}, and not on "
        f"{count(len(lost), 'other column')}, such as {listing(lost[:3])}. plan.toml gives the "
        f"reasons; see {option('categories')} and {option('include')}."
    )


def _few_rows(analysis: Analysis) -> str | None:
    used, rows = analysis.prepared.observed.height, analysis.rows_in_view
    if used >= _LEAST_ROWS * rows:
        return None
    why = (
        "nothing to compare"
        if analysis.plan.has_topics
        else f"too many gaps ({option('max_row_gaps')})"
    )
    return (
        f"The clusters rest on a small part of the table: {used:,} of its {rows:,} rows. The "
        f"others have {why}."
    )


def _lopsided(analysis: Analysis) -> str | None:
    deviations, plan = analysis.model.deviations, analysis.plan
    if plan["scale"] or plan.has_topics or len(deviations) < 2 or analysis.model.logarithms:
        return None
    if (share := 1 / ((deviations / deviations.max()) ** 2).sum()) < _LOPSIDED:
        return None
    return (
        f"Without scaling, {analysis.model.columns[deviations.argmax()]} alone has "
        f"{percent(share)} of the variance (its deviation is {quantity(deviations.max())}), so "
        "the other columns hardly count."
    )
