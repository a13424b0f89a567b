"""The points of the report's map and the columns that it can show, packed for the page."""

import base64
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ..._wording import excerpt
from ..pipeline import Analysis
from ..table import Column, as_text
from .profile import Profile, marker

MOST_POINTS = 200_000
MOST_CELLS = 2_000_000
_MOST_GROUPS = 20
_LONGEST_CELL = 80
_REACH = 1.5


def pack_map(analysis: Analysis, profile: Profile) -> dict[str, Any]:
    placement = analysis.placement
    # Shuffled, so that the end of a sorted table is not painted over the rest.
    chosen = np.random.default_rng(0).permutation(len(placement.clusters))[:MOST_POINTS]
    rows = np.flatnonzero(placement.used)[chosen]
    clusters = {
        "name": "Cluster",
        "levels": [f"Cluster {number + 1}" for number in range(analysis.k)],
        "codes": _packed(placement.clusters[chosen] - 1, "uint32"),
        "groups": analysis.k,
    }
    columns = _columns_that_fit(analysis, profile, len(rows))
    return {
        "count": len(rows),
        "rows": _packed(analysis.table.row_numbers[rows], "uint32"),
        "views": _views(analysis, chosen),
        "columns": [clusters, *(_column(column, rows, analysis) for column in columns)],
        "titles": [cluster.described.name for cluster in profile.clusters],
        # Which of the columns names the rows, and whether its names are worth writing on the map.
        "names": columns.index(analysis.names) + 1 if analysis.names in columns else None,
        "labelled": profile.has_words_for_names(analysis),
        "markers": [marker(position) for position in range(max(analysis.k, _MOST_GROUPS))],
        "ramp": [to_hex(colour) for colour in colormaps["viridis"](np.linspace(0, 0.95, 32))],
    }


def _views(analysis: Analysis, chosen: np.ndarray) -> list[dict[str, Any]]:
    placement, shares = analysis.placement, analysis.model.pca.explained_variance_ratio_
    plane = np.zeros((len(chosen), 2))
    plane[:, : len(shares)] = placement.components[chosen, :2]
    # An unusual row is drawn at the edge, so that it does not shrink the rest to a dot.
    reach = _REACH * abs(placement.components[~analysis.unusual, :2]).max()
    plane = plane.clip(-reach, reach)
    name = placement.prefix
    axes = [f"{name}{j + 1} ({share:.0%} of the variance)" for j, share in enumerate(shares[:2])]
    views = [_view("PCA", plane, axes)]
    if placement.positions is not None:
        views.insert(0, _view("t-SNE", placement.positions[chosen], []))
    return views


def _view(name: str, points: np.ndarray, axes: list[str]) -> dict[str, Any]:
    x, y = (points / (abs(points).max() or 1)).T
    return {"name": name, "x": _packed(x, "float32"), "y": _packed(y, "float32"), "axes": axes}


def _columns_that_fit(analysis: Analysis, profile: Profile, points: int) -> list[Column]:
    """Return all the columns or, if they would swell the page, the most telling."""
    room = MOST_CELLS // points
    if len(analysis.columns) <= room:
        return analysis.columns
    asked = analysis.table.require_all(analysis.options.show, "show")
    truth = [] if analysis.truth is None else [analysis.truth.name]
    others = [column.name for column in analysis.columns if column.left_out]
    named = [analysis.names.name] if analysis.names else []
    names = list(dict.fromkeys([*asked, *truth, *named, *others[: room // 3], *profile.ranking]))
    kept = set(names[: max(room, len(asked))])
    return [column for column in analysis.columns if column.name in kept]


def _column(column: Column, rows: np.ndarray, analysis: Analysis) -> dict[str, Any]:
    if column.is_measured or _reads_as_amounts(column, analysis):
        wide = column.numbers.values.to_numpy()[rows]
        with np.errstate(over="ignore"):
            exact = np.array_equal(wide.astype(np.float32), wide, equal_nan=True)
        return {"name": column.name, "values": _packed(wide, "float32" if exact else "float64")}

    text = as_text(column.cells.gather(rows), analysis.options.missing).alias("level")
    counts = text.drop_nulls().value_counts()
    if len(counts) > _MOST_GROUPS:
        levels = counts.sort(["count", "level"], descending=[True, False])["level"]
    else:
        levels = counts.sort(pl.col("level").cast(pl.Float64, strict=False), "level")["level"]
    codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.UInt32).fill_null(len(levels))
    return {
        "name": column.name,
        "levels": [excerpt(level, _LONGEST_CELL) for level in levels],
        "codes": _packed(codes.to_numpy(), "uint32"),
        "groups": len(levels) if len(levels) <= _MOST_GROUPS else _MOST_GROUPS // 2,
    }


def _reads_as_amounts(column: Column, analysis: Analysis) -> bool:
    """Say whether it has many numbers, none a code whose zeros or last digits would be lost."""
    numbers = column.numbers
    is_truth = analysis.truth is not None and column.name == analysis.truth.name
    if is_truth or column.categories is not None:
        return False
    if len(numbers.strays) or numbers.values.n_unique() <= _MOST_GROUPS:
        return False
    if (numbers.values.abs() >= 1e15).any():
        return False
    return column.cells.dtype != pl.String or not column.cells.str.contains(r"^0\d").any()


def _packed(values: np.ndarray, dtype: str) -> dict[str, str]:
    if dtype == "uint32":
        dtype = np.min_scalar_type(values.max()).name
    raw = values.astype(np.dtype(dtype).newbyteorder("<")).tobytes()
    return {"type": dtype, "bytes": base64.b64encode(raw).decode()}
