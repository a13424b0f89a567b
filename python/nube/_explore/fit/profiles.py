"""What sets each cluster apart, in the columns' own units."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..._clusters.describe import describe_each
from ..._clusters.describe.description import Descriptions
from ..._clusters.describe.naming import WORDS, Wording
from ..plan import Role
from ..prepare.coding import rows_of
from ..prepare.learning import Prepared
from ..read.variables import Variable
from .clusters import Level, Space


class Profile:
    """One level's descriptions. Each of `figures` has a line for each column or category."""

    def __init__(self, level: Level, found: Descriptions, counted: np.ndarray) -> None:
        self.level, self.k, self.sizes = level, level.k, level.sizes
        self.figures = {name: x.reshape(self.k, -1).T for name, x in found.table.items()}
        lines = [*zip(self.figures["column"][:, 0], self.figures["category"][:, 0], strict=True)]
        self.titles = [
            name if category is None else f"{name}: {category}" for name, category in lines
        ]
        self.clusters = [
            replace(
                cluster,
                size=size,
                share=size / len(level.numbers),
                typical_rows=counted[cluster.typical_rows].tolist(),
            )
            for cluster, size in zip(found.values(), self.sizes.tolist(), strict=True)
        ]
        self.table = found.table
        categories: dict[str, list[str]] = {name: [] for name, _ in lines}
        for name, category in lines:
            categories[name] += [category] * (category is not None)
        self.wording = Wording(categories, len(self.ranking()))

    @property
    def names(self) -> dict[int, str]:
        return {number: cluster.name for number, cluster in enumerate(self.clusters, 1)}

    def rename(self, names: dict[int, str]) -> None:
        self.clusters = [replace(x, name=names.get(x.label, x.name)) for x in self.clusters]

    def ranking(self, supplementary: bool = False) -> list[str]:
        """Return the columns that shaped the clusters, or the others, most telling first."""
        between = self.figures["rank_effect"] ** 2 @ self.sizes
        lines = np.argsort(-between, kind="stable")
        lines = lines[self.figures["supplementary"][lines, 0] == supplementary]
        return [name for name in dict.fromkeys(self.figures["column"][lines, 0]) if name != WORDS]


def profiles_of(
    levels: list[Level], variables: list[Variable], prepared: Prepared, space: Space
) -> list[Profile]:
    """Describe the levels from the values that were really there, in the rows that are not far."""
    if not levels:
        return []
    counted = prepared.used.copy()
    counted[counted] = ~prepared.far
    described, shaping = [x for x in variables if x.plan.is_described], {*prepared.steps.columns}
    texts = next((x.values.filter(counted) for x in variables if x.plan.gives_words), None)
    others = [variable.name for variable in described if variable.name not in shaping]
    # Vectors have nothing to name their clusters by, so without words the other columns must.
    if texts is None and len(others) == len(described):
        others = [variable.name for variable in described if variable.plan.role is Role.OUTCOME]
    found = describe_each(
        rows_of(pl.DataFrame([x.readable for x in described]), counted) if described else None,
        [level.numbers[~prepared.far] for level in levels],
        supplementary=others,
        points=space.without(prepared.far),
        terms=prepared.terms and prepared.terms.of_rows(~prepared.far),
        texts=None if texts is None else texts.fill_null("").to_list(),
    )
    return [Profile(*each, np.flatnonzero(counted)) for each in zip(levels, found, strict=True)]
