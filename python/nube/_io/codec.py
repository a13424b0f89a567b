"""Models to JSON trees and buffers, and back.

None, booleans, strings, integers, finite floats and lists are themselves in the tree. Everything
else is an object whose "type" says how to read it.
"""

import math
import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .classes import class_named, name_of
from .layouts import Layout
from .migrations import current_arguments, current_fields
from .requests import requests_of, set_requests
from .scikit_learn import LAYOUTS

_DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in (
        *("bool", "float16", "float32", "float64"),
        *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    )
}
_ONLY_FOR_FITTING = {"random_state", "init", "callback", "estimator", "scoring", "cv"}
_SPARSE = {"csr_array": sparse.csr_array, "csr_matrix": sparse.csr_matrix}


def _layout(kind: type) -> Layout:
    return LAYOUTS.get(kind) or Layout(kind)


def _check_fitted(model: Any) -> None:
    """Check a Pipeline by its last estimator, since scikit-learn's check fails on a None step."""
    if isinstance(model, Pipeline):
        estimators = [step for _, step in model.steps if isinstance(step, BaseEstimator)]
        if estimators:
            _check_fitted(estimators[-1])
    elif isinstance(model, BaseEstimator):
        check_is_fitted(model)


def _pandas_na() -> Any:
    try:
        import pandas
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "the model holds pandas.NA, so loading it needs pandas", name=error.name
        ) from error
    return pandas.NA


class Encoder:
    """Builds a tree, and collects the arrays' bytes and the parameters that were left out."""

    def __init__(self) -> None:
        self.buffers: dict[str, memoryview] = {}
        self.reset_parameters: list[str] = []

    def encode_model(self, model: Any) -> Any:
        tree = self._model(model)
        _check_fitted(model)
        return tree

    def _encode(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_):
            return {"type": "scalar", "array": self._array(np.asarray(value))}
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "value": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if (pandas := sys.modules.get("pandas")) and value is pandas.NA:
            return {"type": "pandas_na"}
        if isinstance(value, list):
            return [self._encode(item) for item in value]
        if isinstance(value, tuple):
            return {"type": "tuple", "items": self._encode(list(value))}
        if isinstance(value, dict):
            return {"type": "dict", "items": self._encode([list(pair) for pair in value.items()])}
        if isinstance(value, np.ndarray):
            return self._array(value)
        for name, kind in _SPARSE.items():
            if isinstance(value, kind):
                parts = self._encode([value.data, value.indices, value.indptr])
                return {"type": name, "shape": list(map(int, value.shape)), "parts": parts}
        return self._model(value)

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        shape = list(array.shape)
        if array.dtype.kind in "OU":
            items = self._encode(array.ravel().tolist())
            return {"type": "object_array", "shape": shape, "items": items}
        if array.dtype.name not in _DTYPES:
            raise TypeError(f"cannot save an array of {array.dtype}")
        order: Any = "F" if array.flags.fnc else "C"
        flat = array.astype(_DTYPES[array.dtype.name], copy=False).ravel(order)
        member = f"arrays/{len(self.buffers)}"
        self.buffers[member] = flat.view(np.uint8).data
        dtype = array.dtype.name
        return {"type": "array", "dtype": dtype, "shape": shape, "order": order, "member": member}

    def _model(self, model: Any) -> dict[str, Any]:
        name = name_of(type(model))
        layout = _layout(type(model))
        fitted = layout.state_of(model)
        if layout.schema.names & fitted.keys() and (missing := layout.schema.missing(fitted)):
            raise ValueError(f"cannot save a {name} that has lost its {missing[0]}")
        parameters, state = {}, {}
        for key in layout.parameters:
            try:
                parameters[key] = self._field(name, key, getattr(model, key))
            except TypeError:
                if key not in _ONLY_FOR_FITTING:
                    raise
                self.reset_parameters.append(f"{name}'s {key}")
        # In a fixed order, so that a loaded model saves to the same bytes.
        for key in sorted(fitted):
            state[key] = self._field(name, key, fitted[key])
        node = {"type": "model", "class": name, "parameters": parameters, "state": state}
        return node | {"requests": requests} if (requests := requests_of(model)) else node

    def _field(self, owner: str, key: str, value: Any) -> Any:
        try:
            return self._encode(value)
        except TypeError as error:
            raise TypeError(f"{owner}'s {key}: {error}") from None


class Decoder:
    """Rebuilds a model. Each buffer is used once, so memory stays in proportion to the file."""

    def __init__(self, buffers: dict[str, bytes]) -> None:
        self._buffers = buffers

    def decode_model(self, node: dict[str, Any], *, nested: bool = False) -> Any:
        kind = class_named(node["class"])
        layout = _layout(kind)
        parameters = {key: self._decode(value) for key, value in node["parameters"].items()}
        state = {key: self._decode(value) for key, value in node["state"].items()}
        state = current_fields(kind, state)
        if strange := (parameters.keys() - layout.parameters) | layout.unexpected(state):
            raise ValueError(f"its {node['class']} has an unexpected {min(strange)!r}")
        # An estimator that is an argument of another may be unfitted.
        unfitted = nested and not layout.schema.names & state.keys()
        if not unfitted and (missing := layout.schema.missing(state)):
            raise ValueError(f"its {node['class']} has no {missing[0]!r}")
        model = kind(**current_arguments(kind, parameters))
        layout.restore(model, state)
        set_requests(model, node.get("requests", {}))
        return model

    def _decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self._decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match node["type"]:
            case "float":
                return float(node["value"])
            case "pandas_na":
                return _pandas_na()
            case "scalar":
                return self._array(node["array"])[()]
            case "tuple":
                return tuple(self._decode(node["items"]))
            case "dict":
                return dict(self._decode(node["items"]))
            case "array":
                return self._array(node)
            case "object_array":
                return np.fromiter(self._decode(node["items"]), object).reshape(node["shape"])
            case "csr_array" | "csr_matrix":
                data, indices, starts = map(self._array, node["parts"])
                matrix = _SPARSE[node["type"]]((data, indices, starts), tuple(node["shape"]))
                matrix.check_format(full_check=True)
                return matrix
            case "model":
                return self.decode_model(node, nested=True)
        raise ValueError(f"it holds a value of unknown type {node['type']!r}")

    def _array(self, node: dict[str, Any]) -> np.ndarray:
        flat = np.frombuffer(self._buffers.pop(node["member"]), _DTYPES[node["dtype"]])
        return flat.astype(node["dtype"]).reshape(node["shape"], order=node["order"])
