"""The types of what `explore` and `ExploreModel.apply` take. `options.py` has the defaults."""

import os
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, TypedDict, TypeVar

import polars as pl
from numpy.typing import NDArray

from .._base.types import Integer, Number


class _PandasFrame(Protocol):
    @property
    def iloc(self) -> Any: ...
    @property
    def columns(self) -> Any: ...


Pandas = TypeVar("Pandas", bound=_PandasFrame)
# The tables whose rows come back as a polars frame.
Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | NDArray[Any]
_Names: TypeAlias = Iterable[str | Number] | int | None


class ReadKeywords(TypedDict, total=False):
    sheet: str | Integer | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    header_row: Integer | None
    missing: _Names
    keep_totals: bool
    transpose: bool | None


class Keywords(ReadKeywords, total=False):
    truth: str | None
    k: Integer | None
    columns: _Names
    include: _Names
    describe: _Names
    exclude: _Names
    show: _Names
    names: str | bool | None
    categories: _Names
    transform: _Names
    max_column_gaps: Number
    max_row_gaps: Number
    min_variance: Number
    max_correlation: Number
    fill: str
    keep_unusual: bool
    scale: bool
    components: Number | str | None
    rotation: str | None
    tsne: bool
    perplexity: Number | None
    rows: bool
    model_rows: bool
    random_state: Integer
    n_jobs: Integer | None
