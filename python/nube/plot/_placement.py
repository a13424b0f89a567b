"""Keeps text from piling up. It is arranged as the figure is drawn, when its size is known."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from .._kernels import Doubles
from ._style import INK, LITERAL, shorten, wrapped

# Lengths are in points.
_MARGIN = 2.0
_DETOURS = np.arange(0, 90, 5.0)
_NEEDS_LEADER = 5.0
_CELL_TYPE, _SMALLEST_TYPE = 9.0, 5.0
_TURNS = np.radians(np.arange(-180, 180, 15))
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False, **LITERAL}
_NOTE: dict[str, Any] = {
    **_CENTRED,
    "color": INK,
    "fontsize": "small",
    "zorder": 5,
    "bbox": {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0},
    "arrowprops": {"arrowstyle": "-", "color": INK, "linewidth": 0.4, "shrinkA": 0},
}


def name_points(
    ax: Axes,
    points: Any,
    names: Iterable[Any],
    *,
    away_from: Any = None,
    line_width: int | None = None,
    **style: Any,
) -> None:
    """Write names on their points, or beside them on the side away from `away_from`.

    Earlier names get the better places. A name with no free place near its point is hidden.
    """
    texts = wrapped(names, line_width) if line_width else shorten(names)
    notes = [
        ax.annotate(name, tuple(point), (0, 0), "data", "offset points", **_NOTE, **style)
        for point, name in zip(points, texts, strict=True)
    ]
    ax.add_artist(_Arranger(_spread, notes, away_from))


def write_cells(ax: Axes, cells: Iterable[tuple[int, int, str, str]]) -> None:
    """Write each (row, column, text, colour) on a heat map, if the cells are large enough."""
    texts = [ax.text(column, row, text, color=ink, **_CENTRED) for row, column, text, ink in cells]
    ax.add_artist(_Arranger(_shrink, texts))


class _Arranger(Artist):
    """Draws nothing, but has its turn before the texts that it arranges."""

    zorder = 0

    def __init__(self, arrange: Callable[..., None], *arguments: Any) -> None:
        super().__init__()
        self.arrange, self.arguments = arrange, arguments
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        self.arrange(self.axes, renderer, *self.arguments)


def _spread(ax: Axes, renderer: Any, notes: list[Any], away_from: Any) -> None:
    point = renderer.points_to_pixels(1.0)
    low, high = ax.bbox.get_points() / point
    anchors = [ax.transData.transform(note.xy) / point for note in notes]
    origin = None if away_from is None else ax.transData.transform(away_from) / point
    # Boxes as centre and half size. Names written beside their points leave all points clear.
    taken = [] if origin is None else [np.r_[anchor, 1, 1] for anchor in anchors]
    for note, anchor in zip(notes, anchors, strict=True):
        note.set_visible(True)
        half = Text.get_window_extent(note, renderer).size / point / 2 + _MARGIN
        offsets, detours = _offsets(half, None if origin is None else anchor - origin)
        centres, boxes = anchor + offsets, np.reshape(taken, (-1, 4))
        clash = (abs(centres[:, None] - boxes[:, :2]) < half + boxes[:, 2:]).all(axis=2)
        free = ((centres - half >= low) & (centres + half <= high)).all(1) & ~clash.any(1)
        note.set_visible(bool(free.any()))
        if free.any():
            best = free.argmax()
            note.xyann = tuple(offsets[best])
            note.arrow_patch.set_visible(detours[best] >= _NEEDS_LEADER)
            taken.append(np.r_[centres[best], half])


def _offsets(half: Doubles, heading: Doubles | None) -> tuple[Doubles, Doubles]:
    """Return the places to try, best first, and how far out of its way each one is."""
    detours, turns = (grid.ravel() for grid in np.meshgrid(_DETOURS, _TURNS))
    # Turning back is dear beside an arrow, whose shaft lies that way.
    order = np.argsort(detours + (0 if heading is None else 12 * turns**2), kind="stable")
    angles = turns[order] + (np.pi / 2 if heading is None else np.arctan2(*heading[::-1]))
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    # Beside a point, far enough along each direction that the box's near edge clears it.
    clearance = 0 if heading is None else 1 / (abs(directions) / (half + _MARGIN)).max(axis=1)
    return directions * (clearance + detours[order])[:, None], detours[order]


def _shrink(ax: Axes, renderer: RendererBase, texts: list[Text]) -> None:
    cell = np.ptp(ax.transData.transform([(0, 0), (1, 1)]), axis=0)
    for text in texts:
        text.set(visible=True, fontsize=_CELL_TYPE)
    needed = np.max([text.get_window_extent(renderer).size for text in texts], axis=0)
    size = _CELL_TYPE * min(1, *(0.85 * cell / needed))
    for text in texts:
        text.set(visible=size >= _SMALLEST_TYPE, fontsize=max(size, _SMALLEST_TYPE))
