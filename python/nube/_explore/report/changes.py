"""A comparison of two tables in words and tables, for the terminal and for a page."""

import textwrap

import numpy as np
import polars as pl

from ..._base.wording import abridged, count, listing
from ..._clusters.describe.naming import figures
from ..comparison import Change, Comparison, Shift
from .grid import Cell, Grid
from .marks import marks_in_turn
from .templates import filled_in

_SHIFTS_IN_A_SENTENCE = 4
_MOVES_IN_TEXT, _NAMES_IN_TEXT = 8, 5
_NAMES_ON_THE_PAGE = 500


class Changes:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.members = comparison, comparison.members
        changes = comparison.changes
        self.titles = ["not there", *(f"{x.number} ({x.name})" for x in changes)]
        old, new = (count(sum(x.sizes[side] for x in changes), "row") for side in (0, 1))
        self.source = f"From {comparison.files[0]} ({old}) to {comparison.files[1]} ({new})"
        if clear := [x for x in changes if x.is_clear]:
            most = max(clear, key=lambda x: abs(x.shares[1] - x.shares[0]))
            self.headline = f"“{most.name}” {_movement(most)}"
        else:
            self.headline = "No cluster's share has clearly changed"
        self.moves = self._moves()

    def share_of(self, change: Change) -> str:
        is_plain = change.is_clear or _movement(change).startswith("stayed")
        return f"It {_movement(change)}{'' if is_plain else ', which chance could explain'}."

    def profile_of(self, change: Change) -> str:
        if not change.shifts:
            return "Its profile has not clearly changed."
        return f"In it, {listing([*map(_in_words, change.shifts[:_SHIFTS_IN_A_SENTENCE])])}."

    @property
    def turnover(self) -> str | None:
        if self.members is None:
            return None
        old, new = self.members["old"].to_numpy(), self.members["new"].to_numpy()
        in_both = (old > 0) & (new > 0)
        return (
            f"Of the {in_both.sum():,} that both tables place, {(old != new)[in_both].sum():,} "
            f"changed cluster. {(new[~in_both] > 0).sum():,} came, and "
            f"{(old[~in_both] > 0).sum():,} went."
        )

    def _moves(self) -> list[tuple[str, list[str]]]:
        """Return each way of changing cluster with the names that took it, the commonest first."""
        if self.members is None:
            return []
        ways = (
            self.members.filter(pl.col("old") != pl.col("new")).group_by("old", "new").agg("name")
        )
        found = []
        for old, new, names in sorted(ways.rows(), key=lambda x: (0 in x[:2], -len(x[2]), x[:2])):
            title = f"From {self.titles[old]} to {self.titles[new]}"
            if not (old and new):
                title = f"Gone from {self.titles[old]}" if old else f"New in {self.titles[new]}"
            found.append((f"{title}: {len(names):,}", [*map(abridged, names)]))
        return found

    def _flows(self) -> Grid | None:
        if self.members is None:
            return None
        size = len(self.titles)
        cells = (self.members["old"] * size + self.members["new"]).to_numpy()
        counts = np.roll(np.bincount(cells, minlength=size**2).reshape(size, size), -1, (0, 1))
        counts[-1, -1] = 0
        titles = [f"Was in {title}" for title in self.titles[1:]] + ["New"]
        rows = [
            [Cell(title), *(Cell(f"{n:,}", n / max(line.sum(), 1)) for n in line)]
            for title, line in zip(titles, counts, strict=True)
        ]
        return Grid(["", *(f"Now in {j}" for j in range(1, size)), "Gone"], rows)

    def text(self) -> str:
        lines = [f"{self.source}. {self.headline}."]
        for change in self.comparison.changes:
            words = f"{self.share_of(change)} {self.profile_of(change)}"
            lines.append(f"  Cluster {self.titles[change.number]}. {words}")
        if self.turnover:
            lines += ["", self.turnover]
            moves = self.moves[:_MOVES_IN_TEXT]
            lines += [f"  {title}, such as {listing(x[:_NAMES_IN_TEXT])}." for title, x in moves]
        return "\n".join(textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)

    def page(self) -> str:
        changes = self.comparison.changes
        shifts = [
            [
                Cell(self.titles[x.number]),
                Cell(_title(shift), is_words=True),
                *map(Cell, _figures(shift)),
            ]
            for x in changes
            for shift in x.shifts[:10]
        ]
        return filled_in(
            "comparison.html",
            found=self,
            marks=marks_in_turn(len(changes)),
            shifts=Grid(["Cluster", "Column", "Before", "After"], shifts),
            flows=self._flows(),
            most_names=_NAMES_ON_THE_PAGE,
            warned=len(self.comparison.warnings),
        )


def _movement(change: Change) -> str:
    old, new = (f"{share:.1%}" for share in change.shares)
    way = "grew" if change.shares[1] > change.shares[0] else "shrank"
    return (
        f"stayed at {new} of the rows" if old == new else f"{way} from {old} to {new} of the rows"
    )


def _title(shift: Shift) -> str:
    return shift.column if shift.category is None else f"{shift.column}: {shift.category}"


def _figures(shift: Shift) -> list[str]:
    return figures([shift.old], shift.new, shift.deviation, shift.category)


def _in_words(shift: Shift) -> str:
    way = "rose" if shift.new > shift.old else "fell"
    return "{} {} from {} to {}".format(_title(shift), way, *_figures(shift))
