"""What a fitted estimator's columns are called."""

from typing import Any


def input_names(estimator: Any) -> list[str]:
    """Return the column names seen in `fit`, or scikit-learn's stand-ins x0, x1 and so on."""
    if hasattr(estimator, "feature_names_in_"):
        return [str(name) for name in estimator.feature_names_in_]
    return [f"x{column}" for column in range(estimator.n_features_in_)]
