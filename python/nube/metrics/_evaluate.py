"""Every score that applies to a clustering, in one call."""

from collections.abc import Iterator, Mapping

from numpy.typing import ArrayLike

from .. import _kernels
from .._base.public import public
from .._base.runtime import Run
from .._base.types import Integer, TableLike
from .._data.matrix import column_names
from ._comparison import Comparison
from ._geometry import Partition, kernel_distance
from ._labels import encode

LOWER_IS_BETTER = frozenset({"squared_error", "davies_bouldin"})


@public("nube.metrics")
class Scores(Mapping[str, float]):
    """A read-only mapping from the name of a metric to its value, which prints as a table."""

    def __init__(self, scores: Mapping[str, float]) -> None:
        self._scores = dict(scores)

    def __getitem__(self, name: str) -> float:
        return self._scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def __repr__(self) -> str:
        width = max(map(len, ["metric", *self]))
        lines = [f"{'metric':<{width}}  {'value':>10}  better"]
        for name, value in self.items():
            better = "lower" if name in LOWER_IS_BETTER else "higher"
            lines.append(f"{name:<{width}}  {show_score(value):>10}  {better}")
        return "\n".join(lines)


def show_score(value: float) -> str:
    """Write a score to about four digits, with an exponent only where it is tiny or huge."""
    if 1000 <= abs(value) < 1e8:
        return f"{value:,.0f}"
    return f"{value:#.4g}"


def evaluate(
    X: TableLike,
    labels: ArrayLike,
    truth: ArrayLike | None = None,
    *,
    metric: str = "euclidean",
    n_jobs: Integer | None = None,
) -> Scores:
    """Score a clustering by every metric that applies, exactly and on all rows.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Or distances of shape (n_samples, n_samples).
    labels : array-like of shape (n_samples,)
        The clusters.
    truth : array-like of shape (n_samples,), optional
        Known classes to compare them with.
    metric : {"euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed"}
        The silhouette's distance. Precomputed distances give no other score from the data.
    n_jobs : int, optional
        Threads to use; all cores by default.

    Returns
    -------
    Mapping of str to float
        The keys are the functions' names less "_score". It prints as a table that says which
        direction is better. One cluster, or only singletons, leaves out the silhouette,
        Calinski-Harabasz and Davies-Bouldin.
    """
    with Run(n_jobs, names=column_names(X)) as run:
        partition = Partition(X, labels, run)
        # First, so that a fault in `truth` shows before the silhouette has taken its time.
        against_classes = {} if truth is None else _against_classes(partition, truth)
        return Scores(_from_data(partition, metric) | against_classes)


def _from_data(partition: Partition, metric: str) -> dict[str, float]:
    if kernel_distance(metric, partition.X) == "precomputed":
        return {"silhouette": partition.silhouette(metric)} if partition.is_proper else {}
    scores = {"squared_error": partition.squared_error()}
    if partition.is_proper:
        scores["silhouette"] = partition.silhouette(metric)
        scores["calinski_harabasz"] = partition.calinski_harabasz()
        scores["davies_bouldin"] = partition.davies_bouldin()
    return scores


def _against_classes(partition: Partition, truth: ArrayLike) -> dict[str, float]:
    run = partition.run
    classes = encode(truth, run, "truth", partition.rows)
    cells = _kernels.contingency(classes.codes, partition.codes, run)
    comparison = Comparison(cells, run, expected=True)
    return {
        "purity": comparison.purity(),
        "adjusted_mutual_info": comparison.adjusted_information(),
        "normalized_mutual_info": comparison.normalized_information(),
        "mutual_info": comparison.information,
        "adjusted_rand": comparison.adjusted_rand(),
        "rand": comparison.rand(),
        "homogeneity": comparison.homogeneity(),
        "completeness": comparison.completeness(),
        "v_measure": comparison.v_measure(),
        "fowlkes_mallows": comparison.fowlkes_mallows(),
    }
