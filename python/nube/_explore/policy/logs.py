"""Knows a log, which has a line for each event, and plans how `per` sums it up."""

import polars as pl

from ..options import option
from ..plan import Kind, Plan, Role, Summary
from ..read.cells import text_of
from ..read.table import Caution, Table
from .forms import guess_forms
from .look import Look, look_at
from .requests import items_of, listed_columns
from .roles import HOLDERS, is_named_as_key

_LINES_A_KEY = 3
_FEWEST_KEYS = 20


def suggest_per(looks: list[Look], table: Table, plan: Plan) -> None:
    """Warn of a table that has dates, and an identifier that comes again and again."""
    if plan["per"] or not any(look.kind is Kind.DATES for look in looks):
        return
    keys = [look for look in looks if look.kind is Kind.LABELS and is_named_as_key(look)]
    for look in sorted(keys, key=lambda look: not HOLDERS & {*look.words}):
        cells = look.all_cells.drop_nulls()
        if _FEWEST_KEYS <= cells.n_unique() <= len(cells) / _LINES_A_KEY:
            text = (
                f"This looks like a log: each {look.name} has about "
                f"{len(cells) / cells.n_unique():,.0f} rows, and it is those rows that were "
                f"clustered. For one row for each {look.name}, pass {option('per', look.name)}."
            )
            return table.cautions.insert(0, Caution(text))


def plan_log(log: Table, plan: Plan) -> None:
    key = plan.settings["per"] = log.require(plan["per"], plan.called("per"))
    # A flag may also name a summary, which does not exist yet.
    excluded, outcome, truth = (
        {log.find(item) for item in items_of(plan[flag], log)}
        for flag in ("exclude", "outcome", "truth")
    )
    columns = listed_columns(log, plan.log, plan, "log", {*filter(None, outcome | truth)})
    plan.log = {
        name: column
        for name, column in columns.items()
        if name != key and column.role is not Role.EXCLUDE and name not in excluded
    }
    looks = look_at(log, plan.log, plan)
    guess_forms(looks, log, plan)
    for look in looks:
        look.column.decide("kind", look.kind)
        found = _summaries(look, log.cells[key], look.name in outcome | truth)
        look.column.decide("summaries", *found)


def _summaries(look: Look, keys: pl.Series, is_single: bool) -> tuple[list[Summary], str]:
    kind = look.column.kind
    if kind is Kind.DATES and not look.text.str.contains(r"^\d\d?:").all():
        return [Summary.RECENCY], "Its last date says how lately each was seen."
    pairs = pl.DataFrame({"key": keys, "cell": text_of(look.all_cells)}).drop_nulls()
    is_fixed = pairs.n_unique() == pairs["key"].n_unique()
    if kind is Kind.LABELS and look.role is Role.IGNORE and not is_fixed:
        return [Summary.DISTINCT], "It labels the lines, so its different labels are counted."
    if look.role in (Role.IGNORE, Role.TEXT):
        return [], look.reason
    if kind in (Kind.CATEGORIES, Kind.TICKS):
        return [Summary.COMMONEST], "It holds categories."
    if is_fixed or is_single or look.role is not Role.MEASURE:
        return [Summary.MEAN], "A sum of it would mean nothing."
    return [Summary.SUM, Summary.MEAN], "It holds amounts."
