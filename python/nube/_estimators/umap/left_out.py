"""The parts of umap-learn that nube does not have, each refused by name."""

import warnings
from typing import Any

# Each argument's values that ask for nothing, and what any other value asks for.
_ARGUMENTS: dict[str, tuple[tuple[object, ...], str]] = {
    "target_weight": ((None, 0), "supervised UMAP"),
    "target_metric": (("categorical",), "supervised UMAP"),
    "target_metric_kwds": ((None, {}), "supervised UMAP"),
    "target_n_neighbors": ((-1,), "supervised UMAP"),
    "densmap": ((False,), "densMAP"),
    "output_dens": ((False,), "densMAP's radii"),
    "output_metric": (("euclidean", "l2"), "a map that is not Euclidean"),
    "output_metric_kwds": ((None, {}), "a map that is not Euclidean"),
    "transform_mode": (("embedding",), "a graph in place of a map"),
    "unique": ((False,), "a fit on the distinct rows alone"),
    "disconnection_distance": ((None, float("inf")), "a cut of the long edges"),
}
_METHODS = {
    "inverse_transform": "the inverse of a map",
    "update": "a map that grows",
}


def check_arguments(model: Any, y: object) -> None:
    for name, (harmless, feature) in _ARGUMENTS.items():
        if (value := getattr(model, name)) not in harmless:
            raise ValueError(f"{name}={value!r} asks for {feature}, which nube leaves out")
    # A pipeline hands y to every step, so y alone cannot be taken as a request.
    if y is not None and model.target_weight is None:
        warnings.warn(
            "nube leaves out supervised UMAP, so y does not shape this map as it would in "
            "umap-learn. Set target_weight=0 if that is what you want",
            stacklevel=3,
        )


def missing_method(name: str) -> Any:
    """Return a property that explains itself, and for which `hasattr` is false."""

    def refuse(_model: object) -> None:
        raise AttributeError(f"{name} asks for {_METHODS[name]}, which nube leaves out")

    return property(refuse)
