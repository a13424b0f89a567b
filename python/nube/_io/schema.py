"""How an estimator's state is stored, in files and pickles alike.

A field is a fitted attribute, under its own name. Those names, and the order of a record's parts,
are in users' files: a change to either needs an entry in `migrations.py`.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, TypeAlias

from sklearn.base import BaseEstimator

from .migrations import current_arguments, current_fields

State: TypeAlias = dict[str, Any]

_INPUT = {"n_features_in_", "feature_names_in_"}


class Schema:
    """The fields that `fit` sets. A user's own attributes are stored beside them.

    `records` gives the class of each field that is a dataclass, which is stored as a tuple.
    `sufficient` is a field, such as `cluster_centers_`, that a user may set instead of fitting.
    """

    # Attributes that are not stored as they are. `_kept` is the model's cache.
    unstored: tuple[str, ...] = ("_kept",)

    def __init__(
        self,
        *required: str,
        optional: tuple[str, ...] = (),
        records: Mapping[str, type] | None = None,
        sufficient: str | None = None,
    ) -> None:
        # A class that learns nothing, such as Normalizer, works without a fit.
        self.required = ("n_features_in_", *required) if required else ()
        self.names = {*_INPUT, *required, *optional}
        self._records, self._sufficient = records or {}, sufficient

    def state_of(self, attributes: State) -> State:
        """Return what to store of an estimator's attributes."""
        state = {name: value for name, value in attributes.items() if name not in self.unstored}
        for name in self._records:
            if (record := state.get(name)) is not None:
                state[name] = tuple(getattr(record, part.name) for part in fields(record))
        return state

    def attributes_of(self, state: State) -> State:
        """Return the attributes that a stored state stands for."""
        attributes = dict(state)
        for name, kind in self._records.items():
            # A subclass's own `__getstate__` may have kept the record as it was.
            if not isinstance(parts := state.get(name), kind | None):
                attributes[name] = kind(*parts)
        return attributes

    def missing(self, state: State) -> list[str]:
        """Return the fields that a fitted model has and this state lacks."""
        if (self.names & state.keys()) - _INPUT == {self._sufficient}:
            return []
        return [name for name in self.required if name not in state]


class StoredEstimator(BaseEstimator):
    """An estimator that is pickled through its schema, so that no pickle holds a private class."""

    _schema: ClassVar[Schema]

    def __getstate__(self) -> State:
        return self._schema.state_of(super().__getstate__())

    def __setstate__(self, state: State) -> None:
        state = current_arguments(type(self), current_fields(type(self), state))
        super().__setstate__(self._schema.attributes_of(state))
