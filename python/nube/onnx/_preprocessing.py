"""Graphs for the scikit-learn steps that skl2onnx gets wrong.

Its imputer is float32 only, and ignores indicators and dropped columns. Its normaliser divides a
row of zeros by zero in float64, and has no "max" there. Its float64 binariser gives 1 at the
threshold.
"""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from sklearn.impute import SimpleImputer

from ._nodes import Graph


def imputation(graph: Graph, model: Any) -> str:
    """SimpleImputer's filled columns, and then its indicators."""
    rows, fills, marker = graph.rows(), _fills(model), model.missing_values
    if isinstance(marker, Real) and marker == marker:
        gaps = graph.node("Equal", rows, graph.rounded(float(marker)))
    else:
        gaps = graph.node("IsNaN", rows)
    kept = np.flatnonzero(~np.isnan(fills) | model.keep_empty_features)
    result = graph.columns(graph.node("Where", gaps, fills, rows), kept)
    if model.add_indicator and len(model.indicator_.features_):
        flags = graph.node("Cast", gaps, to=TensorProto.DOUBLE)
        flags = graph.columns(flags, model.indicator_.features_)
        result = graph.node("Concat", result, flags, axis=1)
    return result


def _fills(model: SimpleImputer) -> NDArray[np.float64]:
    fills = np.asarray(model.statistics_)
    if any(isinstance(value, str) for value in (model.missing_values, *fills)):
        raise TypeError("it works on text, and the graph takes only numbers")
    if model._fit_dtype == np.float32:
        fills = fills.astype(np.float32)
    return fills.astype(np.float64)


def binarisation(graph: Graph, model: Any) -> str:
    """Binarizer's ones, for values above its threshold."""
    return graph.node("Greater", graph.rows(), graph.rounded(model.threshold))


def normalisation(graph: Graph, model: Any) -> str:
    """Normalizer's rows."""
    rows, norm = graph.rows(), model.norm
    if norm == "l2":
        norms = graph.node("Sqrt", graph.squared_lengths(rows))
    else:
        norms = {"l1": graph.sums, "max": graph.maxima}[norm](graph.node("Abs", rows))
    # scikit-learn leaves a row alone if its norm is next to zero.
    least = np.array([10 * np.finfo(graph.input_type).eps], np.float64)
    norms = graph.node("Where", graph.node("Less", norms, least), np.ones(1), norms)
    return graph.node("Div", rows, norms)
