"""What is stored of a fitted KNeighborsTransformer. Its index is built again when it is needed."""

from ..._io.schema import INPUT_FIELDS, Field, Schema, public_fields

SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        Field("_rows", "_rows"),
        Field("_fingerprints", "_fingerprints", optional=True),
        Field("_seed", "_seed"),
        *public_fields("n_samples_fit_", "recall_"),
    )
)
