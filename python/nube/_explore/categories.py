"""Decides whether the categories shape the clusters, or only describe them."""

import numpy as np
import polars as pl

from .._base.wording import count, listing
from .._estimators.famd import FAMD
from .options import Options
from .sampling import some_rows
from .spelling import option
from .table import Column, Table, is_yes_or_no, privacy, roles
from .table.columns import CATEGORY_MODES

_RARE_SHARE = 0.01
_LEAST_SHARED = 0.15
_CHANCE = 2.5  # Over the root of the rows: how far two shuffles can differ.
_NEARLY = 0.75
_SEVERAL = 3
_MANY = 0.2  # Of the columns.


def fewest_rows(rows: int) -> int:
    """Return the size under which a category is rare, and would make a component of its own."""
    return max(privacy.fewest_named(rows), int(_RARE_SHARE * rows))


def use_categories(table: Table, columns: list[Column], options: Options) -> str | None:
    """Take categories into the analysis by clearing `left_out`, and say what was decided."""
    mode, _ = table.mode_and_names(options.categories, "categories", CATEGORY_MODES)
    asked = [c for c in columns if c.categories is not None and not c.left_out]
    if mode == "none":
        for column in asked:
            column.left_out = column.role
        asked = []
    spare = [column for column in columns if _is_spare(column)]
    measured = [c for c in columns if c.is_measured]
    if not options.scale and (asked or (mode == "all" and spare)):
        raise ValueError(
            f"categories have no unit, so {option('scale', False)} cannot be used with "
            f"{listing([column.name for column in asked or spare])}"
        )
    if not spare and not asked:
        return None
    if mode in ("all", "none") or not spare:
        used, reason = mode != "none", "on request"
    elif not options.scale:
        used, reason = False, "because the columns keep their own units"
    else:
        used, reason = _carry_the_table(asked + spare, measured, options)
    for column in spare:
        if used:
            column.left_out, column.warnings = None, []

    if used:
        names = listing([column.name for column in columns if column in asked + spare], 4)
        undo = f"overrule with {option('categories', 'none')}"
        return f"Categories shape the clusters, {reason}: {names} ({undo})."
    parts = [f"{listing([c.name for c in asked])} used as categories, on request."] * bool(asked)
    parts.append(
        f"Categories describe the clusters but do not shape them, {reason}: "
        f"{listing([column.name for column in spare], 4)} (overrule with "
        f"{option('categories', 'all')})."
    )
    return " ".join(parts)


def _is_spare(column: Column) -> bool:
    """Say whether it holds categories that no option has ruled in or out."""
    if column.categories is None or column.left_out != column.role:
        return False
    return column.role == roles.CATEGORIES or roles.may_shape_clusters(column.role, column.name)


def _carry_the_table(
    categories: list[Column], measured: list[Column], options: Options
) -> tuple[bool, str]:
    """They do if they are half of the columns, or share nearly as much as the numbers do."""
    amounts = [column for column in measured if not is_yes_or_no(column.numbers.values)]
    total = len(categories) + len(measured)
    share = f"because they are {total - len(amounts)} of the {count(total, 'usable column')}"
    if not amounts or total - len(amounts) >= max(len(amounts), 2):
        return True, share
    if len(categories) > 1:
        ours, theirs = _shared(categories, options), _shared(amounts, options)
        # As a mean correlation, which does not grow with the number of columns.
        closeness = ours / (len(categories) - 1), theirs / max(len(amounts) - 1, 1)
        are_many = len(categories) >= max(_SEVERAL, _MANY * total)
        are_close = are_many and closeness[0] >= _NEARLY * closeness[1]
        least = max(_LEAST_SHARED, _CHANCE / len(categories[0].cells) ** 0.5)
        if ours >= least and (ours >= _NEARLY * theirs or are_close):
            return True, "because they go together about as closely as the numbers do"
    return False, share.replace("are", "are only", 1)


def _shared(columns: list[Column], options: Options) -> float:
    """Return how far their first component's variance is above that of the columns shuffled."""
    rows, random = some_rows(len(columns[0].cells), len(columns)), np.random.default_rng(0)
    famd = FAMD(1, min_frequency=fewest_rows(len(rows)), n_jobs=options.n_jobs)
    together = pl.DataFrame([column.values.gather(rows) for column in columns])
    apart = pl.DataFrame([cells.gather(random.permutation(len(rows))) for cells in together])
    try:
        real, chance = (famd.fit(table).explained_variance_[0] for table in (together, apart))
    except ValueError:  # Nothing varies, which the cleaning reports.
        return 0.0
    return float(real - chance)
