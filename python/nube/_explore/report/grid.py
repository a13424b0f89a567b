"""A table of the report, as text that is ready for the page."""

from dataclasses import dataclass, field


@dataclass
class Cell:
    text: str
    tint: float = 0  # From -1, which is purple, to 1, which is green.
    is_words: bool = False
    is_indented: bool = False  # It heads a category, under a row that has only the column's name.
    note: str = ""  # In small type, under a row's heading.


@dataclass
class Grid:
    """The first cell of each row is its heading."""

    headings: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    marked: list[int] = field(default_factory=list)
    clusters: int = 0  # How many of the columns, from the second on, stand for the clusters.
