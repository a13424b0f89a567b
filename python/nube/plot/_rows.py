"""A table's rows, as a fitted PCA sees them."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._base.arguments import check_count
from .._base.runtime import Run
from .._base.types import Integer, MixedLike, Number, TableLike
from .._data.features import input_names, new_matrix
from .._data.matrix import column_names
from .._data.nulls import with_true_nulls
from .._estimators.famd import FAMD
from .._estimators.pca import BasePCA
from ._components import check_plane, component_title, draw_arrows, draw_plane, plain_pca
from ._layout import drawn_in
from ._placement import name_points
from ._scatter import MOST_VECTOR_POINTS, Cloud, dense_columns, marker_size
from ._style import GUIDE, INK, LITERAL, RED, greatest, prepare, shorten, some_of

_ARROW_DEVIATIONS = 2
_MOST_ON_EVEN_SCALE = 20  # Times the limit.


def principal_axes(
    pca: BasePCA,
    X: TableLike,
    labels: ArrayLike | None = None,
    *,
    columns: Sequence[Integer | str] = (0, 1),
    trim: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw two columns in their own units, under arrows along the first two components.

    Each arrow starts at the mean and is two standard deviations long. If the PCA has more than
    two columns, the arrows are shadows on the plane of these two, and need not be at right angles.

    Parameters
    ----------
    pca : PCA or IncrementalPCA
        Fitted.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows to draw, with the columns that the model was fitted to.
    labels : array-like of shape (n_samples,), optional
        Colours the rows.
    columns : pair of int or str, default=(0, 1)
        By position or name.
    trim : bool, default=True
        Leave the few rows that are far from all others out of view, and mark them at its edge.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    check_is_fitted(pca)
    names = list(input_names(pca))
    pair = _column_pair(columns, names)
    matrix = new_matrix(pca, X)
    with Run(names=column_names(X)) as run:
        _kernels.check_finite(matrix, run)
    cloud = Cloud(dense_columns(matrix, pair), labels)
    units = np.ones(2) if pca.scale_ is None else pca.scale_[pair]
    mean = pca.mean_[pair].astype(np.float64)
    tips = mean + _ARROW_DEVIATIONS * pca.loadings_[pair, :2].T * units

    ax = prepare(ax)
    cloud.draw(ax, trim, same_unit=False)
    draw_arrows(ax, tuple(mean), tips)
    name_points(ax, tips, [component_title(pca, i) for i in range(len(tips))], away_from=mean)
    across, up = shorten(names[column] for column in pair)
    ax.set_xlabel(across, **LITERAL)
    ax.set_ylabel(up, **LITERAL)
    # In the units that the PCA worked in, so that right angles look like right angles.
    ax.set_aspect(float(units[0] / units[1]), adjustable="datalim")
    return ax


def biplot(
    pca: BasePCA | FAMD,
    X: TableLike | MixedLike,
    labels: ArrayLike | None = None,
    *,
    components: Sequence[Integer] = (0, 1),
    max_columns: Integer = 10,
    trim: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows' scores on two components, under the columns' loadings as arrows.

    All arrows are stretched alike to fit the cloud: compare their directions and lengths with
    each other, not with the axes. A FAMD's categories are squares, each at the mean of its rows.

    Parameters
    ----------
    pca : PCA, IncrementalPCA or FAMD
        Fitted.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows to draw, with the columns that the model was fitted to.
    labels : array-like of shape (n_samples,), optional
        Colours the rows.
    components : pair of int, default=(0, 1)
        Counted from 0.
    max_columns : int, default=10
        Only the columns and categories with the greatest loadings are drawn.
    trim : bool, default=True
        Leave the few rows that are far from all others out of view, and mark them at its edge.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    plane = check_plane(pca, components)
    cloud = Cloud(dense_columns(np.asarray(pca.transform(cast(Any, X))), plane), labels)
    loadings = plain_pca(pca).loadings_[:, plane].astype(np.float64)
    lengths = np.hypot(*loadings.T)
    shown = greatest(lengths, check_count("max_columns", max_columns))
    radii = np.hypot(*drawn_in(cloud.points)[0].T)
    reach = max(np.quantile(radii, 0.9), radii.max() / 2)  # A long tail must not dwarf the arrows.
    places = loadings / (lengths.max() or 1) * (reach or 1)
    names, is_category = np.array(input_names(pca)), np.zeros(len(places), bool)
    if isinstance(pca, FAMD):
        names, is_category = np.array(pca.coded_names_), pca.is_categorical_[pca._coding.owners]
        places[is_category] = pca.coordinates_[is_category][:, plane]
    places, is_category = places[shown], is_category[shown]

    ax = prepare(ax, (7.5, 5.6))
    draw_plane(ax, pca, plane)
    cloud.draw(ax, trim)
    draw_arrows(ax, (0, 0), places[~is_category])
    ax.plot(*places[is_category].T, "s", color=INK, markeredgecolor="white", zorder=4)
    name_points(ax, places, names[shown], away_from=(0, 0))
    if len(shown) < len(lengths):
        ax.set_title(some_of("columns", len(shown), len(lengths)), loc="right", fontsize="small")
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def outliers(
    pca: BasePCA,
    X: TableLike,
    *,
    confidence: Number = 0.95,
    row_names: ArrayLike | None = None,
    max_names: Integer = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw each row's Hotelling's T² against its squared prediction error, with their limits.

    A row past the T² limit is extreme along the components. One past the other limit does not
    follow them. An axis turns logarithmic past its limit if a row is over 20 times as far out.

    Parameters
    ----------
    pca : PCA or IncrementalPCA
        Fitted.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows to draw, with the columns that the model was fitted to.
    confidence : float, default=0.95
        The share of ordinary rows expected within each limit.
    row_names : array-like of shape (n_samples,), optional
        By default a pandas index, or else positions from 0.
    max_names : int, default=10
        Name this many of the rows that are furthest past a limit.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, a new figure.
    """
    points = np.column_stack([pca.hotelling_t2(X), pca.spe(X)]).astype(np.float64)
    limits = np.array([pca.hotelling_t2_limit(confidence), pca.spe_limit(confidence)])
    names = _row_names(X, row_names, len(points))
    # A PCA that keeps all the variance has a limit of 0, and errors that are only rounding.
    points[:, limits == 0] = 0
    excess = (points / np.where(limits > 0, limits, 1)).max(axis=1)
    beyond = excess > 1
    named = greatest(excess, min(check_count("max_names", max_names, least=0), int(beyond.sum())))

    ax = prepare(ax)
    size = marker_size(ax, len(points))
    Cloud(points[~beyond], None, size).draw(ax)
    x, y = points[beyond].T
    many = len(x) > MOST_VECTOR_POINTS
    ax.scatter(x, y, s=max(1.5 * size, 6), c=RED, marker="^", lw=0, rasterized=many)
    ax.axvline(limits[0], **GUIDE)
    ax.axhline(limits[1], **GUIDE)
    name_points(ax, points[named], names[named], away_from=(0, 0))
    for axis in np.flatnonzero((limits > 0) & (_MOST_ON_EVEN_SCALE * limits < points.max(axis=0))):
        set_scale = ax.set_yscale if axis else ax.set_xscale
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(limits[axis])))
    ax.margins(0.08)
    ax.set(xlabel="Hotelling's T²", ylabel="squared prediction error")
    title = f"{beyond.sum():,} of {len(points):,} rows past either {100 * confidence:g}% limit"
    ax.set_title(title, loc="right", fontsize="small")
    return ax


def _column_pair(columns: Any, names: list[str]) -> list[int]:
    if np.shape(columns) != (2,):
        raise ValueError(f"columns must be two positions or names; got {columns!r}")
    known: dict[Any, int] = {key: j for j, name in enumerate(names) for key in (j, name)}
    for column in columns:
        if column not in known:
            raise ValueError(f"columns holds {column!r}, which is none of the PCA's {len(names)}")
    return [known[column] for column in columns]


def _row_names(X: Any, row_names: ArrayLike | None, rows: int) -> NDArray[Any]:
    if row_names is None:
        row_names = X.index if hasattr(X, "iloc") else np.arange(rows)
    names = np.asarray(with_true_nulls(row_names))
    if names.shape != (rows,):
        raise ValueError(f"row_names has shape {names.shape}, but X has {rows} rows")
    return names
