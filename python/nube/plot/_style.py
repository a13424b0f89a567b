"""The colours, axes and text that all the plots share."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from .._base.wording import abridged_apart

# Petroff's ten colours, which stay apart under colour-blindness (arXiv:2107.02270).
PALETTE = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#94a4a2"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
BLUE, ORANGE, RED, _, GREY = PALETTE[:5]
INK = "#262626"
GUIDE: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": "--"}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
# Users' text is never read as mathtext or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_LONGEST_NAME = 32
_MOST_GROUPS = 50
_POINTS_AN_INCH = 72


def prepare(ax: Axes | None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    """Return the user's axes, or those of a new figure of this size in inches."""
    if ax is None:
        # Imported late, so that a service which brings its own Figure never loads pyplot.
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shorten(names: Iterable[Any], length: int = _LONGEST_NAME) -> list[str]:
    """Return each name on one line, and a long one without a part that it can spare."""
    texts = [" ".join(str(name).split()) for name in names]
    short = abridged_apart(texts, length)
    return [short[text] for text in texts]


def wrapped(names: Iterable[Any], width: int = _LONGEST_NAME) -> list[str]:
    """Return names on a few lines each, where they may be twice as long."""
    texts = shorten(names, 2 * _LONGEST_NAME)
    return [textwrap.fill(text, width, break_long_words=False) for text in texts]


def size_in_points(ax: Axes) -> NDArray[np.float64]:
    """Return the width and height of the axes."""
    return np.array(ax.bbox.size) * _POINTS_AN_INCH / ax.figure.dpi


def name_ticks(axis: Axis, names: Iterable[Any], places: Any = None) -> None:
    """Name the categories along an axis, in type small enough, or turned, to keep them apart."""
    texts = shorten(names)
    width, height = size_in_points(axis.axes)
    is_x = axis is axis.axes.xaxis
    # Titles and a colour bar have yet to take their share of the axes.
    room = 0.75 * (width if is_x else height) / max(len(texts), 1)
    size = min(0.9 * rcParams["font.size"], room)
    turned = is_x and 0.7 * size * max(map(len, texts), default=0) > room
    places = range(len(texts)) if places is None else places
    axis.set_ticks(places, texts, fontsize=size, rotation=90 if turned else 0, **LITERAL)
    axis.set_tick_params(length=0)


def add_legend(ax: Axes, shades: Iterable[int], names: Iterable[Any]) -> None:
    """Name some of the palette's colours to the right of the axes, where they hide nothing."""
    dots = [Line2D([], [], color=PALETTE[shade], marker="o", linestyle="") for shade in shades]
    # The names go in afterwards, because matplotlib may drop one that starts with an underscore.
    legend = ax.legend(dots, [" "] * len(dots), **BESIDE)
    texts = wrapped(names) if len(dots) <= len(PALETTE) else shorten(names)
    for text, name in zip(legend.get_texts(), texts, strict=True):
        text.set(text=name, fontsize="small", **LITERAL)


def greatest(values: Any, most: int) -> NDArray[np.intp]:
    """Return the positions of the greatest values, greatest first."""
    return np.argsort(-np.asarray(values), kind="stable")[:most]


def largest_groups(codes: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Return as many of the largest groups as an axis can name, in the order of their labels."""
    return np.sort(greatest(np.bincount(codes), _MOST_GROUPS))


def some_of(title: str, shown: int, total: int) -> str:
    """Return a title that owns up to anything left out."""
    return title if shown == total else f"{title} (top {shown} of {total:,})"
