"""Numbers and categories in one weighted space."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..._base.runtime import Run
from ..._data.mixed import MixedTable
from ..._estimators.famd import Coding
from ..._kernels import Matrix
from ..privacy import fewest_named

_RARE_SHARE = 0.01


def fewest_in_category(rows: int) -> int:
    """Return the size under which a category is rare, and would make a component of its own."""
    return max(fewest_named(rows), int(_RARE_SHARE * rows))


def numbers_of(values: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of numbers, which come before the categories."""
    return values[:, : sum(dtype.is_numeric() for dtype in values.dtypes)]


def rows_of(values: pl.DataFrame, kept: np.ndarray) -> pl.DataFrame:
    return values if kept.all() or not values.width else values.filter(kept)


def coded(X: pl.DataFrame, weights: np.ndarray, n_jobs: int | None) -> tuple[Coding, Matrix]:
    """Code the rows as FAMD does, with each column's variance multiplied by its weight."""
    table = MixedTable(X)
    columns = list(table.read(table.categorical(None)))
    coding = Coding.of(columns, fewest_in_category(X.height), Run(n_jobs))
    coding = replace(coding, scales=coding.scales / np.sqrt(weights)[coding.owners])
    return coding, coding.apply(columns, X.height)
