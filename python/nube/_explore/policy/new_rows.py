"""Plans the reading of new rows: as in training, unless the file itself shows otherwise."""

import copy
from functools import lru_cache
from typing import Any

import numpy as np

from ..._base.wording import count, listing
from ..plan import ColumnPlan, Kind, Plan, Role, covered
from ..plan_file import read_plan
from ..read.logs import summed_up
from ..read.numbers import parse
from ..read.table import Table
from ..read.variables import Variable, quoted
from .forms import date_format
from .look import look_at
from .reading import read_table
from .spelling import decide_decimals, decide_unit

_HEADER = ("header_row", "name_rows", "label_rows", "unnamed_first")
_LAYOUT = ("sheet", "encoding", "separator", *_HEADER)
_read_plan = lru_cache(maxsize=8)(read_plan)  # A served model places rows again and again.


def trained_plan(text: str) -> Plan:
    """Return a model's plan. Where a kind follows from the role, the text leaves it out."""
    plan = copy.deepcopy(_read_plan(text))
    for column in plan.columns.values():
        if column.role is Role.WORDS:
            column.kind = Kind.TEXT
        elif "kind" not in column.given:
            is_category = column.role is Role.CATEGORY
            column.kind = (
                Kind.CATEGORIES if is_category else Kind.RATINGS if column.levels else Kind.NUMBERS
            )
    return plan


def bare_plan(columns: list[str], categories: list[str], settings: dict[str, Any]) -> Plan:
    """Return a plan for a model that has none. Its units are then taken from each new file."""
    kinds = {True: (Role.CATEGORY, Kind.CATEGORIES), False: (Role.MEASURE, Kind.NUMBERS)}
    return Plan(settings, {name: ColumnPlan(*kinds[name in categories]) for name in columns})


def read_new_rows(source: Any, plan: Plan, asked: dict[str, Any]) -> Table:
    """Read a table, and make the plan ignore the columns that it lacks and can do without."""
    missing = [*plan["missing"], *asked.get("missing", [])]
    trained = {key: plan.settings.pop(key) for key in _LAYOUT if key in plan.settings}
    plan.override(asked | {"missing": missing})
    needed = [name for name, column in plan.columns.items() if column.role.shapes]
    table = _read_either_way(source, plan, trained, [plan["per"]] if plan["per"] else needed)
    if plan["per"]:
        _follow(table, plan.log, plan)
        table = summed_up(table, plan)
        _require(table, needed, plan)
    _follow(table, plan.columns, plan)
    return table


def _read_either_way(source: Any, plan: Plan, trained: dict[str, Any], needed: list[str]) -> Table:
    """Take the file's own layout if that gives the columns, and else more of the training's."""
    attempts, errors = list[dict[str, Any]](), []
    for keys in (["sheet"], [], ["encoding"], _LAYOUT):
        settings = {key: trained[key] for key in keys if key in trained} | plan.settings
        if settings not in attempts:
            attempts.append(settings)
            attempt = Plan(dict(settings), asked=plan.asked)
            try:
                table = read_table(source, attempt, blank_rows=True)
                _require(table, needed, plan)
            except ValueError as error:
                errors.append((not keys or "sheet" not in trained, error))
            else:
                plan.settings = attempt.settings
                return table
    raise next((error for is_own, error in errors if is_own), errors[0][1])


def _require(table: Table, needed: list[str], plan: Plan) -> None:
    absent = []
    for name in needed:
        length = plan.columns[name].length if name in plan.columns else None
        wanted = covered(name, plan.columns) if length else [name]
        lacking, own = [x for x in wanted if not table.find(x)], table.find(name)
        if length and own and (lacking or table.vectors.get(own, length) != length):
            found = f"vectors of {table.vectors[own]:,}" if own in table.vectors else "none"
            raise ValueError(
                f"the model needs vectors of {length:,} numbers in {name!r}, but the table has "
                f"{found} there. Make them with the model that made those of the training."
            )
        absent += [name] if lacking and lacking == wanted else lacking
    if absent:
        raise ValueError(
            f"the model needs {count(len(absent), 'column')} that the table lacks: "
            f"{listing([*map(repr, absent)])}. The table has {listing(table.cells.columns, 12)}."
        )


def _follow(table: Table, columns: dict[str, ColumnPlan], plan: Plan) -> None:
    """Decide what the training left open: a decimal mark, a format of dates, or a unit."""
    for name, column in columns.items():
        if not all(map(table.find, covered(name, columns))):
            column.role, column.summaries = Role.IGNORE, []
    read = {
        name: x for name, x in columns.items() if (x.is_described or x.summaries) and not x.length
    }
    looks = look_at(table, read, plan)
    numbers = [look for look in looks if look.column.kind is Kind.NUMBERS]
    proofs = [(x.amounts.proven_mark, x.column.decimal or plan["decimal"]) for x in numbers]
    disagree = {mark != planned for mark, planned in proofs if mark}
    if disagree == {True} and "decimal" not in plan.asked:  # The file comes from somewhere else.
        plan.settings.pop("decimal", None)
        for look in numbers:
            look.column.given.discard("decimal")
    decide_decimals(numbers, plan)
    for look in looks:
        if look.column.kind is Kind.DATES:
            look.column.decide("format", date_format(look.text))
        elif look.column.kind is Kind.NUMBERS and not look.column.given:
            decide_unit(look)


def check_unit(variable: Variable, highest: float, table: Table) -> None:
    """Refuse a column that is in a unit which cannot be converted to the training's."""
    column, values = variable.plan, variable.values
    unit = f"in {column.unit}" if column.unit else "bare numbers"
    if column.kind is not Kind.NUMBERS:
        return
    foreign = variable.strays[parse(variable.cells.gather(variable.strays)).is_number]
    if len(foreign) > values.count():
        raise ValueError(
            f"{variable.name} was {unit} in training, and nube cannot convert "
            f"{quoted(variable.cells, foreign, table.row_numbers, 1)}. Write it as it was then."
        )
    is_bare = variable.amounts is None or len(variable.amounts.marks) == 1
    are_fractions = 0 < np.nanmax(abs(values.to_numpy()), initial=0) <= 1 < highest
    if column.unit == "%" and "" not in column.scale and is_bare and are_fractions:
        raise ValueError(
            f"{variable.name} was in % in training, and now has only bare numbers up to 1, which "
            "could be fractions. Write them with their % sign."
        )
