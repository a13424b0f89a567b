"""`nube explore` and `nube apply`. They import their work late, so that --help is quick."""

import dataclasses
import io
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from .._kernels import __version__
from . import terminal

_MOST_WARNINGS = 10

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")


def _option(panel: str, text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **more)


def _number_or_rule(text: str) -> float | str:
    return text if text in ("parallel", "kaiser") else float(text)


File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A CSV, TSV, xlsx, Parquet or .npy file.")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that nube did not write.")
]

Sheet = Annotated[str | None, _option("Reading", "A workbook's sheet: name or number.", "NAME")]
Encoding = Annotated[str | None, _option("Reading", "If not UTF-8: cp1252, utf-16...", "NAME")]
Separator = Annotated[str | None, _option("Reading", "Between cells: , ; | or tab.", "MARK")]
Decimal = Annotated[str | None, _option("Reading", "Before decimals: . or ,", "MARK")]
HeaderRow = Annotated[int | None, _option("Reading", "The row of names; 0 for none.", "ROW")]
Missing = Annotated[list[str] | None, _option("Reading", "Another spelling of a gap.", "TEXT")]
KeepTotals = Annotated[
    bool, _option("Reading", "Keep a last row called Total, Mean...", None, "--keep-totals")
]
Transpose = Annotated[bool | None, _option("Reading", "The samples are in columns.")]

Columns = Annotated[list[str] | None, _option("Columns", "Measure exactly these.", "A,B")]
Include = Annotated[list[str] | None, _option("Columns", "Measure these too.", "A,B")]
Describe = Annotated[list[str] | None, _option("Columns", "Only describe with these.", "A,B")]
Categories = Annotated[
    list[str] | None, _option("Columns", "Cluster on categories: auto, all, none, or these.", "A,B")
]
Transform = Annotated[
    list[str] | None, _option("Columns", "Take logarithms: auto, log, none, or of these.", "A,B")
]

Exclude = Annotated[list[str] | None, _option("Sharing", "Keep these only in rows.csv.", "A,B")]
Show = Annotated[list[str] | None, _option("Sharing", "Put these on the page too.", "A,B")]
Names = Annotated[str | None, _option("Sharing", "What names the rows, or none.", "COLUMN")]
Rows = Annotated[bool, _option("Sharing", "Put the rows on the page, or only summaries.")]
ModelRows = Annotated[
    bool, _option("Sharing", "Keep every row's scores in the model.", None, "--model-rows")
]
ModelMap = Annotated[bool, _option("Sharing", "Let the model place new rows on the map.")]

ColumnGaps = Annotated[float, _option("Cleaning", "Drop columns emptier than this.", "SHARE")]
RowGaps = Annotated[float, _option("Cleaning", "Leave out rows emptier than this.", "SHARE")]
Variance = Annotated[float, _option("Cleaning", "Drop columns that vary no more.", "NUMBER")]
Correlation = Annotated[float, _option("Cleaning", "Drop one of a pair closer than this.", "R")]
Fill = Annotated[str, _option("Cleaning", "What fills gaps: median or mean.", "NAME")]
KeepUnusual = Annotated[
    bool, _option("Cleaning", "Let a few far rows shape the clusters.", None, "--keep-unusual")
]

Scale = Annotated[bool, _option("Analysis", "Give all columns the same variance.")]
Components = Annotated[
    str | None,
    _option("Analysis", "A count, a share of variance, or parallel.", "N", parser=_number_or_rule),
]
Rotation = Annotated[str | None, _option("Analysis", "varimax, for factors.", "NAME")]
Tsne = Annotated[bool, _option("Analysis", "Make a t-SNE map.")]
Perplexity = Annotated[float | None, _option("Analysis", "t-SNE's; usually 30.", "NUMBER")]
Seed = Annotated[int, _option("Analysis", "The seed.", "N", "--random-state", "--seed")]
Jobs = Annotated[int | None, _option("Analysis", "Threads; by default all cores.", "N")]


@app.callback(invoke_without_command=True)
def _nube(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find and show the structure of a table."""
    if version:
        terminal.show(f"nube {__version__}")
        raise typer.Exit


@app.command()
def explore(
    context: typer.Context,
    file: File,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")] = Path("results"),
    truth: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Known classes to score against.")
    ] = None,
    k: Annotated[
        int | None, typer.Option("--k", "-k", metavar="N", help="The number of clusters.")
    ] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    columns: Columns = None,
    include: Include = None,
    describe: Describe = None,
    categories: Categories = None,
    transform: Transform = None,
    exclude: Exclude = None,
    show: Show = None,
    names: Names = None,
    rows: Rows = True,
    model_rows: ModelRows = False,
    model_map: ModelMap = True,
    max_column_gaps: ColumnGaps = 0.5,
    max_row_gaps: RowGaps = 0.5,
    min_variance: Variance = 0.0,
    max_correlation: Correlation = 0.99,
    fill: Fill = "median",
    keep_unusual: KeepUnusual = False,
    scale: Scale = True,
    components: Components = None,
    rotation: Rotation = None,
    tsne: Tsne = True,
    perplexity: Perplexity = None,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    keep_totals: KeepTotals = False,
    transpose: Transpose = None,
) -> None:
    """Cluster and map a table's rows, and write a report."""
    from .. import _explore
    from .._explore.options import Options
    from .._explore.overwriting import OUTPUTS, check_folder
    from .._explore.spelling import as_flags

    context.with_resource(as_flags())
    check_folder(out, file, overwrite)
    result = _explore.explore(file, verbose=not quiet, **_fields_of(Options, context))
    with _tidy_termination():
        result.write(out, model_map=model_map, overwrite=overwrite)
    if not quiet:
        terminal.show(result._summary())
        terminal.show(f"\nWrote {', '.join(OUTPUTS)} in {out}")
        if model_rows:
            terminal.show("model.nube holds every row, as --model-rows asks.")
    _warn(result.warnings)


@app.command()
def apply(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.nube from explore.")],
    file: File,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    keep_totals: KeepTotals = False,
    transpose: Transpose = None,
) -> None:
    """Place new rows in a model's clusters and on its map, and write them as CSV."""
    from .._base.wording import count
    from .._explore.model import ExploreModel, place
    from .._explore.options import ReadOptions
    from .._explore.overwriting import check_placed_rows
    from .._explore.spelling import as_flags
    from .._explore.table import write_csv
    from .._io.atomic import replacing
    from .._io.files import load

    context.with_resource(as_flags())
    fitted = load(model)
    if not isinstance(fitted, ExploreModel):
        raise ValueError(f"{model} holds a {type(fitted).__name__}, not a model from nube explore")
    if out:
        check_placed_rows(out, [model, file], overwrite)
    applied = place(fitted, file, ReadOptions(**_fields_of(ReadOptions, context)), not quiet)
    rows = applied.placement.beside(applied.columns)
    if out:
        with _tidy_termination(), replacing(out) as (draft,):
            write_csv(rows, draft)
    else:
        # Written from Python, so that a reader that stops early, as `head` does, ends it quietly.
        text = io.BytesIO()
        write_csv(rows, text)
        text.seek(0)
        shutil.copyfileobj(text, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if not quiet:
        placed = f"Placed {applied.placement.used.sum():,} of {count(rows.height, 'row')}."
        terminal.tell("\n".join([*applied.table.notes, placed]))
    _warn(applied.warnings)


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, so that the drafts are removed."""
    if threading.current_thread() is not threading.main_thread():  # Only it can handle signals.
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _fields_of(options: Any, context: typer.Context) -> dict[str, Any]:
    return {field.name: context.params[field.name] for field in dataclasses.fields(options)}


def _warn(warnings: list[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        terminal.tell(f"warning: {warning}")
    if len(warnings) > _MOST_WARNINGS:
        terminal.tell(f"warning: and {len(warnings) - _MOST_WARNINGS:,} more like these")
