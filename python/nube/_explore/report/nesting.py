"""Lays out the picture of how the levels nest: a bar for each cluster, and ribbons between them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..fit.profiles import Profile
from .marks import Mark

_BARS, _ROOM = 200, 20  # In pixels: the bars of one level together, and the room for each name.
_MOST_DRAWN = 30


class Bar(NamedTuple):
    code: int
    name: str
    share: float
    colour: str
    top: float
    height: float


class Ribbon(NamedTuple):
    colour: str
    left: float
    right: float
    height: float


class Nesting(NamedTuple):
    height: int
    columns: list[tuple[int, list[Bar], list[Ribbon]]]  # Each k, and the ribbons that lead to it.


def nesting(profiles: list[Profile], marks: list[list[Mark]]) -> Nesting | None:
    levels = sorted(
        (x for x in zip(profiles, marks, strict=True) if x[0].k <= _MOST_DRAWN),
        key=lambda x: x[0].k,
    )
    if len(levels) < 2:
        return None
    height = _BARS + _ROOM * levels[-1][0].k
    bars = _bars(*levels[0], np.arange(levels[0][0].k), height)
    columns = [(levels[0][0].k, bars, list[Ribbon]())]
    for (coarse, _), (fine, colours) in pairwise(levels):
        cells = (coarse.level.numbers - 1) * fine.k + fine.level.numbers - 1
        shares = np.bincount(cells, minlength=coarse.k * fine.k).reshape(-1, fine.k) / len(cells)
        shares = shares[[bar.code for bar in bars]]
        # Each cluster stands beside those from which it takes its rows.
        order = np.argsort(np.arange(coarse.k) @ shares / shares.sum(axis=0), kind="stable")
        before, bars, heights = bars, _bars(fine, colours, order, height), _BARS * shares[:, order]
        leaving, entering = (heights.cumsum(axis=axis) - heights for axis in (1, 0))
        ribbons = [
            Ribbon(
                before[i].colour,
                before[i].top + leaving[i, j],
                bars[j].top + entering[i, j],
                heights[i, j],
            )
            for i, j in np.argwhere(heights >= 0.5)
        ]
        columns.append((fine.k, bars, ribbons))
    return Nesting(height, columns)


def _bars(profile: Profile, marks: list[Mark], order: np.ndarray, height: int) -> list[Bar]:
    shares = profile.sizes[order] / profile.sizes.sum()
    tops = (
        _BARS * (shares.cumsum() - shares)
        + (np.arange(profile.k) + 0.5) * (height - _BARS) / profile.k
    )
    return [
        Bar(code, profile.clusters[code].name, share, marks[code].colour, top, _BARS * share)
        for code, share, top in zip(order.tolist(), shares, tops, strict=True)
    ]
