"""Checks a model and an example, and names the step that cannot be exported."""

from functools import partial

import numpy as np
from onnx import ModelProto, defs
from skl2onnx import get_latest_tested_opset_version
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from skl2onnx.common.exceptions import MissingShapeCalculator
from sklearn.base import BaseEstimator

from .._base.arguments import check_count
from .._base.types import TableLike
from .._data.matrix import as_matrix
from ._converters import convert
from ._steps import Steps

# The first in which ReduceSum takes its axes as an input.
_LEAST_OPSET = 13
# skl2onnx's converters refuse a step with any of these.
_REFUSALS = (RuntimeError, ValueError, TypeError, AttributeError, AssertionError)


def to_onnx(
    model: BaseEstimator,
    X: TableLike,
    *,
    target_opset: int = 17,
) -> ModelProto:
    """Return a fitted model as an ONNX graph with one input, "X".

    Parameters
    ----------
    model : estimator
        A k-means, a PCA, a `TruncatedSVD` or a selector, or a `Pipeline`, `ColumnTransformer` or
        `FeatureUnion` of them, of "passthrough" and of whatever else skl2onnx converts.
    X : array-like of shape (n_samples, n_features)
        An example, of which only the width and the type count. The graph takes and gives float32
        if X is that, and otherwise float64. Categories must be integer codes.
    target_opset : int, default=17
        The version of ONNX's operators, from 13. The graph declares it.

    Returns
    -------
    onnx.ModelProto
        A model that ends in k-means gives "label", as `predict` does, and "scores", as `transform`
        does. One that ends in a transformer gives the result of `transform`.

    Raises
    ------
    TypeError
        If a step has no ONNX form. The message names it.
    """
    opset = check_count("target_opset", target_opset, _LEAST_OPSET)
    if opset > (newest := defs.onnx_opset_version()):
        raise ValueError(f"target_opset is {opset}, but the installed onnx goes up to {newest}")
    steps = Steps(model)
    try:
        example = as_matrix(X)
    except ValueError as error:
        remedy = "An ONNX graph takes one table of numbers, so fit on integer codes of any text"
        raise ValueError(f"{error}. {remedy}.") from None
    columns = example.shape[1]
    if columns != (fitted := getattr(steps.model, "n_features_in_", columns)):
        raise ValueError(f"X has {columns} columns, but the model takes {fitted}")
    for path, step in steps.leaves.items():
        if type(step).__module__.startswith("sklearn.cluster") and step is not steps.last:
            raise _refusal(path, step, "skl2onnx would pass on its labels, not its distances")
    tensor = FloatTensorType if example.dtype == np.float32 else DoubleTensorType
    export = partial(convert, steps, type(model).__name__, tensor, columns)
    try:
        return export(opset)
    except _REFUSALS as error:
        # Try skl2onnx's own opset, to tell whether the opset or the model is at fault.
        known = get_latest_tested_opset_version()
        try:
            export(known)
        except _REFUSALS:
            _blame_step(steps, tensor, known)
            raise
        raise ValueError(
            f"target_opset is {opset}, in which the installed skl2onnx cannot write this model. "
            f"It can in {known}."
        ) from error


def _blame_step(steps: Steps, tensor: type, opset: int) -> None:
    """Raise for the first step that also fails alone. skl2onnx's errors seldom say which it is."""
    for path, step in steps.leaves.items():
        try:
            convert(Steps(step), "step", tensor, getattr(step, "n_features_in_", None), opset)
        except MissingShapeCalculator as error:
            raise _refusal(path, step, "neither nube nor skl2onnx converts that class") from error
        except _REFUSALS as error:
            raise _refusal(
                path, step, str(error).partition(" You may raise an issue")[0]
            ) from error


def _refusal(path: str, step: object, reason: str) -> TypeError:
    name = type(step).__name__ + (f" (step {path!r})" if path else "")
    return TypeError(f"there is no ONNX form for {name}: {reason}")
