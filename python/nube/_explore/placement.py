"""Where rows landed, and the columns that say so."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from .._base.wording import count
from .table import Column, Table, is_pandas, unique_names


@dataclass
class Placement:
    """`used` and `flags` cover all of a table's rows; the rest cover only those used."""

    used: np.ndarray
    clusters: np.ndarray
    components: np.ndarray
    positions: np.ndarray | None
    flags: pl.Series
    prefix: str  # Of the components' names.

    def beside(self, columns: list[Column]) -> pl.DataFrame:
        """Return the table's columns, and then ours."""
        written = {column.name: column.written for column in columns}
        return pl.DataFrame(written | self._added(list(written)))

    def beside_source(self, source: Any, table: Table, columns: list[Column]) -> Any:
        """Add our columns to the user's own data frame, if that is what they gave."""
        if table.is_transposed:
            written = {column.name: column.written for column in columns}
            if not is_pandas(source):
                return self.beside(columns)
            frame = import_module("pandas").DataFrame({k: v.to_numpy() for k, v in written.items()})
            source = frame.drop(columns=table.index).set_axis(source.columns[-len(frame) :])
        if isinstance(source, pl.DataFrame):
            return source.with_columns(**self._added(source.columns))
        if not is_pandas(source):
            return self.beside(columns)
        pandas = import_module("pandas")
        added = self._added(list(map(str, source.columns)))
        ours = pandas.DataFrame({name: cells.to_numpy() for name, cells in added.items()})
        ours.isetitem(0, ours.iloc[:, 0].astype("Int64"))
        return pandas.concat([source, ours.set_axis(source.index)], axis=1)

    def _added(self, taken: list[str]) -> dict[str, pl.Series]:
        values = {"cluster": self.clusters}
        values |= {f"{self.prefix}{j}": scores for j, scores in enumerate(self.components.T, 1)}
        if self.positions is not None:
            values |= {"tsne_x": self.positions[:, 0], "tsne_y": self.positions[:, 1]}
        # Each row's place among those used, and null for the others.
        places = pl.Series(np.cumsum(self.used) - 1).scatter(np.flatnonzero(~self.used), None)
        added = [*(pl.Series(column).gather(places) for column in values.values()), self.flags]
        return dict(zip(unique_names([*values, "flag"], taken), added, strict=True))


def gap_flags(gaps: np.ndarray, used: np.ndarray, width: int, has_categories: bool) -> pl.Series:
    """Return a few words for each row that had gaps, and null for the others."""
    fate = "" if has_categories else " filled"
    words = pl.Series([None, *(count(n, "gap") + fate for n in range(1, width + 1))])
    flags = words.gather(gaps).scatter(np.flatnonzero(~used), "too many gaps")
    return flags.scatter(np.flatnonzero(gaps == width), "empty")


def with_flag(flags: pl.Series, rows: np.ndarray, flag: str) -> pl.Series:
    return flags.scatter(rows, (flag + "; " + flags.gather(rows)).fill_null(flag))
