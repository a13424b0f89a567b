"""From rows, or from their moments, to the components to keep and the variance that they leave."""

from dataclasses import dataclass
from typing import Any

from scipy import sparse

from ... import _kernels
from ..._base.rounding import without_rounding
from ..._base.runtime import Run
from ..._kernels import Doubles, Matrix, Moments, PcaOptions, Solver
from .count import check_request, solve_for
from .rest import Rest, rest_from_moments, rest_from_rows, rest_from_spectrum
from .spectrum import Sample, Spectrum

# Up to this many multiply-adds, every component is computed, which makes `spe_limit` exact.
_SMALL_WORK = 3e7
# Axes are dense, so past this many values a sparse table gets only those that are needed.
_SPARE_CELLS = 4_000_000


@dataclass(frozen=True)
class Request:
    """What a user asked for. `n_components` is checked here, against the table's shape."""

    n_components: Any
    scale: bool
    solver: Solver = "auto"
    tolerance: float | None = None
    seed: int = 0

    def options(self, components: int) -> PcaOptions:
        return PcaOptions(components, self.scale, self.solver, self.tolerance, self.seed)


def solve_rows(
    X: Matrix, weights: Doubles | None, request: Request, run: Run
) -> tuple[Spectrum, Rest]:
    (rows, columns), sample = X.shape, Sample.of(X, weights)
    wanted = check_request(request.n_components, sample.rows, columns)
    most = min(sample.rows, columns)
    small = most * (rows * columns + 10 * most**2) <= _SMALL_WORK
    find_all = small and request.solver != "iterative"

    def solve(count: int) -> Spectrum:
        found = _kernels.pca_fit(X, weights, request.options(most if find_all else count), run)
        return Spectrum.of(sample, request.scale, found)

    sparing = sparse.issparse(X) and most * columns > _SPARE_CELLS
    spectrum, count = solve_for(wanted, solve, most, request.seed, sparing=sparing)
    kept = spectrum.leading(count)
    if spectrum.count == most:
        return kept, rest_from_spectrum(spectrum, count)
    return kept, rest_from_rows(kept, X, weights, run)


def solve_moments(
    moments: Moments, sample: Sample, request: Request, run: Run
) -> tuple[Spectrum, Rest]:
    if request.scale:
        moments = without_rounding(moments, sample.dtype)
    columns = len(moments.means)
    wanted = check_request(request.n_components, sample.rows, columns)

    def solve(count: int) -> Spectrum:
        found = _kernels.pca_from_moments(moments, request.options(count), run)
        return Spectrum.of(sample, request.scale, found)

    spectrum, count = solve_for(wanted, solve, min(sample.rows, columns), request.seed)
    kept = spectrum.leading(count)
    return kept, rest_from_moments(kept, moments)
