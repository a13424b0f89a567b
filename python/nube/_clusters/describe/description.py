"""What `describe_clusters` returns."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..._base.public import public
from ..._base.wording import count, excerpt, listing, percent


@public("nube")
@dataclass(frozen=True)
class Trait:
    """How a cluster differs from all rows in a column of numbers, or in one category.

    Attributes
    ----------
    column : str
        "(words)" for a word of the texts.
    category : str or None
        None for a column of numbers, and "(missing)" for the gaps among categories. For texts it is
        a word, and the shares are those of the texts that use it.
    value, overall : float
        The mean, or the category's share, in the cluster and in all rows.
    deviation : float
        The standard deviation of the column, or of the category's indicator, in all rows.
    effect_size : float
        `(value - overall) / deviation`.
    rank_effect : float
        The same for the column's ranks, which a long tail does not shrink.
    test_value, p_value : float
        The normal deviate, and the two-sided chance, of such a difference in a random group.
    supplementary : bool
        Whether the column took no part in the clustering.
    """

    column: str
    category: str | None
    value: float
    overall: float
    deviation: float
    effect_size: float
    rank_effect: float
    test_value: float
    p_value: float
    supplementary: bool


@public("nube")
@dataclass(frozen=True, repr=False)
class ClusterDescription:
    """One cluster.

    Attributes
    ----------
    label : object
        Its value in `labels`.
    size : int
        How many rows it has.
    share : float
        Its share of all the rows, from 0 to 1.
    name : str
        A few words, from the texts if there are any, and else from the columns that were clustered.
        A topic whose words say little leads with its strongest number, such as "low rating".
    sentence : str
        The strongest traits, with their figures.
    traits : list of Trait
        Those with a p-value under 0.05, strongest first. Any `words` come before them.
    typical_rows : list of int
        The positions in X of the rows nearest the cluster's centre, nearest first. Among texts,
        those that use the words of the name come first.
    typical_names : list of str
        Their names, if the rows have any.
    typical_texts : list of str
        Their texts, if there are any.
    words : list of str
        Up to eight words or phrases that set its texts apart, the most telling first.
    """

    label: Any
    size: int
    share: float
    name: str
    sentence: str
    traits: list[Trait]
    typical_rows: list[int]
    typical_names: list[str]
    typical_texts: Sequence[str] = ()
    words: Sequence[str] = ()

    def __repr__(self) -> str:
        lines = [self.sentence]
        if self.typical_texts:
            lines += [f"“{excerpt(text, 160)}”" for text in self.typical_texts[:3]]
        elif self.typical_rows:
            lines.append(f"Typical rows: {listing(self.typical_names or self.typical_rows)}.")
        body = (textwrap.indent(textwrap.fill(line, 86), "  ") for line in lines)
        size = f"{count(self.size, 'row')}, {percent(self.share)}"
        return "\n".join([f"Cluster {self.label} ({size}): {self.name}", *body])


@public("nube")
class Descriptions(Mapping[Any, ClusterDescription]):
    """Each cluster's description, by label. It prints as text.

    Attributes
    ----------
    table : dict of str to ndarray
        "cluster" and the fields of a `Trait`, for every cluster and every column or category.
    """

    def __init__(self, clusters: list[ClusterDescription], table: dict[str, NDArray[Any]]) -> None:
        self._clusters = {cluster.label: cluster for cluster in clusters}
        self.table = table

    def __getitem__(self, label: Any) -> ClusterDescription:
        return self._clusters[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._clusters)

    def __len__(self) -> int:
        return len(self._clusters)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))
