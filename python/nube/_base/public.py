"""Gives classes and functions the module that users import them from."""

from collections.abc import Callable
from typing import Any, TypeVar

_Named = TypeVar("_Named")


def public(module: str) -> Callable[[_Named], _Named]:
    """Make pickles name `module`, so that the file which holds the definition is free to move."""

    def rename(definition: _Named) -> _Named:
        definition.__module__ = module
        return definition

    return rename


def publish(namespace: dict[str, Any]) -> None:
    """Apply `public` to every name in a package's `__all__`. Pass its `globals()`."""
    for name in namespace["__all__"]:
        public(namespace["__name__"])(namespace[name])
