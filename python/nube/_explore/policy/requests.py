"""Finds the columns that the plan and the flags name, and sets what the flags ask for."""

from itertools import combinations

from ..._base.wording import listing
from ..options import option_name
from ..plan import ColumnPlan, Plan, Role
from ..plan_file import key_path
from ..read.table import Table, places

MODES = {"categories": ("auto", "all", "none"), "transform": ("auto", "log", "none")}
# The first of these that names a column gives it its role.
_ROLES = {
    "exclude": Role.EXCLUDE,
    "truth": Role.TRUTH,
    "outcome": Role.OUTCOME,
    "describe": Role.DESCRIBE,
    "categories": Role.CATEGORY,
    "columns": Role.MEASURE,
    "include": Role.MEASURE,
}
_SHAPING, _APART = ("columns", "include"), ("truth", "outcome", "describe")


class Requests:
    """`requests["include"]` is the set of columns that this flag names."""

    def __init__(self, table: Table, plan: Plan, *flags: str) -> None:
        self.modes: dict[str, str] = {}
        self._named = {
            flag: self._resolve(flag, plan[flag], table)
            for flag in flags or (*_ROLES, "show", "names", "transform")
        }
        for first, second in combinations(self._named, 2):
            is_apart = first in _APART and (second in _SHAPING or second == "outcome")
            if (first == "exclude" or is_apart) and (both := self[first] & self[second]):
                hint = f" {option_name('describe')} keeps a column without measuring it."
                raise ValueError(
                    f"{min(both)!r} cannot be in both {option_name(first)} and "
                    f"{option_name(second)}.{hint * (first == 'exclude' and second == 'show')}"
                )

    def __getitem__(self, flag: str) -> set[str]:
        return self._named.get(flag, set())

    @property
    def named(self) -> set[str]:
        return set().union(*self._named.values())

    def _resolve(self, flag: str, given: list[str] | str | None, table: Table) -> set[str]:
        """A flag lists columns, one an item or separated by commas, and some take a word too."""
        items = [given] if isinstance(given, str) else []
        for item in given if isinstance(given, list) else []:
            items += [item] if table.find(item) else item.split(",")
        allowed = MODES.get(flag, ("none",) * (flag == "names"))
        words = sorted({x for x in items if x in allowed and x not in table.cells.columns})
        if len(words) > 1:
            raise ValueError(f"{option_name(flag)} cannot be both {listing(words)}")
        self.modes |= dict.fromkeys([flag] * len(words), "".join(words))
        try:
            names = [table.require(x, option_name(flag)) for x in items if x not in words]
        except ValueError as error:
            also = f" It also takes one of: {', '.join(allowed)}." * (flag in MODES)
            raise ValueError(f"{error}{also}") from None
        is_own = {*table.cells.columns, *table.vectors}.__contains__
        return {x for name in names for x in ([name] if is_own(name) else table.summaries[name])}

    def grant(self, columns: dict[str, ColumnPlan]) -> None:
        for flag, role in reversed(_ROLES.items()):
            for name, column in columns.items():
                has_role = "role" in column.given
                if name in self[flag] and not (
                    role is Role.MEASURE and has_role and column.role.shapes
                ):
                    column.request("role", role)
                elif self[flag] and role in (Role.TRUTH, Role.OUTCOME) and column.role is role:
                    column.request("role", Role.DESCRIBE)  # There can be only one.
        for name, column in columns.items():
            if self["names"] or "names" in self.modes:
                column.names = name in self["names"]
                if column.role is Role.NAME or (column.names and column.role is Role.EXCLUDE):
                    column.request("role", Role.IGNORE)
            if name in self["show"]:
                column.show = True
                column.role = Role.IGNORE if column.role is Role.EXCLUDE else column.role
            if column.role is Role.EXCLUDE:
                column.show = column.names = False


def listed_columns(
    table: Table, listed: dict[str, ColumnPlan], plan: Plan, part: str, named: set[str]
) -> dict[str, ColumnPlan]:
    """Return a plan for each column, in the table's order. A vector stands for its places."""
    is_closed, given = plan["unlisted"] == "exclude", {}
    for name, column in listed.items():
        is_needed = column.role not in (Role.IGNORE, Role.TEXT, Role.DESCRIBE) or column.summaries
        if table.find(name) or is_needed or not is_closed:
            given[table.require(name, f"the plan's {key_path(part, name)}")] = column
    owners = {x: name for name, length in table.vectors.items() for x in places(name, length)}
    names = []
    for place in table.cells.columns:
        names.append(owners.get(place, place))
        if place in named or place in given:  # A place has a plan of its own only on request.
            names.append(place)
    columns = {name: given.get(name, ColumnPlan()) for name in names}
    for name, column in columns.items():
        column.length = table.vectors.get(name)
        # A plan that was made without `per` says nothing of a log's summaries.
        if is_closed and listed and name not in given and name not in named:
            column.request("role", Role.EXCLUDE)
    return columns
