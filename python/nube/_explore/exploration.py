"""`explore`, and what it returns."""

import html
import json
import math
import os
import textwrap
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._base.public import public
from .._clusters.describe.description import Descriptions
from .._io.atomic import replacing
from .._io.files import save
from .model import ExploreModel
from .options import OPTIONS, Keywords, checked, documented
from .output.overwriting import OUTPUTS, PLAN, check_folder, is_followed, sealed
from .output.writing import write_csv
from .pipeline import Analysis, analyse
from .plan import Plan
from .plan_file import read_plan
from .read.frames import Pandas, Source
from .report import render
from .report.cautions import warnings_of
from .report.findings import Findings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Frame = TypeVar("_Frame")


@overload
def explore(
    table: Source, *, verbose: int = ..., **options: "Unpack[Keywords]"
) -> "Exploration[pl.DataFrame]": ...
@overload
def explore(
    table: Pandas, *, verbose: int = ..., **options: "Unpack[Keywords]"
) -> "Exploration[Pandas]": ...
@public("nube")
def explore(table: Any, *, verbose: int = False, **options: Any) -> "Exploration[Any]":
    """Pick a table's measurements, clean and scale them, then cluster, score and map the rows.

    Each option is also a flag of `nube explore`: `header_row=3` is `--header-row 3` there. What
    no option sets is decided from the table, and the result's `plan` records it.

    Parameters
    ----------
    table : path, pandas or polars DataFrame, or ndarray of shape (n_rows, n_columns)
        A path is a CSV, TSV, workbook, Parquet or .npy file.
    verbose : bool, default=False
        Show the progress of long steps.
    **options

    Returns
    -------
    Exploration
        With `rows`, `scores`, `k`, `verdict`, `clusters`, `plan`, `model`, `findings`, `warnings`
        and `write(folder)`. It prints its findings, and a notebook shows its report.
    """
    asked = checked(options, OPTIONS)
    plan = read_plan(asked["plan"]) if "plan" in asked else Plan()
    plan.override(asked)
    return Exploration(analyse(table, plan, bool(verbose)), table)


explore.__doc__ = documented(explore.__doc__, OPTIONS)


class Exploration(Generic[_Frame]):
    """The result of `explore`. It prints its findings, and a notebook shows its report.

    Attributes
    ----------
    rows : DataFrame
        The input rows with "cluster", the component scores, the map position and "flag" added, and
        "cluster_name" for topics or if the plan names any. It is pandas' if the table was, and
        else polars'.
    k : int
        The number of clusters.
    verdict : {"groups", "slices", "unstable"}
        What the table is, as in `choose_k`, whether or not k was given.
    clusters : Descriptions
        As from `describe_clusters`, by cluster number. Typical rows are positions in `rows`.
    outcomes : list of named tuples
        With `outcome`, each cluster's `value`, and the `low` and `high` ends of its 95% interval.
    unusual : ndarray of shape (n_rows_used,)
        Which rows of `measurements` were set aside while the clusters were found.
    scores : mapping of str to float
        As `nube.metrics.evaluate` names them, measured on the component scores.
    plan : str
        The text of plan.toml, which `explore` takes as its `plan`.
    model : ExploreModel
        The fitted steps, which `nube.save` writes. Its `apply` places new rows. It holds no row,
        unless `model_rows` was set.
    findings : list of str
        The report's headline, and its sentences on how the clusters were found.
    warnings : list of str
        What in the table needs a second look.
    """

    def __init__(self, analysis: Analysis, source: Any) -> None:
        self._analysis, self._source = analysis, source
        self._found = found = Findings(analysis, analysis.profile, analysis.scores)
        self.rows: _Frame = analysis.placement.beside(source, analysis.plan["transpose"])
        self.k: int = analysis.profile.k
        self.verdict: str = analysis.verdict
        self.clusters = Descriptions([x.described for x in found.cards], analysis.profile.table)
        self.outcomes = [card.outcome for card in found.cards if card.outcome]
        self.unusual: NDArray[np.bool_] = analysis.profile.level.unusual
        self.scores: Mapping[str, float] = MappingProxyType(analysis.scores)
        self.model: ExploreModel = analysis.model
        self.plan: str = analysis.model.plan or ""
        self.findings: list[str] = [f"{found.headline}.", *found.sentences]
        self.warnings: list[str] = warnings_of(analysis)

    @property
    def measurements(self) -> pl.DataFrame:
        """The rows and columns used, in their own units, with their gaps filled."""
        return self._analysis.prepared.measurements

    @property
    def prepared(self) -> pl.DataFrame:
        """`measurements` after any logarithms and weights, as the model's `pca` takes them."""
        return self._analysis.prepared.comparable

    def write(
        self, folder: str | os.PathLike[str], *, model_map: bool = True, overwrite: bool = False
    ) -> None:
        """Write report.html, rows.csv, scores.json, model.nube and plan.toml.

        Earlier results are replaced only once all the files are complete.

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
        page, folder, asked = self._report.encode(), Path(folder), self._analysis.plan.asked
        check_folder(folder, self._source, asked.get("plan"), overwrite)
        folder.mkdir(parents=True, exist_ok=True)
        finite = {name: x if math.isfinite(x) else None for name, x in self.scores.items()}
        summary = {"k": self.k, "rows_used": self._analysis.prepared.observed.height, **finite}
        # A plan that was followed to the letter stays as its author left it.
        is_kept = is_followed(folder, asked.get("plan")) and asked.keys() <= {"plan", "n_jobs"}
        paths = (folder / name for name in OUTPUTS if not (is_kept and name == PLAN))
        with replacing(*paths) as (report, rows, scores, model, *plans):
            write_csv(self._analysis.placement.rows(), rows)
            scores.write_text(f"{json.dumps(summary, indent=2)}\n", encoding="utf-8")
            save(self.model if model_map else self.model.without_map(), model)
            report.write_bytes(sealed(page, rows, scores, model))
            for plan in plans:
                plan.write_bytes(self.plan.encode())

    def __repr__(self) -> str:
        return "\n".join([self._summary(), *(wrapped("Check: ", w) for w in self.warnings)])

    def _summary(self) -> str:
        headline, *sentences = self.findings
        cards = (wrapped("  ", card.in_words) for card in self._found.cards)
        remarks = (wrapped("- ", line) for line in (*sentences, *self._analysis.table.notes))
        return "\n".join([headline, *cards, "", *remarks])

    def _repr_html_(self) -> str:
        return (
            '<iframe title="nube report" style="width: 100%; height: 900px; border: 0" '
            'sandbox="allow-scripts allow-downloads" '
            f'srcdoc="{html.escape(self._report)}"></iframe>'
        )

    @cached_property
    def _report(self) -> str:
        return render(self._analysis, self._found)


def wrapped(lead: str, text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=lead, subsequent_indent="    ", break_on_hyphens=False
    )
