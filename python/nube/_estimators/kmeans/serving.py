"""Serving centres: the few nearest, centres from elsewhere, and labels that survive retraining."""

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ... import _kernels
from ..._base.arguments import check_count, check_number
from ..._base.directions import unit_rows
from ..._base.estimator import all_or_nothing
from ..._base.inherited import TypedOutput
from ..._base.runtime import interruptible
from ..._base.types import Integer, Number, Self, TableLike
from ..._data.features import check_columns, new_matrix
from ..._data.matrix import as_matrix
from ..._kernels import Floats, Integers, Labels
from .base import CentresModel, is_cosine
from .nearest import nearest


class HasCentres(Protocol):
    """A fitted k-means model, of any library."""

    @property
    def cluster_centers_(self) -> Any: ...


class ServedModel(TypedOutput, CentresModel):
    """Centres that were fitted in memory, or given."""

    labels_: Labels

    if TYPE_CHECKING:

        def fit(
            self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
        ) -> Self: ...
        def fit_transform(
            self, X: TableLike, y: object = None, *, sample_weight: ArrayLike | None = None
        ) -> Floats: ...

    def fit_predict(
        self, X: TableLike, y: object = None, *, sample_weight: ArrayLike | None = None
    ) -> Labels:
        """Fit, and return each row's label, also where `compute_labels=False` keeps none.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        """
        with all_or_nothing(self):
            self.fit(X, sample_weight=sample_weight)
            return self.labels_ if hasattr(self, "labels_") else self.predict(X)

    @classmethod
    def from_centers(cls, centers: TableLike, *, metric: str = "euclidean") -> Self:
        """Make a fitted model from centres that were trained elsewhere.

        It has seen no rows, and so has no `labels_`, `inertia_` or `n_iter_`.

        Parameters
        ----------
        centers : array-like of shape (n_clusters, n_features)
            They are copied. A data frame also gives the model its column names.
        metric : {"euclidean", "cosine"}, default="euclidean"
            With "cosine", the copy is scaled to length one.
        """
        centres = _checked_centres(centers, "centers")
        model = cls(n_clusters=len(centres), metric=metric)
        model.cluster_centers_ = unit_rows(centres) if is_cosine(metric) else centres.copy("C")
        check_columns(model, centers, reset=True)
        return model

    def nearest_centers(
        self, X: TableLike, n: Integer = 1, *, recall: Number = 1
    ) -> tuple[Floats, Labels]:
        """Return each row's n nearest centres, nearest first. The lowest label wins a tie.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        n : int, default=1
            At most `n_clusters`.
        recall : float, default=1
            The share of the true nearest centres to find. Less than 1, such as 0.95, is quicker
            where dense rows and centres both number many thousands, and changes nothing elsewhere.
            A row's result may then depend on the other rows, and any centre may win a tie for the
            last place. The distances returned are always exact.

        Returns
        -------
        distances : ndarray of shape (n_samples, n)
            As `transform` gives them: Euclidean, or one minus the cosine.
        labels : ndarray of shape (n_samples, n)
        """
        X, count = new_matrix(self, X, narrow=True), check_count("n", n)
        aim = _kernels.Aim(count, check_number("recall", recall, most=1, above=True), seed=0)
        with self._run() as run:
            found = nearest(X, self._stored_centres(), self._is_cosine, aim, run)
        return found.distances, found.labels

    def align_to(self, previous: HasCentres | TableLike) -> Self:
        """Renumber the clusters, in `cluster_centers_` and `labels_`, to match an earlier model's.

        Centres are paired one to one, for the least sum of squared distances, or of one minus the
        cosine. Labels always run from 0 to `n_clusters - 1`. So with more clusters than before,
        those without a partner take the new numbers. With fewer, a cluster whose partner's number
        no longer exists takes the number of an old cluster that found no partner.

        Parameters
        ----------
        previous : fitted model with `cluster_centers_`, or array-like of its centres
            The model whose numbers are to be kept.

        Returns
        -------
        self
        """
        from scipy.optimize import linear_sum_assignment

        check_is_fitted(self)
        if hasattr(previous, "fit"):
            check_is_fitted(previous, "cluster_centers_")
        old = _checked_centres(getattr(previous, "cluster_centers_", previous), "previous")
        new = self._centres()
        _check_same_columns(self, previous, new.shape[1], old.shape[1])
        costs = _kernels.kmeans_distances(new, old, self._is_cosine, self._run())
        if not self._is_cosine:
            costs /= costs.max() or 1
            costs **= 2
        paired, partners = interruptible(linear_sum_assignment, costs)
        labels = np.full(len(new), len(new))
        labels[paired] = partners
        labels[labels >= len(new)] = np.setdiff1d(np.arange(len(new)), partners)
        with all_or_nothing(self):
            self._renumber(labels)
        return self

    def _renumber(self, labels: Integers) -> None:
        """Give each cluster its new label."""
        self.cluster_centers_ = np.asarray(self.cluster_centers_)[np.argsort(labels)]
        if hasattr(self, "labels_"):
            self.labels_ = labels.astype(np.int32)[self.labels_]


def _checked_centres(given: Any, name: str) -> Floats:
    centres: Floats = as_matrix(given.toarray() if sparse.issparse(given) else given, name)
    finite = np.isfinite(centres).all(axis=1)
    if not finite.all():
        raise ValueError(f"centre {finite.argmin()} of {name} contains NaN or infinity")
    return centres


def _check_same_columns(model: Any, previous: Any, width: int, previous_width: int) -> None:
    if width != previous_width:
        raise ValueError(f"previous has {previous_width} columns, but this model has {width}")
    names = getattr(model, "feature_names_in_", ()), getattr(previous, "feature_names_in_", ())
    for column, (ours, theirs) in enumerate(zip(*names, strict=False)):
        if ours != theirs:
            raise ValueError(f"column {column} is {theirs!r} in previous, but {ours!r} here")
