"""Clouds of points, coloured by group."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from .. import _kernels
from .._input import as_matrix, check_number, column_names
from .._runtime import Run
from .._types import Number, TableLike
from ..metrics._labels import encode
from ._placement import name_points
from ._style import BLUE, GREY, PALETTE, add_legend, greatest, prepare, size_in_points

_MOST_NAMED = 100
MOST_VECTOR_POINTS = 2000
_ROWS_TO_FIND_HEART = 300


def embedding(
    Y: TableLike,
    labels: ArrayLike | None = None,
    *,
    size: Number | None = None,
    annotate: bool = True,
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
    cloud.draw(ax)
    if annotate:
        name_points(ax, cloud.hearts, cloud.names[cloud.largest], fontweight="bold")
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
        self.names: NDArray[Any] = np.empty(0)
        self.largest, self.hearts = np.empty(0, np.intp), np.empty((0, 2))
        if labels is None:
            return
        if _is_quantity(labels, len(points)):
            self._colour_by_quantity(np.ma.masked_invalid(labels))
        else:
            self._colour_by_group(labels)

    def draw(self, ax: Axes) -> None:
        rows = len(self.points)
        # Shuffled, or the group that comes last in the table would bury the others.
        order = np.random.default_rng(0).permutation(rows)
        ax.scatter(
            self.points[order, 0],
            self.points[order, 1],
            s=self.size or marker_size(ax, rows),
            c=self.colours[order],
            alpha=0.8,
            linewidths=0,
            rasterized=rows > MOST_VECTOR_POINTS,
        )
        if self.scale is not None:
            ax.figure.colorbar(self.scale, ax=ax, shrink=0.7)
        elif 0 < len(self.names) <= len(PALETTE):
            dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in PALETTE]
            add_legend(ax, dots[: len(self.names)], self.names)

    def _colour_by_quantity(self, values: Any) -> None:
        colour_map = colormaps["viridis"].with_extremes(bad=GREY)
        self.scale = ScalarMappable(Normalize(values.min(), values.max()), colour_map)
        self.colours = self.scale.to_rgba(values)

    def _colour_by_group(self, labels: ArrayLike) -> None:
        codes, self.names = encode(labels, Run(), rows=len(self.points))
        self.largest = greatest(np.bincount(codes), _MOST_NAMED)
        self.hearts = np.array([_heart(self.points[codes == code]) for code in self.largest])
        shades = np.arange(len(self.names)) % len(PALETTE)
        if len(self.names) > len(PALETTE):
            shades[self.largest] = _shades_kept_apart(self.hearts)
        self.colours = to_rgba_array(PALETTE)[shades[codes]]


def _is_quantity(labels: ArrayLike, rows: int) -> bool:
    values = np.asarray(labels)
    if values.dtype.kind != "f" or values.shape != (rows,):
        return False
    return bool((values[np.isfinite(values)] % 1).any())


def _heart(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a point where a group is dense. Its mean may lie in the void between two parts."""
    some = points[:: -(-len(points) // _ROWS_TO_FIND_HEART)]
    nearer_half = np.sort(cdist(some, some), axis=1)[:, : len(some) // 2 + 1]
    return some[nearer_half.sum(axis=1).argmin()]


def _shades_kept_apart(hearts: NDArray[np.float64]) -> list[int]:
    """Give each group in turn the colour whose nearest use so far is furthest away."""
    nearest_use = np.full((len(hearts), len(PALETTE)), np.inf)
    shades = []
    for group, distances in enumerate(cdist(hearts, hearts)):
        shade = int(nearest_use[group].argmax())
        nearest_use[:, shade] = np.minimum(nearest_use[:, shade], distances)
        shades.append(shade)
    return shades
