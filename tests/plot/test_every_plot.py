"""What all the plots promise."""

import io
import itertools
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import nube
from nube import plot

AWKWARD = ["$\\notmath{$", "_hidden", "from $5 to $10", "a very long name " * 9]


@pytest.fixture(scope="module")
def arguments(arrests):
    X = arrests.set_axis(AWKWARD, axis=1).set_axis([f"$\\row{i}$" for i in range(50)])
    pca, labels = nube.PCA(2, scale=True).fit(X), np.resize(AWKWARD, 50)
    return {
        "embedding": (pca.transform(X), labels),
        "principal_axes": (pca, X, labels),
        "scree": (pca,),
        "biplot": (pca, X, labels),
        "correlation_circle": (pca,),
        "contributions": (pca,),
        "outliers": (pca, X),
        "k_sweep": (nube.choose_k(X, random_state=0),),
        "silhouette": (X, labels),
        "contingency": (labels, labels),
        "profiles": (X, labels),
    }


def assert_apart(texts):
    texts = [text for text in texts if text.get_visible() and text.get_text()]
    boxes = {text: Text.get_window_extent(text) for text in texts}
    for first, second in itertools.combinations(texts, 2):
        assert not boxes[first].overlaps(boxes[second]), (first, second)
    return texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", plot.__all__)
def test_it_draws_on_the_given_axes_with_any_text_and_no_pile(name, arguments, ax):
    settings = dict(matplotlib.rcParams.copy().find_all("^(?!backend)"))
    ax.figure.set_size_inches(9, 7)
    assert getattr(plot, name)(*arguments[name], ax=ax) is ax
    ax.figure.canvas.draw()
    assert ax.has_data()
    assert_apart(ax.texts)
    assert dict(matplotlib.rcParams.copy().find_all("^(?!backend)")) == settings


def test_the_legend_keeps_names_as_they_are(arguments, ax):
    plot.embedding(*arguments["embedding"], ax=ax)
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert set(AWKWARD[:3]) < set(names)
    assert max(len(line) for name in names for line in name.splitlines()) <= 32


@pytest.mark.parametrize("form", ["png", "svg", "pdf"])
def test_names_of_parallel_arrows_stay_apart_at_any_size(form, ax):
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 1)) + random.normal(0, 0.05, (80, 12))
    frame = pd.DataFrame(X, columns=[f"measure {i}" for i in range(12)])
    plot.correlation_circle(nube.PCA(2).fit(frame), ax=ax)
    ax.figure.savefig(io.BytesIO(), format=form, dpi=50)
    for inches, least in ((3, 3), (6, 12)):
        ax.figure.set_size_inches(inches, inches)
        ax.figure.canvas.draw()
        assert len(assert_apart(ax.texts)) >= least


def test_crowds_of_clusters_do_not_pile_up(ax):
    X, labels = np.random.default_rng(0).normal(size=(900, 2)), np.arange(900) % 150
    ax.figure.clear()
    ax.figure.set_size_inches(16, 6)
    left, middle, right = ax.figure.subplots(1, 3)
    plot.embedding(X, labels, ax=left)
    plot.silhouette(X, labels, ax=middle)
    plot.contingency(labels, labels // 2, ax=right)
    ax.figure.canvas.draw()
    for texts in (left.texts, middle.get_yticklabels(), right.get_xticklabels()):
        assert len(assert_apart(texts)) >= 20
    assert middle.get_ylabel() == "cluster (top 50 of 150)"


def test_without_axes_each_call_makes_a_figure_unless_it_fails(pca):
    from matplotlib import pyplot

    before = len(pyplot.get_fignums())
    with pytest.raises(ValueError, match="labels"):
        plot.embedding(np.eye(3), [0, 1])
    figures = {plot.scree(pca).figure, plot.scree(pca).figure}
    assert len(figures) == len(pyplot.get_fignums()) - before == 2
    for figure in figures:
        pyplot.close(figure)


def test_a_missing_matplotlib_says_what_to_install():
    code = "import sys; sys.modules['matplotlib'] = None; import nube.plot"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "[plot]" in done.stderr.splitlines()[-1]
