"""Finds how far a workbook's cells reach, before they are loaded.

calamine sets aside memory for the whole rectangle around a sheet's cells, so that one stray cell in
a small file can take gigabytes. Each format is therefore scanned for its cells' positions first.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, TypeAlias
from xml.etree import ElementTree

from xlsxwriter.utility import xl_rowcol_to_cell

from .table import check_size

_SMALL_AREA = 5_000_000
_MOST_AREA_PER_CELL = 50

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # Its first and last cells, from 0.


@dataclass
class Extent:
    """The filled cells that are furthest down and furthest across, as a row and a column."""

    lowest: tuple[int, int] = (0, 0)
    widest: tuple[int, int] = (0, 0)
    filled: int = 0

    def add(self, row: int, column: int, cells: int = 1) -> None:
        self.filled += cells
        if row > self.lowest[0]:
            self.lowest = row, column
        if column > self.widest[1]:
            self.widest = row, column

    def check(self, sheet: str) -> None:
        rows, columns = self.lowest[0] + 1, self.widest[1] + 1
        if rows * columns > max(_SMALL_AREA, _MOST_AREA_PER_CELL * self.filled):
            corners = dict.fromkeys(xl_rowcol_to_cell(*x) for x in (self.widest, self.lowest))
            raise ValueError(
                f"{sheet} reaches as far as {' and '.join(corners)}, and nearly all of that is "
                "empty. Delete the cells that are far from the table, or copy the table to a "
                "workbook of its own."
            )
        check_size(rows, columns)


def check_xls(content: bytes) -> None:
    """Go by each sheet's DIMENSIONS record. No cell takes under two bytes of the file."""
    for record in re.finditer(rb"\x00\x02\x0e\x00(.{12})\x00\x00", content, re.DOTALL):
        top, rows, left, columns = struct.unpack("<IIHH", record[1])
        if top < rows <= 65_536 and left < columns <= 256:
            corner = rows - 1, columns - 1
            Extent(corner, corner, len(content) // 2).check("a sheet")


def check_xlsb(sheet: bytes) -> None:
    """Walk the records: type 0 starts a row, and types 2 to 11 are cells with a value."""
    extent, row, stream = Extent(), 0, iter(sheet)
    while (kind := _varint(stream)) is not None:
        record = bytes(next(stream, 0) for _ in range(min(_varint(stream) or 0, len(sheet))))
        position = int.from_bytes(record[:4], "little")
        if kind == 0:
            row = position
        elif 2 <= kind <= 11:
            extent.add(row, position)
    extent.check("a sheet")


def _varint(stream: Iterator[int]) -> int | None:
    number = 0
    for place, byte in zip(range(4), stream, strict=False):
        number |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return number
    return None


def check_ods(content: IO[bytes]) -> dict[str, list[Merge]]:
    """Return each sheet's merged cells too, which calamine does not give for this format."""
    merges: dict[str, list[Merge]] = {}
    extent, spans, row = Extent(), list[Merge](), 0
    for _, element in ElementTree.iterparse(content):
        if element.tag.endswith("}table-row"):
            rows, column = int(_attribute(element, "number-rows-repeated", "1")), 0
            for cell in element:
                columns = int(_attribute(cell, "number-columns-repeated", "1"))
                if len(cell) or _attribute(cell, "value-type", ""):
                    extent.add(row + rows - 1, column + columns - 1, rows * columns)
                    if (height := int(_attribute(cell, "number-rows-spanned", "1"))) > 1:
                        spans.append(((row, column), (row + height - 1, column)))
                column += columns
            row += rows
            element.clear()
        elif element.tag.endswith("}table"):
            name = _attribute(element, "name", "")
            extent.check(f"sheet {name!r}")
            merges[name], extent, spans, row = spans, Extent(), [], 0
    return merges


def _attribute(element: ElementTree.Element, name: str, default: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), default)


_CELL = re.compile(rb"<((?:\w+:)?)c\b([^>]*)(?<!/)>(.+?)</\1c>", re.DOTALL)
_PLACE = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["']""")
_TYPE = re.compile(rb"""\bt=["'](\w+)["']""")
_VALUE = re.compile(rb"\bv>([^<]+)<")
_FORMULA = re.compile(rb"<(?:\w+:)?f\b")
_EXACT_DIGITS = 15


def checked_xlsx(sheet: bytes, name: str, awaits_calculation: bool) -> bytes:
    """Return a sheet's XML, in which the cells that calamine would lose have become text.

    Those are errors, whole numbers too long for a float, and formulas with no result. XlsxWriter
    gives every formula the result 0, and asks the spreadsheet to calculate them when it opens.
    """
    extent, has_results = Extent(), False
    edits: list[tuple[re.Match[bytes], bytes]] = []
    zeros = edits.copy()
    for cell in _CELL.finditer(sheet):
        if place := _PLACE.search(cell[2]):
            column = 0
            for letter in place[1].upper():
                column = 26 * column + letter - 64
            extent.add(int(place[2]) - 1, column - 1)
        kind = found[1] if (found := _TYPE.search(cell[2])) else b"n"
        value = found[1] if (found := _VALUE.search(cell[3])) else b""
        if kind == b"e" or (kind == b"n" and len(value) > _EXACT_DIGITS and value.isdigit()):
            edits.append((cell, value))
        elif kind == b"n" and _FORMULA.match(cell[3]):
            has_results |= value not in (b"", b"0")
            if value in (b"", b"0"):
                (zeros if value else edits).append((cell, b"#FORMULA!"))
    extent.check(f"sheet {name!r}")
    if awaits_calculation and not has_results:
        edits = sorted(edits + zeros, key=lambda edit: edit[0].start())
    pieces, done = list[bytes](), 0
    for cell, text in edits:
        tag, attributes = cell[1], _TYPE.sub(b"", cell[2])
        value = b"<%bv>%b</%bv>" % (tag, text, tag)
        pieces += (
            sheet[done : cell.start()],
            b'<%bc%b t="str">%b</%bc>' % (tag, attributes, value, tag),
        )
        done = cell.end()
    return b"".join([*pieces, sheet[done:]]) if edits else sheet
