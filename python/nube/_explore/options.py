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
        READING, v.TEXT._replace(metavar="MARK"),
        "The mark between a text file's cells, such as ; or the word tab. By default, a guess.")]
    decimal: An[str | None, Option(
        READING, v.DECIMAL, "The decimal mark, . or , which decides what a cell such as 1,234 is.")]
    header_row: An[Integer | None, Option(
        READING, v.whole(0), "The row, from 1, that has the columns' names; 0 if there are none.")]
    name_rows: An[Integer | None, Option(
        READING, v.whole(1), "How many header rows are joined to make each column's name.")]
    label_rows: An[Integer | None, Option(
        READING, v.whole(0), "How many rows of units or question wording lie under the names.")]
    missing: An[_Names, Option(
        READING, v.names()._replace(metavar="TEXT"),
        "More spellings of a missing value, in any column, such as -99,unknown.", [])]
    keep_totals: An[bool, Option(
        READING, v.SWITCH, "Keep rows that sum up others, such as a Total, as data.", False)]
    transpose: An[bool | None, Option(
        READING, v.SWITCH, "Swap rows and columns, for a file that has a sample in each column.",
        False)]


class Keywords(ReadKeywords, total=False):
    plan: An[str | os.PathLike[str] | None, Option(
        CLUSTERS, v.FILE, "Follow the plan.toml of an earlier run. Other options override it.",
        kept=False)]
    k: An[Integer | None, Option(
        CLUSTERS, v.whole(2), "The number of clusters. By default nube chooses it.",
        aliases=("-k",))]
    split: An[Integer | None, Option(
        ROWS, v.whole(1), "Find the clusters as usual, and then cluster this one's rows afresh.")]
    per: An[str | None, Option(
        ROWS, v.COLUMN,
        "Sum up a log into one row for each value of this column, such as customer.")]
    max_row_gaps: An[Number, Option(
        ROWS, v.SHARE, "A row with more than this share missing gets no cluster.", 0.5)]
    fill: An[str, Option(
        ROWS, v.one_of("similar", "median", "mean"),
        "Fill a missing cell from similar rows, or with its column's median or mean.", "similar")]
    keep_unusual: An[bool, Option(
        ROWS, v.SWITCH,
        "Let outliers shape the clusters. By default they only join one afterwards.", False)]

    columns: An[_Names, _lists(COLUMNS, "Cluster on these columns and no others.")]
    include: An[_Names, _lists(COLUMNS, "Cluster on these columns, besides those that nube picks.")]
    describe: An[_Names, _lists(
        COLUMNS, "Use these columns to describe the clusters, but not to find them.")]
    outcome: An[str | None, _lists(
        COLUMNS, "Do not cluster on this column, and give its rate or mean in each cluster.",
        v.COLUMN)]
    truth: An[str | None, _lists(
        COLUMNS, "Keep this column of known classes out, and score the clusters against it.",
        v.COLUMN)]
    text: An[str | bool | None, _lists(
        COLUMNS, "Find topics in this column of free text, which the report then holds; or none.",
        v.COLUMN_OR_NONE)]
    categories: An[_Names, _lists(
        COLUMNS, "Categorical columns to cluster on: auto (the default), all, none, or a list.",
        v.names("all"))]
    transform: An[_Names, _lists(
        COLUMNS, "Columns to take logarithms of: auto (the default), log (all), none, or a list.",
        v.names("log"))]
    max_column_gaps: An[Number, Option(
        COLUMNS, v.SHARE, "Do not cluster on a column with more than this share missing.", 0.5,
        kept=False)]
    min_variance: An[Number, _lists(
        COLUMNS, "Do not cluster on a column with no more variance than this.",
        v.number("a number of at least 0", lambda x: x >= 0))]
    max_correlation: An[Number, _lists(
        COLUMNS, "Of two columns that are more closely correlated than this, cluster on only one.",
        v.number("a number above 0 and at most 1", lambda x: 0 < x <= 1))]

    scale: An[bool, Option(
        ANALYSIS, v.SWITCH, "Standardise the columns. Turn it off if they share one unit.", True)]
    components: An[Number | str | None, Option(
        ANALYSIS, v.COMPONENTS,
        "The principal components to keep: a count, a share of the variance, parallel or kaiser.")]
    rotation: An[str | None, Option(
        ANALYSIS, v.one_of("varimax"),
        "varimax rotates the components into a questionnaire's factors.")]
    map: An[str, Option(
        ANALYSIS, v.one_of("tsne", "umap", "none"), "The kind of map: tsne, umap or none.", "tsne")]
    tsne: An[bool, Option(ANALYSIS, v.SWITCH, "Turn this off to skip the t-SNE map.", True)]
    perplexity: An[Number | None, Option(
        ANALYSIS, v.POSITIVE,
        "About how many neighbours t-SNE keeps close: 30, or fewer for under 91 rows.")]
    random_state: An[Integer, Option(
        ANALYSIS, v.whole(0), "The seed. The same one gives the same result.", 0,
        aliases=("--seed",))]
    n_jobs: An[Integer | None, Option(
        ANALYSIS, v.JOBS, "How many threads to use; all cores by default.", kept=False)]

    exclude: An[_Names, _lists(
        SHARING, "Keep these columns out of the report, plan and model. Only rows.csv has them.")]
    show: An[_Names, _lists(
        SHARING, "Put every cell of these columns in the report, even free text.")]
    names: An[str | bool | None, _lists(
        SHARING, "The column by which the report calls each row, or none.", v.COLUMN_OR_NONE)]
    rows: An[bool, Option(
        SHARING, v.SWITCH, "Turn this off for a report with summaries only, and no row's values.",
        True)]
    model_rows: An[bool, Option(
        SHARING, v.SWITCH, "Keep every row's scores in the model, which gives its values away.",
        False)]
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
