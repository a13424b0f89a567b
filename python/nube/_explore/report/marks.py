"""The colours and shapes of the report's groups."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...plot._layout import shades_kept_apart
from ...plot._style import PALETTE

_SHAPES = "●▲■◆"


class Mark(NamedTuple):
    colour: str
    shape: str


def marks_in_turn(count: int) -> list[Mark]:
    return _with_shapes([group % len(PALETTE) for group in range(count)])


def marks_on_map(hearts: np.ndarray) -> list[Mark]:
    """Where colours must repeat, they do so far from each other."""
    if len(hearts) <= len(PALETTE):
        return marks_in_turn(len(hearts))
    return _with_shapes(shades_kept_apart(hearts))


def _with_shapes(shades: list[int]) -> list[Mark]:
    """Vary the shape too, for readers who confuse two colours and for colours that repeat."""
    marks, uses = [], Counter[int]()
    for shade in shades:
        marks.append(Mark(PALETTE[shade], _SHAPES[(shade + uses[shade]) % len(_SHAPES)]))
        uses[shade] += 1
    return marks
