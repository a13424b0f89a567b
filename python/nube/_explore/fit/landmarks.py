"""Places new rows on a map from landmarks, which are averages of neighbouring rows."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from ..._base.types import Integer
from ..._estimators.neighbors import KNeighborsTransformer
from ..privacy import FEWEST_TOGETHER, rounded

# Their component scores, their map positions, and their clusters' labels.
Landmarks: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]

_ABOUT_MOST = 20_000  # More would cost time and bytes, and move no row visibly.
_NEIGHBOURS = 3  # More draw rows to the middle of their island.
# In each map's units. Landmarks that lie further apart may be on different islands.
_REACH = {"tsne": 5.0, "umap": 1.0}
_SMALL_CLUSTER_STEP = 1 / 32  # Of the map's width.


def find_landmarks(
    points: np.ndarray, positions: np.ndarray, labels: np.ndarray, centres: np.ndarray
) -> Landmarks:
    """Each row counts in just one landmark, so that no difference of two landmarks is a row.

    A cluster that is too small for a landmark is marked by its centre and its rough place.
    """
    largest = max(2 * FEWEST_TOGETHER - 1, 2 * len(points) // _ABOUT_MOST)
    step = _SMALL_CLUSTER_STEP * np.ptp(positions, axis=0).max()
    found = []
    for label, centre in enumerate(centres):
        members = np.flatnonzero(labels == label)
        if len(members) < FEWEST_TOGETHER:
            found.append((centre, rounded(positions[members].mean(axis=0), step), label))
            continue
        for rows in _patches(members, positions, largest):
            found.append((points[rows].mean(axis=0), positions[rows].mean(axis=0), label))
    scores, places, owners = map(np.array, zip(*found, strict=True))
    return scores, places.astype(positions.dtype), owners


def positions_among(
    landmarks: Landmarks, points: np.ndarray, labels: np.ndarray, kind: str, n_jobs: Integer | None
) -> np.ndarray:
    """Put each row among the nearest landmarks of its own cluster."""
    scores, positions, owners = landmarks
    placed = np.empty((len(points), 2), positions.dtype)
    for label in np.unique(labels):
        own, rows = owners == label, labels == label
        search = KNeighborsTransformer(
            mode="connectivity", n_neighbors=min(_NEIGHBOURS, int(own.sum())), n_jobs=n_jobs
        )
        distances, nearest = search.fit(scores[own]).kneighbors(points[rows])
        placed[rows] = _blend(positions[own][nearest], distances, _REACH[kind])
    return placed


def _patches(rows: np.ndarray, positions: np.ndarray, largest: int) -> Iterator[np.ndarray]:
    """Cut the rows in two on the map, again and again, where the cut explains most variance."""
    waiting = [rows]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= largest:
            yield rows
            continue
        offsets = positions[rows] - positions[rows].mean(axis=0, dtype=np.float64)
        along = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
        order = np.argsort(along, kind="stable")
        sizes = np.arange(FEWEST_TOGETHER, len(rows) - FEWEST_TOGETHER + 1)
        explained = along[order].cumsum()[sizes - 1] ** 2 / (sizes * (len(rows) - sizes))
        # Copies of a row can be cut anywhere, and halving them is quickest.
        cut = sizes[explained.argmax()] if np.ptp(along) else len(rows) // 2
        waiting += np.split(rows[order], [cut])


def _blend(near: np.ndarray, distances: np.ndarray, reach: float) -> np.ndarray:
    """Average each row's landmarks by inverse squared distance, staying on the nearest's island."""
    distances = distances + np.finfo(distances.dtype).tiny
    spans = np.linalg.norm(near - near[:, :1], axis=2)
    weights = (distances[:, :1] / distances) ** 2 / (1 + (spans / reach) ** 4)
    return np.einsum("rj,rjd->rd", weights / weights.sum(axis=1, keepdims=True), near)
