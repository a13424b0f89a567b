"""Every option, declared once.

An entry here is a keyword of `explore` with its type and its docstring, a flag of the command line,
and, if it is `kept`, a key of plan.toml. The flags that list columns set keys of those columns.
"""

import os
import shlex
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Annotated as An
from typing import Any, NamedTuple, TypeAlias, TypedDict, get_type_hints

from .._base.types import Integer, Number
from . import values as v


class Section(Enum):
    """A part of plan.toml, and a panel of --help."""

    READING = "reading"
    ROWS = "rows"
    COLUMNS = "columns"
    ANALYSIS = "analysis"
    SHARING = "sharing"
    CLUSTERS = "clusters"


READING, ROWS, COLUMNS, ANALYSIS, SHARING, CLUSTERS = Section


class Option(NamedTuple):
    section: Section
    value: v.Value
    help: str
    default: Any = None  # None leaves the choice to nube.
    kept: bool = True
    aliases: tuple[str, ...] = ()


def _lists(section: Section, text: str, value: v.Value | None = None) -> Option:
    return Option(section, value or v.names(), text, kept=False)


_Names: TypeAlias = Iterable[str | Number] | Number | None


# fmt: off
class ReadKeywords(TypedDict, total=False):
    sheet: An[str | Integer | None, Option(
        READING, v.TEXT, "A workbook's sheet, by name or by position from 1.")]
    encoding: An[str | None, Option(
        READING, v.TEXT, "A text file's encoding, such as cp1252 or utf-16.", "utf-8")]
    separator: An[str | None, Option(
        READING, v.TEXT._replace(metavar="MARK"), "What separates a text file's cells, or tab.")]
    decimal: An[str | None, Option(
        READING, v.DECIMAL, "The mark before decimals, for cells such as 1,234.")]
    header_row: An[Integer | None, Option(
        READING, v.whole(0), "The row, from 1, in which the names start; 0 if there are none.")]
    name_rows: An[Integer | None, Option(
        READING, v.whole(1), "How many rows are joined to make the names.")]
    label_rows: An[Integer | None, Option(
        READING, v.whole(0), "How many rows of units or wording follow the names.")]
    missing: An[_Names, Option(
        READING, v.names()._replace(metavar="TEXT"), "More spellings of a gap, in any column.", [])]
    keep_totals: An[bool, Option(
        READING, v.SWITCH, "Keep the rows that sum up others, such as a Total.", False)]
    transpose: An[bool | None, Option(
        READING, v.SWITCH, "The samples are in columns, and the first column has names.", False)]


class Keywords(ReadKeywords, total=False):
    plan: An[str | os.PathLike[str] | None, Option(
        CLUSTERS, v.FILE, "A plan.toml to follow. Other options override it.", kept=False)]
    k: An[Integer | None, Option(
        CLUSTERS, v.whole(2), "The number of clusters.", aliases=("-k",))]
    split: An[Integer | None, Option(
        ROWS, v.whole(1), "Look inside this cluster of those that the other options give.")]
    per: An[str | None, Option(
        ROWS, v.COLUMN, "Turn a log into one row for each value of this column.")]
    max_row_gaps: An[Number, Option(
        ROWS, v.SHARE, "A row with more than this share missing gets no cluster.", 0.5)]
    fill: An[str, Option(
        ROWS, v.one_of("similar", "median", "mean"),
        "What fills a gap: similar rows, or the column's median or mean.", "similar")]
    keep_unusual: An[bool, Option(
        ROWS, v.SWITCH, "Let a few far rows shape the components and the clusters.", False)]

    columns: An[_Names, _lists(COLUMNS, "Cluster on exactly these.")]
    include: An[_Names, _lists(COLUMNS, "Cluster on these too.")]
    describe: An[_Names, _lists(COLUMNS, "Describe the clusters with these, but do not use them.")]
    outcome: An[str | None, _lists(
        COLUMNS, "Keep this out of the clustering, and give its rate or mean first.", v.COLUMN)]
    truth: An[str | None, _lists(COLUMNS, "Known classes to score against.", v.COLUMN)]
    text: An[str | bool | None, _lists(
        COLUMNS, "Find topics in this free text, and put it in the report; or none.",
        v.COLUMN_OR_NONE)]
    categories: An[_Names, _lists(
        COLUMNS, "Cluster on categories: auto, all, none, or these.", v.names("all"))]
    transform: An[_Names, _lists(
        COLUMNS, "Take logarithms: auto, log, none, or of these.", v.names("log"))]
    max_column_gaps: An[Number, Option(
        COLUMNS, v.SHARE, "A column with more than this share missing only describes.", 0.5, False)]
    min_variance: An[Number, _lists(
        COLUMNS, "A column with no more variance than this only describes.",
        v.number("a number of at least 0", lambda x: x >= 0))]
    max_correlation: An[Number, _lists(
        COLUMNS, "Of two columns that are more closely correlated, one only describes.",
        v.number("a number above 0 and at most 1", lambda x: 0 < x <= 1))]

    scale: An[bool, Option(
        ANALYSIS, v.SWITCH, "Give every column the same variance before it is weighted.", True)]
    components: An[Number | str | None, Option(
        ANALYSIS, v.COMPONENTS, "A count, a share of the variance, parallel or kaiser.")]
    rotation: An[str | None, Option(
        ANALYSIS, v.one_of("varimax"), "varimax turns the components into factors.")]
    map: An[str, Option(
        ANALYSIS, v.one_of("tsne", "umap", "none"), "The kind of map: tsne, umap or none.", "tsne")]
    tsne: An[bool, Option(ANALYSIS, v.SWITCH, "Make a t-SNE map.", True)]
    perplexity: An[Number | None, Option(
        ANALYSIS, v.POSITIVE, "t-SNE's; 30 unless the table has under 91 rows.")]
    random_state: An[Integer, Option(ANALYSIS, v.whole(0), "The seed.", 0, aliases=("--seed",))]
    n_jobs: An[Integer | None, Option(
        ANALYSIS, v.JOBS, "Threads to use; all cores by default.", kept=False)]

    exclude: An[_Names, _lists(SHARING, "Keep these out of everything but the rows.")]
    show: An[_Names, _lists(SHARING, "Put these in the report whole, even free text.")]
    names: An[str | bool | None, _lists(
        SHARING, "The column that names the rows, or none.", v.COLUMN_OR_NONE)]
    rows: An[bool, Option(
        SHARING, v.SWITCH, "Put the rows in the report, and not only summaries.", True)]
    model_rows: An[bool, Option(
        SHARING, v.SWITCH, "Keep every row's scores in the model, which gives them away.", False)]
# fmt: on


def declared(record: type) -> dict[str, Any]:
    """Return what each annotated field of a class is annotated with."""
    hints = get_type_hints(record, include_extras=True).items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}


READ_OPTIONS, OPTIONS = declared(ReadKeywords), declared(Keywords)


def checked(given: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """Return the options that were set, as plain data. None and an empty list set nothing."""
    if strange := given.keys() - known.keys():
        raise TypeError(f"got an unexpected keyword argument {min(strange)!r}")
    tidied = {
        name: known[name].value.check(option_name(name), value)
        for name, value in given.items()
        if value is not None
    }
    return {name: value for name, value in tidied.items() if value not in (None, [])}


def documented(docstring: str | None, known: Mapping[str, Option]) -> str:
    """Return a docstring with the options in place of its line `**options`."""
    before, _, after = (docstring or "").partition("**options\n")
    entries = (
        f"{name}{'' if each.default in (None, []) else f' : default={each.default!r}'}\n"
        f"    {each.help}\n"
        for name, each in known.items()
    )
    margin = before.rpartition("\n")[2]
    return before + textwrap.indent("".join(entries), margin).lstrip() + after


_FLAGS = ContextVar("flags", default=False)


@contextmanager
def as_flags() -> Iterator[None]:
    """Make messages name flags in place of keywords."""
    token = _FLAGS.set(True)
    try:
        yield
    finally:
        _FLAGS.reset(token)


def option(name: str, value: object = None) -> str:
    """Return `header_row=0` or `--header-row 0`; with no value, `header_row=` or `--header-row`."""
    if not _FLAGS.get():
        return f"{name}={'' if value is None else repr(value)}"
    flag = name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = shlex.quote(str(value))
    return f"--{flag}={text}" if text.startswith("-") else f"--{flag} {text}"


def option_name(name: str) -> str:
    """Return `header_row` or `--header-row`, to be the subject of a sentence."""
    return option(name).removesuffix("=")
