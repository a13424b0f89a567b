"""The layouts of scikit-learn's classes.

Only what is listed here is stored, so a file does not depend on the release that fitted the model.
"""

import inspect
from collections.abc import Iterable
from typing import Any

import numpy as np
import sklearn
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

from .archive import OtherVersionError
from .layouts import Layout
from .schema import Schema, State

# From scikit-learn 1.8, SimpleImputer(strategy="constant") keeps its fill values as objects, and
# drops a column whose fill value is NaN.
_CONSTANT_DROPS = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)


class _Listed(Layout):
    """A class of which only the listed arguments and fields are stored."""

    def __init__(self, kind: type, parameters: tuple[str, ...], fields: tuple[str, ...]) -> None:
        self.kind, self.parameters, self.schema = kind, parameters, Schema(*fields)

    def state_of(self, model: Any) -> State:
        return {key: value for key, value in vars(model).items() if key in self.schema.names}

    def unexpected(self, names: Iterable[str]) -> set[str]:
        return set(names) - self.schema.names


class _Step(_Listed):
    """A transformer. Its `set_output` choice is stored too, even if it is unfitted."""

    def state_of(self, model: Any) -> State:
        for name, declared in inspect.signature(self.kind).parameters.items():
            if name not in self.parameters and getattr(model, name) != declared.default:
                raise TypeError(
                    f"{self.kind.__name__}'s {name} is newer than this release of nube, which "
                    "can save only its default"
                )
        state = super().state_of(model)
        if output := getattr(model, "_sklearn_output_config", {}).get("transform"):
            state["output"] = output
        return state

    def unexpected(self, names: Iterable[str]) -> set[str]:
        return super().unexpected(names) - {"output"}

    def restore(self, model: Any, state: State) -> None:
        model.set_output(transform=state.get("output"))
        # Fields with no trailing underscore, such as "output", are nube's own and not attributes.
        vars(model).update({key: value for key, value in state.items() if key.endswith("_")})


class _Imputer(_Step):
    """A SimpleImputer. Its private attributes vary by release, so a trial fit makes them anew."""

    def state_of(self, model: Any) -> State:
        state = super().state_of(model)
        if "statistics_" in state:
            indicator = model.indicator_
            state["dtype"] = model._fit_dtype.name
            state["indicated"] = None if indicator is None else indicator.features_
            state["constant_drops"] = _CONSTANT_DROPS
        return state

    def restore(self, model: Any, state: State) -> None:
        if "statistics_" in state:
            state = state | {"statistics_": _statistics_for(model, state)}
            vars(model).update(_attributes_of_trial_fit(state))
            if model.indicator_ is not None:
                model.indicator_.missing_values = model.missing_values
        super().restore(model, state)


def _attributes_of_trial_fit(state: State) -> State:
    """Fit two rows of the stored type, with gaps in the columns that have an indicator."""
    dtype, indicated = np.dtype(state["dtype"]), state["indicated"]
    if dtype.kind not in "iufO":
        raise ValueError(f"its SimpleImputer has the type {dtype}")
    rows = np.ones((2, len(state["statistics_"])), dtype)
    if indicated is not None:
        rows[0, indicated] = 0
    imputer = SimpleImputer(
        missing_values=0,
        strategy="constant",
        add_indicator=indicated is not None,
        keep_empty_features=True,
    ).fit(rows)
    arguments = imputer.get_params(deep=False)
    return {key: value for key, value in vars(imputer).items() if key not in arguments}


def _statistics_for(model: SimpleImputer, state: State) -> np.ndarray:
    """Return the fills as the installed release needs them."""
    fills = state["statistics_"]
    if model.strategy != "constant" or state["constant_drops"] == _CONSTANT_DROPS:
        return fills
    if not model.keep_empty_features and (fills != fills).any():
        needed, does = (
            ("1.8 or later", "drops") if state["constant_drops"] else ("below 1.8", "keeps")
        )
        raise OtherVersionError(
            f"scikit-learn {needed}: its SimpleImputer with strategy='constant' {does} columns "
            f"that {sklearn.__version__} does not"
        )
    return fills.astype(state["dtype"]) if fills.dtype == object else fills


LAYOUTS: dict[type, Layout] = {
    layout.kind: layout
    for layout in (
        # `memory` is left out: it names a folder of pickles, so a file could use it to run code.
        _Listed(Pipeline, ("steps",), ()),
        _Step(
            StandardScaler,
            ("copy", "with_mean", "with_std"),
            ("mean_", "var_", "scale_", "n_samples_seen_"),
        ),
        _Step(
            MinMaxScaler,
            ("feature_range", "copy", "clip"),
            ("min_", "scale_", "data_min_", "data_max_", "data_range_", "n_samples_seen_"),
        ),
        _Step(Normalizer, ("norm", "copy"), ()),
        _Imputer(
            SimpleImputer,
            (
                *("missing_values", "strategy", "fill_value"),
                *("copy", "add_indicator", "keep_empty_features"),
            ),
            ("statistics_", "dtype", "indicated", "constant_drops"),
        ),
    )
}
