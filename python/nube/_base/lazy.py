"""Hands Dask collections to `nube.dask`, without importing Dask until one is met."""

from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any


def is_lazy(value: object) -> bool:
    """Return whether the value is a Dask collection."""
    return hasattr(value, "__dask_graph__")


def lazy_for_dask(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Make a row-by-row method return a Dask array when it is given a Dask collection."""

    @wraps(method)
    def dispatch(self: Any, X: Any) -> Any:
        if not is_lazy(X):
            return method(self, X)
        # `nube.dask` is an optional package above the estimators, so it is looked up by name.
        return resolve_name("nube.dask._lazy:map_rows")(dispatch, self, X)

    return dispatch
