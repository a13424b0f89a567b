"""What a cluster's card says."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..._base.wording import abridged, count, excerpt, listing, percent, quantity
from ..._clusters.describe.description import ClusterDescription
from ..._clusters.describe.naming import NO_AND_YES
from .. import privacy
from ..fit.profiles import Profile
from ..fit.scores import Outcome, outcomes_of
from ..pipeline import Analysis
from ..plan import Role
from ..read.cells import as_categories
from ..read.numbers import parse

_MOST_LISTED = 300  # Rows in a table whose clusters list their members.
_QUOTED = 3
_LONGEST_QUOTED = 160


@dataclass
class Card:
    described: ClusterDescription
    outcome: Outcome | None
    lead: tuple[str, str, str] | None  # The outcome's title, its figure, and its interval.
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
    def quotations(self) -> list[str]:
        texts = self.described.typical_texts[:_QUOTED]
        return [excerpt(" ".join(text.split()), _LONGEST_QUOTED) for text in texts]

    @property
    def in_words(self) -> str:
        described = self.described
        lead = "{}: {} ({}). ".format(*self.lead) if self.lead else ""
        typical = f" Typical: {listing(self.typical)}." if described.typical_names else ""
        title = f"Cluster {self.number} ({self.size_in_words}): {described.name}"
        return f"{title}. {lead}{described.sentence}{typical}"


def cards_of(analysis: Analysis, profile: Profile) -> list[Card]:
    level, used, cards = profile.level, np.flatnonzero(analysis.prepared.used), []
    is_listed = len(used) <= _MOST_LISTED and has_words_for_names(analysis)
    outcome = analysis.variable_for(Role.OUTCOME)
    outcomes = outcomes_of(outcome.readable.gather(used), level) if outcome else []
    for j, described in enumerate(profile.clusters):
        is_member, typical = level.numbers == j + 1, called(described.typical_rows, analysis)
        own = outcomes[j] if outcomes else None
        if outcome:  # It leads the card, so the sentence need not repeat it.
            others = [trait for trait in described.traits if trait.column != outcome.name]
            sentence = profile.wording.sentence(others, described.share)
            described = replace(described, sentence=sentence)
        card = Card(
            replace(described, typical_names=typical if analysis.row_names else []),
            own,
            _lead(outcome.name, own) if outcome and own else None,
            _usual_class(analysis, is_member),
            typical,
            called(used[is_member], analysis)
            if is_listed and described.size > len(typical)
            else [],
            is_hidden=not analysis.plan["rows"] and described.size < privacy.FEWEST_TOGETHER,
        )
        cards.append(card)
    return cards


def _lead(name: str, outcome: Outcome) -> tuple[str, str, str]:
    category, figures = outcome.category, outcome[3:]
    if category is None:
        spread = abs(outcome.high - outcome.low) * 10 or None
        title, texts = f"Mean {name}", [quantity(x, spread) for x in figures]
    else:
        says_yes = category.lower() in (NO_AND_YES[1], "y", "true")
        title = name if says_yes else f"{name}: {excerpt(category)}"
        texts = [f"{x:.1%}" if outcome.overall < 0.1 else f"{x:.0%}" for x in figures]
    if not outcome.rows:
        return title, "unknown", f"all rows {texts[3]}"
    interval = f"95% interval {texts[1]} to {texts[2]}; " if outcome.rows > 1 else ""
    return title, texts[0], f"{interval}all rows {texts[3]}"


def has_words_for_names(analysis: Analysis) -> bool:
    names = analysis.row_names
    return names is not None and not parse(names.cells.head(1000)).is_number.all()


def called(rows: np.ndarray | list[int], analysis: Analysis) -> list[str]:
    """Return the names of the table's rows at these positions, or else their numbers."""
    column, numbers = analysis.row_names, analysis.table.row_numbers[rows]
    if column is None or not len(rows):
        return [f"row {number}" for number in numbers]
    names = as_categories(column.cells.gather(rows), analysis.plan["missing"]).cast(pl.String)
    # A bare number says what it is, lest it pass for a row's.
    if not has_words_for_names(analysis):
        is_unnamed = column.name in ("column_1", "index", "Unnamed: 0")
        names = ("No." if is_unnamed else column.name) + " " + names
    return [abridged(x) if x else f"row {n}" for x, n in zip(names, numbers, strict=True)]


def _usual_class(analysis: Analysis, is_member: np.ndarray) -> str | None:
    truth = analysis.truth
    if truth is None or (classes := truth.filter(is_member).drop_nulls()).is_empty():
        return None
    commonest = classes.mode().sort()[0]
    if not analysis.plan["rows"] and commonest not in privacy.common_levels(truth):
        return None
    return f"{percent((classes == commonest).sum() / len(classes))} {excerpt(commonest)}"
