"""`nube explore`, `apply` and `compare`. They import their work late, so that --help is quick."""

import io
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import _explore
from .._base.extras import needs_extra
from .._base.wording import count
from .._explore.options import OPTIONS, READ_OPTIONS, as_flags
from .._kernels import __version__
from . import terminal
from .flags import with_flags

_MOST_WARNINGS = 10

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")

_TABLE = "A CSV, TSV, workbook, Parquet or .npy file."
File = Annotated[Path, typer.Argument(metavar="FILE", help=_TABLE)]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model.nube from explore.")]
# An empty metavar keeps --help from suggesting that a switch takes a value.
_switch = partial(typer.Option, metavar="")
Quiet = Annotated[bool, _switch("--quiet", "-q", help="Print only warnings and errors.")]
Overwrite = Annotated[bool, _switch("--overwrite", help="Replace files that nube did not write.")]


@app.callback(invoke_without_command=True)
def _nube(
    context: typer.Context,
    version: Annotated[bool, _switch("--version", help="Print the version.")] = False,
) -> None:
    """Find and show the structure of a table."""
    if version:
        terminal.show(f"nube {__version__}")
        raise typer.Exit
    context.with_resource(as_flags())
    context.with_resource(needs_extra("cli"))


@app.command()
@with_flags(OPTIONS)
def explore(
    file: File,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")] = Path("results"),
    model_map: Annotated[bool, _switch(help="Let the model place new rows on the map.")] = True,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Cluster and map a table's rows, and write a report and the plan that it followed."""
    from .._explore.output.overwriting import OUTPUTS, check_folder

    check_folder(out, file, options["plan"], overwrite)
    result = _explore.explore(file, verbose=not quiet, **options)
    with _tidy_termination():
        result.write(out, model_map=model_map, overwrite=overwrite)
    if not quiet:
        terminal.show(result._summary())
        terminal.show(f"\nThe results are in {out}: {', '.join(OUTPUTS)}")
        if hasattr(result.model.kmeans, "labels_"):
            terminal.show("model.nube holds every row, as --model-rows asks.")
    _warn(result.warnings)


@app.command()
@with_flags(READ_OPTIONS)
def apply(
    model: Model,
    file: File,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet to write.")
    ] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Place new rows in a model's clusters and on its map. They go to standard output as CSV."""
    from .._explore.model import place
    from .._explore.output.overwriting import check_placed_rows
    from .._explore.output.writing import TYPED_FORMATS, check_format, write_csv, write_rows
    from .._io.atomic import replacing

    fitted, suffix = _load(model), out.suffix.lower() if out else ""
    if out:
        check_format(out)
        check_placed_rows(out, [model, file], overwrite)
    placement, _ = place(fitted, file, options, not quiet)
    rows = placement.rows(typed=suffix in TYPED_FORMATS)
    if out:
        with _tidy_termination(), replacing(out) as (draft,):
            write_rows(rows, draft, suffix)
    else:
        # Written from Python, so that a reader that stops early, as `head` does, ends it quietly.
        write_csv(rows, text := io.BytesIO())
        text.seek(0)
        shutil.copyfileobj(text, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if not quiet:
        placed = f"Placed {placement.used.sum():,} of {count(rows.height, 'row')}."
        terminal.tell("\n".join([*placement.table.notes, placed]))
    _warn([caution.text for caution in placement.table.cautions])


@app.command()
@with_flags(READ_OPTIONS)
def compare(
    model: Model,
    old: Annotated[Path, typer.Argument(metavar="OLD", help=_TABLE)],
    new: Annotated[
        Path, typer.Argument(metavar="NEW", help="A later table with the same columns.")
    ],
    names: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="An ID by which to follow each row.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path(
        "comparison.html"
    ),
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Show how a model's clusters changed between two tables, as text and as a page."""
    from .._explore.comparison import compare
    from .._explore.output.overwriting import check_comparison, sealed
    from .._explore.report.changes import Changes
    from .._io.atomic import replacing

    fitted = _load(model)
    check_comparison(out, [model, old, new], overwrite)
    comparison = compare(fitted, old, new, names, options)
    changes = Changes(comparison)
    with _tidy_termination(), replacing(out) as (draft,):
        draft.write_bytes(sealed(changes.page().encode()))
    if not quiet:
        terminal.show(f"{changes.text()}\n\nThe page is {out}")
    _warn(comparison.warnings)


def _load(path: Path) -> Any:
    from .._explore.model import ExploreModel
    from .._io.files import load

    if not isinstance(model := load(path), ExploreModel):
        raise ValueError(f"{path} holds a {type(model).__name__}, not a model from nube explore")
    return model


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


def _warn(warnings: list[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        terminal.tell(f"warning: {warning}")
    if len(warnings) > _MOST_WARNINGS:
        terminal.tell(f"warning: and {len(warnings) - _MOST_WARNINGS:,} more like these")
