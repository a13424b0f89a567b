"""What sets each cluster apart, in the columns' own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..._base.wording import abridged, count, excerpt, listing, percent
from ..._clusters.describe import describe_each
from ..._clusters.describe.description import ClusterDescription, Descriptions
from ..cleaning import rows_of
from ..names import row_names
from ..pipeline import Analysis
from ..table import privacy
from .contents import is_described, readable

_MOST_LISTED = 300  # Rows in a table whose clusters list their members.


@dataclass
class Cluster:
    described: ClusterDescription
    usual_class: str | None
    typical: list[str]
    members: list[str]
    is_hidden: bool  # On a page without rows, a few rows' averages would give them away.

    @property
    def number(self) -> int:
        return int(self.described.label)

    @property
    def size_in_words(self) -> str:
        return f"{count(self.described.size, 'row')}, {percent(self.described.share)}"

    @property
    def in_words(self) -> str:
        name, sentence = self.described.name, self.described.sentence
        typical = f" Typical: {listing(self.typical)}." if self.described.typical_names else ""
        return f"Cluster {self.number} ({self.size_in_words}): {name}. {sentence}{typical}"


def profiles(analysis: Analysis, clusterings: Sequence[np.ndarray]) -> list["Profile"]:
    """Describe each clustering, from the values that were really there in the usual rows."""
    if not clusterings:
        return []
    usual = ~analysis.unusual
    counted = np.zeros(analysis.table.cells.height, bool)
    counted[np.flatnonzero(analysis.placement.used)[usual]] = True
    columns = [column for column in analysis.columns if is_described(column, analysis)]
    found = describe_each(
        rows_of(pl.DataFrame([readable(column) for column in columns]), counted),
        [numbers[usual] for numbers in clusterings],
        supplementary=[column.name for column in columns if column.left_out],
        points=analysis.placement.components[usual if not usual.all() else slice(None)],
    )
    return [Profile(analysis, *each) for each in zip(clusterings, found, strict=True)]


class Profile:
    """One clustering of the rows used, and its descriptions."""

    def __init__(self, analysis: Analysis, numbers: np.ndarray, found: Descriptions) -> None:
        usual, used = ~analysis.unusual, np.flatnonzero(analysis.placement.used)
        self.numbers, self.k = numbers, len(found)
        self.figures = {name: x.reshape(self.k, -1).T for name, x in found.table.items()}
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
            is_hidden = not analysis.options.rows and described.size < privacy.FEWEST_TOGETHER
            described = replace(
                described,
                size=size,
                share=size / len(numbers),
                typical_rows=rows.tolist(),
                typical_names=typical if self.row_names is not None else [],
            )
            listed = self.called(members) if is_listed and size > len(rows) else []
            usual_class = _usual_class(analysis, numbers == described.label)
            self.clusters.append(Cluster(described, usual_class, typical, listed, is_hidden))
        self.descriptions = Descriptions([each.described for each in self.clusters], found.table)

    @staticmethod
    def has_words_for_names(analysis: Analysis) -> bool:
        names = analysis.names
        return names is not None and bool(names.numbers.strays.size or analysis.options.names)

    def called(self, rows: np.ndarray) -> list[str]:
        """Return the names of the table's rows at these positions, or else their numbers."""
        names = [None] * len(rows) if self.row_names is None else self.row_names.gather(rows)
        pairs = zip(names, self._row_numbers[rows], strict=True)
        return [abridged(name) if name else f"row {number}" for name, number in pairs]

    def _between(self) -> dict[str, float]:
        """Return the share of each column's variance that lies between clusters, largest first."""
        shares = self.figures["rank_effect"] ** 2 @ (self.sizes / self.sizes.sum())
        greatest: dict[str, float] = {}
        for row in np.argsort(-shares, kind="stable"):
            greatest.setdefault(self.figures["column"][row, 0], shares[row])
        return greatest


def _usual_class(analysis: Analysis, members: np.ndarray) -> str | None:
    if analysis.truth is None:
        return None
    classes = analysis.truth.filter(members).drop_nulls()
    if classes.is_empty():
        return None
    commonest = classes.mode().sort()[0]
    if not analysis.options.rows and commonest not in privacy.common_levels(analysis.truth):
        return None
    return f"{percent((classes == commonest).sum() / len(classes))} {excerpt(commonest)}"
