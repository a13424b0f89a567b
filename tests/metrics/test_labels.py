import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from nube import metrics

RANKS = [2, 0, 0, 1, 2, 2]
WORDS = ["c", "a", "a", "b", "c", "c"]


def spelled(names, dtype=None):
    labels = [names[rank] for rank in RANKS]
    return labels if dtype is None else np.array(labels, dtype=dtype)


KINDS = {
    "list": RANKS,
    "tuple": tuple(RANKS),
    "column": np.array(RANKS)[:, None],
    "strided": np.repeat(RANKS, 2)[::2],
    "big-endian": np.array(RANKS, ">i4"),
    "int8": spelled([-128, 0, 127], np.int8),
    "int64": spelled([-(2**63), 2**63 - 2, 2**63 - 1], np.int64),
    "uint64": spelled([5, 2**64 - 2, 2**64 - 1], np.uint64),
    "list past int64": spelled([-1, 2**63, 2**63 + 1]),
    "big integers": spelled([-(10**30), 10**30, 10**30 + 1]),
    "floats": spelled([-0.5, 0.25, 1e300], np.float64),
    "dates": spelled(["2001-01-01", "2002-01-01", "2003-01-01"], "datetime64[D]"),
    "words": WORDS,
    "numpy words": np.array(WORDS),
    "bytes": np.array(WORDS, "S"),
    "pandas words": pd.Series(WORDS, index=range(9, 3, -1)),
    "pandas nullable": pd.Series(spelled([0, 2**62, 2**62 + 1]), dtype="Int64"),
    "pandas categorical": pd.Series(pd.Categorical(WORDS, categories=["z", "c", "b", "a"])),
    "polars words": pl.Series(WORDS),
    "polars uint64": pl.Series(spelled([0, 2**64 - 2, 2**64 - 1]), dtype=pl.UInt64),
    "polars int128": pl.Series(spelled([0, 2**99, 2**99 + 1]), dtype=pl.Int128),
    "polars categorical": pl.Series(WORDS, dtype=pl.Categorical),
    "polars enum": pl.Series(WORDS, dtype=pl.Enum(["z", "c", "b", "a"])),
}

GAP_IN_ROW_2 = {
    "nan": np.array([0, 1, np.nan, 1]),
    "nan in a list": [0, 1, float("nan"), 1],
    "nan among words": ["a", "b", np.nan, "b"],
    "none": ["a", "b", None, "b"],
    "nat": np.array(["2001", "2002", "NaT", "2001"], "datetime64[Y]"),
    "masked": np.ma.array([0, 1, 1, 1], mask=[0, 0, 1, 0]),
    "pandas na": pd.Series(["a", "b", pd.NA, "b"], dtype="string"),
    "pandas nullable": pd.Series([0, 1, None, 1], dtype="Int64"),
    "pandas categorical": pd.Categorical(["a", "b", None, "b"]),
    "polars integers": pl.Series([0, 1, None, 1]),
    "polars categorical": pl.Series(["a", "b", None, "b"], dtype=pl.Categorical),
}


@pytest.mark.parametrize("kind", KINDS)
def test_labels_of_any_kind_are_told_apart_and_sorted(kind):
    assert_array_equal(metrics.contingency_matrix(KINDS[kind], RANKS), np.diag([2, 1, 3]))


def test_booleans_are_labels():
    table = metrics.contingency_matrix(np.array([True, False, True]), [True, False, False])
    assert_array_equal(table, [[1, 0], [1, 1]])


@pytest.mark.parametrize("kind", GAP_IN_ROW_2)
def test_a_missing_label_is_refused_by_argument_and_row(kind):
    with pytest.raises(ValueError, match="labels_pred contains NaN or a missing value in row 2"):
        metrics.adjusted_mutual_info_score([0, 0, 1, 1], GAP_IN_ROW_2[kind])
    with pytest.raises(ValueError, match="labels contains NaN or a missing value in row 2"):
        metrics.silhouette_score(np.eye(4), GAP_IN_ROW_2[kind])


@pytest.mark.parametrize("labels", [None, 3, "abc", np.zeros((3, 2)), {0, 1, 2}])
def test_what_is_not_one_label_a_row_is_refused(labels):
    with pytest.raises(ValueError, match="labels_true must be a 1D sequence"):
        metrics.rand_score(labels, [0, 1, 1])


def test_a_number_is_not_taken_for_its_spelling():
    with pytest.raises(TypeError, match="all numbers or all strings"):
        metrics.rand_score([1, "1", 2], [0, 1, 1])


def test_lengths_must_match():
    with pytest.raises(ValueError, match="inconsistent lengths: 3 and 2"):
        metrics.purity_score([0, 1, 1], [0, 1])
    with pytest.raises(ValueError, match="labels has 3 entries, but the data have 4 rows"):
        metrics.squared_error(np.eye(4), [0, 1, 1])


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
@pytest.mark.parametrize("container", [list, np.float32, pd.Series, pl.Series])
def test_an_infinite_label_is_refused(infinity, container):
    labels = container([0.0, 1.0, infinity, 1.0])
    with pytest.raises(ValueError, match="labels_pred contains infinity in row 2"):
        metrics.rand_score([0, 0, 1, 1], labels)
    with pytest.raises(ValueError, match="labels contains infinity in row 2"):
        metrics.silhouette_score(np.eye(4), labels)
