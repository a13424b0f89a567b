"""What is stored of a fitted FAMD."""

from ..._io.schema import INPUT_FIELDS, Field, Schema, public_fields
from .coding import Coding

SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        Field("_coding", "_coding", record=Coding, parts=("levels", "means", "scales")),
        Field("_pca", "_pca"),
        *public_fields(
            "n_components_", "components_", "explained_variance_", "explained_variance_ratio_"
        ),
    )
)
