"""Properties of the parsers: any text gives a table or a ValueError, and numbers come back."""

import warnings

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from nube._explore.plan import ColumnPlan
from nube._explore.read.numbers import parse, read_numbers

PIECES = [*"10.,; -+()[]:'\"%$Kehm<²٣７\\#\t", "23", "456", "2020", "kg", "NA", "Total", "Agree"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=6)
ROWS = st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1, max_size=8)


def strictly(planned, table, **options):
    """Make any warning an error, but not those that Hypothesis gives while it draws."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return planned(table, **options)


def is_whole(found):
    """Every variable has a value, or a gap, for every row, and no number is infinite."""
    values = [np.array(x.values.to_list(), float) for x in found.variables.values() if x.is_numeric]
    lengths = {len(each.values) for each in found.variables.values()}
    return lengths == {found.table.cells.height} and not any(np.isinf(x).any() for x in values)


@given(cells=st.lists(CELLS, min_size=1, max_size=6), times=st.sampled_from([1, 7]))
def test_any_cells_give_a_column(planned, cells, times):
    try:
        table = {"x": cells * times, "y": np.arange(len(cells) * times) + 0.5}
        found = strictly(planned, table, show="x")
    except ValueError as error:
        assert type(error) is ValueError and ("two ways" in str(error) or "is left" in str(error))
    else:
        assert is_whole(found)


@given(rows=ROWS, separator=st.sampled_from(",;\t"), has_body=st.booleans())
def test_any_text_gives_a_table_or_says_why_not(planned, tmp_path, rows, separator, has_body):
    body = [[f"{n}.5", f"{n * n}", "x"] for n in range(9 * has_body)]
    text = "\n".join(separator.join(row) for row in rows + body)
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    try:
        found = strictly(planned, tmp_path / "t.csv")
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert is_whole(found) and found.table.cells.height <= len(text.splitlines())


@given(
    cents=st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    form=st.sampled_from(["{}", "{} €", "{}%", " {}* "]),
)
def test_a_number_in_any_style_is_read_back(cents, marks, form):
    style = str.maketrans(",.", marks)
    cells = pl.Series([form.format(f"{x / 100:,.2f}".translate(style)) for x in cents])
    amounts = parse(cells)
    column = ColumnPlan(unit=form.strip("{} *"))
    values, strays = read_numbers(amounts, column, amounts.proven_mark)
    assert (values.tolist(), len(strays)) == ([x / 100 for x in cents], 0)
