"""The one place that knows the module paths, arguments and fields of earlier releases.

When a private module moves or a stored state changes, add an entry here. The files and pickles in
tests/_io show when one is missing.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Private modules that old pickles name, each with the module that now has its classes.
MODULES = {
    "nube._choose_k": "nube",
    "nube._choose_k.choice": "nube",
    "nube._estimators.incremental_pca": "nube",
    "nube._estimators.kmeans": "nube",
    "nube._estimators.minibatch": "nube",
    "nube._estimators.pca": "nube",
    "nube._estimators.pca_text": "nube",
    "nube._estimators.tsne": "nube",
    "nube._explore": "nube",
    "nube._explore.model": "nube",
    "nube._storage": "nube",
    "nube.dask._kmeans": "nube.dask",
    "nube.dask._pca": "nube.dask",
    "nube.metrics._adequacy": "nube.metrics",
    "nube.metrics._agreement": "nube.metrics",
    "nube.metrics._contingency": "nube.metrics",
    "nube.metrics._evaluate": "nube.metrics",
    "nube.metrics._geometry": "nube.metrics",
    "nube.metrics._neighbours": "nube.metrics",
    "nube.selection._filters": "nube.selection",
    "nube.selection._sequential": "nube.selection",
    # A subclass whose `__getstate__` returns all its attributes pickles the model's cache too.
    "nube._schema": "nube._base.estimator",
}


@dataclass(frozen=True)
class Changes:
    """How a class's older states differ from today's."""

    # Arguments that they lack, each with the value that gives the old behaviour.
    added_arguments: Mapping[str, Any] = field(default_factory=dict)
    # Fields that they lack, each with the function that derives it from the old state.
    added_fields: Mapping[str, Callable[[dict[str, Any]], Any]] = field(default_factory=dict)
    # Fields that nothing reads any more.
    removed_fields: tuple[str, ...] = ()
    # Tuples that have lost their last parts, each with the number of parts that remain.
    shortened_fields: Mapping[str, int] = field(default_factory=dict)
    # Public arrays that were pickled as the same object as a private field.
    shared_fields: tuple[str, ...] = ()


CLASSES = {
    "nube.KChoice": Changes(added_fields={"levels": lambda old: (old["k"],), "cuts": lambda _: {}}),
    "nube.KMeans": Changes(added_arguments={"size_min": None, "size_max": None}),
    "nube.MiniBatchKMeans": Changes(added_arguments={"metric": "euclidean"}),
    "nube.PCA": Changes(added_arguments={"missing": "error"}, shared_fields=("components_",)),
    "nube.IncrementalPCA": Changes(shared_fields=("components_",)),
    "nube.dask.PCA": Changes(shared_fields=("components_",)),
    "nube.TSNE": Changes(removed_fields=("_revision",), shortened_fields={"_state": 6}),
}


def _changes(kind: type) -> Changes:
    names = (f"{base.__module__}.{base.__name__}" for base in kind.__mro__)
    return next((CLASSES[name] for name in names if name in CLASSES), Changes())


def current_arguments(kind: type, stored: dict[str, Any]) -> dict[str, Any]:
    """Return the stored values, with any arguments that the class has gained since."""
    return {**_changes(kind).added_arguments, **stored}


def current_fields(kind: type, stored: dict[str, Any]) -> dict[str, Any]:
    """Return a stored state as this release would have written it."""
    changes = _changes(kind)
    state = {name: value for name, value in stored.items() if name not in changes.removed_fields}
    state |= {name: of(stored) for name, of in changes.added_fields.items() if name not in stored}
    for name, length in changes.shortened_fields.items():
        if isinstance(state.get(name), tuple):
            state[name] = state[name][:length]
    for name in state.keys() & changes.shared_fields:
        if sum(value is state[name] for value in state.values()) > 1:
            state[name] = state[name].copy("K")
    return state


class _MovedModules:
    """An import hook that stands in for each of `MODULES` that no longer exists."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in MODULES else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        home = import_module(MODULES[module.__name__])

        def moved(name: str) -> Any:
            # With the new module's `__file__`, `inspect` would take one module for the other.
            if name.startswith("_"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return getattr(home, name)

        vars(module)["__getattr__"] = moved


def redirect_moved_modules() -> None:
    """Install the hook. `pickle` imports `nube`, which calls this, before any module inside it."""
    # As the last finder, it is asked only about modules that Python has not found.
    sys.meta_path.append(_MovedModules())
