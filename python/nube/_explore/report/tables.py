"""The report's tables, as rows of text that are ready for the page."""

from collections import defaultdict

import numpy as np
import polars as pl

from ..._base.wording import count, excerpt, listing, quantity, row_listing
from ..._clusters.choose_k.choice import STABLE
from ..._clusters.describe import naming
from ...metrics._evaluate import LOWER_IS_BETTER, show_score
from .. import privacy
from ..fit.clusters import Segments
from ..fit.profiles import Profile
from ..pipeline import Analysis
from ..placement import EMPTY, NO_KNOWN_WORD, TOO_MANY_GAPS
from ..plan import ON_REQUEST, ColumnPlan, Kind, Role, Transform
from .findings import Findings
from .grid import Cell, Grid

_MOST_PROFILED = 40  # Of the columns that were clustered, and as many of the others.
_MOST_CATEGORIES = 5
_MOST_PLAIN_COLUMNS = 25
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


def profile(findings: Findings, analysis: Analysis) -> Grid:
    """Each cluster's means and shares."""
    found, plans = findings.profile, {each.name: each.plan for each in analysis.variables}
    lines = defaultdict(list)
    for line in np.flatnonzero(found.figures["deviation"][:, 0] > 0).tolist():
        lines[found.figures["column"][line, 0]].append(line)
    lines.pop(naming.WORDS, None)  # The cards have them.
    shaping, others = ([x for x in found.ranking(extra) if x in lines] for extra in (False, True))
    shown = [*shaping[:_MOST_PROFILED], *others[:_MOST_PROFILED]]
    notes = ["† took no part in the clustering."] if others else []
    if len(shown) < len(lines):
        notes.append(f"These are the {len(shown)} of {len(lines):,} columns that differ most.")
    else:  # The table's own order, as of months, is easier to read.
        shown = sorted(lines, key=others.__contains__)

    rows = [[Cell("Rows"), *(Cell(f"{n:,}") for n in (*found.sizes, found.sizes.sum()))]]
    for name in shown:
        telling, mark = _telling(lines[name], found), " †" if name in others else ""
        if len(telling) > 1:
            rows.append([Cell(name + mark)])
        for line in telling:
            category = found.figures["category"][line, 0]
            title = Cell(found.titles[line] + mark, note=_scale(plans[name]))
            if len(telling) > 1:
                title = Cell(excerpt(category, 80), is_indented=True)
            rows.append([title, *_without_hidden(_figures(line, found), findings)])
    if any(len(lines[name]) > _MOST_CATEGORIES for name in shown):
        notes.append(f"A column shows the {_MOST_CATEGORIES} categories that differ most.")
    headings = ["", *(f"Cluster {number}" for number in found.names), "All"]
    return Grid(headings, rows, " ".join(notes), clusters=found.k)


def _figures(line: int, found: Profile) -> list[Cell]:
    category, overall, spread = (
        found.figures[x][line, 0] for x in ("category", "overall", "deviation")
    )
    texts = naming.figures(found.figures["value"][line], overall, spread, category)
    return [*map(Cell, texts, [*np.clip(found.figures["rank_effect"][line] / 1.5, -1, 1), 0])]


def _scale(column: ColumnPlan) -> str:
    if column.kind is Kind.RATINGS:
        return f"from 1, “{column.levels[0]}”, to {len(column.levels)}, “{column.levels[-1]}”"
    return f"unit: {column.unit}" if column.unit and column.kind is Kind.NUMBERS else ""


def _without_hidden(cells: list[Cell], findings: Findings) -> list[Cell]:
    """Blank the cells of the clusters that are too small to show. They come first, in order."""
    hidden = {j for j, card in enumerate(findings.cards) if card.is_hidden}
    return [Cell("–") if j in hidden else cell for j, cell in enumerate(cells)]


def _telling(lines: list[int], found: Profile) -> list[int]:
    """Return one of two categories, since it tells the other, or else those that differ most."""
    categories, overall = found.figures["category"][:, 0], found.figures["overall"]
    is_minor = np.isin(categories[lines], [naming.MISSING, privacy.RARE]) & (
        overall[lines, 0] < 0.05
    )
    lines = np.array(lines)[~is_minor].tolist()
    if len(lines) == 2:
        return [min(lines, key=lambda line: (naming.is_no(categories[line]), overall[line, 0]))]
    strengths = (found.figures["value"][lines] - overall[lines]) ** 2 @ found.sizes
    return sorted(lines[i] for i in np.argsort(-strengths, kind="stable")[:_MOST_CATEGORIES])


def classes(findings: Findings, analysis: Analysis) -> Grid | None:
    if (truth := analysis.truth) is None:
        return None
    level, counts = findings.profile.level, truth.alias("class").drop_nulls().value_counts()
    largest = counts.sort(["count", "class"], descending=[True, False])["class"][:_MOST_CLASSES]
    rows = []
    for name in largest:
        if analysis.plan["rows"] or name in privacy.common_levels(truth):
            members = level.numbers[(truth == name).fill_null(False).to_numpy()]
            sizes = np.bincount(members, minlength=level.k + 1)[1:]
            cells = [Cell(f"{n:,}", n / len(members)) for n in sizes]
            rows.append([Cell(excerpt(name)), *_without_hidden(cells, findings)])
    headings = [truth.name, *(f"Cluster {j + 1}" for j in range(level.k))]
    caption = (
        f"The {len(rows)} largest of {len(counts):,} classes." if len(rows) < len(counts) else ""
    )
    return Grid(headings, rows, caption, clusters=level.k)


def scores(findings: Findings, analysis: Analysis, most_scored: int) -> Grid:
    rows = [
        [
            Cell(title),
            Cell(quantity(findings.scores[name])),
            Cell("lower" if name in LOWER_IS_BETTER else "higher", is_words=True),
            Cell(meaning, is_words=True),
        ]
        for name, (title, meaning) in _SCORES.items()
        if name in findings.scores
    ]
    notes, truth = [], analysis.truth
    if analysis.prepared.observed.height > most_scored:
        notes.append(f"All but the squared error are from {most_scored:,} random rows.")
    if findings.profile.level.unusual.any():
        notes.append("Those that measure distances leave out the unusual rows.")
    if truth is not None and truth.has_nulls():
        unknown = count(truth.null_count(), "row")
        notes.append(f"The comparison with {truth.name} leaves out {unknown} with none.")
    return Grid(["", "Value", "Better is", "Meaning"], rows, " ".join(notes))


def sweep(space: Segments) -> Grid:
    choice = space.choice
    names = ("silhouette", "calinski_harabasz", "davies_bouldin", "stability", "error")
    rows = [
        [Cell(str(k)), *(Cell(show_score(choice.table[name][i])) for name in names)]
        for i, k in enumerate(choice.table["k"])
    ]
    headings = ["k", "Silhouette", "Calinski-Harabasz", "Davies-Bouldin", "Stability", "Error"]
    caption = "These come from trial fits, and may differ a little from the scores below."
    is_steady = choice.table["stability"] >= STABLE
    marked = np.isin(choice.table["k"], levels) if (levels := space.levels) else is_steady
    return Grid(headings, rows, caption, marked=np.flatnonzero(marked).tolist())


def columns(analysis: Analysis) -> Grid:
    """List the plan's columns. In a wide table, those that were simply used are only counted."""
    listed = {name: x for name, x in analysis.plan.columns.items() if x.role is not Role.EXCLUDE}
    variables, rows = {each.name: each for each in analysis.variables}, []
    for name, column in listed.items():
        remarks = _treatment(column)
        if name in variables and column.role.shapes and column.is_described:
            gaps = variables[name].values.is_null().to_numpy() & analysis.prepared.used
            if name not in {*analysis.model.columns}:
                remarks.append("It hardly varies among these rows, and was not used.")
            elif gaps.any():
                remarks.append(
                    f"It has a gap in {_which(analysis.table.row_numbers[gaps], 12, analysis)}."
                )
        if remarks or column.role is not Role.MEASURE or len(listed) <= _MOST_PLAIN_COLUMNS:
            text = " ".join([column.reasons["role"], *remarks])
            rows.append(
                [Cell(name), Cell(column.role.value, is_words=True), Cell(text, is_words=True)]
            )
    unlisted = len(listed) - len(rows)
    caption = f"Used as they came: {count(unlisted, 'other column')}." if unlisted else ""
    return Grid(["Column", "Role", "Why, and what was done"], rows, caption)


def _treatment(column: ColumnPlan) -> list[str]:
    remarks = []
    if column.is_described:
        if column.kind in (Kind.RATINGS, Kind.TICKS) and len(column.levels) > 1:
            remarks.append(f"They are {'; '.join(column.levels)}.")
        if column.kind is Kind.NUMBERS and column.unit:
            remarks.append(f"Its unit is {column.unit}.")
        if column.gaps:
            remarks.append(f"{listing(column.gaps)} counts as a gap.")
    if column.role.shapes and column.kind is Kind.NUMBERS and column.transform is Transform.LOG:
        remarks.append(f"It was taken as log(1 + x / {column.shift:g}).")
    if column.role.shapes and column.weight != 1:
        remarks += [f"Its weight is {column.weight:g}.", column.reasons.get("weight", ON_REQUEST)]
    return remarks


def rows(analysis: Analysis) -> list[str]:
    flags, numbers = analysis.placement.flags, pl.Series(analysis.table.row_numbers)
    share = f"{analysis.plan['max_row_gaps']:.0%}"
    reasons = {
        EMPTY: "nothing to compare" if analysis.plan.has_topics else "no measurements",
        TOO_MANY_GAPS: f"over {share} of them missing",
        NO_KNOWN_WORD: f"no word that {privacy.FEWEST_TOGETHER} texts share",
    }
    return [
        f"Left out {_which(which, _MOST_ROW_NUMBERS, analysis)}: {reason}."
        for flag, reason in reasons.items()
        if len(which := numbers.filter(flags == flag).to_numpy())
    ]


def _which(numbers: np.ndarray, most: int, analysis: Analysis) -> str:
    return (
        row_listing(numbers.tolist(), most) if analysis.plan["rows"] else count(len(numbers), "row")
    )
