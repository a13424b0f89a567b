"""The report's tables, as rows of text that are ready for the page."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ...metrics._evaluate import LOWER_IS_BETTER, show_score
from ..pipeline import MOST_SCORED_ROWS, Analysis
from ..table import Column
from ..._wording import count, excerpt, quantity, row_listing
from .profile import Profile

_MOST_COLUMNS = 25
_MOST_COMPONENTS = 6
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


@dataclass
class Cell:
    text: str
    tint: float = 0  # From -1, which is purple, to 1, which is green.
    is_words: bool = False


@dataclass
class Grid:
    """The first cell of each row is its heading."""

    headings: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    marked: list[int] = field(default_factory=list)


def profile(found: Profile) -> Grid:
    rows = [[Cell("Rows"), *(Cell(f"{n:,}") for n in (*found.sizes, found.sizes.sum()))]]
    for j in found.ranking[:_MOST_COLUMNS]:
        pairs = zip(found.means[:, j], found.departures[:, j], strict=True)
        means = [Cell(found.written(mean, j), np.clip(away / 2, -1, 1)) for mean, away in pairs]
        rows.append([Cell(found.names[j]), *means, Cell(found.written(found.overall[j], j))])
    headings = ["", *(f"Cluster {cluster.number}" for cluster in found.clusters), "All"]
    return Grid(headings, rows, _some_of(len(found.names), "that differ most between clusters"))


def components(analysis: Analysis) -> dict[str, Grid | list[str]]:
    pca, names = analysis.model.pca, analysis.model.columns
    shown = min(pca.n_components_, _MOST_COMPONENTS)
    headings = ["", *(f"PC{j + 1}" for j in range(shown))]
    shares = pca.explained_variance_ratio_[:shown]
    variance = [
        [Cell("Variance"), *(Cell(quantity(value)) for value in pca.explained_variance_[:shown])],
        [Cell("Share"), *(Cell(f"{share:.1%}") for share in shares)],
        [Cell("Running total"), *(Cell(f"{share:.1%}") for share in shares.cumsum())],
    ]
    correlations = pca.column_correlations_[:, :shown]
    leading = np.sort(np.argsort(-pca.column_cos2_[:, :2].sum(axis=1))[:_MOST_COLUMNS])
    caption = _some_of(len(names), "closest to the first two components")

    def by_column(values: np.ndarray, form: str, tints: np.ndarray) -> Grid:
        rows = [
            [Cell(names[j]), *map(Cell, map(form.format, values[j, :shown]), tints[j])]
            for j in leading
        ]
        return Grid(headings, rows, caption)

    parts, cos2 = pca.column_contributions_, pca.column_cos2_
    return {
        "variance": Grid(headings, variance),
        "correlations": by_column(correlations, "{:.2f}", correlations),
        "contributions": by_column(parts, "{:.1f}%", parts / parts.max()),
        "cos2": by_column(cos2, "{:.2f}", cos2),
        "formulas": [pca.formula(j) for j in range(shown) if len(names) <= _MOST_COLUMNS],
    }


def sweep(analysis: Analysis) -> Grid | None:
    if analysis.choice is None:
        return None
    table = analysis.choice.table
    names = ("silhouette", "calinski_harabasz", "davies_bouldin", "stability", "error")
    rows = [
        [Cell(str(k)), *(Cell(show_score(table[name][i])) for name in names)]
        for i, k in enumerate(table["k"])
    ]
    headings = ["k", "Silhouette", "Calinski-Harabasz", "Davies-Bouldin", "Stability", "Error"]
    return Grid(headings, rows, marked=[table["k"].tolist().index(analysis.k)])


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
    if analysis.truth is not None and analysis.truth.has_nulls():
        unknown = count(analysis.truth.null_count(), "row")
        notes.append(f"The comparison with {analysis.truth.name} leaves out {unknown} with none.")
    return Grid(["", "Value", "Better is", "Meaning"], rows, " ".join(notes))


def classes(analysis: Analysis) -> Grid | None:
    if analysis.truth is None:
        return None
    counts = analysis.truth.alias("class").drop_nulls().value_counts()
    largest = counts.sort(["count", "class"], descending=[True, False])["class"][:_MOST_CLASSES]
    rows = []
    for name in largest:
        members = analysis.placement.clusters[(analysis.truth == name).fill_null(False).to_numpy()]
        sizes = np.bincount(members, minlength=analysis.k + 1)[1:]
        rows.append([Cell(excerpt(name)), *(Cell(f"{n:,}", n / len(members)) for n in sizes)])
    headings = [analysis.truth.name, *(f"Cluster {j + 1}" for j in range(analysis.k))]
    caption = f"The {len(rows)} largest of {len(counts):,} classes." * (len(rows) < len(counts))
    return Grid(headings, rows, caption)


def columns(analysis: Analysis) -> Grid:
    """List every column; in a wide table, those that were simply used are only counted."""
    cleaned = analysis.cleaned
    fills = dict(zip(cleaned.observed.columns, cleaned.fills, strict=True))
    rows, unlisted = [], 0
    for column in analysis.columns:
        remark = column.left_out or _treatment(column, fills[column.name], analysis)
        if remark or len(fills) <= _MOST_COLUMNS:
            use = Cell("Left out" if column.left_out else "Measurement", is_words=True)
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
        f"Left out {row_listing(which, _MOST_ROW_NUMBERS)}: {reason}."
        for flag, reason in reasons.items()
        if (which := numbers.filter(flags == flag).to_list())
    ]


def _treatment(column: Column, fill: float, analysis: Analysis) -> str:
    remarks = [f"read as amounts in {column.numbers.unit}"] if column.numbers.unit else []
    gaps = np.isnan(column.numbers.values.to_numpy()) & analysis.cleaned.used
    if gaps.any():
        where = row_listing(analysis.table.row_numbers[gaps].tolist(), 12)
        remarks.append(f"filled with its {analysis.options.fill}, {fill:.6g}, in {where}")
    return "; ".join(remarks)


def _some_of(total: int, which: str) -> str:
    return f"The {_MOST_COLUMNS} of {total:,} columns {which}." if total > _MOST_COLUMNS else ""
