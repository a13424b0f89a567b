"""The t-SNE estimator."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ... import _kernels
from ..._base.arguments import Seed, as_number, as_seed, check_choice, check_count, check_number
from ..._base.estimator import Kept, all_or_nothing, kept_by
from ..._base.inherited import TypedOutput
from ..._base.lazy import lazy_for_dask
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import DaskCollection, DenseLike, Integer, Number, Self, Sparse, TableLike
from ..._data.features import new_matrix, training_matrix
from ..._io.schema import Schema, StoredEstimator
from ..._kernels import Aim, Floats, Matrix, Optimiser, Placer, Singles, TsneOptions
from ..base import MatrixTransformer
from ..maps.affinities import as_distances, fitted_weights
from ..maps.spectral import nearest_edges
from ..neighbors import Search, most_neighbours, unchanged_rows
from ..neighbors.scipy_metric import check_parameters
from .start import check_init, start

if TYPE_CHECKING:
    import dask.array as da

_STEPS_BETWEEN_CALLBACKS = 10
_NEIGHBOURS_PER_PERPLEXITY = 3
_PLACEMENT_NEIGHBOURS = 15
_RECALL = 0.98


@public("nube")
class TSNE(TypedOutput, MatrixTransformer, StoredEstimator):
    """t-distributed stochastic neighbour embedding: a map that keeps each row's neighbours near.

    Parameters
    ----------
    n_components : {1, 2, 3}, default=2
        How many axes the map has.
    perplexity : float or sequence of floats, default=30.0
        About how many neighbours count for each row. Several are averaged, to keep structure at
        several scales.
    early_exaggeration : float, default=12.0
        What attraction is multiplied by for the first 250 steps. The brisk pace eases it off
        between steps 175 and 225.
    learning_rate : float or "auto", default="auto"
        "auto" is n_samples / (4 * the current exaggeration) for `dof=1`. Longer steps would
        scatter the map, so a number above 10 is held down to "auto" wherever it exceeds it.
    max_iter : int or "auto", default="auto"
        Steps, the early ones included. "auto" is 600, or 360 at the brisk pace, and more past
        100,000 rows; at least 1,000 if `learning_rate` is slower than "auto".
    n_iter_without_progress : int, default=300
        Stop when the divergence has not fallen for this many steps. Checked every 50.
    min_grad_norm : float, default=1e-7
        Stop when the gradient is this small. Checked every 50 steps.
    metric : str or callable, default="euclidean"
        "euclidean", "cosine", "manhattan" and "precomputed" (a square matrix of distances, or a
        sparse graph of them) are fast. Any other metric of `scipy.spatial.distance.cdist` works.
        With "affinities", X is a square graph whose weights are the affinities.
    metric_params : dict or None, default=None
        Passed to `cdist`, or to the callable. "mahalanobis" takes the covariance `V` or its inverse
        `VI`, and by default uses the covariance of X.
    init : {"pca", "spectral", "random"} or array-like, default="pca"
        "spectral" starts from the graph. "pca" is "random" with precomputed distances, and
        "spectral" with affinities. An array has the shape (n_samples, n_components).
    verbose : int, default=0
        Show progress on standard error.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the random draws. Pass an int to get the same result each time.
    method : {"auto", "barnes_hut", "exact"}, default="auto"
        "exact" uses all pairs, in n_samples² time and memory. The other two use the nearest
        3 * perplexity neighbours and a mesh for the repulsion: "barnes_hut" finds exact neighbours,
        as scikit-learn does. On a large table, "auto" may find 98% of them or more, and with
        the default `learning_rate` goes at a brisker pace.
    angle : float, default=0.5
        From 0, for exact repulsion, to 1, for the quickest and roughest.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows.
    dof : float or None, default=None
        Degrees of freedom of the map's kernel; by default max(1, n_components - 1). Fewer give
        heavier tails and finer clusters.
    exaggeration : float, default=1.0
        What attraction is multiplied by after the early steps. More packs clusters tighter.
    callback : callable or None, default=None
        Called as `callback(step, embedding)` every ten steps and at the end. A true result stops
        the run, which `resume` can continue.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Each row's place on the map.
    kl_divergence_ : float
        Of `embedding_`, without exaggeration.
    neighbor_recall_ : float
        The share of the true neighbours that were found, measured on a sample.
    learning_rate_ : float
        The number given, or what "auto" is after the early steps.
    n_iter_ : int
        Steps taken.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.

    Notes
    -----
    The model keeps X, without a copy, for `transform` and `resume`. They raise `ValueError`
    rather than read a row that has been changed since.
    """

    _schema = Schema(
        *("_rows", "_seed", "_state"),
        *("embedding_", "kl_divergence_", "neighbor_recall_", "learning_rate_", "n_iter_"),
        optional=("_fingerprints",),
        records={"_state": _kernels.TsneState},
    )
    if TYPE_CHECKING:
        _with_pandas: "PandasTSNE"
        _with_polars: "PolarsTSNE"
    n_components: int  # May be a NumPy integer. It is typed as int, for users to pass on.
    embedding_: Floats
    kl_divergence_: float
    neighbor_recall_: float
    learning_rate_: float
    n_iter_: int

    def __init__(
        self,
        n_components: Integer = 2,
        *,
        perplexity: Number | Sequence[Number] | NDArray[Any] = 30.0,
        early_exaggeration: Number = 12.0,
        learning_rate: Number | str = "auto",
        max_iter: Integer | str = "auto",
        n_iter_without_progress: Integer = 300,
        min_grad_norm: Number = 1e-7,
        metric: str | Callable[..., Any] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: str | DenseLike = "pca",
        verbose: int = 0,
        random_state: Seed = None,
        method: str = "auto",
        angle: Number = 0.5,
        n_jobs: Integer | None = None,
        dof: Number | None = None,
        exaggeration: Number = 1.0,
        callback: Callable[[int, NDArray[np.floating[Any]]], object] | None = None,
    ) -> None:
        self.n_components = n_components  # type: ignore[assignment]
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.n_jobs = n_jobs
        self.dof = dof
        self.exaggeration = exaggeration
        self.callback = callback

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Make the map.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        if check_count("n_components", self.n_components) > 3:
            raise ValueError(f"n_components must be 1, 2 or 3; got {self.n_components}")
        with all_or_nothing(self):
            self._rows, self._seed = training_matrix(self, X), as_seed(self.random_state)
            self._kept = Kept()
            options = self._options()
            steps = self._steps(options)
            init = check_init(self.init, self._rows, self.n_components, self.metric)
            with self._run(self.verbose) as run:
                self._fingerprints = _kernels.fingerprints(self._rows, run)
                self._optimise(self._prepare(options, run, init), steps, run)
        return self

    def fit_transform(self, X: TableLike, y: object = None) -> NDArray[np.floating[Any]]:
        """Make the map, as `fit` does, and return it, of shape (n_samples, n_components).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        return self.fit(X).embedding_

    def resume(self, n_iter: Integer) -> Self:
        """Take up to `n_iter` more steps, with the same bits as a run that never stopped.

        Arguments changed since `fit`, such as `exaggeration`, apply from here on. The neighbours
        are found again, so use `callback` to watch a run rather than many short calls.

        Parameters
        ----------
        n_iter : int
            The most steps to take.
        """
        check_is_fitted(self)
        until = self.n_iter_ + check_count("n_iter", n_iter, least=0)
        with all_or_nothing(self), self._run(self.verbose) as run:
            unchanged_rows(self, run)
            self._optimise(self._prepare(self._options(), run), until, run)
        return self

    @overload
    def transform(self, X: DaskCollection) -> "da.Array": ...
    @overload
    def transform(self, X: DenseLike | Sparse) -> Floats: ...
    def transform(self, X: Any) -> Any:
        """Place new rows on the map, each independently of the others. The map does not move.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            With `metric="precomputed"` or `"affinities"`, the distances or weights to the fitted
            rows. A Dask array gives a lazy result.

        Returns
        -------
        positions : ndarray of shape (n_samples, n_components)
            A copy of a fitted row gets that row's position.
        """
        X = new_matrix(self, X)
        fitted, options, kept = self._state.positions, self._options(), kept_by(self)
        with self._run(self.verbose) as run:
            index = self._search.kept_index(self, None, run)
            queries = as_distances(X, run) if self.metric == "affinities" else X
            found = index.query(queries, min(_PLACEMENT_NEIGHBOURS, len(fitted)), run)
            placer = kept.get(
                "placer", (self._state, options), lambda: Placer(fitted, options, run)
            )
            return placer.place(found, run).astype(X.dtype)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._search.native is not None
        is_square = self._search.native == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_square
        return tags

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    @property
    def _search(self) -> Search:
        metric = "precomputed" if self.metric == "affinities" else self.metric
        return Search(metric, self.metric_params)

    def _steps(self, options: TsneOptions) -> int:
        if self.max_iter != "auto":
            return check_count("max_iter", self.max_iter)
        return _kernels.tsne_default_steps(self._rows.shape[0], options)

    def _options(self) -> TsneOptions:
        method = check_choice("method", self.method, ["auto", "barnes_hut", "exact"])
        dof = max(1, self.n_components - 1) if self.dof is None else self.dof
        rate, patience = self.learning_rate, self.n_iter_without_progress
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be callable or None; got {self.callback!r}")
        check_parameters(self._search.metric, self.metric_params)
        options = TsneOptions(
            dof=as_number("dof", dof),
            angle=as_number("angle", self.angle),
            early_exaggeration=as_number("early_exaggeration", self.early_exaggeration),
            exaggeration=as_number("exaggeration", self.exaggeration),
            learning_rate=None if rate == "auto" else as_number("learning_rate", rate),
            patience=max(0, check_count("n_iter_without_progress", patience, least=-1)),
            min_grad_norm=as_number("min_grad_norm", self.min_grad_norm),
            # The shorter schedule overshoots on a given graph, which may have hubs and few edges.
            shortcuts=method == "auto" and self.metric != "affinities",
        )
        _kernels.check_tsne_options(options)
        return replace(options, angle=0.0) if method == "exact" else options

    def _perplexities(self) -> tuple[list[float], int]:
        """Return the perplexities, and the number of neighbours that they need."""
        X: Matrix = self._rows
        asked = np.ravel(np.asarray(self.perplexity, dtype=object)).tolist() or [self.perplexity]
        perplexities = [check_number("perplexity", value, above=True) for value in asked]
        rows, greatest = X.shape[0], max(perplexities)
        if greatest >= rows or rows < 2:
            raise ValueError(f"perplexity ({greatest:g}) must be less than n_samples = {rows}")
        wanted = rows if self.method == "exact" else _NEIGHBOURS_PER_PERPLEXITY * greatest
        count = min(rows - 1, max(int(wanted), 4))
        if self.metric == "precomputed" and sparse.issparse(X):
            count = min(count, max(1, most_neighbours(X)))
            if greatest >= count:
                lowered = count / _NEIGHBOURS_PER_PERPLEXITY
                perplexities = [value if value < count else lowered for value in perplexities]
                warnings.warn(
                    f"a graph of {count} neighbours cannot reach perplexity {greatest:g}; "
                    f"using {lowered:.3g}",
                    stacklevel=4,
                )
        return perplexities, count

    def _prepare(
        self, options: TsneOptions, run: Run, init: str | Singles | None = None
    ) -> Optimiser:
        """Compute the affinities. If `init` is given, also set the starting positions."""
        X = self._rows
        is_spectral = isinstance(init, str) and init == "spectral"
        if self.metric == "affinities":
            X, self.neighbor_recall_ = fitted_weights(X, run), 1.0
            optimiser = Optimiser.of_graph(X, options, run)
        else:
            perplexities, count = self._perplexities()
            aim = Aim(count, _RECALL, self._seed)
            index = self._search.index(X, aim if self.method == "auto" else None, run)
            graph = index.graph(count, run)
            del index  # Free each large object before the next is built.
            X = nearest_edges(graph.neighbours) if is_spectral else X
            self.neighbor_recall_ = graph.recall
            optimiser = Optimiser.of_neighbours(graph, perplexities, options, run)
            del graph
        if init is not None:
            self._state = start(init, X, self.n_components, self._seed, run)
        return optimiser

    def _optimise(self, optimiser: Optimiser, until: int, run: Run) -> None:
        X = self._rows
        stride, stop = until if self.callback is None else _STEPS_BETWEEN_CALLBACKS, False
        while self._state.steps < until and not stop:
            pause = min(until, self._state.steps + stride)
            reached = optimiser.advance(self._state, pause, run)
            self._state, stop = reached.state, reached.converged
            if self.callback is not None:
                embedding = self._state.positions.astype(X.dtype)
                stop |= bool(self.callback(self._state.steps, embedding))
        self.embedding_, self.n_iter_ = self._state.positions.astype(X.dtype), self._state.steps
        self.kl_divergence_ = optimiser.divergence(self._state.positions, run)
        self.learning_rate_ = optimiser.final_rate()


# This must wrap scikit-learn's `set_output` wrapper, which would compute a lazy result at once.
TSNE.transform = lazy_for_dask(TSNE.transform)  # type: ignore[method-assign, assignment]


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasTSNE(GivesPandas, TSNE): ...  # type: ignore[misc, unused-ignore]

    class PolarsTSNE(GivesPolars, TSNE): ...  # type: ignore[misc]
