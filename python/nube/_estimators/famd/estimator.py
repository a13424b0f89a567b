"""Factor analysis of mixed data."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._base.arguments import Seed, check_choice, check_count, check_number, repeatable_seed
from ..._base.estimator import all_or_nothing
from ..._base.inherited import TypedEstimator, TypedOutput
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, MixedLike, Number, Self
from ..._data.features import check_columns, input_names
from ..._data.mixed import Columns, MixedTable
from ..._io.schema import Schema, StoredEstimator
from ..._kernels import Doubles, Matrix
from ..pca import PCA
from ..pca.count import beating_chance
from .coding import Coding

# "kaiser" and "parallel" consider at most this many components.
_MOST_BY_RULE = 200


@public("nube")
class FAMD(
    TypedOutput, TypedEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, StoredEstimator
):
    """Factor analysis of mixed data: the components of a table of numbers and categories.

    With no categories it is `PCA(scale=True)`, and with no numbers it is multiple correspondence
    analysis. A missing number counts as its column's mean. A missing category is a category of
    its own. A category that `fit` did not see, or found rare, has no indicator.

    Parameters
    ----------
    n_components : int, float, {"kaiser", "parallel"} or None, default=None
        A count; a share of the variance to pass, between 0 and 1; those with a variance above 1;
        or those that beat independent columns (Horn's parallel analysis). None keeps all.
    categorical_features : list of str or int, or mask, default=None
        Columns of numbers that are codes for categories. Columns of text, of booleans or of a
        categorical type are always categories.
    min_frequency : int or float, default=1
        A category is rare if it has fewer rows than this count, or than this share below 1.
    rotation : {"varimax"} or None, default=None
        Turn the kept components so that each loads on few columns.
    random_state : int, RandomState, Generator or None, default=None
        Seeds Lanczos and parallel analysis. None acts as 0, so that a fit is repeatable.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.

    Attributes
    ----------
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        The variance of each score, and its share of the total.
    column_cos2_, column_contributions_ : ndarray of shape (n_features, n_components)
        The share of each score that a column explains, and the column's part in it in per cent.
    is_categorical_ : ndarray of shape (n_features,)
        Which columns were taken as categories.
    categories_ : dict of str to list
        Each categorical column's categories that have an indicator, as text. None is a gap.
    coded_names_ : list of str
        The coded columns: "height" for a number, and "colour=red" for an indicator.
    components_ : ndarray of shape (n_components, n_coded)
        The components, as unit vectors over the coded columns.
    coordinates_ : ndarray of shape (n_coded, n_components)
        A number's correlation with each score, and the mean score of a category's rows.
    n_components_, n_features_in_ : int
        How many components were kept, and how many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names that are all strings.

    Examples
    --------
    >>> from nube import FAMD
    >>> FAMD().fit([[1, "a"], [1, "a"], [3, "b"], [3, "b"]]).explained_variance_.round(6)
    array([2., 0.])
    """

    _schema = Schema(
        *("_coding", "_pca"),
        *("n_components_", "components_", "explained_variance_", "explained_variance_ratio_"),
        records={"_coding": Coding},
    )
    if TYPE_CHECKING:
        _with_pandas: "PandasFAMD"
        _with_polars: "PolarsFAMD"

    n_components_: int
    components_: Doubles
    explained_variance_: Doubles
    explained_variance_ratio_: Doubles
    _coding: Coding
    _pca: PCA

    def __init__(
        self,
        n_components: Number | str | None = None,
        *,
        categorical_features: Columns = None,
        min_frequency: Number = 1,
        rotation: str | None = None,
        random_state: Seed = None,
        n_jobs: Integer | None = None,
    ) -> None:
        self.n_components = n_components
        self.categorical_features = categorical_features
        self.min_frequency = min_frequency
        self.rotation = rotation
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: MixedLike, y: object = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            self._fit_rows(X)
        return self

    def fit_transform(self, X: MixedLike, y: object = None) -> Doubles:
        """Do as `fit` does, and return the rows' scores, of shape (n_samples, n_components).

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        with all_or_nothing(self):
            return self._scores(self._fit_rows(X))

    def transform(self, X: MixedLike) -> Doubles:
        """Return the rows' scores on the components.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._scores(self._coded(X))

    def spe(self, X: MixedLike) -> Doubles:
        """Return how far each row is off the components, as a squared distance.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        coded, fit = self._coded(X), self._pca._fit
        return fit.squared_residuals(coded, fit.axes, Run(self.n_jobs))

    @property
    def is_categorical_(self) -> NDArray[np.bool_]:
        """Which columns were taken for categories."""
        check_is_fitted(self)
        return self._coding.categorical

    @property
    def categories_(self) -> dict[str, list[str | None]]:
        """Each categorical column's categories that have an indicator."""
        check_is_fitted(self)
        pairs = zip(input_names(self), self._coding.levels, strict=True)
        return {name: list(levels) for name, levels in pairs if levels is not None}

    @property
    def coded_names_(self) -> list[str]:
        """The names of the coded columns."""
        check_is_fitted(self)
        return self._coding.names(input_names(self))

    @property
    def coordinates_(self) -> Doubles:
        """A number's correlation with each score, and the mean score of a category's rows."""
        is_indicator = self.is_categorical_[self._coding.owners]
        deviations = np.sqrt(self.explained_variance_)
        factors = np.where(is_indicator[:, None], deviations / self._coding.scales[:, None], 1)
        return np.asarray(self._pca.loadings_ * factors)

    @property
    def column_cos2_(self) -> Doubles:
        """The share of each score that a column explains (r² for numbers, η² for categories)."""
        return np.asarray(self.column_contributions_ / 100 * self.explained_variance_)

    @property
    def column_contributions_(self) -> Doubles:
        """Each column's part in each component, in per cent."""
        totals = np.zeros((len(self.is_categorical_), self.n_components_))
        np.add.at(totals, self._coding.owners, self._pca.column_contributions_)
        return totals

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _fit_rows(self, X: Any) -> Matrix:
        check_choice("rotation", self.rotation, (None, "varimax"))
        least = check_number("min_frequency", self.min_frequency, above=True)
        table = MixedTable(X)
        check_columns(self, table.source, reset=True)
        if table.rows < 2:
            raise ValueError("FAMD needs at least 2 rows; X has 1 sample")
        columns = list(table.read(table.categorical(self.categorical_features)))
        fewest = least if least >= 1 else least * table.rows
        self._coding = Coding.of(columns, fewest, Run(self.n_jobs))
        if not self._coding.rank:
            raise ValueError(
                "no column of X varies, or all of its categories are rare (min_frequency)"
            )
        coded = self._coding.apply(columns, table.rows)
        seed = repeatable_seed(self.random_state)
        shared: dict[str, Any] = {"random_state": seed, "n_jobs": self.n_jobs}
        self._pca = PCA(self._wanted(coded, shared), rotation=self.rotation, **shared).fit(coded)
        self.n_components_ = self._pca.n_components_
        self.components_ = self._pca.components_.astype(np.float64)
        self.explained_variance_ = self._pca.explained_variance_.astype(np.float64)
        self.explained_variance_ratio_ = self._pca.explained_variance_ratio_.astype(np.float64)
        return coded

    def _wanted(self, coded: Matrix, shared: dict[str, Any]) -> Number:
        """Return a count or a share. PCA's rules would wrongly treat indicators as independent."""
        wanted, rows = self.n_components, coded.shape[0]
        most = min(rows, self._coding.rank)
        if wanted is None:
            return most
        if isinstance(wanted, Integral):
            if check_count("n_components", wanted) > min(coded.shape):
                raise ValueError(f"n_components={wanted} is more than X has: the most is {most}")
            return int(wanted)
        if not isinstance(wanted, str):
            return check_number("n_components", wanted, 0, 1, above=True)
        check_choice("n_components", wanted, ("kaiser", "parallel"))
        leading = PCA(min(most, _MOST_BY_RULE), **shared).fit(coded)
        variances, shares = leading.explained_variance_, leading.explained_variance_ratio_
        if wanted == "kaiser":
            return max(int(np.sum(variances > 1 + 1e-9)), 1)
        # Compare with as many independent columns of unit variance as give the same total.
        width = max(round(float(variances[0] / shares[0])), 1)
        even = np.full(width, 1 / width)
        return max(beating_chance(shares, even, rows, shared["random_state"]), 1)

    def _coded(self, X: Any) -> Matrix:
        check_is_fitted(self)
        table = MixedTable(X)
        check_columns(self, table.source, reset=False)
        return self._coding.apply(table.read(self._coding.categorical), table.rows)

    def _scores(self, coded: Matrix) -> Doubles:
        with Run(self.n_jobs, names=self.coded_names_) as run:
            return np.asarray(self._pca._fit.project(coded, self._pca._fit.to_scores, run))


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasFAMD(GivesPandas, FAMD): ...  # type: ignore[misc, unused-ignore]

    class PolarsFAMD(GivesPolars, FAMD): ...  # type: ignore[misc]
