"""The report's still pictures, drawn by `nube.plot`."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ... import plot
from ..._estimators.famd import FAMD
from ...plot._components import draw_plane
from ...plot._placement import name_points
from ...plot._scatter import Cloud
from ...plot._style import BLUE, PALETTE, greatest, prepare
from ..fit.clusters import Segments
from ..pipeline import Analysis
from .marks import Mark

_MOST_NAMED = 15
# Each form's media type, and the metadata that it would otherwise carry.
_FORMS = {"svg": ("svg+xml", {"Date": None, "Creator": None}), "png": ("png", {"Software": None})}
# The browser sets the text, so names in any script show.
_STYLE: Any = {
    **{key: value for key, value in rcParamsDefault.items() if key != "backend"},
    "svg.fonttype": "none",
    "svg.hashsalt": "nube",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "savefig.dpi": 150,
    "axes.edgecolor": "#8a939e",
}


def draw(analysis: Analysis) -> dict[str, str]:
    """Return each picture that applies, as a data URL."""
    pca = analysis.model.pca
    pictures: dict[str, str] = {}
    if not isinstance(space := analysis.space, Segments):
        return pictures
    if pca.n_components_ > 1:
        pictures["scree"] = _picture(plot.scree, pca, (5.2, 4.0))
        columns: Any = (
            partial(_category_map, weights=analysis.prepared.weights)
            if isinstance(pca, FAMD)
            else plot.correlation_circle
        )
        pictures["circle"] = _picture(columns, pca, (5.2, 4.0))
    if len(space.choice.table["k"]) > 1:
        pictures["sweep"] = _picture(plot.k_sweep, space.choice, (5.2, 4.6))
    return pictures


def still_map(analysis: Analysis) -> tuple[str, list[Mark]]:
    """Return the usual rows' map in pixels, which hold no coordinates, and its clusters' marks."""
    placement, usual = analysis.placement, ~analysis.prepared.far
    plane = placement.components if placement.positions is None else placement.positions
    points, clusters = plane[usual, :2].astype(np.float64), placement.clusters[usual]
    picture = _picture(partial(plot.embedding, labels=clusters), points, (9.0, 5.6), "png")
    shades = Cloud(points, clusters).shades
    return picture, [Mark(PALETTE[shade], "●") for shade in shades]


def _category_map(famd: FAMD, ax: Axes, weights: np.ndarray) -> None:
    """Draw each category at the mean of its rows, and name those that weigh most in the plane."""
    is_category = famd.is_categorical_[famd._coding.owners]
    places = (famd.coordinates_[:, :2] / weights[famd._coding.owners, None])[is_category]
    names = np.array(famd.coded_names_)[is_category]
    parts = famd.explained_variance_[:2] @ famd.components_[:2, is_category] ** 2
    named = greatest(parts, _MOST_NAMED)
    draw_plane(prepare(ax), famd._pca, [0, 1])
    ax.scatter(places[:, 0], places[:, 1], s=10, color=BLUE, linewidths=0)
    ax.margins(0.2)
    name_points(ax, places[named], names[named], away_from=(0, 0))


def _picture(
    function: Callable[..., Any], subject: Any, inches: tuple[float, float], form: str = "svg"
) -> str:
    kind, metadata = _FORMS[form]
    content = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=inches, layout="constrained")
        function(subject, ax=figure.add_subplot())
        figure.savefig(content, format=form, metadata=metadata)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
