"""A PCA's read-outs as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..._base.public import public
from ..._kernels import Floats
from .fit import Fit

Table: TypeAlias = dict[str, dict[str, float]]
"""Values by heading, then by row."""

_ROWS_SHOWN = 40
_HEADINGS_SHOWN = 8


@public("nube")
@dataclass(frozen=True, repr=False)
class Summary:
    """The read-outs by name: `summary.loadings["PC1"]["height"]`. Long tables print in part.

    Attributes
    ----------
    eigenvalues : dict of str to dict
        The components' "variance", "deviation", "% of variance" and "cumulative %".
    loadings, correlations, cos2, contributions : dict of str to dict
        `PCA`'s `loadings_`, `column_correlations_`, `column_cos2_` and `column_contributions_`,
        by component and then by column.
    """

    eigenvalues: Table
    loadings: Table
    correlations: Table
    cos2: Table
    contributions: Table

    def __repr__(self) -> str:
        tables = [
            _render("Components", self.eigenvalues, "#.4g"),
            _render("Loadings", self.loadings, "#.4g"),
            _render("Correlations", self.correlations, ".3f"),
            _render("cos2", self.cos2, ".3f"),
            _render("Contributions (%)", self.contributions, ".1f"),
        ]
        return "\n\n".join(tables)


def labelled(values: Floats, rows: Sequence[str], headings: Sequence[str]) -> Table:
    columns = zip(headings, values.T.tolist(), strict=True)
    return {heading: dict(zip(rows, column, strict=True)) for heading, column in columns}


def _render(title: str, table: Table, style: str) -> str:
    rows = list(next(iter(table.values()), {}))
    headings = list(table)[:_HEADINGS_SHOWN]
    cells = [[title, *headings]]
    for row in rows[:_ROWS_SHOWN]:
        cells.append([row, *(format(table[name][row], style).rstrip(".") for name in headings)])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, values, widths[1:])])
        for label, *values in cells
    ]
    if len(rows) > _ROWS_SHOWN or len(table) > _HEADINGS_SHOWN:
        lines.append(
            f"(the first {len(cells) - 1} x {len(headings)} of {len(rows)} x {len(table)})"
        )
    return "\n".join(lines)


def weighted_sum(fit: Fit, component: int, names: Sequence[str], digits: int) -> str:
    """Write out a score as a sum of centred columns, without the terms too small to show in it."""
    coefficients, deviations = fit.to_scores[component] * fit.scales, fit.column_deviations

    def number(value: float, size: float) -> str:
        places = max(digits, digits - 1 - math.floor(math.log10(size)))
        return f"{round(abs(float(value)), places):.15g}"

    effects = np.abs(coefficients) * deviations / fit.scales
    text = ""
    for column in np.flatnonzero(effects > effects.max() * 10.0 ** -(digits + 4)).tolist():
        coefficient, mean, deviation = coefficients[column], fit.means[column], deviations[column]
        # Means and deviations get enough places that rounding them hardly changes a score.
        grain = deviation / 5
        text += f" {'-' if coefficient < 0 else '+'} {number(coefficient, abs(coefficient))}"
        text += f"·({names[column]} {'+' if mean < 0 else '-'} {number(mean, grain)})"
        text += f"/{number(deviation, grain)}" if fit.scaled else ""
    return "-" + text[3:] if text.startswith(" -") else text[3:] or "0"
