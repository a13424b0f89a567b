"""Finds the columns that the plan and the flags name, and sets what the flags ask for."""

from itertools import combinations

from ..._base.wording import listing
from ..options import option_name
from ..plan import ColumnPlan, Kind, Plan, Role, places
from ..plan_file import key_path
from ..read.table import Table

_MODES = {
    "categories": ("auto", "all", "none"),
    "transform": ("auto", "log", "none"),
    "names": ("none",),
    "text": ("none",),
}
# The first of these that names a column gives it its role.
_ROLES = {
    "exclude": Role.EXCLUDE,
    "truth": Role.TRUTH,
    "outcome": Role.OUTCOME,
    "text": Role.WORDS,
    "describe": Role.DESCRIBE,
    "categories": Role.CATEGORY,
    "columns": Role.MEASURE,
    "include": Role.MEASURE,
}
_APART = ("truth", "outcome", "describe")


def items_of(given: list[str] | str | None, table: Table) -> list[str]:
    """A flag that takes a list has a column in each item, or several with commas between them."""
    if isinstance(given, str):
        return [given]
    return [x for item in given or () for x in ([item] if table.find(item) else item.split(","))]


class Requests:
    """`requests["include"]` is the set of columns that this flag names."""

    def __init__(self, table: Table, plan: Plan) -> None:
        self.modes: dict[str, str] = {}  # The word, such as "none", that a flag was given.
        flags = (*_ROLES, "show", "names", "transform")
        self._named = {x: self._resolve(x, items_of(plan[x], table), table) for x in flags}
        self.named = set[str]().union(*self._named.values())
        for first, second in combinations(flags, 2):
            is_apart = first in _APART and second in ("outcome", "text", "columns", "include")
            if (first == "exclude" or is_apart) and (both := self[first] & self[second]):
                names = f"{option_name(first)} and {option_name(second)}"
                raise ValueError(f"{min(both)!r} cannot be in both {names}")

    def __getitem__(self, flag: str) -> set[str]:
        return self._named[flag]

    def _resolve(self, flag: str, items: list[str], table: Table) -> set[str]:
        modes = _MODES.get(flag, ())
        words = sorted({x for x in items if x in modes and x not in table.cells.columns})
        if len(words) > 1:
            raise ValueError(f"{option_name(flag)} cannot be both {listing(words)}")
        if words:
            self.modes[flag] = words[0]
        try:
            names = [table.require(x, option_name(flag)) for x in items if x not in words]
        except ValueError as error:
            raise ValueError(
                f"{error} It also takes {listing(modes)}." if modes else error
            ) from None
        # A log's column stands for the summaries that were made of it.
        return {each for name in names for each in table.summaries.get(name, [name])}

    def grant(self, name: str, column: ColumnPlan) -> None:
        """Set what the flags ask of a column, over whatever the plan has."""
        role = next((role for flag, role in _ROLES.items() if name in self[flag]), None)
        is_replaced = column.role in (Role.TRUTH, Role.OUTCOME) and self[column.role.value]
        if column.role is Role.WORDS and "kind" not in column.given:
            column.kind = Kind.TEXT
        if column.gives_words and (self["text"] or "text" in self.modes):
            column.request("role", Role.TEXT)
            column.given.discard("kind")
        if role and not (role is Role.MEASURE and column.role.shapes):
            column.request("role", role)
        elif is_replaced:
            column.request("role", Role.DESCRIBE)
        if self["names"] or "names" in self.modes:
            column.names = name in self["names"]
            if column.role is Role.NAME:
                column.request("role", Role.IGNORE)
        column.show |= name in self["show"]
        if column.role is Role.EXCLUDE and role is None and name in self.named:
            column.request("role", Role.IGNORE)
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
