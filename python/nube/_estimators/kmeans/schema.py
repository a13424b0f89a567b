"""What is stored of a fitted k-means."""

from ..._io.schema import INPUT_FIELDS, Field, Schema, public_fields
from ..._kernels import BatchState

KMEANS_SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        Field("_cosine", "_cosine"),
        *public_fields("cluster_centers_"),
        *public_fields("labels_", optional=True),
        *public_fields("inertia_", "n_iter_"),
    ),
    sufficient="cluster_centers_",
)

MINIBATCH_SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        Field(
            "_state",
            "_state",
            record=BatchState,
            parts=("centres", "counts", "rows_since_reassignment"),
        ),
        Field("_cosine", "_cosine", optional=True),
        *public_fields("cluster_centers_", "n_steps_"),
        *public_fields("labels_", "inertia_", "n_iter_", optional=True),
    ),
    sufficient="cluster_centers_",
)
