"""The table of each cluster's means and shares."""

from collections import defaultdict

import numpy as np

from ..._base.wording import abridged_apart
from ..._clusters.describe import naming
from .grid import Cell, Grid
from .profile import Profile

_MOST_COLUMNS = 40  # Of those that were clustered, and as many of the others.
_MOST_CATEGORIES = 5


def profile_table(found: Profile) -> Grid:
    figures, shaping = found.figures, set(found.ranking)
    lines = defaultdict(list)
    for line in np.flatnonzero(figures["deviation"][:, 0] > 0).tolist():
        lines[figures["column"][line, 0]].append(line)
    others = [name for name in found.between if name in lines and name not in shaping]
    shown = [*found.ranking[:_MOST_COLUMNS], *others[:_MOST_COLUMNS]]
    notes = ["† took no part in the clustering."] if others else []
    if len(shown) < len(shaping) + len(others):
        notes.append(f"These are the {len(shown)} of {len(lines):,} columns that differ most.")
    else:
        shown = list(lines)  # The table's own order, as of months, is easier to read.

    rows = [[Cell("Rows"), *(Cell(f"{n:,}") for n in (*found.sizes, found.sizes.sum()))]]
    for name in shown:
        short = abridged_apart(x for x in figures["category"][lines[name], 0] if x is not None)
        for line in _telling(lines[name], found):
            category, spread = figures["category"][line, 0], figures["deviation"][line, 0]
            texts = naming.figures(
                figures["value"][line], figures["overall"][line, 0], spread, category
            )
            tints = [*np.clip(figures["rank_effect"][line] / 1.5, -1, 1), 0]
            title = name if category is None else f"{name}: {short[category]}"
            cells = without_hidden([*map(Cell, texts, tints)], found)
            rows.append([Cell(title + " †" * (name not in shaping)), *cells])
    if any(len(lines[name]) > _MOST_CATEGORIES for name in shown):
        notes.append(f"A column shows the {_MOST_CATEGORIES} categories that differ most.")
    headings = ["", *(f"Cluster {cluster.number}" for cluster in found.clusters), "All"]
    return Grid(headings, rows, " ".join(notes), clusters=found.k)


def without_hidden(cells: list[Cell], found: Profile) -> list[Cell]:
    """Blank the cells of the clusters that are too small to show. They come first, in order."""
    hidden = {j for j, cluster in enumerate(found.clusters) if cluster.is_hidden}
    return [Cell("–") if j in hidden else cell for j, cell in enumerate(cells)]


def _telling(lines: list[int], found: Profile) -> list[int]:
    """Return one of two categories, since it tells the other, or else those that differ most."""
    figures = found.figures
    if len(lines) == 2:
        return [
            min(
                lines,
                key=lambda i: (naming.is_no(figures["category"][i, 0]), figures["overall"][i, 0]),
            )
        ]
    strengths = (figures["value"][lines] - figures["overall"][lines]) ** 2 @ found.sizes
    return sorted(lines[i] for i in np.argsort(-strengths, kind="stable")[:_MOST_CATEGORIES])
