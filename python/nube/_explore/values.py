"""The kinds of value that an option or a key of the plan can take."""

import math
import os
from collections.abc import Callable, Iterable
from enum import Enum
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Value(NamedTuple):
    words: str  # These complete the sentence "It must be ...".
    accepts: Callable[[Any], bool]
    tidy: Callable[[Any], Any]  # This turns an accepted value into plain data.
    metavar: str = "NAME"
    typed: Any = str  # What the command line makes of the flag's text.

    def check(self, name: str, given: Any) -> Any:
        if not self.accepts(given):
            raise ValueError(f"{name} must be {self.words}; got {given!r}")
        return self.tidy(given)


def _is_number(given: Any) -> bool:
    return isinstance(given, Real) and not isinstance(given, bool) and math.isfinite(given)


def whole(least: int) -> Value:
    def accepts(given: Any) -> bool:
        return _is_number(given) and isinstance(given, Integral) and least <= int(given) < 2**62

    return Value(f"an integer of at least {least}", accepts, int, "N", int)


def number(words: str, is_in_range: Callable[[float], bool]) -> Value:
    return Value(words, lambda x: _is_number(x) and is_in_range(x), float, "NUMBER", float)


def one_of(*words: str) -> Value:
    def accepts(given: Any) -> bool:
        return isinstance(given, str) and given in words

    return Value(f"one of {', '.join(map(repr, words))}", accepts, str)


def member_of(kind: type[Enum]) -> Value:
    return one_of(*(member.value for member in kind))._replace(tidy=kind)


def list_of(item: Value) -> Value:
    return Value(
        f"a list in which each item is {item.words}",
        lambda given: isinstance(given, list) and all(map(item.accepts, given)),
        lambda given: [*map(item.tidy, given)],
    )


def table_of(item: Value) -> Value:
    return Value(
        f"a table in which each value is {item.words}",
        lambda given: isinstance(given, dict) and all(map(item.accepts, given.values())),
        lambda given: {key: item.tidy(value) for key, value in given.items()},
    )


def names(if_true: str | None = None) -> Value:
    """One name or several. If `if_true` is given, True stands for it, and False for "none"."""

    def accepts(given: Any) -> bool:
        return bool(if_true) if isinstance(given, bool) else isinstance(given, Iterable | Real)

    def tidy(given: Any) -> list[str]:
        if isinstance(given, bool):
            return [str(if_true) if given else "none"]
        return [str(given)] if isinstance(given, str | Real) else [*map(str, given)]

    return Value("a name or a list of names", accepts, tidy, "A,B", list[str])


def _is_count_share_or_rule(given: Any) -> bool:
    if isinstance(given, str):
        return given in ("parallel", "kaiser")
    return _is_number(given) and given > 0 and (given < 1 or given == int(given))


TEXT = Value("text", lambda given: isinstance(given, str) or _is_number(given), str)
COLUMN = TEXT._replace(words="a column's name", metavar="COLUMN")
COLUMN_OR_NONE = Value(
    COLUMN.words,
    lambda given: isinstance(given, bool) or TEXT.accepts(given),
    lambda given: None if given is True else "none" if given is False else str(given),
    "COLUMN",
)
FILE = Value("a path", lambda given: isinstance(given, str | os.PathLike), os.fspath, "FILE")
SWITCH = Value("true or false", lambda given: isinstance(given, bool | np.bool_), bool, "", bool)
DECIMAL = one_of(".", ",")._replace(metavar="MARK")
FINITE = number("a number", math.isfinite)
POSITIVE = number("a number above 0", lambda x: x > 0)
SHARE = number("a share from 0 to 1", lambda x: 0 <= x <= 1)._replace(metavar="SHARE")
FACTOR = Value("a number", lambda given: isinstance(given, float) or _is_number(given), float)
JOBS = Value("an integer", lambda given: isinstance(given, Integral), int, "N", int)
COMPONENTS = Value(
    "a count, or a share below 1, or 'parallel' or 'kaiser'",
    _is_count_share_or_rule,
    lambda given: given if isinstance(given, str) else float(given) if given < 1 else int(given),
    "N",
    lambda text: text if text in ("parallel", "kaiser") else float(text),
)
