"""Where rows landed, and the columns that say so."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from .._base.wording import count
from .plan import places
from .prepare.directions import Directed
from .read.cells import as_written
from .read.frames import is_pandas
from .read.table import Table, unique_names
from .read.variables import Variable

EMPTY, TOO_MANY_GAPS = "empty", "too many gaps"
NO_KNOWN_WORD, NO_TOPIC = "no known word", "fits no topic"


@dataclass
class Placement:
    """`used` and `flags` cover all of a table's rows; the rest cover only those used."""

    table: Table
    variables: list[Variable]
    used: np.ndarray
    clusters: np.ndarray
    components: np.ndarray
    positions: np.ndarray | None
    flags: pl.Series
    prefix: str  # Of the components' names.
    map: str  # Its kind, which is the prefix of the positions' names.
    names: list[str] | None = None  # Of topics, or of clusters if the user has named any.

    def rows(self, typed: bool = False) -> pl.DataFrame:
        """Return the table's columns, and then ours.

        With `typed`, a text file's measurements become numbers, unless that would lose a cell.
        """
        whole = self.table.embeddings
        owners = {x: name for name in whole for x in places(name, self.table.vectors[name])}
        names = dict.fromkeys(owners.get(name, name) for name in self.table.cells.columns)
        written = {x: whole[x] if x in whole else as_written(self.table.cells[x]) for x in names}
        for each in self.variables:
            if each.amounts is not None and each.plan.role.shapes:
                name = self.table.find(each.cells.name) or each.cells.name
                written[name] = each.values if typed and each.is_plain else each.written
        return pl.DataFrame(written | self._added(list(written)))

    def beside(self, source: Any, is_turned: bool) -> Any:
        """Add our columns to the user's own data frame, if its rows are the ones clustered."""
        is_reshaped = is_turned or bool(self.table.summaries)
        if isinstance(source, pl.DataFrame) and not is_reshaped:
            return source.with_columns(**self._added(source.columns))
        if not is_pandas(source):
            return self.rows(typed=True)
        pandas = import_module("pandas")
        if is_reshaped:
            cells = {each.name: as_written(each).to_numpy() for each in self.table.cells}
            frame = pandas.DataFrame(cells).drop(columns=self.table.index)
            source = (
                frame if self.table.summaries else frame.set_axis(source.columns[-len(frame) :])
            )
        added = self._added(list(map(str, source.columns)))
        ours = pandas.DataFrame({name: cells.to_numpy() for name, cells in added.items()})
        ours.isetitem(0, ours.iloc[:, 0].astype("Int64"))
        return pandas.concat([source, ours.set_axis(source.index)], axis=1)

    def _added(self, taken: list[str]) -> dict[str, pl.Series]:
        values: dict[str, Any] = {"cluster": self.clusters}
        if self.names:
            values["cluster_name"] = pl.Series(self.names).gather(self.clusters - 1)
        values |= {f"{self.prefix}{j}": scores for j, scores in enumerate(self.components.T, 1)}
        if self.positions is not None:
            values |= {f"{self.map}_{axis}": self.positions[:, j] for j, axis in enumerate("xy")}
        # Each row's place among those used, and null for the others.
        ranks = pl.Series(np.cumsum(self.used) - 1).scatter(np.flatnonzero(~self.used), None)
        added = [*(pl.Series(column).gather(ranks) for column in values.values()), self.flags]
        return dict(zip(unique_names([*values, "flag"], taken), added, strict=True))


def gap_flags(
    gaps: np.ndarray, used: np.ndarray, width: int, are_filled: bool, directed: Directed
) -> pl.Series:
    """Return a few words for each row that had gaps, and null for the others."""
    words = pl.Series(
        [None, *(count(n, "gap") + " filled" * are_filled for n in range(1, width + 1))]
    )
    flags = words.gather(gaps).scatter(np.flatnonzero(~used), TOO_MANY_GAPS)
    flags = flags.scatter(np.flatnonzero((gaps == width) | directed.is_blank), EMPTY)
    return flags.scatter(np.flatnonzero(directed.has_unknown_words), NO_KNOWN_WORD)


def with_flag(flags: pl.Series, rows: np.ndarray, flag: str) -> pl.Series:
    return flags.scatter(rows, (flag + "; " + flags.gather(rows)).fill_null(flag))


def outside_flags(outer: Placement, cluster: int) -> tuple[np.ndarray, pl.Series]:
    """Return which rows are in a cluster that is being split, and flags for the others."""
    inside = outer.used.copy()
    inside[outer.used] = outer.clusters == cluster
    others = np.flatnonzero(outer.used & ~inside)
    return inside, outer.flags.clone().scatter(others, f"outside cluster {cluster}")
