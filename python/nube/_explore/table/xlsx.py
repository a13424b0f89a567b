"""Streams an xlsx sheet's XML for what fastexcel does not tell.

fastexcel sets aside memory for the whole rectangle around a sheet's cells, and aborts the process
if there is not enough. It also reads errors as blanks, and rounds long whole numbers.
"""

import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from .table import check_size

_PLACE = re.compile(r"([A-Z]+)(\d+)")
_SMALL_AREA = 5_000_000
_MOST_AREA_PER_CELL = 50
_EXACT_DIGITS = 15


@dataclass
class Survey:
    filled: int = 0
    # The text of the cells that fastexcel loses, by column and then row, from 0.
    lost: dict[int, dict[int, str]] = field(default_factory=dict)


def hidden_sheets(path: Path) -> set[str]:
    with _opened(path) as book:
        sheets = _sheets(book).items()
        return {name for name, (_, state) in sheets if state != "visible"}


def survey_sheet(path: Path, name: str) -> Survey:
    """Look at every cell, and refuse a sheet that is too large or nearly all gaps."""
    survey, row_number = Survey(), 0
    lowest = widest = (0, "")  # How far down or across, and the cell that is there.
    with _opened(path) as book, book.open(_sheets(book)[name][0]) as sheet:
        for _, row in ElementTree.iterparse(sheet):
            if not row.tag.endswith("row"):
                continue
            row_number = int(row.get("r", row_number + 1))
            last = None
            for position, cell in enumerate(row):
                if len(cell):
                    survey.filled += 1
                    last = cell, position
                    if text := _lost_text(cell):
                        survey.lost.setdefault(_column(*last), {})[row_number - 1] = text
            if last:
                place = last[0].get("r", f"row {row_number}")
                lowest = max(lowest, (row_number, place))
                widest = max(widest, (_column(*last) + 1, place))
            row.clear()
    if lowest[0] * widest[0] > max(_SMALL_AREA, _MOST_AREA_PER_CELL * survey.filled):
        corners = " and ".join(dict.fromkeys([widest[1], lowest[1]]))
        raise ValueError(
            f"sheet {name!r} reaches as far as {corners}, and nearly all of that is empty. Delete "
            "the cells that are far from the table, or copy the table to a sheet of its own."
        )
    check_size(lowest[0], widest[0])
    return survey


def _lost_text(cell: ElementTree.Element) -> str | None:
    kind, value = cell.get("t", "n"), cell[-1].text or ""
    if kind == "e":
        return value
    if kind != "n":
        return None
    if cell[0].tag.endswith("f") and (len(cell) == 1 or not value):
        return f"={cell[0].text or ''}"  # A formula that no spreadsheet has worked out yet.
    return value if len(value) > _EXACT_DIGITS and value.isdecimal() else None


def _column(cell: ElementTree.Element, position: int) -> int:
    place = _PLACE.match(cell.get("r", "").upper())
    if not place:
        return position
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(place[1][::-1])) - 1


def _sheets(book: ZipFile) -> dict[str, tuple[str, str]]:
    """Return each sheet's file in the archive, and whether it is on show."""
    files = {name.lower().replace("\\", "/"): name for name in book.namelist()}

    def links(folder: str, part: str) -> list[tuple[ElementTree.Element, str]]:
        listed = book.read(files[posixpath.join(folder, "_rels", f"{part}.rels")])
        return [
            (
                link,
                posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"]))[1:].lower(),
            )
            for link in ElementTree.fromstring(listed)
        ]

    roots = links("", "") if "_rels/.rels" in files else []
    mains = (to for link, to in roots if link.get("Type", "").endswith("/officeDocument"))
    main = next(mains, "xl/workbook.xml")
    parts = {link.get("Id"): to for link, to in links(*posixpath.split(main))}
    sheets = {}
    for sheet in ElementTree.fromstring(book.read(files[main])).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        part = files.get(parts.get(link, ""), "")
        sheets[sheet.attrib["name"]] = part, sheet.get("state", "visible")
    return sheets


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as book:
            yield book
    except (BadZipFile, ElementTree.ParseError, KeyError, zlib.error) as error:
        raise ValueError(f"cannot read {path.name} as a workbook: {error}") from error
