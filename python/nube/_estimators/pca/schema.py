"""What is stored of a fitted PCA."""

from ..._io.schema import INPUT_FIELDS, Field, Schema, State, public_fields
from ..._kernels import Moments, Support
from .fit import Fit
from .imputation import Imputer
from .sketch import Sketch

_FIT_FIELDS = (
    Field("_weight", "_fit.weight"),
    Field("_means", "_fit.means"),
    Field("_scales", "_fit.scales"),
    Field("_column_deviations", "_fit.column_deviations"),
    Field("_axes", "_fit.axes"),
    Field("_axis_deviations", "_fit.axis_deviations"),
    Field("_resolved", "_fit.resolved"),
    Field("_solver", "_fit.solver"),
    Field("_rotation", "_fit.rotation"),
    Field("_rest_deviation", "_fit.rest_deviation"),
    Field("_rest_spread", "_fit.rest_spread"),
    Field("_rest_freedom", "_fit.rest_freedom"),
    Field("_noise_deviation", "_fit.noise_deviation"),
    *public_fields(
        "n_components_",
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
        "noise_variance_",
        "mean_",
        "scale_",
    ),
    Field("_score_units", "_fit.score_units"),
    Field("_to_scores", "_fit.to_scores"),
    *public_fields("n_samples_"),
)


def _fit(parts: State, state: State) -> Fit:
    return Fit(
        support=Support(None, len(parts["means"])),
        held_axes=parts.pop("axes"),
        held_to_scores=parts.pop("to_scores"),
        dtype=state["mean_"].dtype,
        scaled=state["scale_"] is not None,
        **parts,
    )


_IMPUTER = Field(
    "_imputer", "_imputer", True, record=Imputer, parts=("means", "scales", "axes", "shrinkage")
)
PCA_SCHEMA = Schema((*INPUT_FIELDS, *_FIT_FIELDS, _IMPUTER), {"_fit": _fit})

INCREMENTAL_SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        Field(
            "_moments", "_moments", record=Moments, parts=("weight", "means", "scales", "scatter")
        ),
        Field(
            "_sketch", "_sketch", record=Sketch, parts=("weight", "means", "deviations", "loadings")
        ),
        Field("_rows", "_rows"),
        *public_fields("n_samples_seen_", "batch_size_"),
        *_FIT_FIELDS,
        *public_fields("var_"),
    ),
    {"_fit": _fit},
)
