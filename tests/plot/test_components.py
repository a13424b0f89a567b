import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import NotFittedError

import nube
from nube import plot


def tips(ax):
    return {text.get_text(): np.array(text.xy) for text in ax.texts}


def test_scree_shows_the_shares_of_the_eigenvalues(pca, arrests, ax):
    shares = np.linalg.eigvalsh(arrests.corr())[::-1][:2] / 4
    plot.scree(pca, ax=ax)
    assert_allclose([bar.get_height() for bar in ax.patches], shares)
    assert_allclose(ax.lines[0].get_ydata(), shares.cumsum())


def test_the_circle_shows_correlations_with_the_scores(pca, arrests, ax):
    plot.correlation_circle(pca, components=(1, 0), ax=ax)
    scores = pca.transform(arrests)[:, ::-1]
    assert set(tips(ax)) == set(arrests)
    for name, tip in tips(ax).items():
        assert_allclose(tip, np.corrcoef(arrests[name], scores.T)[0, 1:])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("PC2 (24.7%)", "PC1 (62.0%)")


def test_contributions_are_sorted_and_cut(pca, ax):
    plot.contributions(pca, 1, max_columns=2, ax=ax)
    assert [text.get_text() for text in ax.get_yticklabels()] == ["UrbanPop", "Murder"]
    bars = sorted(ax.patches, key=lambda bar: bar.get_y())
    assert_allclose([bar.get_width() for bar in bars], 100 * pca.components_[1, [2, 0]] ** 2)
    assert bars[0].get_facecolor() != bars[1].get_facecolor()
    assert ax.get_ylabel() == "column (top 2 of 4)"


def test_biplot_stretches_all_loadings_alike(pca, arrests, ax):
    plot.biplot(pca, arrests, ax=ax)
    stretch = np.array([tips(ax)[name] for name in arrests]) / pca.loadings_
    assert_allclose(stretch, abs(stretch[0, 0]))
    points = np.sort(ax.collections[0].get_offsets(), axis=0)
    assert_allclose(points, np.sort(pca.transform(arrests), axis=0))


@pytest.mark.parametrize("scale", [False, True])
def test_principal_axes_reach_two_deviations_and_look_square(scale, arrests, ax):
    X = arrests[["Murder", "Rape"]]
    pca = nube.PCA(scale=scale).fit(X)
    plot.principal_axes(pca, X, columns=("Murder", 1), ax=ax).figure.canvas.draw()
    ends = np.array(list(tips(ax).values()))
    assert_allclose(ends, pca.inverse_transform(2 * np.diag(np.sqrt(pca.explained_variance_))))
    first, second = ax.transData.transform(ends) - ax.transData.transform(X.mean())
    assert first @ second / np.hypot(*first) / np.hypot(*second) == pytest.approx(0, abs=0.01)


def test_outliers_names_the_rows_past_a_limit(pca, arrests, ax):
    plot.outliers(pca, arrests, confidence=0.9, max_names=50, ax=ax)
    far = pca.hotelling_t2(arrests) > pca.hotelling_t2_limit(0.9)
    off = pca.spe(arrests) > pca.spe_limit(0.9)
    assert set(tips(ax)) == set(arrests.index[far | off])
    assert "Alaska" in tips(ax)
    assert sum(len(points.get_offsets()) for points in ax.collections) == 50


def test_rounding_makes_no_outliers_when_every_component_is_kept(arrests, ax):
    pca = nube.PCA().fit(arrests)
    plot.outliers(pca, arrests, ax=ax)
    assert set(tips(ax)) == set(arrests.index[pca.hotelling_t2(arrests) > pca.hotelling_t2_limit()])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model", [nube.PCA(2, rotation="varimax"), nube.PCA(2, whiten=True), nube.IncrementalPCA(2)]
)
def test_other_models_sparse_rows_and_constant_columns(model, arrests, ax):
    X = sparse.csr_array(np.column_stack([arrests, np.zeros(50)]))
    pca = model.fit(X)
    for draw in (plot.principal_axes, plot.outliers, plot.biplot):
        draw(pca, X, ax=ax)
    assert ax.get_xlabel().startswith("RC1" if model.rotation else "PC1")
    assert np.isfinite(list(tips(ax).values())).all()


@pytest.mark.parametrize("numbers", [[], ["Murder", "Rape"]])
def test_a_famd_biplot_puts_each_category_at_the_mean_of_its_rows(numbers, arrests, ax):
    kinds = {"urban": arrests["UrbanPop"] > 65, "assault": pd.qcut(arrests["Assault"], 3, [*"abc"])}
    X = arrests[numbers].assign(**kinds)
    famd = nube.FAMD(2).fit(X)
    plot.biplot(famd, X, ax=ax).figure.canvas.draw()
    scores, places = famd.transform(X), tips(ax)
    assert sorted(places) == sorted(famd.coded_names_)
    assert_allclose(places["assault=b"], scores[X["assault"] == "b"].mean(axis=0))
    for name in numbers:
        correlations = np.corrcoef(X[name], scores.T)[0, 1:]
        stretch = places[name] / correlations
        assert stretch[0] == pytest.approx(stretch[1]) and stretch[0] > 0


def test_bad_input_is_named(pca, arrests, ax):
    with pytest.raises(NotFittedError):
        plot.scree(nube.PCA(), ax=ax)
    with pytest.raises(ValueError, match="no component 2: the PCA has 2"):
        plot.biplot(pca, arrests, components=(1, 2), ax=ax)
    with pytest.raises(ValueError, match="two different"):
        plot.correlation_circle(pca, components=(0, 0), ax=ax)
    with pytest.raises(ValueError, match="columns holds 'Theft'"):
        plot.principal_axes(pca, arrests, columns=("Murder", "Theft"), ax=ax)
    with pytest.raises(ValueError, match="row_names"):
        plot.outliers(pca, arrests, row_names=["one"], ax=ax)


def test_one_far_row_does_not_squeeze_the_others_into_a_corner(ax):
    X = np.random.default_rng(0).normal(size=(300, 4))
    pca = nube.PCA(2).fit(X)
    X[0] *= 1000
    assert plot.outliers(pca, X, ax=ax).get_xscale() == ax.get_yscale() == "symlog"
    for draw in (plot.biplot, plot.principal_axes):
        ax = ax.figure.add_subplot()
        draw(pca, X, ax=ax).figure.canvas.draw()
        assert np.abs([*ax.get_xlim(), *ax.get_ylim()]).max() < 12
