"""Distances that SciPy's `cdist` computes, with their parameters and results checked."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import linalg
from ..._base.runtime import interruptible
from ..._kernels import Doubles

_ALIASES = {
    "l1": "cityblock",
    "manhattan": "cityblock",
    "l2": "euclidean",
    **dict.fromkeys(["mahal", "mah"], "mahalanobis"),
    **dict.fromkeys(["m", "mi", "pnorm"], "minkowski"),
    **dict.fromkeys(["s", "se"], "seuclidean"),
}
# SciPy ignores some parameters that a metric has no use for. The metrics not listed take weights.
_PARAMETERS = {
    "jensenshannon": (),
    "mahalanobis": ("V", "VI"),
    "minkowski": ("p", "w"),
    "precomputed": (),
    "seuclidean": ("V",),
}
# Rounding can make a distance negative, as in 1 - cosine, by up to this share of its row's largest.
_ROUNDING = 1e-6
_SINGULAR = 1e-14


def check_parameters(
    metric: str | Callable[..., float], parameters: Any, argument: str = "metric_params"
) -> None:
    """Refuse what is no metric, and parameters that the metric does not take."""
    if not (isinstance(metric, str) or callable(metric)):
        raise TypeError(f"metric must be a name or a callable; got {metric!r}")
    if not isinstance(parameters, Mapping | None):
        raise TypeError(f"{argument} must be a dict or None; got {parameters!r}")
    if isinstance(metric, str):
        taken = _PARAMETERS.get(_scipy_name(metric), ("w",))
        for name in parameters or ():
            if name not in taken:
                raise ValueError(
                    f"{argument} has {name!r}, but metric={metric!r} takes "
                    + (f"only {' and '.join(map(repr, taken))}" if taken else "no parameters")
                )


class ScipyMetric:
    """Distances to the rows of `known`."""

    def __init__(
        self,
        metric: str | Callable[..., float],
        parameters: Mapping[str, Any],
        known: NDArray[Any],
        argument: str,
    ) -> None:
        self._label, self._known = f"metric={metric!r}", known
        self._metric: str | Callable[..., float]
        if isinstance(metric, str):
            self._metric = _scipy_name(metric)
            self._parameters = _completed(self._metric, parameters, known, argument)
        else:
            self._metric, self._parameters = partial(metric, **parameters), {}

    def distances(self, rows: NDArray[Any], first: int, skip_self: bool) -> Doubles:
        """Return the distances from X's `rows`, which begin at its row `first`."""
        from scipy.spatial.distance import cdist

        # A callable metric is Python, which Ctrl-C stops by itself.
        call = partial(interruptible, cdist) if isinstance(self._metric, str) else cdist
        distances: Doubles = call(rows, self._known, self._metric, **self._parameters)
        if skip_self:
            np.fill_diagonal(distances[:, first:], 0)
        self._refuse(~np.isfinite(distances), "a distance that is not finite", distances, first)
        least = -_ROUNDING * distances.max(axis=1, keepdims=True)
        self._refuse(distances < least, "a negative distance", distances, first)
        return np.abs(distances, out=distances)

    def _refuse(self, wrong: NDArray[np.bool_], what: str, distances: Doubles, first: int) -> None:
        if wrong.any():
            row, other = divmod(int(wrong.argmax()), wrong.shape[1])
            raise ValueError(
                f"{self._label} gave {what}, {distances[row, other]:g}, "
                f"from row {first + row} of X to fitted row {other}"
            )


def _scipy_name(metric: str) -> str:
    return _ALIASES.get(metric.lower(), metric.lower())


def _completed(
    metric: str, parameters: Mapping[str, Any], known: NDArray[Any], argument: str
) -> dict[str, Any]:
    """Return what `cdist` needs. Left alone, it would estimate V or VI anew from each batch."""
    given = {name: value for name, value in parameters.items() if value is not None}
    columns = known.shape[1]
    if "w" in given:
        given["w"] = _array(f"{argument}['w']", given["w"], (columns,))
        if (given["w"] < 0).any() or not given["w"].any():
            raise ValueError(f"{argument}['w'] must have no negative weight, and one above zero")
    if "p" in given and not (np.ndim(given["p"]) == 0 and float(given["p"]) > 0):
        raise ValueError(f"{argument}['p'] must be a number above zero; got {given['p']!r}")
    if metric == "seuclidean":
        return {"V": _variances(given, known, argument)}
    if metric == "mahalanobis":
        return {"VI": _precision(given, known, argument)}
    return given


def _variances(given: dict[str, Any], known: NDArray[Any], argument: str) -> Doubles:
    variances: Doubles
    if "V" in given:
        variances, source = (
            _array(f"{argument}['V']", given["V"], known.shape[1:]),
            f"{argument}['V']",
        )
    else:
        variances, source = np.var(known, axis=0, ddof=1), "X"
    if (flat := variances <= 0).any():
        raise ValueError(
            f"metric='seuclidean' divides by variances, but {source} has none above zero in "
            f"column {flat.argmax()}"
        )
    return variances


def _precision(given: dict[str, Any], known: NDArray[Any], argument: str) -> Doubles:
    """Return the inverse of the covariance."""
    shape = (known.shape[1], known.shape[1])
    if len(given) == 2:
        raise ValueError(f"{argument} must have V, the covariance, or VI, its inverse; not both")
    if "VI" in given:
        precision = _array(f"{argument}['VI']", given["VI"], shape)
        # A singular one, such as a pseudo-inverse, only ignores some directions.
        if _least_eigenvalue(precision) < -_ROUNDING:
            raise ValueError(f"{argument}['VI'] must be positive semi-definite")
        return precision
    if "V" in given:
        covariance, source = _array(f"{argument}['V']", given["V"], shape), f"{argument}['V']"
    else:
        centred = known - known.mean(axis=0, dtype=np.float64)
        covariance = linalg.product(centred.T, centred) / max(len(known) - 1, 1)
        source = "that of X"
    if _least_eigenvalue(covariance) < _SINGULAR:
        raise ValueError(
            f"metric='mahalanobis' needs a positive definite covariance, and {source} is not; "
            f"drop constant and dependent columns, or pass a pseudo-inverse as {argument}['VI']"
        )
    return linalg.inverse(covariance)


def _least_eigenvalue(matrix: Doubles) -> float:
    """Return the least eigenvalue after scaling the diagonal to one, which removes the units."""
    units = np.sqrt(np.abs(matrix.diagonal()))
    units[units == 0] = 1
    scaled = matrix / units / units[:, None]
    return float(np.linalg.eigvalsh((scaled + scaled.T) / 2)[0])


def _array(name: str, value: Any, shape: tuple[int, ...]) -> Doubles:
    array = np.array(value, dtype=np.float64, ndmin=len(shape))
    if array.shape != shape:
        raise ValueError(f"{name} has shape {np.shape(value)}, but X's columns need {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has NaN or infinity")
    return array
