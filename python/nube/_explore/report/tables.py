"""The report's tables, as rows of text that are ready for the page."""

import numpy as np
import polars as pl

from ..._base.wording import count, excerpt, quantity, row_listing
from ..._estimators.famd import FAMD
from ...metrics._evaluate import LOWER_IS_BETTER, show_score
from ..pipeline import MOST_SCORED_ROWS, Analysis
from ..table import Column, privacy
from .grid import Cell, Grid
from .profile import Profile
from .profile_table import without_hidden

_MOST_COLUMNS = 25
_MOST_CLASSES = 15
_MOST_ROW_NUMBERS = 50
_SCORES = {
    "silhouette": ("Silhouette", "How much nearer rows are to their own cluster; -1 to 1"),
    "calinski_harabasz": ("Calinski-Harabasz", "Spread between clusters over spread within"),
    "davies_bouldin": ("Davies-Bouldin", "Overlap of each cluster with its nearest; 0 is none"),
    "squared_error": ("Squared error", "Total squared distance from rows to their centres"),
    "purity": ("Purity", "Share of rows in their cluster's commonest class"),
    "adjusted_rand": ("Adjusted Rand index", "Agreement on pairs of rows; 0 is chance, 1 perfect"),
    "adjusted_mutual_info": ("Adjusted mutual information", "Shared information; 0 is chance"),
    "homogeneity": ("Homogeneity", "1 if each cluster holds a single class"),
    "completeness": ("Completeness", "1 if each class lies in a single cluster"),
    "v_measure": ("V-measure", "The harmonic mean of those two"),
    "fowlkes_mallows": ("Fowlkes-Mallows", "Pairs together in both groupings; 1 is perfect"),
}


def sweep(analysis: Analysis) -> Grid:
    table = analysis.choice.table
    names = ("silhouette", "calinski_harabasz", "davies_bouldin", "stability", "error")
    rows = [
        [Cell(str(k)), *(Cell(show_score(table[name][i])) for name in names)]
        for i, k in enumerate(table["k"])
    ]
    headings = ["k", "Silhouette", "Calinski-Harabasz", "Davies-Bouldin", "Stability", "Error"]
    caption = "These come from trial fits, and may differ a little from the scores below."
    return Grid(headings, rows, caption, marked=[table["k"].tolist().index(analysis.choice.k)])


def scores(analysis: Analysis) -> Grid:
    rows = [
        [
            Cell(title),
            Cell(quantity(analysis.scores[name])),
            Cell("lower" if name in LOWER_IS_BETTER else "higher", is_words=True),
            Cell(meaning, is_words=True),
        ]
        for name, (title, meaning) in _SCORES.items()
        if name in analysis.scores
    ]
    notes = []
    if analysis.cleaned.observed.height > MOST_SCORED_ROWS:
        notes.append(f"All but the squared error are from {MOST_SCORED_ROWS:,} random rows.")
    if analysis.unusual.any():
        notes.append("Those that measure distances leave out the unusual rows.")
    if analysis.truth is not None and analysis.truth.has_nulls():
        unknown = count(analysis.truth.null_count(), "row")
        notes.append(f"The comparison with {analysis.truth.name} leaves out {unknown} with none.")
    return Grid(["", "Value", "Better is", "Meaning"], rows, " ".join(notes))


def classes(analysis: Analysis, profile: Profile) -> Grid | None:
    if analysis.truth is None:
        return None
    counts = analysis.truth.alias("class").drop_nulls().value_counts()
    largest = counts.sort(["count", "class"], descending=[True, False])["class"][:_MOST_CLASSES]
    if not analysis.options.rows:
        largest = largest.filter(largest.is_in(privacy.common_levels(analysis.truth).to_list()))
    rows = []
    for name in largest:
        members = profile.numbers[(analysis.truth == name).fill_null(False).to_numpy()]
        sizes = np.bincount(members, minlength=profile.k + 1)[1:]
        cells = without_hidden([Cell(f"{n:,}", n / len(members)) for n in sizes], profile)
        rows.append([Cell(excerpt(name)), *cells])
    headings = [analysis.truth.name, *(f"Cluster {j + 1}" for j in range(profile.k))]
    caption = f"The {len(rows)} largest of {len(counts):,} classes." * (len(rows) < len(counts))
    return Grid(headings, rows, caption, clusters=profile.k)


def columns(analysis: Analysis) -> Grid:
    """List every column; in a wide table, those that were simply used are only counted."""
    cleaned = analysis.cleaned
    fills = dict(zip(cleaned.observed.columns, cleaned.fills, strict=False))
    rows, unlisted = [], 0
    for column in analysis.columns:
        remark = column.left_out or _treatment(column, fills.get(column.name), analysis)
        if remark or cleaned.observed.width <= _MOST_COLUMNS:
            kind = "Measurement" if column.categories is None else "Categories"
            use = Cell("Left out" if column.left_out else kind, is_words=True)
            rows.append([Cell(column.name), use, Cell(remark, is_words=True)])
        else:
            unlisted += 1
    caption = f"Used as they came: {count(unlisted, 'other column')}." if unlisted else ""
    return Grid(["Column", "Use", "Why, or what was done"], rows, caption)


def rows(analysis: Analysis) -> list[str]:
    flags, numbers = analysis.placement.flags, pl.Series(analysis.table.row_numbers)
    share = f"{analysis.options.max_row_gaps:.0%}"
    reasons = {"empty": "no measurements", "too many gaps": f"over {share} of them missing"}
    return [
        f"Left out {_which(which, _MOST_ROW_NUMBERS, analysis)}: {reason}."
        for flag, reason in reasons.items()
        if (which := numbers.filter(flags == flag).to_list())
    ]


def _which(numbers: list[int], most: int, analysis: Analysis) -> str:
    return row_listing(numbers, most) if analysis.options.rows else count(len(numbers), "row")


def _treatment(column: Column, fill: float | None, analysis: Analysis) -> str:
    if column.categories is not None:
        return _treatment_of_categories(column.categories.filter(analysis.cleaned.used), analysis)
    remarks = [f"read as amounts in {column.numbers.unit}"] if column.numbers.unit else []
    gaps = np.isnan(column.numbers.values.to_numpy()) & analysis.cleaned.used
    if gaps.any():
        where = _which(analysis.table.row_numbers[gaps].tolist(), 12, analysis)
        remarks.append(f"filled with its {analysis.options.fill}, {fill:.6g}, in {where}")
    if shift := analysis.cleaned.logarithms.shifts.get(column.name):
        reason = analysis.cleaned.logarithms.reasons[column.name]
        remarks.append(f"taken as log(1 + x / {shift:.6g}), {reason}")
    return "; ".join(remarks)


def _treatment_of_categories(cells: pl.Series, analysis: Analysis) -> str:
    assert isinstance(analysis.model.pca, FAMD)
    kept = analysis.model.pca.categories_[cells.name]
    rare = set(cells.drop_nulls().unique()) - set(kept)
    remarks = [f"{cells.drop_nulls().n_unique():,} categories"]
    if rare:
        remarks.append(f"{len(rare):,} of them too rare to count")
    if gaps := cells.null_count():
        fate = "taken as one more category" if None in kept else "too few to count"
        remarks.append(f"{count(gaps, 'gap')}, {fate}")
    return "; ".join(remarks)
