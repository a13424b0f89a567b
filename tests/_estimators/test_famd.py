import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import nube
from nube import FAMD

KINDS = ["species", "island", "sex"]


def close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-8)


def survey(rows=300, seed=0):
    random = np.random.default_rng(seed)
    answers = {name: random.choice(list("xyz"), rows) for name in "abc"}
    return pd.DataFrame(answers).assign(size=random.normal(size=rows))


@parametrize_with_checks([FAMD()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_mixed_table_matches_factominer(some_birds, factominer):
    birds, expected = some_birds.dropna(), factominer["famd"]
    model = FAMD(4)
    scores = model.fit_transform(birds)
    signs = np.sign(scores[0] * expected["scores"][0])
    factors = signs * np.sqrt(len(birds) / (len(birds) - 1))  # FactoMineR divides by n.
    close(model.explained_variance_, expected["eigenvalues"])
    close(100 * model.explained_variance_ratio_, expected["percent"])
    close(scores[:8] * factors, expected["scores"])
    order = birds.columns.get_indexer(expected["columns"])
    close(model.column_cos2_[order], expected["cos2"])
    close(model.column_contributions_[order], expected["contributions"])
    is_category = np.array(["=" in name for name in model.coded_names_])
    close(model.coordinates_[~is_category] * signs, expected["numbers"])
    close(model.coordinates_[is_category] * factors, expected["categories"])


def test_categories_alone_give_multiple_correspondence_analysis(some_birds, factominer):
    expected, rows = factominer["mca"], len(some_birds)
    model = FAMD(4)
    scores = model.fit_transform(some_birds[KINDS])
    assert model.categories_["sex"] == ["female", "male", None]
    # MCA takes the mean over the columns where FAMD takes the sum.
    close(model.explained_variance_ / 3, expected["eigenvalues"])
    close(abs(scores[:8]) * np.sqrt(rows / (rows - 1) / 3), np.abs(expected["scores"]))
    close(model.column_cos2_, expected["eta2"])


@pytest.mark.parametrize("rotation", [None, "varimax"])
def test_numbers_alone_give_scaled_pca(some_birds, rotation):
    X = some_birds.drop(columns=KINDS)
    ours, pca = FAMD(3, rotation=rotation), nube.PCA(3, scale=True, rotation=rotation)
    close(ours.fit_transform(X), pca.fit_transform(X))
    close(ours.column_cos2_, pca.column_cos2_)
    close(ours.spe(X), pca.spe(X))


def test_rotated_coordinates_are_mean_scores(some_birds):
    model = FAMD(3, rotation="varimax")
    scores = model.fit_transform(some_birds)
    place = model.coded_names_.index("island=Dream")
    close(model.coordinates_[place], scores[some_birds["island"] == "Dream"].mean(axis=0))


def test_every_kind_of_table_gives_the_same_scores(some_birds):
    expected = FAMD(3).fit_transform(some_birds)
    cells = some_birds.astype(object).where(some_birds.notna(), None)
    in_polars = pl.DataFrame(cells.to_dict("list"))
    for table in (
        in_polars,
        in_polars.with_columns(pl.col(KINDS).cast(pl.Categorical)),
        some_birds.astype(dict.fromkeys(KINDS, "category")),
        some_birds.convert_dtypes(),
        some_birds.to_numpy(),
        cells.to_numpy().tolist(),
        some_birds.assign(body_mass_g=some_birds["body_mass_g"] * 1e200),
    ):
        close(FAMD(3).fit_transform(table), expected)


@pytest.mark.parametrize("named", ["a", ["a"], [0], [True, False, False, False]])
def test_codes_are_categories_when_named(named):
    table = survey()
    coded = table.assign(a=table["a"].map({"x": 2, "y": 10, "z": 30}))
    model = FAMD(categorical_features=named).fit(coded)
    assert model.categories_["a"] == ["2", "10", "30"]
    assert model.n_components_ == 7
    close(model.transform(coded.astype({"a": float})), FAMD().fit_transform(table))


def test_an_unseen_category_and_a_missing_number_score_as_the_average_does():
    table = survey()
    model = FAMD(3).fit(table)
    first = table.iloc[[0] * len(table)].reset_index(drop=True)
    for name, value in (("a", "new"), ("a", None), ("size", np.nan)):
        average = model.transform(first.assign(**{name: table[name]})).mean(axis=0)
        close(model.transform(first.head(1).assign(**{name: value}))[0], average)


@pytest.mark.parametrize("least", [5, 0.02])
def test_a_rare_category_makes_no_component(least):
    table = survey()
    table.loc[:1, ["a", "b", "c"]] = "odd"
    assert FAMD(1).fit(table).explained_variance_[0] > 2.9
    model = FAMD(1, min_frequency=least).fit(table)
    assert model.explained_variance_[0] < 1.5
    assert model.categories_["a"] == ["x", "y", "z"]


def test_the_rules_count_what_the_columns_share():
    table = survey(2000)
    table = table.assign(d=table["a"], e=table["a"])
    assert FAMD("parallel").fit(table).n_components_ == 2
    variances = FAMD().fit(table).explained_variance_
    assert FAMD("kaiser").fit(table).n_components_ == (variances > 1).sum()
    assert (
        FAMD(0.5).fit(table).n_components_ == (variances.cumsum() < variances.sum() / 2).sum() + 1
    )


def test_the_table_of_indicators_is_never_dense():
    codes = np.random.default_rng(0).integers(400, size=(20_000, 3))
    tracemalloc.start()
    FAMD(2, categorical_features=range(3)).fit_transform(codes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 1200 * 8 / 20


def test_it_is_saved_and_pickled(some_birds):
    model, file = FAMD(3, min_frequency=2).fit(some_birds), io.BytesIO()
    nube.save(model, file)
    for twin in (nube.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.transform(some_birds), model.transform(some_birds))
        assert twin.categories_ == model.categories_


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ({"categorical_features": ["d"]}, survey(), "lists 'd'"),
        ({"n_components": 11}, survey(), "the most is 7"),
        ({"n_components": "mle"}, survey(), "n_components"),
        ({"min_frequency": 0}, survey(), "min_frequency"),
        ({"min_frequency": 0.9}, survey()[["a"]], "rare"),
        ({}, survey().assign(size=np.inf), "infinity in row 0, column 'size'"),
        ({}, survey().assign(day=pd.Timestamp(0)), "'day' of X holds dates"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_alone(options, table, message):
    model = FAMD(**options)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(table)
    assert not hasattr(model, "n_features_in_")


def test_text_where_numbers_were_is_refused():
    with pytest.raises(ValueError, match="'size' of X must hold numbers"):
        FAMD().fit(survey()).transform(survey().assign(size="large"))
