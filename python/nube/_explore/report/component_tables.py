"""What the components say about the columns."""

import numpy as np

from ..._base.wording import quantity
from ..._estimators.famd import FAMD
from ..fit.components import explained, loading_columns
from ..model import component_prefix
from ..pipeline import Analysis
from .grid import Cell, Grid

_MOST_COLUMNS = 25
_MOST_COMPONENTS = 6
_MOST_ITEMS = 100
_MOST_FACTORS = 12


def components(analysis: Analysis) -> dict[str, Grid | list[str] | None]:
    pca, names = analysis.model.pca, analysis.model.columns
    rotated = pca.rotation is not None
    shown = min(pca.n_components_, _MOST_FACTORS if rotated else _MOST_COMPONENTS)
    headings = ["", *(f"{component_prefix(pca)}{j + 1}" for j in range(shown))]
    shares = pca.explained_variance_ratio_[:shown]
    variance = [
        [Cell("Variance"), *(Cell(quantity(value)) for value in pca.explained_variance_[:shown])],
        [Cell("Share"), *(Cell(f"{share:.1%}") for share in shares)],
        [Cell("Running total"), *(Cell(f"{share:.1%}") for share in shares.cumsum())],
    ]
    parts, cos2 = (
        pca.column_contributions_[:, :shown],
        explained(pca, analysis.prepared.weights)[:, :shown],
    )
    closeness = (cos2 if rotated else cos2[:, :2]).sum(axis=1)
    leading = np.sort(np.argsort(-closeness)[: _MOST_ITEMS if rotated else _MOST_COLUMNS])
    if rotated:  # Each factor's items together, the strongest first.
        leading = leading[np.lexsort((-cos2[leading].max(axis=1), cos2[leading].argmax(axis=1)))]
    caption = f"The {len(leading)} of {len(names):,} columns closest to the leading components."

    def by_column(values: np.ndarray, form: str, tints: np.ndarray) -> Grid:
        rows = [
            [Cell(names[j]), *map(Cell, map(form.format, values[j, :shown]), tints[j])]
            for j in leading
        ]
        return Grid(headings, rows, caption * (len(leading) < len(names)))

    correlations, formulas = None, []
    if not isinstance(pca, FAMD):
        correlations = by_column(pca.column_correlations_, "{:.2f}", pca.column_correlations_)
        if len(names) <= _MOST_COLUMNS and analysis.model.multipliers is None:
            formulas = [pca.formula(j) for j in range(shown)]
    return {
        "variance": Grid(headings, variance),
        "factors": [
            f"{heading}: {', '.join(items) or 'no column loads on it clearly'}"
            for heading, items in zip(headings[1:], factors(analysis), strict=False)
        ],
        "correlations": correlations,
        "contributions": by_column(parts, "{:.1f}%", parts / parts.max()),
        "cos2": by_column(cos2, "{:.2f}", cos2),
        "formulas": formulas,
    }


def factors(analysis: Analysis) -> list[list[str]]:
    """Return the columns that load most on each rotated component, the strongest first."""
    pca, names = analysis.model.pca, analysis.model.columns
    if pca.rotation is None:
        return []
    signs = pca.column_cos2_ if isinstance(pca, FAMD) else pca.column_correlations_
    return [
        [names[i] + (" (reversed)" if signs[i, j] < 0 else "") for i in own[:_MOST_ITEMS]]
        for j, own in enumerate(loading_columns(pca, analysis.prepared.weights))
    ]
