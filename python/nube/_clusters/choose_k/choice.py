"""What `choose_k` returns."""

import textwrap
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from ..._base.public import public
from ..._estimators.kmeans import KMeans
from ..._io.migrations import current_fields
from ..._kernels import Doubles
from ...metrics._evaluate import show_score

STABLE = 0.75


@public("nube")
@dataclass(frozen=True, eq=False)
class Cut:
    """One clustering of the rows that `choose_k` compared.

    Attributes
    ----------
    k : int
        How many clusters it has.
    centers : ndarray of shape (k, n_features)
        `KMeans(k, init=centers)` carries the cut over to all rows.
    shares : ndarray of shape (k,)
        Each cluster's share of the rows.
    stability : float
        1 if resampling the rows changes nothing, and near 0 if it changes everything.
    clarity : float
        The silhouette's lead over that of a single cloud, times the stability.
    """

    k: int
    centers: Doubles
    shares: Doubles
    stability: float
    clarity: float


@public("nube")
@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """The chosen number of clusters, and the evidence. It prints as a table.

    Attributes
    ----------
    k : int
        The number chosen.
    model : KMeans
        Fitted to all rows, with k clusters.
    levels : tuple of int
        The numbers at which the rows divide soundly, from coarse to fine. The last is k.
    runners_up : list of int
        Other numbers worth a look, best first.
    cuts : dict of int to Cut
        The clustering for each number tried, best first.
    table : dict of str to ndarray of shape (n_tried,)
        "k", "error", "silhouette", "calinski_harabasz", "davies_bouldin" and "stability".
    criteria_agree : bool
        Whether the silhouette, Calinski-Harabasz and Davies-Bouldin are all best at k.
    has_clusters : bool
        Whether the rows fall into groups more clearly than a single cloud would.
    verdict : {"groups", "slices", "unstable"}
        Separate groups; one cloud, whose k slices survive resampling; or nothing stable.
    notes : list of str
        What to know before relying on k, in plain sentences.
    """

    k: int
    model: KMeans
    levels: tuple[int, ...]
    runners_up: list[int]
    cuts: dict[int, Cut]
    table: dict[str, NDArray[Any]]
    criteria_agree: bool
    has_clusters: bool
    notes: list[str]

    @property
    def verdict(self) -> Literal["groups", "slices", "unstable"]:
        if self.has_clusters:
            return "groups"
        stability = self.table["stability"][self.table["k"] == self.k]
        return "slices" if stability[0] >= STABLE else "unstable"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(current_fields(type(self), state))

    def __repr__(self) -> str:
        verdict = f"k = {self.k}"
        if self.runners_up:
            verdict += f" (runners-up: {', '.join(map(str, self.runners_up))})"
        if len(self.levels) > 1:
            verdict += f"\nLevels, from coarse to fine: {', '.join(map(str, self.levels))}."
        notes = [textwrap.fill(note, 88) for note in self.notes]
        columns = []
        for name, values in self.table.items():
            cells = [name, *map(str if name == "k" else show_score, values)]
            columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
        marks = dict.fromkeys(self.runners_up, "runner-up") | {self.k: "chosen"}
        columns.append(["", *(marks.get(k, "") for k in self.table["k"])])
        lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
        return "\n".join([verdict, *notes, "", *lines])
