"""What `explore` returns."""

import html
import json
import math
import os
import textwrap
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._clusters.describe.description import Descriptions
from .._io.atomic import replacing
from .._io.files import save
from .cleaning import filled
from .model import ExploreModel
from .overwriting import OUTPUTS, check_folder, sealed
from .pipeline import Analysis
from .report import Findings, render
from .sharing import without_rows
from .skew import with_logarithms
from .table import write_csv

_Frame = TypeVar("_Frame")


class Exploration(Generic[_Frame]):
    """The result of `explore`. It prints its findings, and a notebook shows its report.

    Attributes
    ----------
    rows : DataFrame
        The input rows with "cluster", the component scores, the map position and "flag" added.
        It is pandas' if the table was, and otherwise polars'.
    k : int
        The number of clusters.
    verdict : {"groups", "slices", "unstable"}
        What `choose_k` makes of the table, whether or not k was given.
    clusters : Descriptions
        As from `describe_clusters`, by cluster number. Typical rows are positions in `rows`.
    unusual : ndarray of shape (n_rows_used,)
        Which rows of `measurements` were set aside while the clusters were found.
    scores : mapping of str to float
        As `nube.metrics.evaluate` names them, measured on the component scores.
    model : ExploreModel
        The fitted steps, which `nube.save` writes. Its `apply` places new rows. It holds no row,
        unless `model_rows` was set.
    findings : list of str
        The report's opening sentences.
    warnings : list of str
        What in the table needs a second look.
    """

    def __init__(self, analysis: Analysis, source: Any) -> None:
        self._analysis, self._source = analysis, source
        self._found = Findings(analysis)
        self.rows: _Frame = analysis.placement.beside_source(
            source, analysis.table, analysis.all_columns
        )
        self.k: int = analysis.k
        self.verdict: str = analysis.choice.verdict
        self.clusters: Descriptions = self._found.profile.descriptions
        self.unusual: NDArray[np.bool_] = analysis.unusual
        self.scores: Mapping[str, float] = MappingProxyType(analysis.scores)
        self.model: ExploreModel = (
            analysis.model if analysis.options.model_rows else without_rows(analysis)
        )
        self.findings: list[str] = [f"{self._found.headline}.", *self._found.sentences]
        self.warnings: list[str] = self._found.warnings

    @property
    def measurements(self) -> pl.DataFrame:
        """The rows and columns used, in their own units, with the numbers' gaps filled."""
        return filled(self._analysis.cleaned.observed, self._analysis.cleaned.fills)

    @property
    def prepared(self) -> pl.DataFrame:
        """What went into the components: `measurements`, after any logarithms."""
        return with_logarithms(self.measurements, self._analysis.cleaned.logarithms.shifts)

    def write(
        self, folder: str | os.PathLike[str], *, model_map: bool = True, overwrite: bool = False
    ) -> None:
        """Write report.html, rows.csv, scores.json and model.nube.

        Earlier results are replaced only once all four are complete.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        model_map : bool, default=True
            Keep in model.nube what it needs to place new rows on the map.
        overwrite : bool, default=False
            Also replace files of these names that nube did not write, or that have been changed.

        Raises
        ------
        FileExistsError
            If the folder has such a file. Nothing is written then.
        """
        page = self._report.encode()
        check_folder(Path(folder), self._source, overwrite)
        Path(folder).mkdir(parents=True, exist_ok=True)
        finite = {name: x if math.isfinite(x) else None for name, x in self.scores.items()}
        summary = {"k": self.k, "rows_used": self._analysis.cleaned.observed.height, **finite}
        with replacing(*(Path(folder, name) for name in OUTPUTS)) as (report, rows, scores, model):
            write_csv(self._analysis.placement.beside(self._analysis.all_columns), rows)
            scores.write_text(f"{json.dumps(summary, indent=2)}\n", encoding="utf-8")
            save(self.model if model_map else self.model.without_map(), model)
            report.write_bytes(sealed(page, rows, scores, model))

    def __repr__(self) -> str:
        return "\n".join([self._summary(), *(_wrapped("Check: ", w) for w in self.warnings)])

    def _summary(self) -> str:
        headline, *sentences = self.findings
        clusters = (cluster.in_words for cluster in self._found.clusters)
        notes = self._analysis.table.notes
        lines = [*(_wrapped("  ", line) for line in clusters), ""]
        lines += [_wrapped("- ", line) for line in (*sentences, *notes)]
        return "\n".join([headline, *lines])

    def _repr_html_(self) -> str:
        return (
            '<iframe title="nube report" style="width: 100%; height: 900px; border: 0" '
            'sandbox="allow-scripts allow-downloads" '
            f'srcdoc="{html.escape(self._report)}"></iframe>'
        )

    @cached_property
    def _report(self) -> str:
        return render(self._analysis, self._found)


def _wrapped(lead: str, text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=lead, subsequent_indent="    ", break_on_hyphens=False
    )
