"""What sets each cluster apart, in the columns' own units."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...plot._style import PALETTE
from ..pipeline import Analysis
from ..._wording import count, excerpt, listing, percent, quantity

_NOTABLE = 0.4  # Standard deviations from the overall mean.
_TRAITS = 3
_SHAPES = "●■▲◆"


@dataclass
class Trait:
    name: str
    direction: str
    mean: str
    overall: str


@dataclass
class Cluster:
    number: int
    size: int
    share: float
    traits: list[Trait]
    usual_class: str | None

    @property
    def colour(self) -> str:
        return marker(self.number - 1)[0]

    @property
    def shape(self) -> str:
        return marker(self.number - 1)[1]

    @property
    def size_in_words(self) -> str:
        return f"{count(self.size, 'row')}, {percent(self.share)}"

    @property
    def in_words(self) -> str:
        traits = [f"{trait.direction} {trait.name} ({trait.mean})" for trait in self.traits]
        return listing(traits) or "near the average on everything"


def marker(position: int) -> tuple[str, str]:
    """Return a group's colour and shape. The shape changes when the colours run out."""
    lap, place = divmod(position, len(PALETTE))
    return PALETTE[place], _SHAPES[lap % len(_SHAPES)]


class Profile:
    """Each cluster's means over the values that were really there, a row for each cluster."""

    def __init__(self, analysis: Analysis) -> None:
        cleaned, numbers = analysis.cleaned, analysis.placement.clusters
        self.names = cleaned.observed.columns
        self.overall, self.deviations = cleaned.means, cleaned.deviations
        self.sizes = np.bincount(numbers)[1:]
        self.means = np.column_stack([self._means(cells, numbers) for cells in cleaned.observed])
        spreads = np.where(self.deviations > 0, self.deviations, np.inf)
        self.departures = np.nan_to_num((self.means - self.overall) / spreads)
        # Columns in order of the share of their variance that lies between the clusters.
        self.ranking = np.argsort(-(self.sizes @ self.departures**2), kind="stable")
        self.clusters = [
            Cluster(
                number,
                size,
                size / len(numbers),
                self._traits(number - 1),
                _usual_class(analysis, number),
            )
            for number, size in enumerate(self.sizes.tolist(), 1)
        ]

    def written(self, value: float, column: int) -> str:
        return quantity(value, self.deviations[column])

    def _means(self, cells: pl.Series, numbers: np.ndarray) -> np.ndarray:
        values = cells.to_numpy()
        present = np.bincount(numbers, ~np.isnan(values))[1:]
        totals = np.bincount(numbers, np.nan_to_num(values))[1:]
        return totals / np.where(present > 0, present, np.nan)

    def _traits(self, row: int) -> list[Trait]:
        departures = self.departures[row]
        return [
            Trait(
                self.names[column],
                "high" if departures[column] > 0 else "low",
                self.written(self.means[row, column], column),
                self.written(self.overall[column], column),
            )
            for column in np.argsort(-abs(departures), kind="stable")[:_TRAITS]
            if abs(departures[column]) >= _NOTABLE
        ]


def _usual_class(analysis: Analysis, number: int) -> str | None:
    if analysis.truth is None:
        return None
    classes = analysis.truth.filter(analysis.placement.clusters == number).drop_nulls()
    if classes.is_empty():
        return None
    commonest = classes.mode().sort()[0]
    return f"{percent((classes == commonest).sum() / len(classes))} {excerpt(commonest)}"
