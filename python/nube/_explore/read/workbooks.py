"""Reads a workbook's sheets, each in one load by calamine. Their cells keep their types."""

import io
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl
import python_calamine as calamine

from .cells import from_objects, spelled
from .extents import Merge, check_ods, check_xls, check_xlsb, checked_xlsx
from .table import check_bytes, check_size

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DAMAGE = (calamine.CalamineError, BadZipFile, ElementTree.ParseError, KeyError, zlib.error)
# The releases for Python 3.10 always load merged cells, and later ones want to be told.
_ASKS_ABOUT_MERGES = hasattr(calamine, "MergedCellsNotLoaded")


class Sheet:
    def __init__(self, rows: list[list[Any]], merges: list[Merge]) -> None:
        # A merged cell belongs to every row that it spans.
        for (top, left), (bottom, _) in merges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        self.rows = rows

    def head(self, rows: int) -> list[list[str]]:
        return [[*map(spelled, row)] for row in self.rows[:rows]]

    def body(self, skipped: int, width: int) -> pl.DataFrame:
        rows = self.rows[skipped:]
        columns = ([None if row[j] == "" else row[j] for row in rows] for j in range(width))
        return pl.DataFrame({str(j): from_objects(cells) for j, cells in enumerate(columns)})


class Workbook:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._ods_merges: dict[str, list[Merge]] | None = None
        with self._reading():
            if is_zipfile(path):
                self._check_archive()
            else:
                check_bytes(path.stat().st_size, path.name)
                check_xls(path.read_bytes())
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        self.names: list[str] = self._book.sheet_names
        self.shown = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]

    def load(self, name: str) -> Sheet:
        is_ods = self._ods_merges is not None
        asked: dict[str, Any] = {"load_merged_cells": not is_ods} if _ASKS_ABOUT_MERGES else {}
        with self._reading():
            sheet = (self._mended(name) or self._book).get_sheet_by_name(name, **asked)
            check_size(*(position + 1 for position in sheet.end or (0, 0)))
            merges = (self._ods_merges or {}).get(name) if is_ods else sheet.merged_cell_ranges
            return Sheet(sheet.to_python(skip_empty_area=False), merges or [])

    def _check_archive(self) -> None:
        with ZipFile(self._path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()), self._path.name)
            for member in archive.namelist():
                if member == "content.xml":
                    with archive.open(member) as content:
                        self._ods_merges = check_ods(content)
                elif re.search(r"worksheets/[^/]+\.bin$", member):
                    check_xlsb(archive.read(member))

    def _mended(self, name: str) -> calamine.CalamineWorkbook | None:
        """Check a sheet of an xlsx file, and return a copy of the book if its XML had to change."""
        if not is_zipfile(self._path):
            return None
        with ZipFile(self._path) as archive:
            members = {re.split(r"[/\\]", x.lower())[-1]: x for x in archive.namelist()}
            if "workbook.xml" not in members:
                return None
            index = archive.read(members["workbook.xml"])
            sheets = ElementTree.fromstring(index).iterfind(".//{*}sheet")
            entry = next(sheet for sheet in sheets if sheet.get("name") == name)
            link = next((value for key, value in entry.items() if key.endswith("}id")), None)
            links = ElementTree.fromstring(archive.read(members["workbook.xml.rels"]))
            target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
            ending = posixpath.normpath(target).lstrip("./").lower()
            paths = {x.lower().replace("\\", "/"): x for x in archive.namelist()}
            part = paths[next((path for path in paths if path.endswith(ending)), ending)]
            awaits = re.search(rb"""fullCalcOnLoad=["'](1|true)""", index) is not None
            if (mended := checked_xlsx(given := archive.read(part), name, awaits)) is given:
                return None
            with ZipFile(content := io.BytesIO(), "w") as copy:
                for member in archive.namelist():
                    if member == part or "worksheets" not in member:
                        copy.writestr(member, mended if member == part else archive.read(member))
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(content.getvalue()))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ValueError(f"cannot read {self._path.name} as a workbook: {error}") from error
