"""The components of the prepared table: PCA's, or FAMD's if it has categories."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..._clusters.choose_k.copula import MOST_COLUMNS, Origin
from ..._estimators.famd import FAMD
from ..._estimators.pca import PCA
from ..._kernels import Doubles
from ..plan import Plan
from ..prepare.coding import coded, fewest_in_category
from ..prepare.learning import Prepared

_MOST_COMPONENTS = 50
_FEWEST_OF_MIXED = 3
_FEWEST_ITEMS = 3
_SALIENT = 0.4


def fit_components(X: pl.DataFrame, prepared: Prepared, plan: Plan) -> PCA | FAMD:
    is_mixed, wanted = bool(prepared.steps.categories), plan["components"]
    fitted, rank = (_famd_fitter if is_mixed else _pca_fitter)(X, prepared, plan)
    if wanted is not None and not isinstance(wanted, str):
        if wanted > min(X.height, rank):
            raise ValueError(
                f"{plan.called('components')} can be at most {min(X.height, rank)}, with "
                f"{X.width:,} measurements and {X.height:,} rows; got {wanted:g}"
            )
        return fitted(wanted)
    most = min(_MOST_COMPONENTS, X.height - 1, rank)
    if wanted is None and not plan["rotation"]:
        model = fitted(most)
        count = _beating_chance(model, X.height) if is_mixed and not plan.has_topics else most
        return model if count >= most else fitted(count)

    # The rules are for columns that count alike.
    rule = FAMD(wanted or "parallel", min_frequency=fewest_in_category(X.height))
    counter = rule if is_mixed else PCA(wanted or "parallel", scale=plan["scale"])
    count = counter.set_params(**_shared(plan)).fit(X).n_components_
    model = fitted(min(max(count, 1 if wanted else 2), rank))
    # A factor with under three columns is a part of one that has been split in two.
    while plan["rotation"] and 2 < model.n_components_ <= X.width / _FEWEST_ITEMS:
        if min(map(len, loading_columns(model, prepared.weights))) >= _FEWEST_ITEMS:
            break
        model = fitted(model.n_components_ - 1)
    return model


def _beating_chance(model: PCA | FAMD, rows: int) -> int:
    """Every category adds a direction, and most of those hold only noise.

    Independent columns give variances up to the edge of Marchenko and Pastur's law. In a long
    table weak components pass that too, so only those with 90% of Benzécri's inertia are kept.
    """
    variances = model.explained_variance_
    width = variances[0] / model.explained_variance_ratio_[0]
    inertia = np.cumsum((variances[variances > (1 + (width / rows) ** 0.5) ** 2] - 1) ** 2)
    strong = int(np.searchsorted(inertia, 0.9 * inertia[-1])) + 1 if len(inertia) else 0
    return max(strong, min(len(inertia), 5), _FEWEST_OF_MIXED)


def _shared(plan: Plan) -> dict[str, Any]:
    return {key: plan[key] for key in ("random_state", "n_jobs")}


def _pca_fitter(X: pl.DataFrame, prepared: Prepared, plan: Plan) -> tuple[Callable[..., PCA], int]:
    scale = plan["scale"] and prepared.steps.multipliers is None

    def fitted(count: float) -> PCA:
        return PCA(count, scale=scale, rotation=plan["rotation"], **_shared(plan)).fit(X)

    return fitted, X.width


def _famd_fitter(
    X: pl.DataFrame, prepared: Prepared, plan: Plan
) -> tuple[Callable[..., FAMD], int]:
    """FAMD takes no weights, so its stored form is put together from a weighted coding."""
    coding, matrix = coded(X, prepared.weights, plan["n_jobs"])
    arguments = _shared(plan) | {"rotation": plan["rotation"]}

    def fitted(count: float) -> FAMD:
        pca = PCA(count, **arguments).fit(matrix)
        famd = FAMD(count, min_frequency=fewest_in_category(X.height), **arguments)
        results = "n_components_", "components_", "explained_variance_", "explained_variance_ratio_"
        state = {name: getattr(pca, name) for name in results} | {
            "_coding": coding,
            "_pca": pca,
            "n_features_in_": X.width,
            "feature_names_in_": np.array(X.columns, object),
        }
        famd.__setstate__(famd.get_params() | state)
        return famd

    return fitted, coding.rank


def explained(model: PCA | FAMD, weights: np.ndarray) -> Doubles:
    """Return each column's r² or η² with each score."""
    return model.column_cos2_ / (weights[:, None] if isinstance(model, FAMD) else 1)


def loading_columns(model: PCA | FAMD, weights: np.ndarray) -> list[np.ndarray]:
    """Return the columns that load clearly, and most, on each component, the strongest first."""
    cos2 = explained(model, weights)
    homes = np.where(cos2.max(axis=1) >= _SALIENT**2, cos2.argmax(axis=1), -1)
    order = np.argsort(-cos2.max(axis=1), kind="stable")
    return [order[homes[order] == j] for j in range(model.n_components_)]


def origin_of(model: PCA | FAMD, X: pl.DataFrame) -> Origin | None:
    """Return the scaled columns behind the scores, in which `choose_k` can see the steps."""
    fit = (model._pca if isinstance(model, FAMD) else model)._fit
    if len(fit.means) > MOST_COLUMNS:
        return None

    def columns(rows: np.ndarray) -> Doubles:
        given: Any = model._coded(X[rows]) if isinstance(model, FAMD) else X[rows].to_numpy()
        return ((given.toarray() if sparse.issparse(given) else given) - fit.means) / fit.scales

    return Origin(columns, lambda scaled: scaled @ (fit.to_scores * fit.scales).T)
