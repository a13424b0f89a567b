"""How an estimator's state is stored, in files and pickles alike.

A field's name is written to users' files, so it never changes. The attribute that holds its value
may be renamed freely.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

from sklearn.base import BaseEstimator

from .migrations import current_arguments, current_fields

State: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """One stored value. `attribute` is "name", or "record.name" for a part of a record."""

    name: str
    attribute: str
    optional: bool = False
    # A record that is stored whole: its class, and its parts in the order of the stored tuple.
    record: type | None = None
    parts: tuple[str, ...] = ()

    def stored(self, value: Any) -> Any:
        if self.record is None or value is None:
            return value
        return tuple(getattr(value, part) for part in self.parts)

    def restored(self, value: Any) -> Any:
        # A subclass's own __getstate__ may have kept the record as it was.
        if self.record is None or value is None or isinstance(value, self.record):
            return value
        return self.record(**dict(zip(self.parts, value, strict=True)))


def public_fields(*names: str, optional: bool = False) -> tuple[Field, ...]:
    """Return fields for public attributes, whose names are as fixed as a field's."""
    return tuple(Field(name, name, optional) for name in names)


INPUT_FIELDS = (
    *public_fields("feature_names_in_", optional=True),
    *public_fields("n_features_in_"),
)


@dataclass(frozen=True)
class Schema:
    """All that `fit` sets. Other attributes, such as a user's own, are stored under their names."""

    fields: tuple[Field, ...]
    # For each record stored as separate fields, a function that rebuilds it from (parts, state).
    builders: Mapping[str, Callable[[State, State], Any]] = field(default_factory=dict)
    # An attribute, such as `cluster_centers_`, that a user may set by hand instead of fitting.
    sufficient: str | None = None

    @property
    def attributes(self) -> set[str]:
        return {"_kept", *(each.attribute.partition(".")[0] for each in self.fields)}

    @property
    def names(self) -> set[str]:
        return {each.name for each in self.fields}

    def state_of(self, attributes: State) -> State:
        """Return what to store of an estimator's attributes."""
        known = self.attributes
        state = {name: value for name, value in attributes.items() if name not in known}
        for each in self.fields:
            holder, _, part = each.attribute.partition(".")
            if holder in attributes:
                value = attributes[holder]
                state[each.name] = each.stored(getattr(value, part) if part else value)
        return state

    def attributes_of(self, state: State) -> State:
        """Return the attributes that a stored state stands for."""
        known = self.names
        attributes = {name: value for name, value in state.items() if name not in known}
        records: dict[str, State] = {}
        for each in self.fields:
            holder, _, part = each.attribute.partition(".")
            if each.name in state:
                home = records.setdefault(holder, {}) if part else attributes
                home[part or holder] = each.restored(state[each.name])
        for holder, parts in records.items():
            attributes[holder] = self.builders[holder](parts, state)
        return attributes

    def missing(self, state: State) -> list[str]:
        """Return the fields that a fitted model has and this state lacks."""
        if (self.names & state.keys()) - {each.name for each in INPUT_FIELDS} == {self.sufficient}:
            return []
        return [each.name for each in self.fields if not each.optional and each.name not in state]


class StoredEstimator(BaseEstimator):
    """An estimator that is pickled through its schema, so that no pickle holds a private class."""

    _schema: ClassVar[Schema]

    def __getstate__(self) -> State:
        return self._schema.state_of(super().__getstate__())

    def __setstate__(self, state: State) -> None:
        state = current_arguments(type(self), current_fields(type(self), state))
        super().__setstate__(self._schema.attributes_of(state))
