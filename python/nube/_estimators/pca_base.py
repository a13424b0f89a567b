"""What PCA and IncrementalPCA share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from .. import _nube
from .._input import all_or_nothing, check_choice
from .._runtime import Run
from .pca_count import check_request, solve_for
from .pca_density import Density
from .pca_readouts import ReadOuts
from .pca_rest import rest_from_moments
from .pca_spectrum import Sample, Spectrum

if TYPE_CHECKING:
    from .._nube import Moments, PcaOptions


class BasePCA(ReadOuts, Density):
    """A model with all its read-outs, which can be filled from moments without the rows."""

    n_components: int | float | str | None
    copy: bool
    verbose: int

    def _check_arguments(self) -> None:
        for name in ("copy", "whiten", "scale"):
            check_choice(name, getattr(self, name), (False, True))
        check_choice("rotation", self.rotation, (None, "varimax"))

    def _seed(self) -> int:
        return 0

    def _options(self, components: int, seed: int = 0) -> PcaOptions:
        return {
            "components": components,
            "scale": bool(self.scale),
            "solver": "auto",
            "tolerance": None,
            "seed": seed,
        }

    def _fit_moments(
        self, moments: Moments, dtype: DTypeLike = np.float64, rows: int | None = None
    ) -> None:
        """Fit to the rows that `moments` describe. Column names are the caller's to record.

        `dtype` is the rows' type, and `rows` their number if that is not their total weight.
        """
        self._check_arguments()
        weight, columns = moments[0], len(moments[1])
        sample = Sample(weight, round(weight) if rows is None else rows, np.dtype(dtype))
        request, seed = check_request(self.n_components, sample.rows, columns), self._seed()
        with all_or_nothing(self), Run(self.n_jobs, self.verbose) as run:

            def solve(count: int) -> Spectrum:
                found = _nube.pca_from_moments(moments, self._options(count, seed), run)
                return Spectrum(sample, bool(self.scale), *found)

            spectrum, count = solve_for(request, solve, min(sample.rows, columns), seed)
            kept = spectrum.leading(count)
            self._store(kept, rest_from_moments(kept, moments))
            self.n_features_in_, self.n_samples_ = columns, sample.rows
