"""Each nube model's arithmetic as ONNX nodes.

It is done in float64, and rows are centred before any product. skl2onnx's own k-means graph
expands |x - c|² in the input's type, which leaves no digits far from the origin.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._nodes import Graph


def projection(graph: Graph, model: Any) -> str:
    """PCA's scores. The model's matrix already carries scaling, whitening and rotation."""
    if getattr(model, "_imputer", None) is not None:
        raise TypeError("it fills gaps (missing='impute'), which the graph cannot do")
    centred = graph.node("Sub", graph.rows(), model._fit.means)
    return graph.node("MatMul", centred, model._fit.to_scores.T)


def uncentred_projection(graph: Graph, model: Any) -> str:
    """TruncatedSVD's scores."""
    return graph.node("MatMul", graph.rows(), np.asarray(model.components_, np.float64).T)


def nearest_centre(graph: Graph, model: Any) -> str:
    """k-means' distances. The last step of a model has an output for the labels too."""
    ranks, distances = (_cosine if model._is_cosine else _euclidean)(graph, model._centres())
    if len(graph.outputs) == 2:
        graph.write(graph.outputs[0], graph.node("ArgMin", ranks, axis=1, keepdims=0))
    return distances


def _euclidean(graph: Graph, centres: NDArray[np.float64]) -> tuple[str, str]:
    """Return scores that are least at each row's nearest centre, and the distances."""
    # Unlike the mean, the median stays among the others when one centre is far away.
    origin = np.median(centres, axis=0)
    rows, centres = graph.node("Sub", graph.rows(), origin), centres - origin
    products = graph.node("MatMul", rows, -2 * centres.T)
    ranks = graph.node("Add", products, np.square(centres).sum(axis=1))
    squares = graph.node("Add", ranks, graph.squared_lengths(rows))
    return ranks, graph.node("Sqrt", graph.node("Max", squares, np.zeros(1)))


def _cosine(graph: Graph, centres: NDArray[np.float64]) -> tuple[str, str]:
    """Return scores that are least at each row's nearest centre, and one minus the cosines."""
    rows, tiny = graph.rows(), np.array([np.finfo(np.float64).tiny])
    # Centres that were set by hand may have any length.
    centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), tiny)
    lengths = graph.node("Sqrt", graph.node("Max", graph.squared_lengths(rows), tiny))
    ranks = graph.node("Div", graph.node("MatMul", rows, -centres.T), lengths)
    return ranks, graph.node("Max", graph.node("Add", ranks, np.ones(1)), np.zeros(1))
