"""Teaches skl2onnx about nube's estimators, and runs it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import skl2onnx
from onnx import ModelProto
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, Int64TensorType
from skl2onnx.common.exceptions import MissingShapeCalculator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimators.kmeans import CentresModel
from .._estimators.pca import BasePCA
from .._input import as_matrix, check_count
from ..selection._base import Selector
from . import _graphs

_GRAPHS: dict[type, Callable[..., None]] = {
    CentresModel: _graphs.nearest_centre,
    BasePCA: _graphs.projection,
    Selector: _graphs.selection,
}
# The first in which ReduceSum takes its axes as an input.
_LEAST_OPSET = 13


def to_onnx(model: Any, X: Any, *, target_opset: int = 17) -> ModelProto:
    """Return a fitted model as an ONNX graph with one input, "X".

    Parameters
    ----------
    model : estimator
        A k-means, a PCA or a selector, or a `Pipeline` of them and of whatever else skl2onnx
        converts.
    X : array-like of shape (n_samples, n_features)
        An example, of which only the width and the type count. The graph takes and gives float32
        if X is that, and otherwise float64.
    target_opset : int, default=17
        The version of ONNX's operators, from 13.

    Returns
    -------
    onnx.ModelProto
        A model that ends in k-means gives "label", as `predict` does, and "scores", as `transform`
        does. One that ends in a PCA or a selector gives the result of `transform`.
    """
    check_is_fitted(model)
    opset, example = check_count("target_opset", target_opset, _LEAST_OPSET), as_matrix(X)
    columns = example.shape[1]
    if columns != getattr(model, "n_features_in_", columns):
        raise ValueError(f"X has {columns} columns, but the model takes {model.n_features_in_}")
    tensor = FloatTensorType if example.dtype == np.float32 else DoubleTensorType
    parse = partial(_declare, _last_step(model))
    kinds = {type(part) for part in (model, *model.get_params(deep=True).values())}
    try:
        return skl2onnx.convert_sklearn(
            model,
            name=type(model).__name__,
            initial_types=[("X", tensor([None, columns]))],
            target_opset=opset,
            custom_parsers={kind: parse for kind in kinds if _register(kind)},
        )
    except MissingShapeCalculator as error:
        raise TypeError(
            "the model has a step with no ONNX form, such as TSNE. "
            f"skl2onnx says: {str(error).splitlines()[0]}"
        ) from error


def _last_step(model: Any) -> Any:
    model = getattr(model, "best_estimator_", model)
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _alias(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}".replace(".", "_")


def _register(kind: type) -> bool:
    """Return whether the class is one of ours. A user's subclass may transform differently."""
    for base, graph in _GRAPHS.items():
        if issubclass(kind, base) and kind.__module__.partition(".")[0] == "nube":
            skl2onnx.update_registered_converter(kind, _alias(kind), _set_shapes, graph)
            return True
    return False


def _declare(last: Any, scope: Any, model: Any, inputs: list[Any], **_: Any) -> list[Any]:
    """Declare a step's outputs. Before the last step, k-means passes on only its distances."""
    operator = scope.declare_local_operator(_alias(type(model)), model)
    operator.inputs = inputs
    clusters = isinstance(model, CentresModel)
    if clusters and model is last:
        operator.outputs.append(scope.declare_local_variable("label", Int64TensorType()))
    name = "scores" if clusters else "variable"
    operator.outputs.append(scope.declare_local_variable(name, type(inputs[0].type)()))
    return list(operator.outputs)


def _set_shapes(operator: Any) -> None:
    rows = operator.inputs[0].get_first_dimension()
    *labels, table = operator.outputs
    table.type.shape = [rows, len(operator.raw_operator.get_feature_names_out())]
    for label in labels:
        label.type.shape = [rows]
