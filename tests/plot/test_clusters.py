import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import silhouette_samples

import nube
from nube import plot

X, SPECIES = load_iris(return_X_y=True, as_frame=True)


def words(texts):
    return [text.get_text() for text in texts]


def test_the_sweep_draws_each_criterion_and_the_choice(ax):
    choice = nube.choose_k(X, range(2, 7), random_state=0)
    plot.k_sweep(choice, ax=ax)
    curves = [line.get_ydata() for line in ax.lines if len(line.get_xdata()) == 5]
    for curve, values in zip(curves, list(choice.table.values())[1:], strict=True):
        assert np.corrcoef(curve, values)[0, 1] == pytest.approx(1)
    assert words(ax.get_legend().get_texts())[0] == f"chosen: {choice.k}"
    with pytest.raises(TypeError, match="what choose_k returns"):
        plot.k_sweep(X, ax=ax)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ks", [[3], [2, 3]])
def test_the_sweep_copes_with_one_k_and_infinite_scores(ks, ax):
    choice = nube.choose_k(np.repeat([[0], [1], [5]], 9, axis=0), ks, random_state=0)
    plot.k_sweep(choice, ax=ax).figure.canvas.draw()
    assert all(np.isfinite(line.get_ydata()).all() for line in ax.lines)
    assert "inf" in words(ax.texts)


def test_the_silhouette_diagram_sorts_each_cluster(ax):
    scores = silhouette_samples(X, SPECIES, metric="manhattan")
    plot.silhouette(X, SPECIES, metric="manhattan", ax=ax)
    assert len(ax.patches) == 3
    for species, outline in enumerate(ax.patches):
        assert_allclose(outline.get_data().values, np.sort(scores[species == SPECIES])[::-1])
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(scores.mean())


def test_contingency_puts_agreement_on_the_diagonal(ax):
    plot.contingency(list("aaabbbbc"), [7, 7, 2, 2, 2, 2, 2, 5], ax=ax)
    assert_array_equal(ax.images[0].get_array(), [[2, 1, 0], [0, 4, 0], [0, 0, 1]])
    assert words(ax.get_xticklabels()) == ["7", "2", "5"]
    assert words(ax.get_yticklabels()) == ["a", "b", "c"]
    assert words(ax.texts) == ["2", "1", "4", "1"]


def test_contingency_of_very_many_clusters_shows_the_largest(ax):
    plot.contingency(np.arange(200_000) // 2, np.arange(200_000) // 2, ax=ax)
    assert_array_equal(ax.images[0].get_array(), 2 * np.eye(50))
    assert ax.get_xlabel() == "cluster (top 50 of 100,000)"


@pytest.mark.filterwarnings("error")
def test_profiles_show_means_as_standard_scores_and_skip_gaps(ax):
    frame = X.assign(constant=0.1)
    frame.iloc[::7, 0] = np.nan
    plot.profiles(frame, SPECIES, ax=ax)
    names = words(ax.get_yticklabels())
    assert (names[0], names[-1]) == ("petal length (cm)", "constant")
    means = frame.groupby(SPECIES).mean()[names]
    standard = ((means - frame.mean()) / frame.std()).assign(constant=0)[names]
    assert_allclose(ax.images[0].get_array(), standard.T, atol=1e-12)
    assert_allclose(pd.to_numeric(words(ax.texts)), means.T.to_numpy().ravel(), rtol=5e-3)
    with pytest.raises(ValueError, match="column_names has 1 entries"):
        plot.profiles(X, SPECIES, column_names=["one"], ax=ax)


@pytest.mark.filterwarnings("error")
def test_profiles_show_each_category_as_a_share(ax):
    frame = pd.DataFrame({"kind": np.resize(list("aab"), 150), "code": (SPECIES + X.index % 2) % 3})
    frame["length"] = X.iloc[:, 2].where(X.index % 7 > 0)
    plot.profiles(frame, SPECIES, categorical_features=["code"], ax=ax)
    names = words(ax.get_yticklabels())
    assert sorted(names) == ["code=0", "code=1", "code=2", "kind=b", "length"]
    coded = pd.get_dummies(frame, prefix_sep="=", columns=["kind", "code"], dtype=float)[names]
    means = coded.groupby(SPECIES).mean()
    assert_allclose(ax.images[0].get_array(), ((means - coded.mean()) / coded.std()).T, atol=1e-12)
    written = dict(zip(names, np.reshape(words(ax.texts), (-1, 3)).tolist(), strict=True))
    assert written["code=0"] == ["50%", "0%", "50%"]
    assert_allclose(pd.to_numeric(written["length"]), means["length"], rtol=5e-3)
