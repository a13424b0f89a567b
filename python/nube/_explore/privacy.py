"""How many rows must stand behind a figure or a category before it may leave the table."""

import numpy as np
import polars as pl

FEWEST_TOGETHER = 5  # A figure or a category that stands for fewer rows gives them away.
RARE = "(rare)"
WORDS = "(text)"
# An e-mail, web or IP address, a telephone number, or any long number.
CONTACT = r"\S@\S|://|(\d+\.){3}\d|^\+\d[\d ().-]{6}|\d{3}\)?[ .-]\d{2,4}[ .-]\d{4}|\d{7}"
_FULL_NAME = r"\p{Lu}[\p{Ll}.]+ \p{Lu}\p{Ll}"
_LONGEST_MARK = 12  # Among numbers, such as "#DIV/0!" or "not measured".


def fewest_named(rows: int) -> int:
    """Return how many rows must share a category for it to be named. A small table needs fewer."""
    return min(max(2, rows // 10), FEWEST_TOGETHER)


def common_levels(cells: pl.Series, fewest: int | None = None) -> list[str]:
    """Return the categories that enough rows share to be named, as sorted text."""
    counts = cells.alias("level").drop_nulls().value_counts()
    common = counts["level"].filter(counts["count"] >= (fewest or fewest_named(len(cells))))
    return common.cast(pl.String).sort().to_list()


def are_rare(cells: pl.Series) -> pl.Series:
    return ~cells.is_in(common_levels(cells)).fill_null(True)


def quotable(strays: pl.Series) -> pl.Series:
    """Return the cells that stand among numbers, with anything more than a short mark hidden."""
    is_long = strays.str.len_chars() > _LONGEST_MARK
    is_private = is_long | strays.str.contains(f"{CONTACT}|{_FULL_NAME}")
    return strays.set(is_private.fill_null(False), WORDS)


def rounded(values: np.ndarray, most: np.ndarray | float) -> np.ndarray:
    """Round to steps of at most these sizes. They are powers of two, which tell nothing more."""
    steps = np.ldexp(0.5, np.frexp(most)[1])
    return np.asarray(np.round(values / steps) * steps, values.dtype)
