"""Turns a log, which has a line for each event, into one row for each customer or the like."""

import numpy as np
import polars as pl

from ..._base.wording import count
from ..options import option_name
from ..plan import Kind, Plan, Summary
from ..plan_file import key_path
from .cells import as_categories, as_text
from .table import Table, unique_names
from .variables import Variable, quoted, read_variables


def summed_up(log: Table, plan: Plan) -> Table:
    """Return the key, the count of its lines, and the summaries that the plan lists."""
    key = log.require(plan["per"], plan.called("per"))
    keys = as_categories(log.cells[key], plan["missing"]).cast(pl.String)
    if not keys.count():
        raise ValueError(f"{option_name('per')} names {key!r}, which is empty")
    variables = read_variables(log, plan.log, plan, lambda column: column.summaries)
    made = [(variable, how) for variable in variables for how in variable.plan.summaries]
    names = unique_names([key, "count of rows", *(_name(*each) for each in made)])
    columns = {name: _checked(*each, log) for name, each in zip(names[2:], made, strict=True)}
    figures = (_summary(name, how) for name, (_, how) in zip(names[2:], made, strict=True))
    rows = (
        pl.DataFrame({key: keys, **columns})
        .drop_nulls(key)
        .group_by(key, maintain_order=True)
        .agg(pl.len().alias(names[1]), *figures)
    )
    summaries: dict[str, list[str]] = {name: [] for name in log.cells.columns if name != key}
    for name, (variable, how) in zip(names[2:], made, strict=True):
        summaries.setdefault(variable.cells.name, []).append(name)
        if how is Summary.RECENCY:
            days = (pl.lit(variable.values.max()) - pl.col(name)).dt.total_days()
            rows = rows.with_columns(days.alias(name))
    note = f"Summed up {count(keys.count(), 'line')} into one row for each {key}"
    note += f", and skipped {keys.null_count():,} that have none." if keys.has_nulls() else "."
    numbers = np.arange(1, rows.height + 1)
    return Table(
        rows, numbers, log.file_name, [*log.notes, note], log.cautions, summaries=summaries
    )


def _name(variable: Variable, how: Summary) -> str:
    if how in (Summary.MEAN, Summary.COMMONEST) and len(variable.plan.summaries) == 1:
        return variable.name
    return f"{how.value}{' of' if how is Summary.SUM else ''} {variable.name}"


def _checked(variable: Variable, how: Summary, log: Table) -> pl.Series:
    values, kind, where = variable.values, variable.plan.kind, key_path("log", variable.cells.name)
    is_amount, is_recency = how in (Summary.SUM, Summary.MEAN), how is Summary.RECENCY
    if (is_amount and not variable.is_numeric) or (is_recency and kind is not Kind.DATES):
        raise ValueError(
            f"the plan's {where}.summaries has {how.value!r}, but it holds {kind.value}"
        )
    if is_recency:
        lost = np.flatnonzero(values.is_null() & as_text(variable.cells).is_not_null())
        if len(lost) > values.count() / 100:
            raise ValueError(
                f"cannot tell which day {quoted(variable.cells, lost, log.row_numbers, 1)} of "
                f'{variable.name} is. Give a plan with {where}.format = "%d/%m/%Y", or the like.'
            )
    return values.cast(pl.String) if values.dtype == pl.Enum else values


def _summary(name: str, how: Summary) -> pl.Expr:
    cells = pl.col(name).drop_nulls()
    return {
        Summary.SUM: pl.when(cells.len() > 0).then(cells.sum()),
        Summary.MEAN: cells.mean(),
        Summary.COMMONEST: cells.mode().sort().first(),
        Summary.DISTINCT: cells.n_unique(),
        Summary.RECENCY: cells.max(),
    }[how]
