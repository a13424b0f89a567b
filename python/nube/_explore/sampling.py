"""The rows on which a decision about columns is made."""

import numpy as np

_MOST_ROWS = 20_000
_MOST_CELLS = 4_000_000
_FEWEST_ROWS = 1_000


def some_rows(rows: int, columns: int, most: int = _MOST_ROWS) -> np.ndarray:
    """Return all of a small table's rows, or a sample that no seed changes."""
    size = np.clip(_MOST_CELLS // max(columns, 1), _FEWEST_ROWS, most)
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
