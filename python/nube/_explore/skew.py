"""Takes logarithms of skewed amounts, whose few largest would otherwise decide the clusters."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from .._base.wording import listing
from .options import Options
from .sampling import some_rows
from .spelling import option, option_name
from .table import Table, present

_FEWEST_VALUES = 20
_FEWEST_LEVELS = 13  # Fewer are a rating or a small count.
_TRIMMED = 0.01
_SEVERE = 2.0
_MARKED = 1.5
_MILD = 1.0
_SHARE_OF_AMOUNTS = 1 / 3
_LEAST_TAIL = 4.0  # The largest amounts over the median.
_MOST_LEFT = 0.6  # Of the skewness, after the logarithm.
_SHIFT_QUANTILE = 0.1


@dataclass
class Logarithms:
    shifts: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    decision: str | None = None


def choose_logarithms(table: Table, numbers: pl.DataFrame, options: Options) -> Logarithms:
    mode, named = table.mode_and_names(options.transform, "transform", ("auto", "log", "none"))
    if strays := [name for name in named if name not in numbers.columns]:
        raise ValueError(
            f"{option_name('transform')} names {strays[0]!r}, which is not a measurement"
        )
    is_guessed = mode == "auto" or (mode is None and options.scale and not named)
    found, rows = Logarithms(), some_rows(*numbers.shape)

    def sample(name: str) -> np.ndarray:
        return np.sort(present(numbers[name].gather(rows)).astype(np.float64))

    skews = {name: _skews(sample(name)) for name in numbers.columns} if is_guessed else {}
    # Mild skew is left alone, unless the table is one of amounts, which should be treated alike.
    marked = sum(before >= _MARKED for before, _ in skews.values())
    least = _MILD if marked > _SHARE_OF_AMOUNTS * numbers.width else _SEVERE
    for column in numbers:
        before, after = skews.get(column.name, (0, 0))
        if column.name in named or (mode == "log" and not (column < 0).any()):
            found.reasons[column.name] = "on request"
        elif before >= least:
            found.reasons[column.name] = f"to take its skewness from {before:.1f} to {after:.1f}"
    found.shifts = {name: _shift(sample(name)) for name in found.reasons}
    if found.shifts:
        why = "on request" if not is_guessed else "being skewed" + " or on request" * bool(named)
        found.decision = (
            f"Compared by their logarithms, {why}: {listing(list(found.shifts), 4)} "
            f"(overrule with {option('transform', 'none')}). The profiles keep their own units."
        )
    return found


def with_logarithms(X: pl.DataFrame, shifts: Mapping[str, float]) -> pl.DataFrame:
    changed = [pl.Series(name, _logarithm(X[name].to_numpy(), x)) for name, x in shifts.items()]
    return X.with_columns(changed) if changed else X


def _logarithm(values: np.ndarray, shift: float) -> np.ndarray:
    """Return log(1 + x / shift), mirrored so that a refund in a new row has a value too."""
    return np.sign(values) * np.log1p(abs(values) / shift)


def _shift(values: np.ndarray) -> float:
    """Return a small amount, under which differences count for little. Zero then fits in."""
    sizes = abs(values[values != 0])
    return float(np.quantile(sizes, _SHIFT_QUANTILE)) if len(sizes) else 1.0


def _skews(ordered: np.ndarray) -> tuple[float, float]:
    """Return the skewness before and after a logarithm, or zeros if none suits these values."""
    if len(ordered) < _FEWEST_VALUES or np.count_nonzero(np.diff(ordered)) + 1 < _FEWEST_LEVELS:
        return 0, 0
    # A few wild values are no reason, nor a few refunds an obstacle.
    cut = max(int(_TRIMMED * len(ordered)), 1)
    bulk = ordered[cut:-cut]
    if bulk[0] < 0 or not bulk[-1] or bulk[-1] < _LEAST_TAIL * np.median(bulk[bulk > 0]):
        return 0, 0
    before, after = _skewness(bulk), _skewness(_logarithm(bulk, _shift(ordered)))
    return (before, after) if abs(after) <= _MOST_LEFT * before else (0, 0)


def _skewness(ordered: np.ndarray) -> float:
    centred = ordered / ordered[-1] - np.mean(ordered / ordered[-1])
    return float(np.mean(centred**3) / np.mean(centred**2) ** 1.5)
