"""Makes the plan of every column: first how it is read, then its role, then its weight."""

import re

import numpy as np

from ..._base.wording import listing
from ..options import option, option_name
from ..plan import Kind, Plan, Role, Transform
from ..plan_file import key_path
from ..read.table import Caution, Table
from .forms import PARTLY_NUMBERS, guess_forms
from .logs import suggest_per
from .look import Look, look_at
from .relations import decide_weights
from .requests import Requests, listed_columns
from .roles import repeats
from .shaping import apply_filters, is_category, narrow_down
from .skew import decide_transforms
from .topics import decide_topics

_CLUSTER = re.compile(r"cluster(_\d+)?")
_ADDED = re.compile(r"(cluster_name|[PR]C\d+|(tsne|umap)_[xy]|flag)(_\d+)?")
# Qualtrics writes these beside its ResponseId.
_PARADATA = {
    *("Status", "Progress", "Duration (in seconds)", "Finished", "DistributionChannel"),
    *("UserLanguage", "LocationLatitude", "LocationLongitude"),
}
_SET_APART = (Role.EXCLUDE, Role.TRUTH, Role.OUTCOME, Role.NAME)


def plan_columns(table: Table, plan: Plan) -> None:
    requests = Requests(table, plan)
    plan.columns = listed_columns(table, plan.columns, plan, "columns", requests.named)
    for name, column in plan.columns.items():
        requests.grant(name, column)
    wanted = {name: x for name, x in plan.columns.items() if x.role is not Role.EXCLUDE}
    looks = look_at(table, wanted, plan)
    guess_forms(looks, table, plan)
    _know_labels(looks, table, requests)
    free = [
        x for x in looks if x.column.role not in _SET_APART and x.name not in requests["describe"]
    ]
    narrow_down([look for look in free if look.role.shapes], plan, table.notes)
    for look in looks:
        _settle(look, requests)
        _warn(look, table)
    decide_topics(looks, plan, requests, table.notes)
    apply_filters([look for look in looks if look.column.role.shapes], plan)

    shaping = [look for look in looks if look.column.role.shapes]
    _check(shaping, looks, plan)
    _settle_transforms([x for x in shaping if x.column.is_described], plan, requests)
    decide_weights([x for x in shaping if x.column.is_described], plan["scale"])
    suggest_per(looks, table, plan)


def _know_labels(looks: list[Look], table: Table, requests: Requests) -> None:
    """Know the rows' names, the key of a log, and what a survey tool or nube itself has added."""
    has_names = "names" in requests.modes or any(look.column.names_rows for look in looks)
    first = next((j for j, x in enumerate(looks) if _CLUSTER.fullmatch(x.name)), None)
    added = {look for look in looks[first:] if first is not None and _ADDED.fullmatch(look.name)}
    is_ours = any(re.match("cluster_name|[PR]C1", look.name) for look in added)
    for look in looks:
        if look.column.names or (look.name in table.index[:1] and not has_names):
            look.guess(Role.NAME, "It names the rows.", Kind.LABELS)
        elif look.name in table.index or (table.summaries and look is looks[0]):
            look.guess(Role.IGNORE, "It labels the rows.", Kind.LABELS)
        elif is_ours and look in added:
            look.guess(Role.IGNORE, "nube added it in an earlier run.", Kind.LABELS)
        elif is_ours and _CLUSTER.fullmatch(look.name):
            look.guess(Role.DESCRIBE, "It holds the clusters of an earlier run.", Kind.CATEGORIES)
        elif look.role.shapes and look.name in _PARADATA and "ResponseId" in table.cells.columns:
            look.guess(Role.DESCRIBE, "It says how the survey was taken, and is no answer.")


def _settle(look: Look, requests: Requests) -> None:
    """Put nube's guess and the user's word together, as one role and one kind."""
    column, is_listed = look.column, look.name in requests["categories"]
    _settle_role(look, requests)
    column.kind = Kind.CATEGORIES if is_listed and not is_category(look) else _kind_for(look)
    _check_kind(look)
    if column.role.shapes and column.kind is Kind.RATINGS:
        column.role = Role.ORDERED
    elif column.role is Role.VECTOR and not column.length:
        column.role = Role.MEASURE
    elif column.role is Role.DESCRIBE and look.is_embedding:
        column.role = Role.IGNORE  # Its places mean nothing to a reader.
    column.names &= column.role is not Role.NAME
    look.read_as(column.kind)
    is_in_doubt = column.kind is Kind.NUMBERS and not (column.decimal or look.plan["decimal"])
    if is_in_doubt and column.role is Role.DESCRIBE and look.amounts.is_doubtful.any():
        column.role, column.kind = Role.IGNORE, Kind.LABELS
        column.reasons["role"] = "Its decimal mark is in doubt."


def _settle_role(look: Look, requests: Requests) -> None:
    column, mode = look.column, requests.modes.get("categories")
    is_listed = look.name in requests["categories"]
    is_included = look.name in requests["columns"] or look.name in requests["include"]
    if "levels" in column.given and "role" not in column.given and look.kind is not Kind.TICKS:
        column.request("role", Role.ORDERED)
    if look.is_spare and mode == "all" and look.name not in requests.named:
        column.request("role", look.role)
    if column.names and (column.role is Role.IGNORE or "role" not in column.given):
        column.request("role", Role.NAME)
    column.decide("role", look.role, look.reason)
    if column.role is Role.MEASURE and is_included and look.is_embedding:
        column.role = Role.VECTOR
    if column.role is Role.MEASURE and is_included and not _has_numbers(look):
        column.role = Role.CATEGORY
    is_refused = mode == "none" and (
        column.role is Role.CATEGORY or (look.is_spare and not is_included)
    )
    is_unasked = requests["columns"] and not (is_included or is_listed)
    if column.role.shapes and (is_refused or is_unasked) and look.name not in requests["text"]:
        column.request("role", Role.DESCRIBE)


def _has_numbers(look: Look) -> bool:
    return look.kind is Kind.RATINGS or look.share_of_numbers >= PARTLY_NUMBERS


def _kind_for(look: Look) -> Kind:
    """Return how a column must be read to play its role."""
    column, role = look.column, look.column.role
    kind = column.kind if "kind" in column.given else look.kind
    if role is Role.WORDS:
        return Kind.TEXT
    if role in (Role.MEASURE, Role.VECTOR) and look.kind is not Kind.RATINGS:
        return Kind.NUMBERS
    if role in (Role.MEASURE, Role.VECTOR, Role.ORDERED):
        return Kind.NUMBERS if not column.levels and look.share_of_numbers else Kind.RATINGS
    if role in (Role.TRUTH, Role.CATEGORY):
        # A box that is ticked or blank gives two classes.
        is_ticked = kind is Kind.TICKS and (role is Role.CATEGORY or look.is_single)
        return Kind.TICKS if is_ticked else Kind.CATEGORIES
    if role in (Role.DESCRIBE, Role.OUTCOME) and kind in (Kind.LABELS, Kind.DATES):
        is_amounts = role is Role.OUTCOME and _has_numbers(look)
        return Kind.NUMBERS if is_amounts else Kind.CATEGORIES if repeats(look) else kind
    if "levels" in column.given and "kind" not in column.given and kind is not Kind.TICKS:
        return Kind.RATINGS
    return kind


def _check_kind(look: Look) -> None:
    column, role, kind = look.column, look.column.role, look.column.kind
    where = f"the plan's {key_path('columns', look.name)}"
    if role.shapes and not look.amounts.is_filled.any() and not len(look.text):
        raise ValueError(f"{look.name!r} cannot shape the clusters: it is empty")
    if role.shapes and kind is Kind.NUMBERS and not look.amounts.is_number.any():
        raise ValueError(
            f"{where}.role is {role.value!r}, but the column holds no numbers. Make it "
            "'category', or 'ordered' with its levels."
        )
    if kind is Kind.TEXT and (column.length or look.cells.dtype.is_numeric()):
        raise ValueError(f"{look.name!r} holds numbers, so it has no words to find topics in")
    if kind in (Kind.RATINGS, Kind.TICKS):
        levels = [x.lower() if kind is Kind.RATINGS else x for x in column.levels]
        if len({*levels}) < max(len(levels), 2 if kind is Kind.RATINGS else 1):
            raise ValueError(f"{where}.levels must list the column's answers in order, each once")
    if role is Role.OUTCOME and (kind in (Kind.LABELS, Kind.DATES, Kind.TEXT) or column.length):
        raise ValueError(f"the outcome {look.name!r} must hold numbers or a few categories")


def _warn(look: Look, table: Table) -> None:
    column = look.column
    if look.warning and "role" not in column.given:
        table.cautions.append(Caution(look.warning, look.name))
    has_codes = column.kind is Kind.NUMBERS and column.gaps and "gaps" not in column.given
    if has_codes and column.is_described:
        text = (
            f"In {look.name}, nube took {listing(column.gaps)} for a gap. To keep such values, "
            "empty that column's gaps in plan.toml."
        )
        table.cautions.append(Caution(text, look.name))


def _check(shaping: list[Look], looks: list[Look], plan: Plan) -> None:
    if not shaping:
        reasons = [f"{x.name} ({x.column.reasons['role'].rstrip('.').lower()})" for x in looks]
        raise ValueError(
            f"no column is left to measure: {listing(reasons) or 'all are excluded'}. Name some "
            f"with {option('columns')}, or free text with {option('text')}. If the table was "
            f"misread, set {option('separator')}, {option('header_row')} or {option('sheet')}."
        )
    if not plan["scale"] and (names := [look.name for look in shaping if is_category(look)]):
        raise ValueError(
            f"categories have no unit, so {option('scale', False)} cannot be used with "
            f"{listing(names)}"
        )
    for role in (Role.TRUTH, Role.OUTCOME, Role.NAME):
        if len(names := [look.name for look in looks if look.column.role is role]) > 1:
            raise ValueError(
                f"the plan's {key_path('columns', names[1])}.role is {role.value!r}, and so is "
                f"that of {names[0]!r}"
            )
    if not plan["rows"] and any(look.column.show for look in looks):
        raise ValueError(
            f"{option_name('show')} puts each row's value on the page, so it cannot be used with "
            f"{option('rows', False)}"
        )


def _settle_transforms(shaping: list[Look], plan: Plan, requests: Requests) -> None:
    mode, named = requests.modes.get("transform"), requests["transform"]
    numbers = [look for look in shaping if look.kind is Kind.NUMBERS]
    if strays := named - {look.name for look in numbers}:
        subject = option_name("transform")
        raise ValueError(f"{subject} names {min(strays)!r}, which is not a measurement")
    for look in numbers:
        if look.name in named or (mode == "log" and np.all(look.numbers >= 0)):
            look.column.request("transform", Transform.LOG)
        elif mode == "auto":
            look.column.given.discard("transform")
        elif mode or named:
            look.column.request("transform", Transform.NONE)
    decide_transforms(numbers, plan["scale"] or mode == "auto")
