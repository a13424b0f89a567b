import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nube


def spending():
    random, kinds = np.random.default_rng(0), np.arange(200) % 2
    logs = random.normal(6 + 2.2 * kinds[:, None] * [1, 1, -1], 0.9)
    return pd.DataFrame(np.exp(logs).round(), columns=["milk", "soap", "fish"]).assign(kind=kinds)


def logged(planned, columns, **options):
    plans = planned(columns, **options).plan.columns
    return [name for name, column in plans.items() if column.transform.value == "log"]


def test_logarithms_find_groups_in_money_and_are_saved_with_the_model(quickly, tmp_path):
    table = spending()
    result = quickly(table, truth="kind", k=2)
    raw = quickly(table, truth="kind", k=2, transform="none")
    assert result.scores["adjusted_rand"] > 0.85 > 0.5 > raw.scores["adjusted_rand"]
    assert_allclose(result.measurements, table.iloc[:, :3])
    shift = result.model.logarithms["milk"]
    assert_allclose(result.prepared["milk"], np.log1p(table["milk"] / shift))
    trait = next(t for t in result.clusters[1].traits if t.column == "milk")
    assert trait.value == pytest.approx(table["milk"][result.rows["cluster"] == 1].mean())

    result.write(tmp_path)
    model = nube.load(tmp_path / "model.nube")
    assert_allclose(model.apply(table)["PC1"], result.rows["PC1"])
    assert model.apply(table.head(2).assign(milk=[0, -5]))["PC1"].notna().all()
    in_cents = quickly(table * [100, 1, 1e-3, 1], truth="kind", k=2)
    assert_allclose(in_cents.rows["PC1"], result.rows["PC1"])


def test_only_skewed_amounts_are_chosen_unless_the_user_chooses(planned):
    random = np.random.default_rng(0)
    amounts = random.lognormal(5, 1.3, 500)
    columns = {
        "amounts": amounts,
        "often none": amounts * (random.random(500) < 0.6),
        "one slip": np.r_[1e6, random.normal(50, 9, 499)],
        "signed": amounts - 200,
        "rating": np.minimum(random.geometric(0.7, 500), 3) * 1.0,
    }
    assert logged(planned, columns) == ["amounts", "often none"]
    assert logged(planned, columns, scale=False) == logged(planned, columns, transform=False) == []
    assert logged(planned, columns, transform="signed,rating") == ["signed", "rating"]
    assert logged(planned, columns, transform="auto,rating") == ["amounts", "often none", "rating"]
    assert logged(planned, columns, transform="log") == [
        "amounts",
        "often none",
        "one slip",
        "rating",
    ]
