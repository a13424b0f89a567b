import numpy as np
import polars as pl

from nube._explore.policy.derived import derived_columns

RANDOM = np.random.default_rng(0)
PARTS = pl.DataFrame(RANDOM.normal(size=(60, 4)) + RANDOM.normal(size=(60, 1)), list("abcd"))


def test_a_total_is_told_from_its_parts_however_it_is_weighted_and_rounded():
    table = PARTS.with_columns(
        points=(90 * pl.col("a") + 70 * pl.col("b") + 50 * pl.col("d")).round()
    )
    assert derived_columns(table) == {"points": ["a", "b", "d"]}


def test_a_total_only_describes_and_shares_of_a_whole_all_stay(planned):
    assert (
        planned(PARTS.with_columns(sum=pl.sum_horizontal("a", "b", "c"))).roles["sum"] == "describe"
    )
    shares = RANDOM.dirichlet([9, 9, 9], 60)
    assert set(planned(shares).roles.values()) == {"measure"}


def test_a_count_of_answers_is_derived_from_categories():
    answers = RANDOM.random((60, 4)) < 0.5
    table = pl.DataFrame(np.where(answers, "y", "n"), list("abcd"))
    assert list(derived_columns(table.with_columns(hobbies=answers.sum(axis=1) * 1.0))) == [
        "hobbies"
    ]


def test_columns_that_are_only_alike_are_not_derived():
    waves = np.cos(np.outer([0, 1, 2], np.linspace(0, np.pi, 12)))
    months = RANDOM.normal(size=(60, 3)) @ waves + 0.03 * RANDOM.normal(size=(60, 12))
    assert derived_columns(pl.DataFrame(months)) == derived_columns(PARTS) == {}
    assert derived_columns(PARTS.head(4)) == {}


def test_a_correlated_column_stays_in_the_profiles(quickly, groups):
    result = quickly(groups.assign(twin=2 * groups["a"]), max_correlation=0.99)
    assert "twin" not in result.model.columns
    assert "twin †" in result._repr_html_()
    table = result.clusters.table
    means = {name: table["value"][table["column"] == name] for name in ("a", "twin")}
    np.testing.assert_allclose(means["twin"], 2 * means["a"])


def test_a_report_on_few_of_the_rows_gets_a_warning(quickly, groups):
    groups.loc[:49, ["a", "b"]] = np.nan
    assert "70 of its 120 rows" in quickly(groups).warnings[0]
