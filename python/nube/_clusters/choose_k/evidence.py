"""Tests whether k-means found real clusters, or only partitioned a single distribution."""

import numpy as np

from ...metrics._geometry import Partition
from .choice import STABLE
from .gaps import census, falls_short
from .sweep import Sweep, Trial

_REFERENCE_ROWS = 10_000
_LEAST_LEAD = 0.02
_SMALL_CLUSTER = 20
# Real classes, such as images of letters, each fill only some dimensions too, but more than this.
_MOST_SHEET_DIMENSIONS = 3


def shows_clusters(sweep: Sweep, trial: Trial) -> bool:
    """Whether the trial passes three tests.

    Each test alone has false positives. A skewed distribution's tail has a high silhouette, k-means
    cells of uniform data have few rows where they meet, and discrete values look like gaps.
    """
    # Clusters of a few rows settle into gaps that are there by chance, and move when resampled.
    if trial.sizes.mean() < _SMALL_CLUSTER and trial.stability < STABLE:
        return False
    midway, at_means = census(sweep.scores, trial.labels)
    # Large reference tables cost more and vary less.
    draws = int(np.clip(_REFERENCE_ROWS // len(trial.labels), 3, 20))
    return (
        falls_short(midway, at_means)
        and _beats_stepped_clouds(sweep, trial, midway, draws)
        and _beats_even_clouds(sweep, trial, draws)
    )


def _beats_even_clouds(sweep: Sweep, trial: Trial, draws: int) -> bool:
    """Whether the silhouette is clearly above that of uniform boxes with the same variances.

    Slices of a sheet have a higher silhouette than those of a solid, however the sheet is curved.
    So rows that lie on one get boxes of its dimension.
    """
    reach, local = np.sqrt(3) * sweep.scores.std(axis=0), sweep.local_dimension()
    reach = reach[:local] if local <= _MOST_SHEET_DIMENSIONS else reach
    shape = len(sweep.scores), len(reach)
    boxes = (sweep.random.uniform(-reach, reach, shape) for _ in range(draws))
    chance = [sweep.sliced(box, trial.k).silhouette() for box in boxes]
    return _leads(Partition(sweep.scores, trial.labels, sweep.run).silhouette(), chance)


def _beats_stepped_clouds(sweep: Sweep, trial: Trial, midway: int, draws: int) -> bool:
    """Whether the trial has a higher silhouette, or fewer rows midway, than the copula's draws."""
    if sweep.copula is None:
        return True
    silhouettes: list[float] = []
    midways: list[int] = []
    for _ in range(draws):
        cloud = sweep.copula.draw()
        # Also start from the trial's centres, since a fresh start may split on other columns.
        cuts = [sweep.sliced(cloud, trial.k, start) for start in (None, trial.centres)]
        if not all(cut.is_proper for cut in cuts):
            continue
        silhouettes.append(cuts[0].silhouette(sweep.metric))
        midways += [census(np.asarray(cloud), cut.codes)[0] for cut in cuts]
        if max(silhouettes) >= trial.silhouette and not falls_short(midway, min(midways)):
            return False  # More draws could not change the answer.
    if len(silhouettes) < 2:
        return False
    return _leads(trial.silhouette, silhouettes) or falls_short(midway, min(midways))


def _leads(silhouette: float, chance: list[float]) -> bool:
    return bool(silhouette - np.mean(chance) > max(_LEAST_LEAD, 3 * np.std(chance, ddof=1)))
