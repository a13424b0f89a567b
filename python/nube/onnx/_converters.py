"""Registers nube's estimators with skl2onnx, and runs it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import skl2onnx
from onnx import ModelProto
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, Int64TensorType
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    Binarizer,
    KBinsDiscretizer,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
)

from .._estimators.kmeans import CentresModel
from .._estimators.pca import BasePCA
from .._estimators.truncated_svd import TruncatedSVD
from ..selection._base import Selector
from . import _float64, _graphs, _preprocessing
from ._nodes import Graph, converter
from ._steps import Columns, Steps, Table

_GRAPHS: dict[type, Callable[[Graph, Any], str]] = {
    CentresModel: _graphs.nearest_centre,
    BasePCA: _graphs.projection,
    TruncatedSVD: _graphs.uncentred_projection,
    Selector: lambda graph, model: graph.columns(graph.input, model.get_support(indices=True)),
    Columns: lambda graph, model: graph.columns(graph.input, np.array(model.positions)),
    Table: lambda graph, _: graph.input,
}
# These are passed to each call, since registering them would change skl2onnx for its other users.
_REPLACED = {
    Binarizer: converter(_preprocessing.binarisation),
    SimpleImputer: converter(_preprocessing.imputation),
    Normalizer: converter(_preprocessing.normalisation),
}
_GIVE_FLOAT32 = (OneHotEncoder, OrdinalEncoder, KBinsDiscretizer)


def convert(steps: Steps, name: str, tensor: type, width: int | None, opset: int) -> ModelProto:
    """Return a model's graph. `tensor` is skl2onnx's class for the type that it takes and gives."""
    kinds: set[type] = {Columns, Table}
    for step in steps.leaves.values():
        # An ensemble may hold our estimators too.
        inner = step.get_params(deep=True).values() if hasattr(step, "get_params") else ()
        kinds |= {type(part) for part in (step, *inner)}
    parsers = {kind: partial(_declare, steps.last, tensor) for kind in kinds if _register(kind)}
    if tensor is DoubleTensorType:
        parsers |= dict.fromkeys(_GIVE_FLOAT32, partial(_declare_widened, tensor))
    model = skl2onnx.convert_sklearn(
        steps.model,
        name=name,
        initial_types=[("X", tensor([None, width]))],
        target_opset=opset,
        custom_parsers=parsers,
        custom_conversion_functions=_REPLACED,
        custom_shape_calculators={SimpleImputer: _set_shapes},
    )
    if tensor is DoubleTensorType:
        _float64.narrow_probabilities(model.graph)
        _float64.check_types(model)
    # Declare the opset that was asked for. skl2onnx declares the oldest that has all the nodes.
    for operators in model.opset_import:
        if not operators.domain:
            operators.version = opset
    return model


def _alias(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}".replace(".", "_")


def _register(kind: type) -> bool:
    """Return whether the class is one of ours. A user's subclass may transform differently."""
    for base, graph in _GRAPHS.items():
        if issubclass(kind, base) and kind.__module__.partition(".")[0] == "nube":
            skl2onnx.update_registered_converter(kind, _alias(kind), _set_shapes, converter(graph))
            return True
    return False


def _declare(
    last: Any, tensor: type, scope: Any, model: Any, inputs: list[Any], **_: Any
) -> list[Any]:
    """Declare a step's outputs. Before the last step, k-means passes on only its distances."""
    operator = scope.declare_local_operator(_alias(type(model)), model)
    operator.inputs = inputs
    clusters = isinstance(model, CentresModel)
    if clusters and model is last:
        operator.outputs.append(scope.declare_local_variable("label", Int64TensorType()))
    # skl2onnx numbers the variables of one name, so an added step would rename the graph's output.
    name = "scores" if clusters else "table" if isinstance(model, Columns | Table) else "variable"
    shape = [None, len(model.get_feature_names_out())]
    operator.outputs.append(scope.declare_local_variable(name, tensor(shape)))
    return list(operator.outputs)


def _declare_widened(
    tensor: type, scope: Any, model: Any, inputs: list[Any], **_: Any
) -> list[Any]:
    """Declare skl2onnx's own step and then a cast, so that later steps stay in float64."""
    step = scope.declare_local_operator(skl2onnx.get_model_alias(type(model)), model)
    step.inputs = inputs
    step.outputs.append(scope.declare_local_variable("codes", FloatTensorType()))
    cast = scope.declare_local_operator(_alias(Table), Table(len(model.get_feature_names_out())))
    cast.inputs = list(step.outputs)
    cast.outputs.append(scope.declare_local_variable("variable", tensor()))
    return list(cast.outputs)


def _set_shapes(operator: Any) -> None:
    rows = operator.inputs[0].get_first_dimension()
    *labels, table = operator.outputs
    table.type.shape = [rows, len(operator.raw_operator.get_feature_names_out())]
    for label in labels:
        label.type.shape = [rows]
