"""--split, --outcome and --per."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import nube


@pytest.fixture(scope="module")
def nested():
    """A third of the rows lie far off, and the rest are two groups."""
    kinds = np.arange(150) % 3
    centres = np.array([[0, 0, 0], [0, 8, 8], [90, 40, -40]])
    table = pd.DataFrame(centres[kinds] + np.random.default_rng(0).normal(size=(150, 3)))
    return table.set_axis([*"abc"], axis=1).assign(kind=kinds)


def test_split_looks_inside_one_cluster_and_the_model_does_too(quickly, nested, tmp_path):
    outer = quickly(nested, k=2, truth="kind")
    plan = outer.plan + '1 = "Near"\n'
    inner = quickly(nested, plan=plan, split=1)
    inside = nested["kind"] < 2
    assert inner.findings[0].startswith("The 100 rows of “Near” fall into 2 clusters")
    assert adjusted_rand_score(nested["kind"][inside], inner.rows["cluster"][inside]) == 1
    assert set(inner.rows["flag"][~inside]) == {"outside cluster 1"}
    assert inner.rows["cluster"][~inside].isna().all() and "cluster_name" not in inner.rows
    assert quickly(nested, k=2, truth="kind", split=1).rows.equals(inner.rows)

    inner.write(tmp_path)
    assert nube.load(tmp_path / "model.nube").apply(nested).equals(inner.rows)
    assert quickly(nested, plan=inner.plan).findings == inner.findings
    assert quickly(nested, plan=inner.plan, k=3).rows["cluster"].max() == 3
    assert quickly(nested, plan=inner.plan, split=2).rows["cluster"].count() == 50


def test_an_outcome_shapes_nothing_and_has_a_rate_or_a_mean_with_an_interval(quickly, groups):
    random, plain = np.random.default_rng(1), quickly(groups)
    left = np.where(random.random(120) < 0.2 * (1 + np.arange(120) % 3), "Yes", "No")
    paid = np.r_[np.nan, 100 * groups["a"][1:] + random.normal(size=119)]
    rates = quickly(groups.assign(left=left), outcome="left")
    means = quickly(groups.assign(paid=paid), outcome="paid")
    assert rates.rows["PC1"].equals(plain.rows["PC1"]) and means.rows["PC1"].equals(
        plain.rows["PC1"]
    )
    for rate, mean in zip(rates.outcomes, means.outcomes, strict=True):
        own = plain.rows["cluster"] == rate.cluster
        test = stats.binomtest((left[own] == "Yes").sum(), own.sum())
        assert_allclose(rate[3:6], [test.statistic, *test.proportion_ci(method="wilson")])
        known = paid[own & ~np.isnan(paid)]
        assert_allclose(
            mean[3:6], [known.mean(), *stats.ttest_1samp(known, 0).confidence_interval()]
        )
        assert f"left: {rate.value:.0%} (95% interval" in " ".join(str(rates).split())
    assert not any("paid" in cluster.sentence for cluster in means.clusters.values())


@pytest.fixture(scope="module")
def log():
    """Thirty regulars and thirty who came twice, long ago."""
    random = np.random.default_rng(0)
    customers = np.r_[np.arange(30).repeat(9), np.arange(30, 60).repeat(2)]
    days = np.where(customers < 30, random.integers(300, 365, 330), random.integers(0, 60, 330))
    return pd.DataFrame(
        {
            "customer": [f"K{number:03}" for number in customers],
            "day": (pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y"),
            "paid": [f"${x:.2f}" for x in random.uniform(5, 9, 330) * (1 + (customers < 30))],
            "age": random.integers(20, 70, 60)[customers],
            "note": random.normal(size=330),
        }
    ).sample(frac=1, random_state=0)


def test_a_log_is_told_so(quickly, log):
    assert "pass per='customer'" in quickly(log).warnings[0]
    assert not any("log" in warning for warning in quickly(log.drop(columns="day")).warnings)


def test_per_gives_each_customers_count_sums_means_and_days_since_the_last(quickly, log, tmp_path):
    result = quickly(log, per="customer", exclude="note", k=2)
    days, paid = pd.to_datetime(log["day"], dayfirst=True), log["paid"].str[1:].astype(float)
    expected = {
        "count of rows": log.groupby("customer").size(),
        "days since last day": (days.max() - days.groupby(log["customer"]).max()).dt.days,
        "sum of paid": paid.groupby(log["customer"]).sum(),
        "mean paid": paid.groupby(log["customer"]).mean(),
        "age": log.groupby("customer")["age"].first(),
    }
    rows = result.rows.set_index("customer").sort_index()
    assert_allclose(rows[list(expected)].astype(float), pd.DataFrame(expected))
    assert adjusted_rand_score(rows["cluster"], np.arange(60) < 30) == 1
    assert "customer" not in [variable.name for variable in result._analysis.variables]
    assert "note" not in result.plan

    result.write(tmp_path)
    assert nube.load(tmp_path / "model.nube").apply(log).equals(result.rows)
    assert quickly(log, plan=result.plan).rows.equals(result.rows)
    assert quickly(log, per="customer", outcome="paid", names="customer").outcomes[0].value > 5


def test_days_that_could_be_months_are_a_question_that_the_plan_answers(quickly, log):
    early = log.assign(day=np.resize(["01/02/2023", "03/04/2023", "05/06/2023"], 330))
    with pytest.raises(ValueError, match=r"log\.day\.format"):
        quickly(early, per="customer")
    result = quickly(early, per="customer", plan='[log.day]\nformat = "%m/%d/%Y"\n')
    assert set(result.rows["days since last day"]) == {0, 63, 124}
