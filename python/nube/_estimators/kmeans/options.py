"""The arguments that KMeans and MiniBatchKMeans share: where a fit starts, and when it stops."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._base.arguments import Seed, as_number, as_seed, check_choice, check_count
from ..._base.types import Integer, Number, TableLike
from ..._data.matrix import result_type
from ..._kernels import Matrix
from .base import as_centres, is_cosine

Init: TypeAlias = str | TableLike | Callable[..., TableLike]


class Iterated(Protocol):
    """A model that improves a start, step by step."""

    n_clusters: int
    init: Init
    n_init: Integer | str
    max_iter: Integer
    tol: Number
    random_state: Seed
    metric: str


def options_of(
    model: Iterated, X: Matrix, random_restarts: int, *, has_start: bool = False, **others: Any
) -> _kernels.KMeansOptions:
    """Check the shared arguments. n_init="auto" is `random_restarts` for random starts."""
    clusters, seed = check_count("n_clusters", model.n_clusters), as_seed(model.random_state)
    named = isinstance(model.init, str)
    if isinstance(model.n_init, str):
        check_choice("n_init", model.n_init, ["auto"])
        is_random = model.init == "random" if named else callable(model.init)
        restarts = random_restarts if is_random else 1
    else:
        restarts = check_count("n_init", model.n_init)

    seeding: str | list[NDArray[np.float64]]
    if has_start:
        seeding = []
    elif named:
        seeding = check_choice("init", model.init, ["k-means++", "random", "kumar-kannan"])
    elif callable(model.init):
        generator = np.random.RandomState(seed % 2**32)
        rows = X.astype(result_type(X), copy=False)
        starts = (model.init(rows, clusters, random_state=generator) for _ in range(restarts))
        seeding = [as_centres(start) for start in starts]
    else:
        seeding, restarts = [as_centres(model.init)], 1
    return _kernels.KMeansOptions(
        clusters=clusters,
        seeding=seeding,
        restarts=restarts,
        max_iter=check_count("max_iter", model.max_iter),
        tolerance=as_number("tol", model.tol),
        seed=seed,
        cosine=is_cosine(model.metric),
        **others,
    )
