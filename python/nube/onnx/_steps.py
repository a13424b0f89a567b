"""Rewrites a composite model in the forms that skl2onnx reads rightly. The model is not changed."""

import copy
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted


class Columns(BaseEstimator):
    """A step that takes columns by position."""

    def __init__(self, positions: list[int]) -> None:
        self.positions = positions

    def get_feature_names_out(self) -> list[str]:
        return list(map(str, self.positions))


class Table(BaseEstimator):
    """A step that changes no value, and tells skl2onnx the width and the type of its input."""

    def __init__(self, width: int) -> None:
        self.width = self.n_features_in_ = width

    def get_feature_names_out(self) -> list[str]:
        return list(map(str, range(self.width)))


class Steps:
    """The rewritten `model`, its `leaves` by their paths, and the step that gives the outputs."""

    def __init__(self, model: BaseEstimator) -> None:
        self.leaves: dict[str, Any] = {}
        self.model = self.last = self._plain(model, ())
        while isinstance(self.last, Pipeline):
            self.last = self.last[-1]

    def _plain(self, step: Any, path: tuple[str, ...]) -> Any:
        if _is_passthrough(step):
            return FunctionTransformer()
        if isinstance(step, FrozenEstimator):
            return self._plain(step.estimator, path)
        if isinstance(step, Pipeline):
            return self._pipeline(step, path)
        if isinstance(step, FeatureUnion):
            return self._union(step, path)
        # Another library's step may not show that it is fitted in the way that this looks for.
        if not path or type(step).__module__.partition(".")[0] in ("nube", "sklearn"):
            check_is_fitted(step)
        if hasattr(step, "best_estimator_"):
            return self._plain(step.best_estimator_, path)
        if isinstance(step, ColumnTransformer):
            return self._by_columns(step, path)
        self.leaves["__".join(path)] = step
        return step

    def _pipeline(self, model: Pipeline, path: tuple[str, ...]) -> Pipeline:
        steps = [each for each in model.steps if not _is_passthrough(each[1])] or model.steps[:1]
        plain = copy.copy(model)
        plain.steps = [(name, self._plain(step, (*path, name))) for name, step in steps]
        return plain

    def _union(self, model: FeatureUnion, path: tuple[str, ...]) -> FeatureUnion:
        plain = copy.copy(model)
        plain.transformer_list = [
            (name, self._plain(step, (*path, name)))
            for name, step in model.transformer_list
            if step != "drop"
        ]
        return plain

    def _by_columns(self, model: ColumnTransformer, path: tuple[str, ...]) -> Pipeline:
        """Give each branch every column, and a first step that takes its own.

        skl2onnx cannot read names, masks, open slices or negative positions, and it ignores the
        order of a list that is as long as the row. Nor does it know an earlier step's width.
        """
        plain, everything = copy.copy(model), list(range(model.n_features_in_))
        plain.transformers_ = []
        for name, step, _ in model.transformers_:
            positions = list(map(int, model._transformer_to_input_indices[name]))
            if step != "drop" and positions:
                parts = [
                    ("columns", Columns(positions)),
                    ("step", self._plain(step, (*path, name))),
                ]
                plain.transformers_.append((name, Pipeline(parts), everything))
        if not plain.transformers_:
            raise ValueError("the ColumnTransformer drops every column, so the graph has no output")
        return Pipeline([("table", Table(model.n_features_in_)), ("branches", plain)])


def _is_passthrough(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")
