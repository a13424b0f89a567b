"""Each model's arithmetic as ONNX nodes.

It is done in float64, and rows are centred before any product. skl2onnx's own k-means graph
expands |x - c|² in the input's type, which leaves no digits far from the origin.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper


class _Graph:
    """Adds nodes to skl2onnx's container. An operand is a node's name or a constant array."""

    def __init__(self, scope: Any, operator: Any, container: Any) -> None:
        self._scope, self._container, self._input = scope, container, operator.inputs[0]

    def node(self, kind: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        output = self._scope.get_unique_variable_name(kind.lower())
        self._add(kind, operands, output, **attributes)
        return output

    def rows(self) -> str:
        return self.node("Cast", self._input.full_name, to=TensorProto.DOUBLE)

    def squared_lengths(self, rows: str) -> str:
        return self.node("ReduceSum", self.node("Mul", rows, rows), np.array([1], dtype=np.int64))

    def write(self, variable: Any, result: str) -> None:
        kind = variable.type.to_onnx_type().tensor_type.elem_type
        self._add("Cast", (result,), variable.full_name, to=kind)

    def _add(self, kind: str, operands: tuple[Any, ...], output: str, **attributes: Any) -> None:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        name = self._scope.get_unique_operator_name(kind)
        self._container.add_node(kind, names, output, name=name, **attributes)

    def _constant(self, array: NDArray[Any]) -> str:
        name = self._scope.get_unique_variable_name("constant")
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        self._container.add_initializer(name, kind, array.shape, array.ravel())
        return name


def projection(scope: Any, operator: Any, container: Any) -> None:
    """PCA's scores. The model's matrix already carries scaling, whitening and rotation."""
    graph, model = _Graph(scope, operator, container), operator.raw_operator
    centred = graph.node("Sub", graph.rows(), model._fit.means)
    graph.write(operator.outputs[0], graph.node("MatMul", centred, model._fit.to_scores.T))


def selection(scope: Any, operator: Any, container: Any) -> None:
    """A selector's columns."""
    graph = _Graph(scope, operator, container)
    kept = operator.raw_operator.get_support(indices=True).astype(np.int64)
    graph.write(operator.outputs[0], graph.node("Gather", graph.rows(), kept, axis=1))


def nearest_centre(scope: Any, operator: Any, container: Any) -> None:
    """k-means' labels, if the operator has an output for them, and distances."""
    graph, model = _Graph(scope, operator, container), operator.raw_operator
    ranks, distances = (_cosine if model._cosine else _euclidean)(graph, model._centres())
    if len(operator.outputs) == 2:
        graph.write(operator.outputs[0], graph.node("ArgMin", ranks, axis=1, keepdims=0))
    graph.write(operator.outputs[-1], distances)


def _euclidean(graph: _Graph, centres: NDArray[np.float64]) -> tuple[str, str]:
    """Return what orders each row's centres, and the distances."""
    # Unlike the mean, the median stays among the others when one centre is far away.
    origin = np.median(centres, axis=0)
    rows, centres = graph.node("Sub", graph.rows(), origin), centres - origin
    products = graph.node("MatMul", rows, -2 * centres.T)
    ranks = graph.node("Add", products, np.square(centres).sum(axis=1))
    squares = graph.node("Add", ranks, graph.squared_lengths(rows))
    return ranks, graph.node("Sqrt", graph.node("Max", squares, np.zeros(1)))


def _cosine(graph: _Graph, centres: NDArray[np.float64]) -> tuple[str, str]:
    """Return what orders each row's centres, and one minus the cosines."""
    rows, tiny = graph.rows(), np.array([np.finfo(np.float64).tiny])
    # Centres that were set by hand may have any length.
    centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), tiny)
    lengths = graph.node("Sqrt", graph.node("Max", graph.squared_lengths(rows), tiny))
    ranks = graph.node("Div", graph.node("MatMul", rows, -centres.T), lengths)
    return ranks, graph.node("Max", graph.node("Add", ranks, np.ones(1)), np.zeros(1))
