"""Selection by adding or removing one column at a time."""

import math
from collections.abc import Callable
from itertools import islice
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import Tags, get_tags

from .. import _kernels
from .._base.arguments import check_choice, check_number
from .._base.estimator import all_or_nothing
from .._base.rounding import without_rounding
from .._base.runtime import Run
from .._base.types import Integer, Number, Self, TableLike
from .._data.features import input_names, training_matrix
from .._data.nulls import with_true_nulls
from .._io.schema import Schema
from .._kernels import Matrix
from ._base import Selector
from ._searches import Steps, adding_variance, by_model, removing_variance


class SequentialSelector(Selector):
    """Add the best column, or remove the worst, one at a time.

    With no estimator there is no target: the score is the share of the whole table's variance
    that the kept columns explain, by linear regression.

    Parameters
    ----------
    estimator : estimator or None, default=None
        A model whose cross-validated score drives the search.
    n_features_to_select : "auto", int or float, default="auto"
        A count, or a share of the columns. "auto" lets `tol` decide, or else keeps half.
    tol : float or None, default=None
        With "auto", a step is taken only if it raises the score by at least this. Going backward,
        a negative value allows that much loss a step.
    direction : {"forward", "backward"}, default="forward"
        Start with no column and add one at a time, or with all and remove one at a time.
    scoring, cv
        As in `sklearn.model_selection.cross_val_score`. Used only with an estimator.
    n_jobs : int or None, default=None
        With an estimator, the folds run at once (None is one). Without, threads (None is all).
    scale : bool, default=False
        With no estimator, count every column equally, whatever its variance.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        True for the columns kept.
    dropped_ : dict of str to str
        The reason for each of the others, by name.
    scores_ : dict of str to float
        The columns in the order they were added or removed, each with the score after that step.
    n_features_to_select_ : int
        How many columns were kept.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = Schema("scores_", "support_", "dropped_", "n_features_to_select_")
    scores_: dict[str, float]
    n_features_to_select_: int
    if TYPE_CHECKING:
        _with_pandas: "PandasSequentialSelector"
        _with_polars: "PolarsSequentialSelector"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_features_to_select: Number | str = "auto",
        tol: Number | None = None,
        direction: str = "forward",
        scoring: str | Callable[..., Number] | None = None,
        cv: Any = 5,
        n_jobs: Integer | None = None,
        scale: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.tol = tol
        self.direction = direction
        self.scoring = scoring
        self.cv = cv
        self.n_jobs = n_jobs
        self.scale = scale

    def fit(self, X: TableLike, y: object = None, *, groups: ArrayLike | None = None) -> Self:
        """Run the search.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : array-like of shape (n_samples,), default=None
            The estimator's target, if it has one.
        groups : array-like of shape (n_samples,), default=None
            For a `cv` that keeps groups together.

        Returns
        -------
        self
        """
        forward = check_choice("direction", self.direction, ("forward", "backward")) == "forward"
        check_choice("scale", self.scale, (False, True))
        if self.tol is not None:
            check_number("tol", self.tol, 0 if forward else -math.inf)
        with all_or_nothing(self):
            matrix = training_matrix(self, X)
            most_steps, least_gain = self._stopping_rule(matrix.shape[1], forward)
            if self.estimator is None:
                steps = self._variance_steps(matrix, forward)
            else:
                steps = self._model_steps(matrix, y, groups, forward)
            self._follow(steps, most_steps, least_gain, forward)
        return self

    def _stopping_rule(self, columns: int, forward: bool) -> tuple[int, Number]:
        """Return the most steps to take, and the least that each must gain."""
        wanted = self.n_features_to_select
        if isinstance(wanted, str) and wanted == "auto":
            if self.tol is not None:
                return columns if forward else columns - 1, self.tol
            count = max(columns // 2, 1)
        elif isinstance(wanted, Integral) and 1 <= int(wanted) <= columns:
            count = int(wanted)
        elif isinstance(wanted, Real) and 0 < float(wanted) <= 1:
            count = max(int(columns * float(wanted)), 1)
        else:
            raise ValueError(
                "n_features_to_select must be 'auto', a share of the columns, or a count from 1 "
                f"to n_features={columns}; got {wanted!r}"
            )
        return count if forward else columns - count, -math.inf

    def _variance_steps(self, X: Matrix, forward: bool) -> Steps:
        if self.scoring is not None:
            raise ValueError("scoring needs an estimator")
        with Run(self.n_jobs, names=vars(self).get("feature_names_in_")) as run:
            moments = without_rounding(_kernels.moments(X, None, run), X.dtype)
        scales, scatter = moments.scales, moments.scatter
        roots = np.sqrt(np.maximum(scatter.diagonal(), 0))
        varying = roots > 0
        spreads = varying.astype(np.float64) if self.scale else roots / scales
        shares = (spreads / (np.hypot.reduce(spreads) or 1.0)) ** 2
        roots[~varying] = np.inf
        search = adding_variance if forward else removing_variance
        return search(scatter / roots / roots[:, None], shares)

    def _model_steps(self, X: Matrix, y: Any, groups: ArrayLike | None, forward: bool) -> Steps:
        if y is None and get_tags(self).target_tags.required:
            raise ValueError("the estimator requires y to be passed, but the target y is None")
        y, groups = with_true_nulls(y), with_true_nulls(groups)
        # Every candidate meets the same folds, even if the splitter shuffles.
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = list(splitter.split(X, y, groups))

        def score(used: NDArray[np.bool_]) -> float:
            scores = cross_val_score(
                self.estimator,
                X[:, used],
                y,
                scoring=self.scoring,
                cv=folds,
                n_jobs=self.n_jobs,
                error_score="raise",
            )
            if np.isnan(scores).any():
                raise ValueError("a fold's score is NaN; use fewer folds, or another scoring")
            return float(scores.mean())

        return by_model(score, X.shape[1], forward)

    def _follow(self, steps: Steps, most_steps: int, least_gain: Number, forward: bool) -> None:
        names, (_, score) = input_names(self), next(steps)
        measure = "the variance explained" if self.estimator is None else "the score"
        moves, self.scores_ = {}, {}
        for column, after in islice(steps, most_steps):
            if after - score < least_gain:
                break
            moves[column] = f"removing it took {measure} from {score:.4g} to {after:.4g}"
            self.scores_[names[column]] = score = after
        if forward:
            reason = f"not among the {len(moves)} chosen, which bring {measure} to {score:.4g}"
            moves = {column: reason for column in range(len(names)) if column not in moves}
        self._drop(moves)
        self.n_features_to_select_ = len(names) - len(moves)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            inner = get_tags(self.estimator)
            tags.input_tags.allow_nan = inner.input_tags.allow_nan
            tags.input_tags.sparse = inner.input_tags.sparse
            tags.target_tags.required = inner.target_tags.required
        return tags


if TYPE_CHECKING:
    from .._base.inherited import GivesPandas, GivesPolars

    class PandasSequentialSelector(GivesPandas, SequentialSelector): ...  # type: ignore[misc, unused-ignore]

    class PolarsSequentialSelector(GivesPolars, SequentialSelector): ...  # type: ignore[misc]
