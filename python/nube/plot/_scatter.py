"""Clouds of points, coloured by group."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .. import _kernels
from .._base.arguments import check_number
from .._base.runtime import Run
from .._base.types import Number, TableLike
from .._base.wording import count
from .._data.matrix import as_matrix, column_names
from .._data.nulls import with_true_nulls
from ..metrics._labels import encode
from ._layout import drawn_in, heart, shades_kept_apart
from ._placement import name_points
from ._style import BLUE, GREY, INK, PALETTE, add_legend, greatest, prepare, size_in_points

_MOST_NAMED = 100
_MOST_NUMBERED = 30
_LONGEST_ON_ONE_LINE = 18
_EXTENDS = ("neither", "min", "max", "both")
MOST_VECTOR_POINTS = 2000


def embedding(
    Y: TableLike,
    labels: ArrayLike | None = None,
    *,
    size: Number | None = None,
    annotate: bool = True,
    trim: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map, such as t-SNE's, with each group coloured and named where it is densest.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_components)
        The first two columns are drawn. A single column is drawn as a jittered strip.
    labels : array-like of shape (n_samples,), optional
        Clusters or classes. Floats with fractions are taken as a quantity, on a colour bar.
    size : float, optional
        A marker's area in square points. By default it shrinks as the rows grow in number.
    annotate : bool, default=True
        Write the names of the groups, up to the 100 largest, on the map.
    trim : bool, default=True
        Leave the few rows that are far from all others out of view, and mark them at its edge.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    points = dense_columns(as_matrix(Y, "Y"), slice(2))
    with Run(names=column_names(Y)) as run:
        _kernels.check_finite(points, run)
    is_strip = points.shape[1] == 1
    if is_strip:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
    cloud = Cloud(points, labels, size)

    ax = prepare(ax, (7.5, 3 if is_strip else 6.5))
    cloud.draw(ax, trim=trim, same_unit=not is_strip)
    if annotate:
        cloud.name_groups(ax)
    ax.set_aspect("auto" if is_strip else "equal", adjustable="datalim")
    # A map's coordinates mean nothing by themselves.
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    return ax


def dense_columns(X: Any, columns: Any) -> NDArray[np.float64]:
    """Return some columns of a dense or sparse matrix as an array."""
    chosen = X[:, columns]
    return np.asarray(chosen.toarray() if sparse.issparse(chosen) else chosen, dtype=np.float64)


def marker_size(ax: Axes, rows: int) -> float:
    """Share out a fixed part of the axes' area, within what can be seen and told apart."""
    return float(np.clip(0.6 * size_in_points(ax).prod() / rows, 0.5, 22))


class Cloud:
    """Points and their colours, checked before there is a figure to leave half drawn."""

    def __init__(
        self, points: NDArray[np.float64], labels: ArrayLike | None, size: Number | None = None
    ) -> None:
        self.points = points
        self.size = None if size is None else check_number("size", size, above=True)
        self.colours = np.broadcast_to(to_rgba_array(BLUE), (len(points), 4))
        self.scale: ScalarMappable | None = None
        self.extend = "neither"
        self.names: NDArray[Any] = np.empty(0)
        self.largest = self.shades = np.empty(0, np.intp)
        self.hearts = np.empty((0, 2))
        if labels is None:
            return
        labels = with_true_nulls(labels)
        values = np.asarray(labels)
        are_floats = values.dtype.kind == "f" and values.shape == (len(points),)
        if are_floats and (values[np.isfinite(values)] % 1).any():
            self._colour_by_quantity(np.ma.masked_invalid(labels))
        else:
            self._colour_by_group(labels)

    def draw(self, ax: Axes, trim: bool = False, same_unit: bool = True) -> None:
        rows = len(self.points)
        limits = ax.dataLim.frozen() if ax.has_data() else Bbox.null()
        # Shuffled, or the group that comes last in the table would bury the others.
        order = np.random.default_rng(0).permutation(rows)
        size = self.size or marker_size(ax, rows)
        style: dict[str, Any] = {"alpha": 0.8, "lw": 0, "rasterized": rows > MOST_VECTOR_POINTS}
        x, y = self.points[order].T
        ax.scatter(x, y, s=size, c=self.colours[order], **style)
        inside, far = drawn_in(self.points, same_unit)
        if trim and far.any():
            ax.dataLim.set(limits)
            ax.update_datalim(inside)
            x, y = inside[far].T
            ax.scatter(x, y, s=60, c=self.colours[far], marker="X", ec=INK, lw=0.6)
            text = f"× {count(int(far.sum()), 'far row')}, drawn at the edge"
            ax.set_title(text, loc="left", fontsize="small")
        if self.scale is not None:
            ax.figure.colorbar(self.scale, ax=ax, shrink=0.7, extend=self.extend)
        elif 0 < len(self.names) <= len(PALETTE):
            add_legend(ax, self.shades, self.names)

    def name_groups(self, ax: Axes) -> None:
        """Many long names would bury the map, so they go to a legend and leave numbers on it."""
        names = [str(name) for name in self.names]
        is_long = max(map(len, names), default=0) > _LONGEST_ON_ONE_LINE
        if is_long and len(PALETTE) < len(names) <= _MOST_NUMBERED:
            add_legend(ax, self.shades, [f"{n} {name}" for n, name in enumerate(names, 1)])
            names = [str(number) for number in range(1, len(names) + 1)]
        shown = [names[group] for group in self.largest]
        name_points(ax, self.hearts, shown, line_width=_LONGEST_ON_ONE_LINE, fontweight="bold")

    def _colour_by_quantity(self, values: Any) -> None:
        """A few far values take the end's colour, lest all the others share one."""
        known = values.compressed()
        usual = known[~drawn_in(known[:, None])[1]]
        low, high = usual.min(), usual.max()
        self.extend = _EXTENDS[int(known.min() < low) + 2 * int(known.max() > high)]
        colour_map = colormaps["viridis"].with_extremes(bad=GREY)
        self.scale = ScalarMappable(Normalize(low, high), colour_map)
        self.colours = self.scale.to_rgba(values)

    def _colour_by_group(self, labels: ArrayLike) -> None:
        codes, self.names = encode(labels, Run(), rows=len(self.points))
        self.largest = greatest(np.bincount(codes), _MOST_NAMED)
        self.hearts = np.array([heart(self.points[codes == code]) for code in self.largest])
        self.shades = shades = np.arange(len(self.names)) % len(PALETTE)
        if len(self.names) > len(PALETTE):
            shades[self.largest] = shades_kept_apart(self.hearts)
        self.colours = to_rgba_array(PALETTE)[shades[codes]]
