"""An estimator's attributes: undone after a failed fit, and cached between calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

_Value = TypeVar("_Value")


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Put the estimator's attributes back if the block fails or is interrupted."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        vars(estimator).clear()
        vars(estimator).update(before)
        raise


class Kept:
    """A model's cache, such as a search index. It is the attribute `_kept`, and is not saved."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[object, Any]] = {}

    def get(self, name: str, key: object, build: Callable[[], _Value]) -> _Value:
        """Return the value of that name, built anew if the key has changed."""
        entry = self._values.get(name)
        if entry is None or entry[0] != key:
            entry = self._values[name] = key, build()
        value: _Value = entry[1]
        return value


def kept_by(model: object) -> Kept:
    kept: Kept = vars(model).setdefault("_kept", Kept())
    return kept
