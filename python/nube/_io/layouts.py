"""Which of a model's arguments and attributes are stored, and how they are put back."""

import inspect
from collections.abc import Iterable
from typing import Any

from .._base.lazy import is_lazy
from . import requests
from .schema import Schema, State


class Layout:
    """One of nube's classes: all of its arguments, and the fields of its schema."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.parameters: tuple[str, ...] = tuple(inspect.signature(kind).parameters)
        # An exploration's model has no fields: its arguments are all that it holds.
        self.schema: Schema = getattr(kind, "_schema", Schema())

    def state_of(self, model: Any) -> State:
        return {
            key: value
            for key, value in self.schema.state_of(vars(model)).items()
            # A Dask array, such as lazy labels, is a task graph with no values to store.
            if key not in (*self.parameters, requests.ATTRIBUTE) and not is_lazy(value)
        }

    def unexpected(self, names: Iterable[str]) -> set[str]:
        """Return the names that a file may not set, such as those of methods."""
        methods = (name for name, _ in inspect.getmembers(self.kind, callable))
        private = (*self.schema.unstored, "_schema", requests.ATTRIBUTE)
        return {*methods, *self.parameters, *private}.intersection(names)

    def restore(self, model: Any, state: State) -> None:
        vars(model).update(self.schema.attributes_of(state))
