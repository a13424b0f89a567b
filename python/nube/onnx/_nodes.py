"""Writes one step's nodes into skl2onnx's graph."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

_ALONG_ROWS = np.array([1], dtype=np.int64)
# The first opset in which ReduceMax takes its axes as an input.
_MAX_TAKES_AXES = 18


class Graph:
    """The nodes of one step. An operand is a node's name or a constant array."""

    def __init__(self, scope: Any, operator: Any, container: Any) -> None:
        self._scope, self._container, self._input = scope, container, operator.inputs[0]
        self.input: str = self._input.full_name
        self.outputs = operator.outputs

    @property
    def input_type(self) -> np.dtype[Any]:
        """The type in which scikit-learn would work on this step's input."""
        single = _element_type(self._input) == TensorProto.FLOAT
        return np.dtype(np.float32 if single else np.float64)

    def rounded(self, value: float) -> NDArray[np.float64]:
        """Return a constant, such as -999.9, as it would arrive in the input."""
        return np.array([value], self.input_type).astype(np.float64)

    def node(self, kind: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        output = self._scope.get_unique_variable_name(kind.lower())
        self._add(kind, operands, output, **attributes)
        return output

    def rows(self) -> str:
        return self.node("Cast", self.input, to=TensorProto.DOUBLE)

    def columns(self, rows: str, kept: NDArray[np.integer[Any]]) -> str:
        return self.node("Gather", rows, kept.astype(np.int64), axis=1)

    def sums(self, rows: str) -> str:
        return self.node("ReduceSum", rows, _ALONG_ROWS)

    def maxima(self, rows: str) -> str:
        if self._container.target_opset >= _MAX_TAKES_AXES:
            return self.node("ReduceMax", rows, _ALONG_ROWS)
        return self.node("ReduceMax", rows, axes=[1])

    def squared_lengths(self, rows: str) -> str:
        return self.sums(self.node("Mul", rows, rows))

    def write(self, variable: Any, result: str) -> None:
        self._add("Cast", (result,), variable.full_name, to=_element_type(variable))

    def _add(self, kind: str, operands: tuple[Any, ...], output: str, **attributes: Any) -> None:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        name = self._scope.get_unique_operator_name(kind)
        self._container.add_node(kind, names, output, name=name, **attributes)

    def _constant(self, array: NDArray[Any]) -> str:
        name: str = self._scope.get_unique_variable_name("constant")
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        self._container.add_initializer(name, kind, array.shape, array.ravel())
        return name


def converter(nodes: Callable[[Graph, Any], str]) -> Callable[[Any, Any, Any], None]:
    """Make a skl2onnx converter of `nodes(graph, model)`, which returns the step's result."""

    def convert(scope: Any, operator: Any, container: Any) -> None:
        graph = Graph(scope, operator, container)
        graph.write(graph.outputs[-1], nodes(graph, operator.raw_operator))

    return convert


def _element_type(variable: Any) -> int:
    return int(variable.type.to_onnx_type().tensor_type.elem_type)
