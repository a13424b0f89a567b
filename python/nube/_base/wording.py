"""Numbers and lists as they read in a sentence."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any


def count(number: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[Any], most: int = 6) -> str:
    """Return "a, b and c", or the first few and how many more."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def row_listing(numbers: Sequence[int], most: int = 6) -> str:
    """Return "row 5" or "rows 5 and 9"."""
    return f"row{'' if len(numbers) == 1 else 's'} {listing(numbers, most)}"


def quantity(value: float, spread: float | None = None) -> str:
    """Round to three digits, or to more where that would hide differences of size `spread`."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else f"{value}"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    places = 2 - magnitude
    if spread and math.isfinite(spread):
        finest = 1 - math.floor(math.log10(spread))
        places = min(max(places, finest), finest + 2)
    if places > 8 or magnitude > 14:
        return f"{value:.{min(max(places + magnitude, 2), 15)}e}"
    return f"{round(value, max(places, 0)) + 0:,.{max(places, 0)}f}"


def percent(share: float) -> str:
    """Round to a whole percent, but never from some to none or from most to all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-6 else f"{share:.0%}"


def excerpt(text: str, length: int = 40) -> str:
    """Return the start of a long cell."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def abridged(name: str, length: int = 40) -> str:
    """Return a long name without its middle. Such names often differ only at the end."""
    end = 2 * length // 5
    return name if len(name) <= length else f"{name[: length - 1 - end]}…{name[-end:]}"


def abridged_apart(names: Iterable[str], length: int = 40) -> dict[str, str]:
    """Abridge each name. Those that would then read alike keep the part where they differ."""
    short = {name: abridged(name, length) for name in names}
    for group in _alike(short):
        shared = takewhile(lambda letters: len({*letters}) == 1, zip(*group, strict=False))
        head = length // 4
        start = max(head, len([*shared]) - length // 3)
        for name in group:
            short[name] = excerpt(f"{name[:head]}…{name[start:]}", length)
    return short | {name: name for group in _alike(short) for name in group}


def _alike(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, text in short.items():
        groups[text].append(name)
    return [group for group in groups.values() if len(group) > 1]
