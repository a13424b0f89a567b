"""What sets each cluster apart, in the columns' own units."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..._describe import describe_clusters, naming
from ..._describe.description import ClusterDescription, Descriptions
from ..._wording import count, excerpt, listing, percent
from ...plot._style import PALETTE
from ..cleaning import rows_of
from ..names import row_names
from ..pipeline import Analysis
from ..table import Column, is_yes_or_no, roles

_MOST_LISTED = 300  # Rows in a table whose clusters list their members.
_SHAPES = "●■▲◆"


@dataclass
class Cluster:
    described: ClusterDescription
    usual_class: str | None
    typical: list[str]
    members: list[str]

    @property
    def number(self) -> int:
        return int(self.described.label)

    @property
    def colour(self) -> str:
        return marker(self.number - 1)[0]

    @property
    def shape(self) -> str:
        return marker(self.number - 1)[1]

    @property
    def size_in_words(self) -> str:
        return f"{count(self.described.size, 'row')}, {percent(self.described.share)}"

    @property
    def in_words(self) -> str:
        name, sentence = self.described.name, self.described.sentence
        typical = f" Typical: {listing(self.typical)}." if self.described.typical_names else ""
        return f"Cluster {self.number} ({self.size_in_words}): {name}. {sentence}{typical}"


def marker(position: int) -> tuple[str, str]:
    """Return a group's colour and shape. The shape changes when the colours run out."""
    lap, place = divmod(position, len(PALETTE))
    return PALETTE[place], _SHAPES[lap % len(_SHAPES)]


class Profile:
    """The clusters' descriptions, from the values that were really there in the usual rows."""

    def __init__(self, analysis: Analysis) -> None:
        numbers, usual = analysis.placement.clusters, ~analysis.unusual
        used = np.flatnonzero(analysis.placement.used)
        counted = np.zeros(analysis.table.cells.height, bool)
        counted[used[usual]] = True
        columns = [column for column in analysis.columns if _is_described(column, analysis)]
        found = describe_clusters(
            rows_of(pl.DataFrame([_readable(column) for column in columns]), counted),
            numbers[usual],
            supplementary=[column.name for column in columns if column.left_out],
            points=analysis.placement.components[usual if not usual.all() else slice(None)],
        )
        self.figures = {name: x.reshape(analysis.k, -1).T for name, x in found.table.items()}
        self.sizes = np.bincount(numbers)[1:]
        self.between = self._between()
        # The columns that were clustered, those that differ most between the clusters first.
        shaping = set(analysis.model.columns)
        self.ranking = [name for name in self.between if name in shaping]

        self.row_names = row_names(analysis.names, analysis.options) if analysis.names else None
        self._row_numbers = analysis.table.row_numbers
        self.clusters = []
        for described, size in zip(found.values(), self.sizes.tolist(), strict=True):
            rows = used[usual][described.typical_rows]
            typical, members = self.called(rows), used[numbers == described.label]
            is_listed = self.has_words_for_names(analysis) and len(numbers) <= _MOST_LISTED
            described = replace(
                described,
                size=size,
                share=size / len(numbers),
                typical_rows=rows.tolist(),
                typical_names=typical if self.row_names is not None else [],
            )
            listed = self.called(members) if is_listed and size > len(rows) else []
            usual_class = _usual_class(analysis, described.label)
            self.clusters.append(Cluster(described, usual_class, typical, listed))
        self.descriptions = Descriptions([each.described for each in self.clusters], found.table)

    @staticmethod
    def has_words_for_names(analysis: Analysis) -> bool:
        names = analysis.names
        return names is not None and bool(names.numbers.strays.size or analysis.options.names)

    def called(self, rows: np.ndarray) -> list[str]:
        """Return the names of the table's rows at these positions, or else their numbers."""
        names = [None] * len(rows) if self.row_names is None else self.row_names.gather(rows)
        pairs = zip(names, self._row_numbers[rows], strict=True)
        return [excerpt(name) if name else f"row {number}" for name, number in pairs]

    def _between(self) -> dict[str, float]:
        """Return the share of each column's variance that lies between clusters, largest first."""
        shares = self.figures["rank_effect"] ** 2 @ (self.sizes / self.sizes.sum())
        greatest: dict[str, float] = {}
        for row in np.argsort(-shares, kind="stable"):
            greatest.setdefault(self.figures["column"][row, 0], shares[row])
        return greatest


def _is_described(column: Column, analysis: Analysis) -> bool:
    if not column.left_out:
        return True
    if column is analysis.names or column.name == getattr(analysis.truth, "name", None):
        return False
    is_amounts = column.role in (None, roles.YEAR) and column.numbers.doubtful is None
    return column.categories is not None or is_amounts


def _readable(column: Column) -> pl.Series:
    """Return the column's values, with 0 and 1 as no and yes."""
    numbers = column.numbers.values
    if not column.numbers.strays.size and numbers.min() == 0 and is_yes_or_no(numbers):
        return pl.Series(column.name, naming.NO_AND_YES).gather(numbers.cast(pl.UInt8))
    return column.values


def _usual_class(analysis: Analysis, number: int) -> str | None:
    if analysis.truth is None:
        return None
    classes = analysis.truth.filter(analysis.placement.clusters == number).drop_nulls()
    if classes.is_empty():
        return None
    commonest = classes.mode().sort()[0]
    return f"{percent((classes == commonest).sum() / len(classes))} {excerpt(commonest)}"
