"""The components of the prepared table: PCA's, or FAMD's if it has categories."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from .._clusters.choose_k.copula import MOST_COLUMNS, Origin
from .._estimators.famd import FAMD
from .._estimators.pca import PCA
from .._kernels import Doubles
from .categories import fewest_rows
from .options import Options
from .spelling import option_name

_MOST_COMPONENTS = 50
_FEWEST_BY_RULE = 2
_ALWAYS_KEPT = 5
_CORRECTED_SHARE = 0.9
_FEWEST_ITEMS = 3
_SALIENT = 0.4


def fit_components(X: pl.DataFrame, options: Options) -> PCA | FAMD:
    wanted = options.components
    if isinstance(wanted, str):
        return _without_thin_factors(_fitted(X, wanted, options), X, options)
    if wanted is not None:
        most = min(X.height, sum(_directions(column) for column in X))
        if wanted > most:
            raise ValueError(
                f"{option_name('components')} can be at most {most}, with {X.width:,} measurements "
                f"and {X.height:,} rows; got {wanted:g}"
            )
        return _fitted(X, wanted if wanted < 1 else int(wanted), options)
    most = _most(X)
    if options.rotation is None and all(dtype.is_numeric() for dtype in X.dtypes):
        return _fitted(X, most, options)
    # Every category adds a direction, and most of those hold only noise.
    model = _without_thin_factors(_fitted(X, "parallel", options), X, options)
    count = model.n_components_
    if options.rotation is None:
        count = max(min(count, _ALWAYS_KEPT), _benzecri(model.explained_variance_))
    count = min(max(count, _FEWEST_BY_RULE), most)
    return model if count == model.n_components_ else _fitted(X, count, options)


def with_room_for(k: int, model: PCA | FAMD, X: pl.DataFrame, options: Options) -> PCA | FAMD:
    """Add to the few components that a rule has kept, if k clusters need more to lie apart in."""
    if not isinstance(model, FAMD) or options.components is not None or options.rotation:
        return model
    count = min(k, _ALWAYS_KEPT, _most(X))
    return model if count <= model.n_components_ else _fitted(X, count, options)


def origin_of(model: PCA | FAMD, X: pl.DataFrame) -> Origin | None:
    """Return the scaled columns behind the scores, in which `choose_k` can see the steps."""
    fit = (model._pca if isinstance(model, FAMD) else model)._fit
    if len(fit.means) > MOST_COLUMNS:
        return None

    def columns(rows: np.ndarray) -> Doubles:
        coded: Any = model._coded(X[rows]) if isinstance(model, FAMD) else X[rows].to_numpy()
        return ((coded.toarray() if sparse.issparse(coded) else coded) - fit.means) / fit.scales

    return Origin(columns, lambda scaled: scaled @ (fit.to_scores * fit.scales).T)


def loading_columns(model: PCA | FAMD) -> list[np.ndarray]:
    """Return the columns that load clearly, and most, on each component, the strongest first."""
    cos2 = model.column_cos2_
    homes = np.where(cos2.max(axis=1) >= _SALIENT**2, cos2.argmax(axis=1), -1)
    order = np.argsort(-cos2.max(axis=1), kind="stable")
    return [order[homes[order] == j] for j in range(model.n_components_)]


def _without_thin_factors(model: PCA | FAMD, X: pl.DataFrame, options: Options) -> PCA | FAMD:
    """Keep fewer factors until each has three columns: with less, one has been split in two."""
    while options.rotation and _FEWEST_BY_RULE < model.n_components_ <= X.width / _FEWEST_ITEMS:
        if min(map(len, loading_columns(model))) >= _FEWEST_ITEMS:
            break
        model = _fitted(X, model.n_components_ - 1, options)
    return model


def _benzecri(variances: np.ndarray) -> int:
    """Count those that hold most of Benzécri's corrected inertia. Weak ones beat chance too."""
    inertia = np.cumsum(np.maximum(variances - 1, 0) ** 2)
    return int(np.searchsorted(inertia, _CORRECTED_SHARE * inertia[-1])) + 1


def _most(X: pl.DataFrame) -> int:
    return min(_MOST_COMPONENTS, X.height - 1, sum(_directions(column) for column in X))


def _directions(column: pl.Series) -> int:
    if column.dtype.is_numeric():
        return 1
    sizes = column.unique_counts()
    return min(int((sizes >= fewest_rows(len(column))).sum()), len(sizes) - 1)


def _fitted(X: pl.DataFrame, wanted: float | str, options: Options) -> PCA | FAMD:
    shared: dict[str, Any] = {
        "rotation": options.rotation,
        "random_state": options.random_state,
        "n_jobs": options.n_jobs,
    }
    if all(dtype.is_numeric() for dtype in X.dtypes):
        return PCA(wanted, scale=options.scale, **shared).fit(X)
    return FAMD(wanted, min_frequency=fewest_rows(X.height), **shared).fit(X)
