"""Keeps text from piling up. It is arranged as the figure is drawn, when its size is known."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text
from numpy.typing import NDArray

from ._style import INK, LITERAL, shorten, wrapped

# Lengths are in points.
_MARGIN = 2.0
_DETOURS = np.arange(0, 90, 5.0)
_NEEDS_LEADER = 5.0
_CELL_TYPE, _SMALLEST_TYPE = 9.0, 5.0
_TURNS = np.radians(np.arange(-180, 180, 15))
_BACKING = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}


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
        ax.annotate(
            name,
            tuple(point),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            color=INK,
            fontsize="small",
            bbox=_BACKING,
            arrowprops={"arrowstyle": "-", "color": INK, "linewidth": 0.4, "shrinkA": 0},
            in_layout=False,
            zorder=5,
            **LITERAL,
            **style,
        )
        for point, name in zip(points, texts, strict=True)
    ]
    ax.add_artist(_Spreader(notes, away_from))


def write_cells(ax: Axes, cells: Iterable[tuple[int, int, str, str]]) -> None:
    """Write each (row, column, text, colour) on a heat map, if the cells are large enough."""
    texts = [
        ax.text(column, row, text, color=colour, ha="center", va="center", in_layout=False)
        for row, column, text, colour in cells
    ]
    ax.add_artist(_Shrinker(texts))


class _Arranger(Artist):
    """Draws nothing, but has its turn before the texts that it arranges."""

    zorder = 0

    def __init__(self) -> None:
        super().__init__()
        self.set_in_layout(False)


class _Spreader(_Arranger):
    def __init__(self, notes: list[Annotation], away_from: Any) -> None:
        super().__init__()
        self.notes, self.away_from = notes, away_from

    def draw(self, renderer: RendererBase) -> None:
        ax: Any = self.axes
        point: Any = renderer.points_to_pixels(1.0)
        low, high = ax.bbox.get_points() / point
        anchors = [ax.transData.transform(note.xy) / point for note in self.notes]
        # Boxes as centre and half size. Names written beside their points leave all points clear.
        taken = [] if self.away_from is None else [np.r_[anchor, 1, 1] for anchor in anchors]
        for note, anchor in zip(self.notes, anchors, strict=True):
            note.set_visible(True)
            half = Text.get_window_extent(note, renderer).size / point / 2 + _MARGIN
            offsets, detours = self._offsets(note, half)
            centres, boxes = anchor + offsets, np.reshape(taken, (-1, 4))
            clash = (abs(centres[:, None] - boxes[:, :2]) < half + boxes[:, 2:]).all(axis=2)
            free = ((centres - half >= low) & (centres + half <= high)).all(1) & ~clash.any(1)
            note.set_visible(bool(free.any()))
            if free.any():
                best = free.argmax()
                note.xyann = tuple(offsets[best])
                taken.append(np.r_[centres[best], half])
                leader: Any = note.arrow_patch
                leader.set_visible(detours[best] >= _NEEDS_LEADER)

    def _offsets(
        self, note: Annotation, half: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the places to try, best first, and how far out of its way each one is."""
        detours, turns = (grid.ravel() for grid in np.meshgrid(_DETOURS, _TURNS))
        # Turning back is dear beside an arrow, whose shaft lies that way.
        order = np.argsort(
            detours + (0 if self.away_from is None else 12 * turns**2), kind="stable"
        )
        detours, angles = detours[order], turns[order] + self._heading(note)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        if self.away_from is None:
            return directions * detours[:, None], detours
        # Far enough along each direction that the box's near edge clears the point.
        clearance = 1 / (abs(directions) / (half + _MARGIN)).max(axis=1)
        return directions * (clearance + detours)[:, None], detours

    def _heading(self, note: Annotation) -> float:
        if self.away_from is None:
            return np.pi / 2
        ax: Any = self.axes
        start, end = ax.transData.transform([self.away_from, note.xy])
        return float(np.arctan2(*(end - start)[::-1]))


class _Shrinker(_Arranger):
    def __init__(self, texts: list[Text]) -> None:
        super().__init__()
        self.texts = texts

    def draw(self, renderer: RendererBase) -> None:
        ax: Any = self.axes
        cell = np.ptp(ax.transData.transform([(0, 0), (1, 1)]), axis=0)
        for text in self.texts:
            text.set(visible=True, fontsize=_CELL_TYPE)
        needed = np.max([text.get_window_extent(renderer).size for text in self.texts], axis=0)
        size = _CELL_TYPE * min(1, *(0.85 * cell / needed))
        for text in self.texts:
            text.set(visible=size >= _SMALLEST_TYPE, fontsize=max(size, _SMALLEST_TYPE))
