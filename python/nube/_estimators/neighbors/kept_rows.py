"""The caller's own array, which a fitted model keeps without a copy."""

from ... import _kernels
from ..._base.runtime import Run
from ..._kernels import Matrix


def unchanged_rows(model: object, run: Run) -> Matrix:
    """Return the rows that the model was fitted on, or raise if the caller has changed them since.

    A model that was stored without their fingerprints owns its rows.
    """
    rows, fingerprints = vars(model)["_rows"], vars(model).get("_fingerprints")
    if fingerprints is not None:
        _kernels.check_unchanged(rows, fingerprints, run)
    return rows
