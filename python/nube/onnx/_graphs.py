"""Each nube model's arithmetic as ONNX nodes.

It is done in float64, and rows are centred before any product. skl2onnx's own k-means graph
expands |x - c|² in the input's type, which leaves no digits far from the origin.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._nodes import Graph


def projection(scope: Any, operator: Any, container: Any) -> None:
    """PCA's scores. The model's matrix already carries scaling, whitening and rotation."""
    graph, model = Graph(scope, operator, container), operator.raw_operator
    if getattr(model, "_imputer", None) is not None:
        raise TypeError("it fills gaps (missing='impute'), which the graph cannot do")
    centred = graph.node("Sub", graph.rows(), model._fit.means)
    graph.write(operator.outputs[0], graph.node("MatMul", centred, model._fit.to_scores.T))


def uncentred_projection(scope: Any, operator: Any, container: Any) -> None:
    """TruncatedSVD's scores."""
    graph, axes = Graph(scope, operator, container), operator.raw_operator.components_
    scores = graph.node("MatMul", graph.rows(), np.asarray(axes, np.float64).T)
    graph.write(operator.outputs[0], scores)


def selection(scope: Any, operator: Any, container: Any) -> None:
    """A selector's columns."""
    graph = Graph(scope, operator, container)
    kept = operator.raw_operator.get_support(indices=True)
    graph.write(operator.outputs[0], graph.columns(graph.input, kept))


def identity(scope: Any, operator: Any, container: Any) -> None:
    """The input, in the output's type."""
    graph = Graph(scope, operator, container)
    graph.write(operator.outputs[0], graph.input)


def nearest_centre(scope: Any, operator: Any, container: Any) -> None:
    """k-means' labels, if the operator has an output for them, and distances."""
    graph, model = Graph(scope, operator, container), operator.raw_operator
    ranks, distances = (_cosine if model._cosine else _euclidean)(graph, model._centres())
    if len(operator.outputs) == 2:
        graph.write(operator.outputs[0], graph.node("ArgMin", ranks, axis=1, keepdims=0))
    graph.write(operator.outputs[-1], distances)


def _euclidean(graph: Graph, centres: NDArray[np.float64]) -> tuple[str, str]:
    """Return what orders each row's centres, and the distances."""
    # Unlike the mean, the median stays among the others when one centre is far away.
    origin = np.median(centres, axis=0)
    rows, centres = graph.node("Sub", graph.rows(), origin), centres - origin
    products = graph.node("MatMul", rows, -2 * centres.T)
    ranks = graph.node("Add", products, np.square(centres).sum(axis=1))
    squares = graph.node("Add", ranks, graph.squared_lengths(rows))
    return ranks, graph.node("Sqrt", graph.node("Max", squares, np.zeros(1)))


def _cosine(graph: Graph, centres: NDArray[np.float64]) -> tuple[str, str]:
    """Return what orders each row's centres, and one minus the cosines."""
    rows, tiny = graph.rows(), np.array([np.finfo(np.float64).tiny])
    # Centres that were set by hand may have any length.
    centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), tiny)
    lengths = graph.node("Sqrt", graph.node("Max", graph.squared_lengths(rows), tiny))
    ranks = graph.node("Div", graph.node("MatMul", rows, -centres.T), lengths)
    return ranks, graph.node("Max", graph.node("Add", ranks, np.ones(1)), np.zeros(1))
