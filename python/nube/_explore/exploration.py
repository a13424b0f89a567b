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

from .._describe.description import Descriptions
from .._storage import save
from .._storage.atomic import replacing
from .cleaning import filled
from .model import ExploreModel
from .pipeline import Analysis
from .report import Findings, render
from .skew import with_logarithms
from .table import write_csv

OUTPUTS = ("report.html", "rows.csv", "scores.json", "model.nube")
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
        The fitted steps, which `nube.save` writes. Its `apply` places new rows.
    findings : list of str
        The report's opening sentences.
    warnings : list of str
        What in the table needs a second look.
    """

    def __init__(self, analysis: Analysis, source: Any) -> None:
        self._analysis, self._source = analysis, source
        self._found = Findings(analysis)
        self.rows: _Frame = analysis.placement.beside_source(
            source, analysis.table, analysis.columns
        )
        self.k: int = analysis.k
        self.verdict: str = analysis.choice.verdict
        self.clusters: Descriptions = self._found.profile.descriptions
        self.unusual: NDArray[np.bool_] = analysis.unusual
        self.scores: Mapping[str, float] = MappingProxyType(analysis.scores)
        self.model: ExploreModel = analysis.model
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

    def write(self, folder: str | os.PathLike[str], *, model_map: bool = True) -> None:
        """Write report.html, rows.csv, scores.json and model.nube.

        Earlier files of these names are replaced only once all four are complete.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        model_map : bool, default=True
            Keep the training rows' component scores in model.nube. It needs them to place new
            rows on the map, and the measurements can be worked out from them.
        """
        check_folder(Path(folder), self._source)
        Path(folder).mkdir(parents=True, exist_ok=True)
        finite = {name: x if math.isfinite(x) else None for name, x in self.scores.items()}
        summary = {"k": self.k, "rows_used": self._analysis.cleaned.observed.height, **finite}
        with replacing(*(Path(folder, name) for name in OUTPUTS)) as (report, rows, scores, model):
            report.write_text(self._report, encoding="utf-8")
            write_csv(self._analysis.placement.beside(self._analysis.columns), rows)
            scores.write_text(f"{json.dumps(summary, indent=2)}\n", encoding="utf-8")
            save(self.model if model_map else self.model.without_map(), model)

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


def check_folder(folder: Path, source: Any) -> None:
    """Refuse a folder that is a file, or where an output would replace the input."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"cannot write into {folder}: it is not a folder")
    for name in OUTPUTS:
        check_not_input(folder / name, source)


def check_not_input(output: Path, source: Any) -> None:
    is_file = isinstance(source, str | os.PathLike) and os.path.exists(source)
    if is_file and output.exists() and output.samefile(source):
        raise ValueError(f"writing {output} would replace the input; write somewhere else")


def _wrapped(lead: str, text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=lead, subsequent_indent="    ", break_on_hyphens=False
    )
