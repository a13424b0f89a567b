"""A column of vectors is the table of its rows."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nube import PCA, TSNE, HierarchicalKMeans, IncrementalPCA, KMeans, MiniBatchKMeans, metrics
from nube._data.matrix import as_matrix
from nube.selection import VarianceFilter

pytestmark = pytest.mark.filterwarnings("error")


def table(dtype=np.float32, rows=60, columns=5):
    return np.random.default_rng(0).uniform(0, 100, (rows, columns)).astype(dtype)


def fixed(X):
    return pa.FixedSizeListArray.from_arrays(pa.array(X.ravel()), X.shape[1])


def lists(X, kind=pa.ListArray):
    return kind.from_arrays(np.arange(0, X.size + 1, X.shape[1]), pa.array(X.ravel()))


def tensor(X):
    kind = pa.fixed_shape_tensor(pa.from_numpy_dtype(X.dtype), X.shape[1:])
    return pa.ExtensionArray.from_storage(kind, fixed(X.reshape(len(X), -1)))


def in_pandas(array):
    return pd.Series(pd.arrays.ArrowExtensionArray(array))


IN_PLACE = {
    "fixed": fixed,
    "list": lists,
    "large list": lambda X: lists(X, pa.LargeListArray),
    "tensor": tensor,
    "chunk": lambda X: pa.chunked_array([lists(X)[:0], lists(X)]),
    "table": lambda X: pa.table({"v": tensor(X)}),
    "batch": lambda X: pa.record_batch([fixed(X)], names=["v"]),
    "pandas fixed": lambda X: in_pandas(fixed(X)),
    "pandas list": lambda X: in_pandas(lists(X)).to_frame("v"),
    "pandas views": lambda X: pd.Series(list(X)),
    "pandas frame": lambda X: pd.DataFrame({"v": list(X)}),
    "objects": lambda X: pd.Series(list(X)).to_numpy(),
    "polars array": pl.Series,
    "polars list": lambda X: pl.Series(X).arr.to_list(),
    "polars frame": lambda X: pl.DataFrame({"v": X}),
}
COPIED = {
    "chunks": lambda X: pa.chunked_array([fixed(X)[:7], fixed(X[7:].copy())]),
    "list chunks": lambda X: pa.chunked_array([lists(X)[:7], lists(X)[7:]]),
    "polars chunks": lambda X: pl.concat([pl.Series(X[:7]), pl.Series(X[7:])], rechunk=False),
    "pandas arrays": lambda X: pd.Series([row.copy() for row in X]),
}
COLUMNS = IN_PLACE | COPIED


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1"])
@pytest.mark.parametrize("rows", [slice(None), slice(3, 50)], ids=["whole", "sliced"])
def test_the_type_is_kept_and_the_memory_shared(kind, dtype, rows):
    X = table(dtype)
    found = as_matrix(COLUMNS[kind](X)[rows], narrow=True)
    assert_array_equal(found, X[rows], strict=True)
    assert np.shares_memory(found, X) == (kind in IN_PLACE)


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "i8"])
def test_estimators_and_metrics_give_what_the_array_gives(kind, dtype):
    X = table(dtype)
    column, labels = COLUMNS[kind](X), np.arange(60) % 3
    for make in (
        lambda: KMeans(3, random_state=0),
        lambda: MiniBatchKMeans(3, random_state=0),
        lambda: HierarchicalKMeans(3, random_state=0),
        lambda: PCA(2),
        lambda: IncrementalPCA(2),
        lambda: TSNE(perplexity=5, max_iter=2, random_state=0),
        VarianceFilter,
    ):
        model = make().fit(column)
        assert model.n_features_in_ == 5
        assert not hasattr(model, "feature_names_in_")
        assert_array_equal(model.transform(column), make().fit(X).transform(X), strict=True)
    assert metrics.evaluate(column, labels) == metrics.evaluate(X, labels)
    assert metrics.trustworthiness(column, column) == 1


@pytest.mark.parametrize("order", [[0, 1, 3], [5, 3, 1], [2, 2, 2], [4]])
def test_pandas_rows_may_be_picked_in_any_order(order):
    X = table()
    for source in (X, np.asfortranarray(X)):
        assert_array_equal(as_matrix(pd.Series(list(source))[order]), X[order], strict=True)


def test_python_lists_and_mixed_types_are_float64():
    for rows in ([[1, 2], (3, 4.5)], [np.array([1, 2], "i1"), np.array([3, 4.5])]):
        assert_array_equal(as_matrix(pd.Series(rows)), np.array([[1, 2], [3, 4.5]]), strict=True)


def test_polars_reads_a_tensor():
    assert_array_equal(as_matrix(pl.from_arrow(pa.table({"v": tensor(table())}))), table())


def in_chunks(rows, kind):
    return pa.chunked_array([rows[:2], rows[2:]], kind)


ANY_LENGTH = [
    pd.Series,
    lambda rows: pd.DataFrame({"v": rows}),
    pl.Series,
    lambda rows: pa.array([None, *rows])[1:],
    lambda rows: in_chunks(rows, pa.large_list(pa.float32())),
    lambda rows: in_pandas(pa.array(rows)),
]
ONE_LENGTH = [
    lambda rows: pl.Series(rows, dtype=pl.Array(pl.Float32, 2)),
    lambda rows: pa.table({"v": in_chunks(rows, pa.list_(pa.float32(), 2))}),
]


@pytest.mark.parametrize("make", ANY_LENGTH)
@pytest.mark.parametrize("odd", [[], [1.0], [1.0, 2.0, 3.0]])
def test_a_ragged_row_is_named(make, odd):
    with pytest.raises(ValueError, match=f"row 3 has {len(odd)} elements and row 0 has 2"):
        PCA().fit(make([[1.0, 2.0]] * 3 + [odd]))


@pytest.mark.parametrize("make", ANY_LENGTH + ONE_LENGTH)
@pytest.mark.parametrize("row", [0, 3])
def test_a_null_is_named(make, row):
    for odd, message in [
        (None, f"row {row} of X is (null|None), not a vector"),
        ([1.0, None], f"at row {row}, column 1"),
        ([1.0, np.nan], f"NaN at row {row}, column 1\\."),
    ]:
        column = make([odd if each == row else [1.0, 2.0] for each in range(5)])
        with pytest.raises(ValueError, match=message):
            PCA().fit(column)
        with pytest.raises(ValueError, match=message):
            metrics.silhouette_score(column, [0, 0, 1, 1, 1])


def test_a_masked_element_is_missing():
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        PCA().fit(pd.Series(list(np.ma.masked_equal([[1, 2], [3, 4]], 3))))


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("row", "message"),
    [([], "0 feature"), (["a", "b"], "string"), ([[1, 2], [3, 4]], "dim 3|sequence")],
)
def test_what_is_no_vector_of_numbers_is_refused(make, row, message):
    with pytest.raises(ValueError, match=message):
        PCA().fit(make([row] * 4))


def test_no_rows_and_the_wrong_width_are_refused():
    with pytest.raises(ValueError, match="X has no rows"):
        PCA().fit(fixed(table())[:0])
    with pytest.raises(ValueError, match="X has 4 features, but PCA is expecting 5"):
        PCA().fit(table()).transform(pl.DataFrame({"v": table(columns=4)}))


def test_an_ordinary_column_keeps_its_meaning():
    for cells in ([1, 2.5], ["1", "2.5"], [np.array(1), np.array(2.5)], [[1], [2.5]]):
        model = KMeans(1).fit(pd.DataFrame({"v": pd.Series(cells, dtype=object)}))
        assert model.cluster_centers_.tolist() == [[1.75]]
        assert model.feature_names_in_.tolist() == ["v"]


def test_an_arrow_table_names_its_columns_in_errors():
    with pytest.raises(ValueError, match=r"row 1, column 1 \('b'\)"):
        metrics.squared_error(pa.table({"a": [1.0, 2.0], "b": [1.0, np.nan]}), [0, 1])
    with pytest.raises(ValueError, match="column 'b' of X is not numeric"):
        PCA().fit(pa.table({"a": [1.0, 2.0], "b": ["x", "y"]}))


def test_pandas_output_keeps_the_index():
    column = pd.DataFrame({"v": list(table())}, index=np.arange(60)[::-1])
    for model in (PCA(2), VarianceFilter()):
        assert model.set_output(transform="pandas").fit_transform(column).index.equals(column.index)


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 15, reason="its Parquet has no float16")
@pytest.mark.parametrize("read", [pq.read_table, pd.read_parquet, pl.read_parquet])
def test_a_parquet_file_of_float16_is_not_copied(read, tmp_path):
    X = table(np.float16, 20_000, 100)
    pq.write_table(pa.table({"v": fixed(X)}), tmp_path / "vectors.parquet")
    frame, expected = read(tmp_path / "vectors.parquet"), PCA(2).fit(X).components_
    assert np.shares_memory(as_matrix(frame, narrow=True), as_matrix(frame, narrow=True))
    tracemalloc.start()
    found = PCA(2).fit(frame).components_
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_allclose(found, expected)


def test_no_frame_library_is_needed():
    script = (
        "import sys; sys.modules.update(polars=None, pyarrow=None, pandas=None)\n"
        "import numpy as np; from nube._data.vectors import as_table, vector_column\n"
        "print(as_table(vector_column(np.fromiter([[1, 2], [3, 4]], object))).tolist())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[[1, 2], [3, 4]]"


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 17, reason="this Arrow cannot read them")
@pytest.mark.parametrize("kind", ["ListViewArray", "LargeListViewArray"])
@pytest.mark.parametrize("holder", [lambda x: x, lambda x: pa.chunked_array([x, x[:0]]), in_pandas])
def test_list_views_may_overlap_and_be_in_any_order(kind, holder):
    def views(starts, sizes=(3, 3, 3, 3), values=range(9), **options):
        values = pa.array(values, pa.float32())
        return getattr(pa, kind).from_arrays(starts, list(sizes), values, **options)

    starts = [6, 0, 1, 0]
    expected = np.add.outer(starts, range(3)).astype(np.float32)
    assert_array_equal(as_matrix(holder(views(starts))), expected, strict=True)
    assert_array_equal(as_matrix(holder(views(starts)[1:3])), expected[1:3])
    for column, message in [
        (views(starts, mask=pa.array([False, False, True, False])), "row 2 of X is null"),
        (views(starts, values=[0, 1, 2, None, 4, 5, 6, 7, 8]), "null at row 2, column 2"),
        (views(starts, sizes=[3, 2, 3, 3]), "row 1 has 2 elements"),
    ]:
        with pytest.raises(ValueError, match=message):
            as_matrix(holder(column))
