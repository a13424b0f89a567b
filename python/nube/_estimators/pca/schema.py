"""What is stored of a fitted PCA."""

from ..._io.schema import Schema, State
from ..._kernels import Moments, Support
from .fit import Fit
from .imputation import Imputer
from .sketch import Sketch

# Each of these parts of the `Fit` is a field, with an underscore before its name.
_PARTS = (
    *("weight", "means", "scales", "column_deviations", "solver", "rotation"),
    *("axes", "axis_deviations", "resolved", "score_units", "to_scores"),
    *("rest_deviation", "rest_spread", "rest_freedom", "noise_deviation"),
)
_FIELDS = (
    *(f"_{part}" for part in _PARTS),
    *("n_components_", "n_samples_", "components_", "singular_values_", "mean_", "scale_"),
    *("explained_variance_", "explained_variance_ratio_", "noise_variance_"),
)


class _FitSchema(Schema):
    unstored = (*Schema.unstored, "_fit")

    def state_of(self, attributes: State) -> State:
        state = super().state_of(attributes)
        if fit := attributes.get("_fit"):
            state |= {f"_{part}": getattr(fit, part) for part in _PARTS}
        return state

    def attributes_of(self, state: State) -> State:
        attributes = super().attributes_of(state)
        if "_axes" in state:
            parts = {part: attributes.pop(f"_{part}") for part in _PARTS}
            attributes["_fit"] = Fit(
                support=Support(None, len(parts["means"])),
                held_axes=parts.pop("axes"),
                held_to_scores=parts.pop("to_scores"),
                dtype=state["mean_"].dtype,
                scaled=state["scale_"] is not None,
                **parts,
            )
        return attributes


PCA_SCHEMA = _FitSchema(*_FIELDS, optional=("_imputer",), records={"_imputer": Imputer})
INCREMENTAL_SCHEMA = _FitSchema(
    *_FIELDS,
    *("_moments", "_sketch", "_rows", "n_samples_seen_", "batch_size_", "var_"),
    records={"_moments": Moments, "_sketch": Sketch},
)
