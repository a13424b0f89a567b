"""From a table to clusters, a map and a report, with every decision on record."""

from typing import TYPE_CHECKING, Any, overload

from .._base.extras import needs_extra
from .._base.public import public

with needs_extra("cli"):
    from .exploration import Exploration
    from .options import Options
    from .pipeline import analyse

if TYPE_CHECKING:
    import polars as pl
    from typing_extensions import Unpack

    from .keywords import Keywords, Pandas, Source

__all__ = ["explore"]


@overload
def explore(
    table: "Source", *, verbose: int = ..., **options: "Unpack[Keywords]"
) -> "Exploration[pl.DataFrame]": ...
@overload
def explore(
    table: "Pandas", *, verbose: int = ..., **options: "Unpack[Keywords]"
) -> "Exploration[Pandas]": ...
@public("nube")
def explore(table: Any, *, verbose: int = False, **options: Any) -> Exploration[Any]:
    """Pick a table's measurements, clean and scale them, then cluster, score and map the rows.

    Each option is also a flag of `nube explore`: `header_row=3` is `--header-row 3` there.

    Parameters
    ----------
    table : path, pandas or polars DataFrame, or ndarray of shape (n_rows, n_columns)
        A path is a CSV, TSV, xlsx, Parquet or .npy file.
    truth : str, optional
        A column of known classes to score the clusters against. It is never a measurement.
    k : int, optional
        The number of clusters; by default `choose_k` decides.
    columns : list of str, optional
        Take exactly these for the measurements.
    include : list of str, optional
        Add these to the measurements that nube picks.
    describe : list of str, optional
        Let these describe the clusters without shaping them.
    exclude : list of str, optional
        Keep these out of the analysis, the report and the model. Only the rows still have them.
    show : list of str, optional
        Put these in the report whole, even identifiers and free text, which otherwise stay out.
    names : str, optional
        The column that names the rows, or "none". By default the table's own row names, if any.
    categories : {"auto", "all", "none"} or list of str, default="auto"
        Whether categories shape the clusters; "auto" uses them if they carry the table. Columns
        that are listed are used as categories, even if they hold numbers.
    transform : {"auto", "log", "none"} or list of str, default="auto"
        Which measurements are compared by their logarithms: the skewed amounts, all that are never
        negative, none, or those listed.
    max_column_gaps, max_row_gaps : float, default=0.5
        Leave out a column, or a row, with more than this share missing.
    min_variance : float, default=0
        Leave out a column whose variance, in its own unit, is no more than this.
    max_correlation : float, default=0.99
        Leave out one of two columns that are more closely correlated than this.
    fill : {"median", "mean"}, default="median"
        What fills the remaining gaps.
    keep_unusual : bool, default=False
        Let a few far rows shape the components and the clusters.
    scale : bool, default=True
        Give every column the same variance. Turn it off only if they share a unit.
    components : int, float, "parallel" or "kaiser", optional
        How many components to keep, below 1 what share of the variance, or one of `PCA`'s rules.
        By default all, up to 50; with categories or a rotation, those that beat chance.
    rotation : {"varimax"}, optional
        Turn the components into factors that each load on few columns.
    tsne : bool, default=True
        Make a t-SNE map.
    perplexity : float, optional
        t-SNE's; 30 by default, and less for tables of under 91 rows.
    rows : bool, default=True
        Put the rows in the report. Without them, it has only summaries and pictures.
    model_rows : bool, default=False
        Keep every row's scores, label and map position in the model, which then places new rows
        more finely. The measurements can be worked out from such a model.
    sheet : str, optional
        A workbook's sheet, by name or by position from 1.
    encoding, separator, decimal : str, optional
        A text file's encoding (UTF-8 by default), its separator, and its decimal mark.
    header_row : int, optional
        The row of a file, from 1, that holds the names; 0 if none does.
    missing : list of str, optional
        More spellings of a gap, such as "-999".
    keep_totals : bool, default=False
        Keep last rows that start with a word such as "Total".
    transpose : bool, default=False
        The samples are in columns, and the first column names the measurements.
    random_state : int, default=0
    n_jobs : int, optional
        Threads to use; all cores by default.
    verbose : bool, default=False
        Show the progress of long steps.

    Returns
    -------
    Exploration
        With `rows`, `scores`, `k`, `verdict`, `clusters`, `model`, `measurements`, `findings`,
        `warnings` and `write(folder)`. It prints its findings, and a notebook shows its report.
    """
    return Exploration(analyse(table, Options(**options), bool(verbose)), table)
