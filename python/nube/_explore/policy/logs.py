"""Knows a log, which has a line for each event, and plans how `per` sums it up."""

import polars as pl

from ..options import option
from ..plan import Kind, Plan, Role, Summary
from ..read.table import Caution, Table
from .forms import guess_forms
from .look import Look, look_at
from .requests import Requests, listed_columns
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
    # Flags may also name the summaries, which do not exist yet.
    own = {
        flag: [x for x in names.split(",") if log.find(x)]
        if isinstance(names, str)
        else [
            x
            for item in names
            for x in ([item] if log.find(item) else item.split(","))
            if log.find(x)
        ]
        for flag in ("exclude", "outcome", "truth")
        if (names := plan[flag])
    }
    requests = Requests(log, Plan(asked=own), "exclude", "outcome", "truth")
    columns = listed_columns(log, plan.log, plan, "log", requests.named)
    plan.log = {
        name: column
        for name, column in columns.items()
        if name != key and column.role is not Role.EXCLUDE and name not in requests["exclude"]
    }
    looks = look_at(log, plan.log, plan)
    guess_forms(looks, log, plan)
    for look in looks:
        look.column.decide("kind", look.kind)
        is_single = look.name in requests["outcome"] | requests["truth"]
        look.column.decide("summaries", *_summaries(look, log.cells[key], is_single))


def _summaries(look: Look, keys: pl.Series, is_single: bool) -> tuple[list[Summary], str]:
    pairs = pl.DataFrame({"key": keys, "cell": look.all_cells}).drop_nulls()
    is_fixed = pairs.n_unique() == pairs["key"].n_unique()
    kind, is_usable = look.column.kind, look.role not in (Role.IGNORE, Role.TEXT)
    if (
        kind is Kind.DATES
        and not look.cells.dtype == pl.Time
        and (look.column.format or not look.text.str.contains(r"^\d\d?:").all())
    ):
        return [Summary.RECENCY], "Its last date says how lately each was seen."
    if not is_usable or kind is Kind.DATES:
        if is_fixed or look.role is Role.TEXT or kind is Kind.DATES:
            return [], look.reason
        return [Summary.DISTINCT], "It labels the lines, so the different labels are counted."
    if kind in (Kind.CATEGORIES, Kind.TICKS):
        return [Summary.COMMONEST], "It holds categories."
    if is_fixed or is_single or look.role is not Role.MEASURE:
        return [Summary.MEAN], "A sum of it would mean nothing."
    return [Summary.SUM, Summary.MEAN], "It holds amounts."
