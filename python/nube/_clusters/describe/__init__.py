"""What sets each cluster apart."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ... import _kernels
from ..._base.arguments import check_count
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, MixedLike, TableLike
from ..._data.matrix import as_matrix, column_names
from ..._data.mixed import Columns, MixedTable
from ..._data.nulls import with_true_nulls
from ..._estimators.famd import Coding
from ..._kernels import Codes, Matrix
from ...metrics._labels import encode
from ..words.given import as_texts, terms_of_matrix, terms_of_texts
from ..words.keywords import Terms
from . import naming
from .description import ClusterDescription, Descriptions, Trait
from .figures import Figures, figures_of, keyword_figures, traits_of
from .typical import nearest_the_mean, telling_rows, users_first

_Mask = NDArray[np.bool_]


@public("nube")
def describe_clusters(
    X: MixedLike | TableLike | None,
    labels: ArrayLike,
    *,
    texts: ArrayLike | None = None,
    feature_names: ArrayLike | None = None,
    supplementary: Columns = None,
    categorical_features: Columns = None,
    names: ArrayLike | None = None,
    points: TableLike | None = None,
    n_typical: Integer = 5,
) -> Descriptions:
    """Say what sets each cluster apart, in the columns' own units or by its words.

    Parameters
    ----------
    X : data frame, array-like or sparse matrix of shape (n_samples, n_features), or None
        Numbers and categories, unscaled. A missing number is skipped, and a missing category is
        a category of its own. Beside `texts`, a matrix with no column names, such as embeddings,
        only serves to find the typical rows, and X may be None.
    labels : array-like of shape (n_samples,)
        The clusters.
    texts : array-like of str, of shape (n_samples,), optional
        Each row's text, in any language. The clusters are then named by their words and phrases.
    feature_names : array-like of str, of shape (n_features,), optional
        With a sparse X of counts or weights of words, the word of each column, as a vectorizer's
        `get_feature_names_out()` gives them. The clusters are then named by these.
    supplementary : list of str or int, optional
        The columns that took no part in the clustering. They are described too, and marked so.
    categorical_features : list of str or int, optional
        Columns of numbers that are codes for categories.
    names : array-like of shape (n_samples,), optional
        What to call the rows; by default a pandas index of text.
    points : {array-like, sparse matrix} of shape (n_samples, n_dimensions), optional
        What was clustered, in which the typical rows are nearest their cluster's mean. By default
        the columns that are not supplementary, weighted as in `FAMD`.
    n_typical : int, default=5
        How many typical rows to find in each cluster.

    Returns
    -------
    Descriptions
        A mapping from each label to its `name`, `sentence`, `size`, `traits` and `typical_rows`,
        and its `words` and `typical_texts`. Its `table` has every figure. It prints as text.
    """
    if sparse.issparse(X) and feature_names is None and texts is None:
        raise TypeError("a sparse X needs feature_names, the word of each column, or else texts")
    terms, strings = None, None if texts is None else as_texts(texts)
    if feature_names is not None:
        terms = terms_of_matrix(X, feature_names)
    elif strings is not None:
        terms = terms_of_texts(strings)
    elif X is None:
        raise TypeError("X can be None only if texts are given")
    # Beside words, columns that have no names are the places of an embedding.
    is_table = terms is None or (X is not None and column_names(X) is not None)
    given: Any = X
    if terms is not None and points is None and not is_table:
        points = terms.directions if X is None else given
    options = supplementary, categorical_features, names, points, n_typical
    return describe_each(given if is_table else None, [labels], *options, terms, strings)[0]


def describe_each(
    X: MixedLike | None,
    labellings: Sequence[ArrayLike],
    supplementary: Columns = None,
    categorical_features: Columns = None,
    names: ArrayLike | None = None,
    points: TableLike | None = None,
    n_typical: Integer = 5,
    terms: Terms | None = None,
    texts: list[str] | None = None,
) -> list[Descriptions]:
    """Run `describe_clusters` for several clusterings, in one reading of the table."""
    columns: Iterable[tuple[str, Any]] = ()
    run, is_extra = Run(), np.zeros(0, bool)
    if X is not None:
        table = MixedTable(X)
        categorical = table.categorical(categorical_features)
        extras = table.positions(supplementary, "supplementary")
        is_extra = np.isin(range(len(table.names)), extras)
        space = _space(table, categorical, is_extra, points, run)
        columns = zip(table.names, table.read(categorical), strict=True)
    else:
        space = _given_space(points, run)
    rows = space.shape[0]
    for length in (
        len(texts) if texts is not None else rows,
        len(terms.weights) if terms else rows,
    ):
        if length != rows:
            raise ValueError(f"there are {length} texts, but {rows} rows")
    encoded = [encode(labels, run, rows=rows) for labels in labellings]
    row_names = _row_names(X, names, rows)
    wanted = check_count("n_typical", n_typical, least=0)
    each_figures, categories = figures_of(columns, is_extra, [x for x, _ in encoded])
    wording = naming.Wording(categories, int((~is_extra).sum()))

    def described(codes: Codes, labels: NDArray[Any], figures: Figures) -> Descriptions:
        sizes = np.bincount(codes).tolist()
        shares = [size / rows for size in sizes]
        traits = [traits_of(figures, cluster) for cluster in range(len(sizes))]
        titles, clusters = wording.names(traits, shares), []
        if is_extra.all():
            titles = [f"Cluster {label}" for label in labels.tolist()]
        words: list[list[Trait]] = [[] for _ in sizes]
        if terms:
            words, more = keyword_figures(terms, codes)
            figures = {name: np.concatenate([x, more[name]]) for name, x in figures.items()}
        spelled = [[str(word.category) for word in each] for each in words]
        titles = wording.topics(words, traits, titles)
        for j, label in enumerate(labels.tolist()):
            nearest = nearest_the_mean(space, np.flatnonzero(codes == j), run)
            if terms and texts:
                nearest = users_first(nearest, terms, spelled[j])
            typical = telling_rows(nearest, texts, wanted) if texts else nearest[:wanted].tolist()
            called = [] if row_names is None else [*map(str, row_names[typical])]
            quoted = [texts[row] for row in typical] if texts else []
            own = words[j] + traits[j]
            said = titles[j], wording.sentence(own, shares[j]), own
            clusters.append(
                ClusterDescription(
                    label, sizes[j], shares[j], *said, typical, called, quoted, spelled[j]
                )
            )
        long = {name: values.T.ravel() for name, values in figures.items()}
        return Descriptions(clusters, {"cluster": labels.repeat(len(figures["column"]))} | long)

    return [described(*each, figures) for each, figures in zip(encoded, each_figures, strict=True)]


def _row_names(X: Any, names: ArrayLike | None, rows: int) -> NDArray[Any] | None:
    if names is None:
        has_text_index = hasattr(X, "iloc") and X.index.dtype.kind == "O"
        return with_true_nulls(X.index).to_numpy() if has_text_index else None
    if np.shape(names) != (rows,):
        raise ValueError(f"names has shape {np.shape(names)}, but X has {rows} rows")
    return np.asarray(with_true_nulls(names))


def _space(table: MixedTable, categorical: _Mask, is_extra: _Mask, points: Any, run: Run) -> Matrix:
    """Return the points among which typical rows are sought."""
    if points is None:
        if is_extra.all():
            raise ValueError("every column is supplementary, so typical rows need points")
        columns = list(compress(table.read(categorical), ~is_extra))
        return Coding.of(columns, 1, run).apply(columns, table.rows)
    if (space := _given_space(points, run)).shape[0] != table.rows:
        raise ValueError(f"points has {space.shape[0]} rows, but X has {table.rows}")
    return space


def _given_space(points: Any, run: Run) -> Matrix:
    space = as_matrix(points, "points")
    with run:
        _kernels.check_finite(space, run)
    return space
