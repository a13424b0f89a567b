"""The UMAP estimator."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags

from ... import _kernels
from ..._base.arguments import Seed, as_seed, check_count, check_number, count_or_none
from ..._base.estimator import Kept, all_or_nothing
from ..._base.inherited import TypedOutput
from ..._base.lazy import lazy_for_dask
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import DaskCollection, DenseLike, Integer, Number, Self, Sparse, TableLike
from ..._data.features import new_matrix, training_matrix
from ..._data.matrix import check_square, csr_class
from ..._io.schema import Schema, StoredEstimator
from ..._kernels import Aim, Codes, Floats, Graph, Network, Singles, UmapOptions
from ..base import MatrixTransformer
from ..maps.affinities import as_distances
from ..neighbors import Search, most_neighbours
from ..neighbors.scipy_metric import check_parameters
from .curve import curve_of
from .left_out import check_arguments, missing_method
from .listed import is_given, listed_neighbours
from .start import Start, check_init, usual_epochs

if TYPE_CHECKING:
    import dask.array as da

_PLACING_EPOCHS = 30


@public("nube")
class UMAP(TypedOutput, MatrixTransformer, StoredEstimator):
    """Uniform manifold approximation and projection: a map of the rows' graph of neighbours.

    It takes umap-learn's arguments, in their order.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a row's neighbourhood, the row included. More keep less detail.
    n_components : int, default=2
        The axes of the map.
    metric : str or callable, default="euclidean"
        "euclidean", "cosine", "manhattan" and "precomputed" (a square matrix of distances, or a
        sparse graph of them) are fast. Any other metric of `scipy.spatial.distance.cdist` works.
        With "affinities", X is the weighted graph itself, such as another model's `graph_`.
    metric_kwds : dict or None, default=None
        Passed to `cdist`, or to the callable.
    n_epochs : int or None, default=None
        Steps of the layout. None is 500 up to 10,000 rows, and 200 beyond.
    learning_rate : float, default=1.0
        What the length of the steps is multiplied by.
    init : {"auto", "spectral", "pca", "random"} or array-like, default="auto"
        "auto", or "recursive", first lays out small blocks of the graph, from their principal
        components. "spectral", or "tswspectral", starts the blocks from the graph's eigenvectors,
        as "auto" and "pca" do where X is a graph or distances. An array has the shape
        (n_samples, n_components), and is centred and scaled.
    min_dist : float, default=0.1
        How close rows may come on the map, from 0 to `spread`. Less packs clusters tighter.
    spread : float, default=1.0
        The scale of the map.
    n_jobs : int or None, default=-1
        Threads. -1 and None use all that the environment allows, with a seed or without.
    set_op_mix_ratio : float, default=1.0
        From 1, which joins two rows if either lists the other, to 0, which needs both to.
    local_connectivity : float, default=1.0
        How many of a row's nearest neighbours get the full weight.
    repulsion_strength : float, default=1.0
        How hard rows push each other apart.
    negative_sample_rate : float, default=5
        It multiplies `repulsion_strength`. Neither changes the time taken.
    a, b : float or None, default=None
        The map's curve `1 / (1 + a * d**(2 * b))`, in place of `min_dist` and `spread`.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the random draws. Pass an int to get the same result each time.
    transform_seed : int, default=42
        The seed of `transform`.
    verbose : bool or int, default=False
        Show progress on standard error.
    precomputed_knn : tuple, default=(None, None, None)
        The indices and the distances of each row's neighbours, the row included, as two arrays of
        shape (n_samples, n_neighbors) or wider. -1 or infinity pads a short list. A third item is
        ignored: `transform` searches X itself.
    recall : float, default=0.92
        The share of the true neighbours to find on a large dense table. 1 is exact.
    target_weight : {None, 0}, default=None
        Supervised UMAP is left out, so `y` is never used. With None, `fit` warns if it gets one.
    target_n_neighbors, target_metric, target_metric_kwds, densmap, output_dens, output_metric, \
output_metric_kwds, transform_mode, unique, disconnection_distance
        What these ask for is left out, so all but their defaults are refused.
    low_memory, transform_queue_size, angular_rp_forest, force_approximation_algorithm, tqdm_kwds, \
dens_lambda, dens_frac, dens_var_shift, compatibility_layout
        Have no effect.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Each row's place on the map.
    graph_ : csr_matrix of shape (n_samples, n_samples)
        The symmetric weights of the edges, in float32. Given affinities are scaled by a power of
        two, so that the heaviest is from 1 to 2.
    neighbor_recall_ : float
        The share of the true neighbours that were found, measured on a sample. It is 1 for
        neighbours that you gave.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.

    Notes
    -----
    The model keeps X, without a copy, for `transform`, which raises `ValueError` rather than read
    a row that has been changed since.
    """

    _schema = Schema(
        *("_rows", "_fingerprints", "_positions", "_unit", "_b"),
        *("embedding_", "graph_", "neighbor_recall_"),
    )
    if TYPE_CHECKING:
        _with_pandas: "PandasUMAP"
        _with_polars: "PolarsUMAP"
    else:
        inverse_transform = missing_method("inverse_transform")
        update = missing_method("update")
    n_components: int  # May be a NumPy integer. It is typed as int, for users to pass on.
    embedding_: Floats
    graph_: sparse.csr_matrix
    neighbor_recall_: float

    def __init__(
        self,
        n_neighbors: Integer = 15,
        n_components: Integer = 2,
        metric: str | Callable[..., Any] = "euclidean",
        metric_kwds: dict[str, Any] | None = None,
        output_metric: str = "euclidean",
        output_metric_kwds: dict[str, Any] | None = None,
        n_epochs: Integer | None = None,
        learning_rate: Number = 1.0,
        init: str | DenseLike = "auto",
        min_dist: Number = 0.1,
        spread: Number = 1.0,
        low_memory: bool = True,
        n_jobs: Integer | None = -1,
        set_op_mix_ratio: Number = 1.0,
        local_connectivity: Number = 1.0,
        repulsion_strength: Number = 1.0,
        negative_sample_rate: Number = 5,
        transform_queue_size: Number = 4.0,
        a: Number | None = None,
        b: Number | None = None,
        random_state: Seed = None,
        angular_rp_forest: bool = False,
        target_n_neighbors: Integer = -1,
        target_metric: str = "categorical",
        target_metric_kwds: dict[str, Any] | None = None,
        target_weight: Number | None = None,
        transform_seed: Integer = 42,
        transform_mode: str = "embedding",
        force_approximation_algorithm: bool = False,
        verbose: int = False,
        tqdm_kwds: dict[str, Any] | None = None,
        unique: bool = False,
        densmap: bool = False,
        dens_lambda: Number = 2.0,
        dens_frac: Number = 0.3,
        dens_var_shift: Number = 0.1,
        output_dens: bool = False,
        disconnection_distance: Number | None = None,
        precomputed_knn: tuple[Any, ...] | None = (None, None, None),
        compatibility_layout: bool | None = None,
        *,
        recall: Number = 0.92,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components  # type: ignore[assignment]
        self.metric = metric
        self.metric_kwds = metric_kwds
        self.output_metric = output_metric
        self.output_metric_kwds = output_metric_kwds
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.min_dist = min_dist
        self.spread = spread
        self.low_memory = low_memory
        self.n_jobs = n_jobs
        self.set_op_mix_ratio = set_op_mix_ratio
        self.local_connectivity = local_connectivity
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.transform_queue_size = transform_queue_size
        self.a = a
        self.b = b
        self.random_state = random_state
        self.angular_rp_forest = angular_rp_forest
        self.target_n_neighbors = target_n_neighbors
        self.target_metric = target_metric
        self.target_metric_kwds = target_metric_kwds
        self.target_weight = target_weight
        self.transform_seed = transform_seed
        self.transform_mode = transform_mode
        self.force_approximation_algorithm = force_approximation_algorithm
        self.verbose = verbose
        self.tqdm_kwds = tqdm_kwds
        self.unique = unique
        self.densmap = densmap
        self.dens_lambda = dens_lambda
        self.dens_frac = dens_frac
        self.dens_var_shift = dens_var_shift
        self.output_dens = output_dens
        self.disconnection_distance = disconnection_distance
        self.precomputed_knn = precomputed_knn
        self.compatibility_layout = compatibility_layout
        self.recall = recall

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Make the map.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            See `target_weight`.
        """
        check_arguments(self, y)
        check_parameters(self._search.metric, self.metric_kwds, "metric_kwds")
        dimensions = check_count("n_components", self.n_components)
        epochs = count_or_none("n_epochs", self.n_epochs, least=0)
        with all_or_nothing(self):
            self._unit, self._b = curve_of(self.a, self.b, self.min_dist, self.spread)
            X = self._rows = training_matrix(self, X)
            seed, self._kept = as_seed(self.random_state), Kept()
            if X.shape[0] < 2:
                raise ValueError("a map needs two rows or more; got n_samples = 1")
            epochs = usual_epochs(X.shape[0]) if epochs is None else epochs
            options, init = self._options(epochs, seed), check_init(self.init, X, dimensions)
            with self._run(self.verbose) as run:
                _kernels.check_finite(X, run)
                self._fingerprints = _kernels.fingerprints(X, run)
                network, order = self._network(seed, run)
                edges = network.edges()
                self.graph_ = csr_class()(
                    (edges.weights, edges.ends, edges.starts), shape=(len(order),) * 2
                )
                rows = None if self._search.native == "precomputed" else X
                is_cosine = self.metric == "cosine"
                start = Start(network, self.graph_, rows, is_cosine, dimensions, options, run)
                self._positions = network.lay_out(order, start.positions(init), options, run)
            self.embedding_ = self._scaled(self._positions, X.dtype)
        return self

    def fit_transform(self, X: TableLike, y: object = None) -> NDArray[np.floating[Any]]:
        """Make the map, as `fit` does, and return it, of shape (n_samples, n_components).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            See `target_weight`.
        """
        return self.fit(X, y).embedding_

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
        seed = check_count("transform_seed", self.transform_seed, least=0)
        options = self._options(_PLACING_EPOCHS, seed)
        count = min(check_count("n_neighbors", self.n_neighbors, least=2), len(self._positions))
        connectivity = check_number("local_connectivity", self.local_connectivity)
        with self._run(self.verbose) as run:
            queries = as_distances(X, run) if self.metric == "affinities" else X
            found = self._search.kept_index(self, None, run).query(queries, count, run)
            placed = _kernels.umap_place(self._positions, found, connectivity, options, run)
        return self._scaled(placed, X.dtype)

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
        return Search(metric, self.metric_kwds, "metric_kwds")

    def _options(self, epochs: int, seed: int) -> UmapOptions:
        """The layout works in the curve's own unit, so that its steps suit any `spread`."""
        rate = check_number("learning_rate", self.learning_rate, most=1000, above=True)
        strength = check_number("repulsion_strength", self.repulsion_strength, most=10_000)
        samples = check_number("negative_sample_rate", self.negative_sample_rate, most=10_000)
        return UmapOptions(self._b, epochs, rate, strength * samples, seed)

    def _scaled(self, positions: Singles, dtype: np.dtype[Any]) -> Floats:
        return np.asarray(positions * np.float32(self._unit), dtype)

    def _network(self, seed: int, run: Run) -> tuple[Network, Codes]:
        """Return the weighted graph, and an order of the rows in which neighbours are close."""
        union = check_number("set_op_mix_ratio", self.set_op_mix_ratio, most=1)
        connectivity = check_number("local_connectivity", self.local_connectivity)
        if self.metric == "affinities" and not is_given(self.precomputed_knn):
            check_square(self._rows, "affinities")
            self.neighbor_recall_ = 1.0
            return Network.of_matrix(self._rows, run), np.arange(self.n_features_in_, dtype="u4")
        graph = self._neighbours(seed, run)
        self.neighbor_recall_ = graph.recall
        return Network.of_neighbours(graph.neighbours, connectivity, union, run), graph.order

    def _neighbours(self, seed: int, run: Run) -> Graph:
        X, rows = self._rows, self._rows.shape[0]
        asked = check_count("n_neighbors", self.n_neighbors, least=2) - 1
        recall = check_number("recall", self.recall, most=1, above=True)
        count = min(asked, rows - 1)
        if is_given(self.precomputed_knn):
            found = listed_neighbours(self.precomputed_knn, rows, count)
            graph = Graph(found, np.arange(rows, dtype=np.uint32), 1.0)
        else:
            if self.metric == "precomputed" and sparse.issparse(X):
                check_square(X)
                count = min(count, max(1, most_neighbours(X)))
            aim = Aim(count, recall, seed) if recall < 1 else None
            graph = self._search.index(X, aim, run).graph(count, run)
        if (count := graph.neighbours.indices.shape[1]) < asked:
            warnings.warn(
                f"n_neighbors is {asked + 1}, but there are only {count + 1} to use", stacklevel=4
            )
        return graph


# This must wrap scikit-learn's `set_output` wrapper, which would compute a lazy result at once.
UMAP.transform = lazy_for_dask(UMAP.transform)  # type: ignore[method-assign, assignment]


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasUMAP(GivesPandas, UMAP): ...  # type: ignore[misc, unused-ignore]

    class PolarsUMAP(GivesPolars, UMAP): ...  # type: ignore[misc]
