"""What a fitted PCA says about its components and columns."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.utils.validation import check_is_fitted

from .._base.arguments import check_count
from .._base.types import Integer
from .._data.features import input_names
from .._estimators.pca import BasePCA
from ._components import check_component, check_plane, component_title, draw_arrows, draw_plane
from ._placement import name_points
from ._style import BESIDE, BLUE, GREY, GUIDE, INK, ORANGE, greatest, name_ticks, prepare, some_of

_MOST_MARKED = 30
_MOST_ON_EVEN_SCALE = 100


def scree(pca: BasePCA, *, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance, and their running total.

    Past 100 components their axis is logarithmic, so that the first few can still be seen.

    Parameters
    ----------
    pca : PCA or IncrementalPCA
        Fitted.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    check_is_fitted(pca)
    shares = pca.explained_variance_ratio_
    numbers = np.arange(1, len(shares) + 1)
    few = len(shares) <= _MOST_MARKED

    ax = prepare(ax)
    ax.bar(numbers, shares, width=0.8 if few else 1, color=BLUE, label="each", snap=few)
    ax.plot(numbers, shares.cumsum(), color=INK, marker="o" if few else "", ms=4, label="total")
    ax.set(xlabel="component", ylabel="share of variance", ylim=(0, 1.03))
    if len(shares) <= _MOST_ON_EVEN_SCALE:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    else:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlim(0.5, len(shares) + 0.5)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.grid(axis="y", color=GREY, alpha=0.3)
    ax.set_axisbelow(True)
    ax.legend(frameon=False, fontsize="small", loc="best")
    return ax


def correlation_circle(
    pca: BasePCA,
    *,
    components: Sequence[Integer] = (0, 1),
    max_columns: Integer = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw each column as an arrow to its correlations with two components.

    An arrow that reaches the circle is a column that the two components explain in full.

    Parameters
    ----------
    pca : PCA or IncrementalPCA
        Fitted.
    components : pair of int, default=(0, 1)
        Counted from 0.
    max_columns : int, default=15
        Only the longest arrows are drawn; the other columns are dots.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    plane = check_plane(pca, components)
    tips = np.nan_to_num(pca.column_correlations_[:, plane])
    shown = greatest(np.hypot(*tips.T), check_count("max_columns", max_columns))

    ax = prepare(ax, (8, 5.8))
    draw_plane(ax, pca, plane)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY))
    x, y = np.delete(tips, shown, axis=0).T
    ax.scatter(x, y, s=8, color=GREY, linewidths=0)
    draw_arrows(ax, (0, 0), tips[shown], BLUE)
    name_points(ax, tips[shown], np.take(input_names(pca), shown), away_from=(0, 0))
    ticks = [-1, -0.5, 0, 0.5, 1]
    ax.set(xticks=ticks, yticks=ticks)
    ax.update_datalim([(-1.25, -1.1), (1.25, 1.1)])
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def contributions(
    pca: BasePCA, component: Integer = 0, *, max_columns: Integer = 20, ax: Axes | None = None
) -> Axes:
    """Draw the columns' contributions to one component, largest first.

    The dashed line is what each would contribute if all were equal.

    Parameters
    ----------
    pca : PCA or IncrementalPCA
        Fitted.
    component : int, default=0
        Counted from 0.
    max_columns : int, default=20
        How many to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    component = check_component(pca, component)
    shares = pca.column_contributions_[:, component]
    shown = greatest(shares, check_count("max_columns", max_columns))
    negative = pca.components_[component, shown] < 0

    ax = prepare(ax, (6.4, 1.6 + 0.22 * len(shown)))
    for places, colour, sign in ((~negative, BLUE, "positive"), (negative, ORANGE, "negative")):
        if len(bars := np.flatnonzero(places)):
            ax.barh(bars, shares[shown[bars]], color=colour, label=f"{sign} loading")
    ax.axvline(100 / len(shares), label="equal shares", **GUIDE)
    name_ticks(ax.yaxis, np.take(input_names(pca), shown))
    ax.set_xlabel(f"contribution to {component_title(pca, component)}")
    ax.set(ylabel=some_of("column", len(shown), len(shares)), ylim=(len(shown) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g}%")
    ax.legend(fontsize="small", **BESIDE)
    return ax
