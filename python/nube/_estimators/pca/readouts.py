"""What the components say about the columns and the rows. `BasePCA` documents each.

They are worked out when they are asked for, so that `fit` pays for none.
"""

import numpy as np

from ..._base import linalg
from ..._base.runtime import Run
from ..._kernels import Doubles, Floats, Matrix
from .fit import Fit, variances_as
from .text import Summary, labelled, weighted_sum


def variance_ratios(fit: Fit, deviations: Doubles) -> Floats:
    return ((deviations / fit.total_deviation) ** 2).astype(fit.dtype)


def loadings(fit: Fit) -> Floats:
    components, deviations = fit.components()
    variances = variances_as(fit.dtype, deviations, fit.resolved)
    return components.astype(fit.dtype, copy=False).T * np.sqrt(variances)


def column_correlations(fit: Fit) -> Floats:
    deviations = fit.column_deviations / fit.scales
    correlations = loadings(fit) / np.where(deviations > 0, deviations, np.inf)[:, None]
    return np.clip(correlations, -1, 1).astype(fit.dtype)


def column_cos2(fit: Fit) -> Floats:
    return column_correlations(fit) ** 2


def column_contributions(fit: Fit) -> Floats:
    return 100 * fit.components()[0].astype(fit.dtype, copy=False).T ** 2


def row_cos2(fit: Fit, X: Matrix, run: Run) -> Floats:
    unit = fit.total_deviation
    lengths = np.sqrt(fit.squared_residuals(X, fit.axes[:0], run, unit))
    cosines = fit.project(X, fit.components()[0] / fit.scales / unit, run)
    cosines /= np.where(lengths > 0, lengths, np.inf)[:, None]
    return np.minimum(cosines**2, 1)


def row_contributions(fit: Fit, X: Matrix, run: Run) -> Floats:
    matrix = fit.whitening() / fit.scales
    if fit.rotation is not None:
        matrix = linalg.product(fit.rotation, matrix)
    return 100 * fit.project(X, matrix / np.sqrt(fit.weight - 1), run) ** 2


def svd(fit: Fit, X: Matrix, run: Run) -> tuple[Floats, Floats, Floats]:
    root = np.sqrt(fit.weight - 1)
    U = fit.project(X, fit.whitening() / fit.scales / root, run)
    return U, (fit.axis_deviations * root).astype(U.dtype), fit.axes.astype(U.dtype)


def component_names(fit: Fit) -> list[str]:
    prefix = "PC" if fit.rotation is None else "RC"
    return [f"{prefix}{number + 1}" for number in range(fit.count)]


def formula(fit: Fit, names: list[str], component: int, digits: int) -> str:
    coefficients = fit.to_scores[component] * fit.scales
    terms = weighted_sum(
        names, coefficients, fit.means, fit.column_deviations, scaled=fit.scaled, digits=digits
    )
    return f"{component_names(fit)[component]} = {terms}"


def summary(fit: Fit, names: list[str]) -> Summary:
    labels, (_, deviations) = component_names(fit), fit.components()
    percents: Doubles = 100 * variance_ratios(fit, deviations).astype(np.float64)
    variances = variances_as(fit.dtype, deviations, fit.resolved)
    eigenvalues = np.column_stack([variances, np.sqrt(variances), percents, percents.cumsum()])
    headings = ["variance", "deviation", "% of variance", "cumulative %"]
    return Summary(
        eigenvalues=labelled(eigenvalues, labels, headings),
        loadings=labelled(loadings(fit), names, labels),
        correlations=labelled(column_correlations(fit), names, labels),
        cos2=labelled(column_cos2(fit), names, labels),
        contributions=labelled(column_contributions(fit), names, labels),
    )
