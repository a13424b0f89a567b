"""Tells nube's earlier results, which a run may replace, from files that it must leave alone."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import polars as pl

from ..._base.wording import listing
from ..._io.files import load
from ..model import ExploreModel
from ..options import option
from ..read.workbooks import Workbook

_SEALED = REPORT, ROWS, SCORES, MODEL = ("report.html", "rows.csv", "scores.json", "model.nube")
PLAN = "plan.toml"
OUTPUTS = (*_SEALED, PLAN)
# Enough to notice an edit. More would let the page's reader test guesses at what rows.csv holds.
_CHECKSUM_DIGITS = 4
_SEAL = re.compile(rb"\n<!-- nube's checksums: ([\w ]+) -->\n")
_FOOTER = b'<footer class="note">Made with nube '
_ADDED_COLUMNS = re.compile(
    r",(cluster(_\d+)?)(,(cluster_name|[PR]C\d+|(?:tsne|umap)_[xy])(_\d+)?)+,flag(_\d+)?$"
)
_BLOCK_BYTES = 1 << 24


def sealed(page: bytes, *others: Path) -> bytes:
    """Return the page with a last line by which a later run knows these files as its own."""
    checksums = [_checksum(page), *map(_checksum, others)]
    return page + b"\n<!-- nube's checksums: %b -->\n" % b" ".join(checksums)


def is_followed(folder: Path, plan: str | os.PathLike[str] | None) -> bool:
    """Say whether the folder's plan is the one that this run was given."""
    return _is_same(folder / PLAN, plan)


def check_folder(folder: Path, source: Any, plan: str | None, overwrite: bool) -> None:
    """Refuse a folder where `explore` would replace its input, or a file that it did not write."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"cannot write into {folder}: it is not a folder")
    for name in OUTPUTS:
        _check_replaceable(folder / name, source)
    if not overwrite and (names := _foreign_files(folder)):
        raise _refusal(f"{listing(names)} in {folder}", "explore")
    if not overwrite and (folder / PLAN).exists() and not is_followed(folder, plan):
        model = _explore_model(folder / MODEL)  # It holds the plan as it was written.
        if not model or (model.plan or "").encode() != (folder / PLAN).read_bytes():
            raise FileExistsError(
                f"will not replace {PLAN} in {folder}, which may hold your changes. Follow it "
                f"with {option('plan', str(folder / PLAN))}, write somewhere else, or pass "
                f"{option('overwrite', True)}."
            )


def check_placed_rows(output: Path, sources: list[Path], overwrite: bool) -> None:
    """Refuse a file for `apply`'s rows, unless it is new or holds an earlier `apply`'s."""
    for source in sources:
        _check_replaceable(output, source)
    if output.exists() and not overwrite:
        is_from_explore = output.name == ROWS and ROWS not in _foreign_files(output.parent)
        if is_from_explore or not _cluster_column(output):
            raise _refusal(str(output), "apply")


def check_comparison(output: Path, sources: list[Path], overwrite: bool) -> None:
    """Refuse a file for `compare`'s page, unless it is new or is an earlier one, unchanged."""
    for source in sources:
        _check_replaceable(output, source)
    if output.exists() and not overwrite:
        page = output.read_bytes()
        if not (seal := _SEAL.search(page)) or seal[1] != _checksum(page.replace(seal[0], b"")):
            raise _refusal(str(output), "compare")


def _refusal(files: str, command: str) -> FileExistsError:
    return FileExistsError(
        f"will not replace {files}: not written by nube {command}, or changed since. "
        f"Write somewhere else, or pass {option('overwrite', True)}."
    )


def _check_replaceable(output: Path, source: Any) -> None:
    if not output.exists():
        return
    if not output.is_file():
        raise FileExistsError(f"cannot write {output}: it exists and is not a file")
    if _is_same(output, source):
        raise ValueError(f"writing {output} would replace the input; write somewhere else")


def _is_same(path: Path, other: Any) -> bool:
    is_path = isinstance(other, str | os.PathLike) and os.path.exists(other)
    return is_path and path.exists() and path.samefile(other)


def _foreign_files(folder: Path) -> list[str]:
    """Return the outputs' names under which the folder has something else."""
    found = [name for name in _SEALED if (folder / name).is_file()]
    page = (folder / REPORT).read_bytes() if REPORT in found else b""
    if seal := _SEAL.search(page):
        contents = {REPORT: page.replace(seal[0], b"")}
        recorded = dict(zip(_SEALED, seal[1].split(), strict=False))
        return [x for x in found if _checksum(contents.get(x, folder / x)) != recorded.get(x)]
    # The page is often moved away to be mailed, and an older one has no checksums.
    rows_used = _rows_used(folder / SCORES)
    is_ours = {
        REPORT: lambda: _FOOTER in page,
        ROWS: lambda: rows_used is not None and _clustered_rows(folder / ROWS) == rows_used,
        SCORES: lambda: rows_used is not None,
        MODEL: lambda: _explore_model(folder / MODEL) is not None,
    }
    return [name for name in found if not is_ours[name]()]


def _checksum(content: bytes | Path) -> bytes:
    digest = hashlib.sha256(content if isinstance(content, bytes) else b"")
    if isinstance(content, Path):
        with content.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
    return digest.hexdigest()[:_CHECKSUM_DIGITS].encode()


def _rows_used(path: Path) -> int | None:
    try:
        scores = json.loads(path.read_bytes())
        return scores["rows_used"] if {"k", "squared_error"} <= scores.keys() else None
    except (OSError, ValueError, LookupError, AttributeError):
        return None


def _cluster_column(path: Path) -> str | None:
    """Return the clusters' column, if the file's header ends in the columns that nube adds."""
    try:
        added = _ADDED_COLUMNS.search(",".join(_header(path)))
    except (ValueError, pl.exceptions.PolarsError):
        return None
    return added[1] if added else None


def _header(path: Path) -> list[str]:
    if path.suffix.lower() in (".parquet", ".pq"):
        return pl.scan_parquet(path, glob=False).collect_schema().names()
    if path.suffix.lower() == ".xlsx":
        book = Workbook(path)
        return [*book.load("rows").head(1), []][0] if book.names == ["rows"] else []
    with path.open("rb") as file:
        return re.split("[,\t]", file.readline(_BLOCK_BYTES).decode().removesuffix("\n"))


def _clustered_rows(path: Path) -> int | None:
    if not (name := _cluster_column(path)):
        return None
    try:
        return pl.read_csv(path, columns=[name], infer_schema=False, glob=False)[name].count()
    except pl.exceptions.PolarsError:
        return None


def _explore_model(path: Path) -> ExploreModel | None:
    try:
        model = load(path)
    except (ValueError, FileNotFoundError):
        return None
    return model if isinstance(model, ExploreModel) else None
