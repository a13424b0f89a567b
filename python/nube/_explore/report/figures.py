"""The report's still pictures, drawn by `nube.plot`."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import rc_context, rcParamsDefault
from matplotlib.figure import Figure

from ... import plot
from ..pipeline import Analysis

# The browser sets the text, so names in any script show.
_STYLE: Any = {
    **{key: value for key, value in rcParamsDefault.items() if key != "backend"},
    "svg.fonttype": "none",
    "svg.hashsalt": "nube",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "axes.edgecolor": "#8a939e",
}


def draw(analysis: Analysis) -> dict[str, str]:
    """Return each picture that applies, as a data URL."""
    pca = analysis.model.pca
    pictures = {}
    if pca.n_components_ > 1:
        pictures["scree"] = _picture(plot.scree, pca, (5.2, 4.0))
        pictures["circle"] = _picture(plot.correlation_circle, pca, (5.2, 4.0))
    if analysis.choice and len(analysis.choice.table["k"]) > 1:
        pictures["sweep"] = _picture(plot.k_sweep, analysis.choice, (5.2, 4.6))
    return pictures


def _picture(function: Callable[..., Any], subject: Any, inches: tuple[float, float]) -> str:
    svg = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=inches, layout="constrained")
        function(subject, ax=figure.add_subplot())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
