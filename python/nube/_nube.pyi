"""The extension, which `nube._kernels` exports."""

# ruff: noqa: F403, F405

from scipy import sparse

from ._kernels.arrays import Codes, Doubles, Floats, Integers, Labels, Matrix, Singles
from ._kernels.records import *
from ._kernels.records import RunSettings as Run

__version__: str

class NotFiniteError(ValueError):
    column: int
    is_nan: bool

def simd_levels() -> SimdLevels: ...
def default_threads() -> int: ...
def set_thread_limit(threads: int) -> None: ...
def check_finite(X: Matrix, run: Run) -> None: ...
def fingerprints(X: Matrix, run: Run) -> Codes:
    """Return a checksum of each row."""

def check_unchanged(X: Matrix, fingerprints: Codes, run: Run) -> None: ...
def column_statistics(X: Matrix, weights: Doubles | None, run: Run) -> ColumnStatistics:
    """Describe each column, skipping NaN and allowing infinity."""

def correlations(X: Matrix, run: Run) -> Doubles:
    """Pairwise-complete Pearson; NaN where a column is constant over the shared rows."""

def moments(X: Matrix, weights: Doubles | None, run: Run) -> Moments: ...
def merge_moments(first: Moments, second: Moments) -> Moments: ...
def pca_fit(X: Matrix, weights: Doubles | None, options: PcaOptions, run: Run) -> Decomposition: ...
def pca_from_moments(moments: Moments, options: PcaOptions, run: Run) -> Decomposition: ...
def project(X: Matrix, means: Doubles, axes: Doubles, run: Run) -> Floats:
    """Return `(X - means) @ axes.T`; the axes may carry scaling and whitening."""

def truncated_svd(X: Matrix, options: PcaOptions, run: Run) -> SingularAxes: ...
def project_uncentred(X: Matrix, axes: Floats, run: Run) -> Floats:
    """Return `X @ axes.T`."""

def reconstruct(scores: Matrix, means: Doubles, axes: Doubles, run: Run) -> Floats:
    """Return `scores @ axes + means`."""

def squared_residuals(
    X: Matrix, means: Doubles, scales: Doubles, axes: Doubles, run: Run
) -> Doubles:
    """Return what orthonormal `axes` (there may be none) leave of `(X - means) / scales`."""

def kmeans_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, run: Run
) -> Clustering: ...
def hierarchical_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, with_labels: bool, run: Run
) -> Clustering:
    """Only the options' clusters, cosine and seed count. Without labels, the inertia is NaN."""

def kmeans_plusplus(
    X: Matrix, weights: Doubles | None, clusters: int, trials: int | None, seed: int, run: Run
) -> Labels:
    """Return the rows that k-means++ picks."""

def kmeans_labels(X: Matrix, centres: Floats, cosine: bool, run: Run) -> Labels: ...
def kmeans_costs(X: Matrix, centres: Floats, cosine: bool, run: Run) -> Costs: ...
def kmeans_nearest(X: Matrix, centres: Floats, cosine: bool, count: int, run: Run) -> Nearest: ...
def kmeans_totals(
    X: Matrix, weights: Doubles | None, centres: Floats, cosine: bool, run: Run
) -> Totals: ...
def kmeans_distances(X: Matrix, centres: Floats, cosine: bool, run: Run) -> Floats: ...
def minibatch_fit(
    X: Matrix, weights: Doubles | None, options: KMeansOptions, schedule: Schedule, run: Run
) -> BatchFit: ...
def minibatch_step(
    X: Matrix,
    weights: Doubles | None,
    state: BatchState | None,
    options: KMeansOptions,
    schedule: Schedule,
    run: Run,
) -> BatchState: ...
def encode_labels(labels: Integers, run: Run) -> Encoding: ...
def contingency(first: Codes, second: Codes, run: Run) -> Cells: ...
def agreement(cells: Cells, expected: bool, run: Run) -> Agreement: ...
def dispersion(X: Matrix, codes: Codes, run: Run) -> Dispersion: ...
def davies_bouldin(X: Matrix, codes: Codes, run: Run) -> float:
    """Infinity if two clusters with any spread share their mean."""

def silhouettes(X: Matrix, codes: Codes, metric: str, run: Run) -> Doubles:
    """`metric` is euclidean, sqeuclidean, cosine, manhattan or precomputed (diagonal ignored)."""

def rank_penalty(X: Matrix, neighbours: Codes, metric: str, run: Run) -> int:
    """Sum, over each row's k listed neighbours, how far past k their rank in X is.

    `metric` is euclidean, cosine, manhattan or precomputed. Ties take their lowest rank.
    """

class Index:
    """Over X, which must not change. It is exact without an aim, and on a small table.

    `metric` is euclidean, cosine or manhattan. Among rows that tie, each query picks in a
    pseudo-random order of its own.
    """

    def __init__(self, X: Matrix, metric: str, aim: Aim | None, run: Run) -> None: ...
    @staticmethod
    def for_queries(X: Matrix, metric: str, aim: Aim, queries: Matrix, run: Run) -> Index:
        """The aim holds for these queries, however unlike X's rows they are."""
    @property
    def recall(self) -> float: ...
    def graph(self, count: int, run: Run) -> Graph:
        """Find each row's nearest other rows."""
    def query(self, X: Matrix, count: int, run: Run) -> Neighbours: ...
    def distances(self, X: Matrix, listed: Codes, run: Run) -> Doubles:
        """Measure from each row of X to its listed rows, in X's own units."""

def least_distances(X: Matrix, count: int, run: Run, *, first: int | None = None) -> Neighbours:
    """Read the neighbours off a matrix of distances, or a sparse graph of them.

    With `first`, the rows are a square matrix's from that row on, and its diagonal is ignored.
    """

class Network:
    """An undirected graph with weighted edges, and no loops."""

    @staticmethod
    def of_neighbours(found: Neighbours, connectivity: float, union: float, run: Run) -> Network:
        """UMAP's graph. Its `n_neighbors` counts the row itself, and `found` does not."""
    @staticmethod
    def of_matrix(X: Matrix, run: Run) -> Network:
        """Both directions are averaged, and all the weights multiplied by one power of two."""
    def edges(self) -> Edges: ...
    def merged(self, labels: Codes, run: Run) -> Network:
        """Return the graph with a node for each label. A partition keeps its modularity there."""
    def communities(self, start: Codes | None, options: LeidenOptions, run: Run) -> Codes:
        """Run the Leiden method. Communities are connected, and numbered from 0 in no order."""
    def modularity(self, labels: Codes, resolution: float, run: Run) -> float: ...
    def lay_out(self, order: Codes, start: Singles, options: UmapOptions, run: Run) -> Singles:
        """Return UMAP's positions. Neighbours should be close in `order`, for speed."""

def memberships(found: Neighbours, run: Run) -> Singles:
    """Return UMAP's weights on new rows' neighbours. A copy of a fitted row has that edge alone."""

def vote(weights: Matrix, labels: Codes, run: Run) -> Codes:
    """Return the label of the columns that hold most of each row's weight. The lowest wins ties."""

def umap_place(
    fitted: Singles, found: Neighbours, connectivity: float, options: UmapOptions, run: Run
) -> Singles:
    """Return the positions of new rows, given their neighbours among the fitted ones."""

class Optimiser:
    """Gradient descent on t-SNE's affinities."""

    @staticmethod
    def of_neighbours(
        graph: Graph, perplexities: list[float], options: TsneOptions, run: Run
    ) -> Optimiser:
        """The graph's arrays are overwritten."""
    @staticmethod
    def of_graph(weights: sparse.csr_array, options: TsneOptions, run: Run) -> Optimiser:
        """The weights must add up to the number of rows, and leave the diagonal empty."""
    def advance(self, state: TsneState, until: int, run: Run) -> Advance:
        """Go on to step `until`, or stop earlier if the map has converged."""
    def final_rate(self) -> float:
        """Return the learning rate after the early steps."""
    def divergence(self, positions: Singles, run: Run) -> float: ...

class Placer:
    """A fitted map, with the field that new rows feel on it."""

    def __init__(self, fitted: Singles, options: TsneOptions, run: Run) -> None: ...
    def place(self, neighbours: Neighbours, run: Run) -> Singles:
        """Return the positions of new rows, given their neighbours among the fitted ones."""

def tsne_repulsion(positions: Singles, dof: float, angle: float, run: Run) -> Repulsion: ...
def check_tsne_options(options: TsneOptions) -> None: ...
def tsne_default_steps(rows: int, options: TsneOptions) -> int: ...
