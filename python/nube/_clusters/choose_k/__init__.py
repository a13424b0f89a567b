"""The choice of the number of clusters."""

from collections.abc import Iterable

import numpy as np

from ... import _kernels
from ..._base.arguments import Seed, as_seed, check_count
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, TableLike
from ..._data.matrix import as_matrix, column_names
from ..._estimators.kmeans import KMeans
from ..._estimators.kmeans.base import is_cosine
from .choice import STABLE, Cut, KChoice
from .copula import Origin
from .evidence import shows_clusters
from .levels import FEW_SLICES, HANDFUL, levels_up_to, may_improve, ranked, slicings
from .sweep import RESAMPLES, Sweep, Trial

MOST_COMPARED = 10_000
_ALWAYS_TRIED = 12
_MOST_TRIED = 100
_RUNNERS_UP = 3
_COLUMNS = ("k", "error", "silhouette", "calinski_harabasz", "davies_bouldin", "stability")


@public("nube")
def choose_k(
    X: TableLike,
    ks: Iterable[Integer] | None = None,
    *,
    metric: str = "euclidean",
    max_samples: Integer | None = MOST_COMPARED,
    random_state: Seed = None,
    n_jobs: Integer | None = None,
    verbose: int = False,
) -> KChoice:
    """Choose the number of k-means clusters, and say how far to trust the choice.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Scale the columns first if their units differ.
    ks : iterable of int, optional
        The numbers to try, from 2 to n_samples - 1. By default 2 to 12, and then on, up to 100,
        while a finer level may lie ahead.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", only a row's direction counts. The error and the silhouette are then in
        cosine distance, and the other scores are those of the rows at length one.
    max_samples : int or None, default=10_000
        Compare the numbers on at most this many rows, drawn at random. The error and the chosen
        model always use all rows.
    random_state : int, RandomState or Generator, optional
        An integer makes the result repeatable.
    n_jobs : int, optional
        Threads to use; all cores by default.
    verbose : bool, default=False
        Show progress.

    Returns
    -------
    KChoice
        With `k`, its fitted `model`, the `levels` from coarse to fine, and the evidence. It prints
        as a table.
    """
    return choose(X, ks, metric, max_samples, random_state, n_jobs, verbose)


def choose(
    X: TableLike,
    ks: Iterable[Integer] | None,
    metric: str,
    max_samples: Integer | None,
    random_state: Seed,
    n_jobs: Integer | None,
    verbose: int,
    origin: Origin | None = None,
) -> KChoice:
    """Run `choose_k`. If X is component scores, `origin` gives the columns that they came from."""
    cosine, matrix, seed = is_cosine(metric), as_matrix(X, narrow=True), as_seed(random_state)
    size = matrix.shape[0]
    if size < 3:
        raise ValueError(f"choosing k needs at least 3 rows; X has {size}")
    if max_samples is not None:
        size = min(size, check_count("max_samples", max_samples, least=3))
    candidates = _candidates(ks, size)

    with Run(n_jobs, verbose, column_names(X)) as shown:
        quiet = Run(n_jobs)
        _kernels.check_finite(matrix, quiet)
        sweep = Sweep(matrix, size, cosine, seed, quiet, origin)
        for done, k in enumerate(candidates, 1):
            may_stop = ks is None and k >= _ALWAYS_TRIED
            finished = not sweep.attempt(k) or (may_stop and not may_improve(sweep.trials))
            if shown.progress:
                shown.progress("choosing k", done, done if finished else len(candidates))
            if finished:
                break
    if not sweep.trials:
        raise ValueError(f"X has fewer than {candidates[0]} distinct rows, so no k can be tried")

    trials, order = sweep.trials, ranked(sweep.trials)
    has_clusters = any(shows_clusters(sweep, trial) for trial in order[: 1 + _RUNNERS_UP])
    if not has_clusters:
        # With no real clusters, a large k is no more useful than a small one, whatever its score.
        trials = [trial for trial in trials if ks is not None or trial.k <= _ALWAYS_TRIED]
        for trial in trials:
            if trial.k <= FEW_SLICES:  # Stability alone decides among these, so it must be surer.
                trial.stability = sweep.stability(trial.labels, 4 * RESAMPLES)
        order = slicings(trials)
    best, preferred = order[0], _favourites(trials)
    sampled = size < matrix.shape[0]
    model = KMeans(
        best.k, init=best.centres, metric=metric, refine=sampled, random_state=seed, n_jobs=n_jobs
    )
    return KChoice(
        k=best.k,
        model=model.fit(X),
        levels=levels_up_to(best, trials),
        runners_up=[trial.k for trial in order[1 : 1 + _RUNNERS_UP]],
        cuts={t.k: Cut(t.k, t.centres, t.sizes / size, t.stability, t.clarity) for t in order},
        table={name: np.array([getattr(t, name) for t in trials]) for name in _COLUMNS},
        criteria_agree=set(preferred.values()) == {best.k},
        has_clusters=has_clusters,
        notes=_notes(sweep, best, preferred, has_clusters),
    )


def _candidates(ks: Iterable[Integer] | None, rows: int) -> list[int]:
    if ks is None:
        # Clusters of one or two rows inflate every score, so the number of rows limits k.
        most = max(2, min(_ALWAYS_TRIED, rows // 2), min(_MOST_TRIED, rows // HANDFUL))
        return list(range(2, most + 1))
    if not isinstance(ks, Iterable):
        raise TypeError(f"ks must list the numbers to try, such as range(2, 13); got {ks!r}")
    checked = set()
    for k in ks:
        if check_count("each of ks", k, least=2) >= rows:
            raise ValueError(
                f"ks holds {k}, but must stay below the {rows} rows compared (X's, or max_samples)"
            )
        checked.add(int(k))
    if not checked:
        raise ValueError("ks is empty")
    return sorted(checked)


def _favourites(trials: list[Trial]) -> dict[str, int]:
    """Return the k that each criterion scores best."""
    return {
        "silhouette": max(trials, key=lambda trial: trial.silhouette).k,
        "Calinski-Harabasz": max(trials, key=lambda trial: trial.calinski_harabasz).k,
        "Davies-Bouldin": min(trials, key=lambda trial: trial.davies_bouldin).k,
    }


def _notes(sweep: Sweep, best: Trial, preferred: dict[str, int], has_clusters: bool) -> list[str]:
    notes = []
    if not has_clusters:
        notes.append(
            "There is no sign of clusters: the groups are no more distinct than slices of a "
            "single cloud would be."
        )
        if best.stability >= STABLE:
            notes.append(f"Its {best.k} slices survive resampling, so they can serve as segments.")
    if has_clusters and set(preferred.values()) != {best.k}:
        votes = ", ".join(f"{name} prefers {k}" for name, k in preferred.items())
        notes.append(f"The criteria do not all favour {best.k}: {votes}.")
    if best.stability < STABLE:
        notes.append(
            f"The {best.k} clusters change when the rows are resampled (stability "
            f"{best.stability:.2f}, where 1 is no change)."
        )
    if best.sizes.min() == 1:
        notes.append("A cluster holds a single row, which may be an outlier.")
    if sweep.too_many is not None:
        notes.append(f"There are too few distinct rows to try {sweep.too_many} or more.")
    elif has_clusters and best is sweep.trials[-1] and best.silhouette < 1:
        notes.append(f"{best.k} is the largest k tried, so a larger one may be better.")
    compared, rows = sweep.sample.shape[0], sweep.X.shape[0]
    if compared < rows:
        notes.append(
            f"The criteria were measured on {compared:,} of the {rows:,} rows, drawn at random."
        )
    return notes
