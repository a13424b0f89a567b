"""What is stored of a fitted t-SNE."""

from ..._io.schema import INPUT_FIELDS, Field, Schema, public_fields
from ..._kernels import TsneState

TSNE_SCHEMA = Schema(
    (
        *INPUT_FIELDS,
        Field("_rows", "_rows"),
        Field("_seed", "_seed"),
        Field("_fingerprints", "_fingerprints", optional=True),
        Field(
            "_state",
            "_state",
            record=TsneState,
            parts=(
                *("positions", "velocities", "gains"),
                *("steps", "least_divergence", "best_step"),
            ),
        ),
        *public_fields(
            "neighbor_recall_", "embedding_", "n_iter_", "kl_divergence_", "learning_rate_"
        ),
    )
)
