"""Varimax: turn the components so that each loads on few columns (Kaiser 1958)."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._base import linalg
from ..._kernels import Doubles, Integers

_MOST_SWEEPS = 2000
_TOLERANCE = 1e-11
# A column with less than this share of the largest communality is only rounding, and is ignored.
_LEAST_COMMUNALITY = 1e-26


def varimax(loadings: Doubles) -> Doubles:
    """Return the orthogonal matrix that, times `loadings` (components as rows), rotates them.

    Columns count equally (Kaiser's normalisation). The results come largest first, each with its
    largest entry positive.
    """
    communalities = (loadings**2).sum(axis=0)
    counted = communalities > _LEAST_COMMUNALITY * communalities.max()
    rotation = _turn_pairs(loadings[:, counted] / np.sqrt(communalities[counted]))
    rotated = linalg.product(rotation, loadings)
    largest = np.take_along_axis(rotated, np.abs(rotated).argmax(axis=1)[:, None], axis=1)
    return (rotation * np.sign(largest))[np.argsort(-(rotated**2).sum(axis=1), kind="stable")]


def _turn_pairs(loadings: Doubles) -> Doubles:
    """Rotate each pair by its best angle in turn. Unlike gradient steps, this escapes saddles."""
    count, columns = loadings.shape
    # The identity is turned along with the loadings, and so becomes the rotation.
    turning = np.hstack([loadings, np.eye(count)])
    for _ in range(_MOST_SWEEPS):
        settled = True
        for first, second in _rounds(count):
            plane = turning[first] + 1j * turning[second]
            squares = plane[:, :columns] ** 2
            # Turned by t, the criterion is a constant plus the real part of pull * exp(-4it).
            pull = (squares**2).mean(axis=1) - squares.mean(axis=1) ** 2
            moving = np.maximum(np.abs(pull.imag), -pull.real) > _TOLERANCE / count**2
            plane *= np.exp(-0.25j * np.angle(pull) * moving)[:, None]
            turning[first], turning[second] = plane.real, plane.imag
            settled &= not moving.any()
        if settled:
            break
    else:
        message = "varimax has not settled; the components may have no simple structure"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return turning[:, columns:]


def _rounds(count: int) -> Iterator[tuple[Integers, Integers]]:
    """Yield every pair once, in rounds in which no component appears twice."""
    first = np.arange(count)
    for total in range(count):
        second = (total - first) % count
        yield first[first < second], second[first < second]
