"""What the policy sees of a column, and what it has made of it so far."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..plan import SHORTEST_EMBEDDING, ColumnPlan, Kind, Plan, Role, places
from ..read.cells import as_categories, present
from ..read.numbers import Amounts, parse
from ..read.table import Table
from ..read.variables import Variable, read_column
from ..sampling import some_rows


@dataclass(eq=False)
class Look:
    """The role and the kind here are nube's own guesses. The user's are in `column`."""

    name: str
    column: ColumnPlan
    plan: Plan
    all_cells: pl.Series
    rows: np.ndarray  # The sample by which it is judged.
    role: Role = Role.IGNORE
    kind: Kind = Kind.LABELS
    reason: str = ""
    warning: str | None = None  # It is given only if the guess stands.
    share_of_numbers: float = 0.0
    is_spare: bool = False  # It holds categories, which may or may not shape the clusters.

    @cached_property
    def cells(self) -> pl.Series:
        is_whole = len(self.rows) == len(self.all_cells)
        return self.all_cells if is_whole else self.all_cells.gather(self.rows)

    @cached_property
    def amounts(self) -> Amounts:
        """The cells as numbers, with the column's own codes for gaps still among them."""
        words = [gap for gap in self.column.gaps if not re.fullmatch(r"-?[\d.]+", gap)]
        return parse(self.cells, [*self.plan["missing"], *words])

    @cached_property
    def text(self) -> pl.Series:
        """The filled cells, spelled as categories are."""
        gaps = [*self.plan["missing"], *self.column.gaps]
        return as_categories(self.cells, gaps, self.column.blank_marks).cast(pl.String).drop_nulls()

    @cached_property
    def variable(self) -> Variable:
        """The sample, read as `kind`. Ask for it only once the column's form has been decided."""
        return read_column(self.cells, replace(self.column, kind=self.kind), self.plan)[0]

    @property
    def numbers(self) -> np.ndarray:
        return present(self.variable.values)

    @property
    def is_single(self) -> bool:
        """Whether it gives one variable, unlike a vector or a list of ticked options."""
        return not self.column.length and not self.column.separator

    @property
    def is_embedding(self) -> bool:
        return (self.column.length or 0) >= SHORTEST_EMBEDDING

    @cached_property
    def words(self) -> list[str]:
        """The name's words, whether it is in snake_case, in camelCase or spaced."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        return re.findall(r"[^\W_]+|#", spaced) or [""]

    def guess(self, role: Role, reason: str, kind: Kind | None = None) -> None:
        self.role, self.reason = role, reason
        if kind is not None:
            self.read_as(kind)

    def read_as(self, kind: Kind) -> None:
        if kind is not self.kind:
            self.kind = kind
            vars(self).pop("variable", None)


def look_at(table: Table, columns: dict[str, ColumnPlan], plan: Plan) -> list[Look]:
    """A vector is seen by its first place."""
    rows = some_rows(*table.cells.shape)
    firsts = (places(name, column.length and 1)[0] for name, column in columns.items())
    cells = (table.cells[table.find(name) or name] for name in firsts)
    return [Look(*pair, plan, x, rows) for pair, x in zip(columns.items(), cells, strict=True)]
