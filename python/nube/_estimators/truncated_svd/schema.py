"""What is stored of a fitted TruncatedSVD."""

from ..._io.schema import INPUT_FIELDS, Schema, public_fields

SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        *public_fields(
            "components_", "explained_variance_", "explained_variance_ratio_", "singular_values_"
        ),
    )
)
