import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nube import plot


def drawn(ax):
    """The points and their colours, from left to right."""
    (cloud,) = ax.collections
    order = np.argsort(cloud.get_offsets()[:, 0])
    return np.asarray(cloud.get_offsets())[order], cloud.get_facecolors()[order]


def test_every_row_is_drawn_in_the_colour_of_its_legend_entry(ax):
    Y, labels = np.arange(90.0).reshape(30, 3), np.resize(["b", "c", "a"], 30)
    plot.embedding(Y, labels, ax=ax)
    points, colours = drawn(ax)
    assert_array_equal(points, Y[:, :2])
    legend = ax.get_legend()
    for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
        red = int(handle.get_color()[1:3], 16) / 255
        assert_array_equal(colours[:, 0] == red, labels == text.get_text())


def test_a_large_map_has_small_shuffled_rasterised_points(ax):
    Y = np.random.default_rng(0).normal(size=(70_000, 2))
    (cloud,) = plot.embedding(Y, np.arange(70_000) // 7000, ax=ax).collections
    assert len(cloud.get_offsets()) == 70_000
    assert cloud.get_sizes()[0] < 2
    assert cloud.get_rasterized()
    assert len(np.unique(cloud.get_facecolors()[-500:], axis=0)) == 10


def test_a_group_in_two_parts_is_named_on_the_larger(ax):
    Y = np.random.default_rng(0).normal(size=(100, 2))
    Y[60:] += 50
    (name,) = plot.embedding(Y, ["split"] * 100, ax=ax).texts
    assert np.hypot(*name.xy) < 2


def test_past_ten_groups_neighbours_still_differ_in_colour(ax):
    # Groups 0, 10 and 20 lie side by side, and so on.
    labels = np.arange(30).reshape(3, 10).T.ravel()
    plot.embedding(np.column_stack([np.arange(30), np.zeros(30)]), labels, ax=ax)
    _, colours = drawn(ax)
    assert np.diff(colours, axis=0).any(axis=1).all()
    assert ax.get_legend() is None


def test_fractions_get_a_colour_bar_and_whole_floats_a_legend(ax):
    plot.embedding(np.eye(3), [0.5, np.nan, 2.5], ax=ax)
    assert ax.figure.axes[1].get_ylim() == (0.5, 2.5)
    assert ax.get_legend() is None
    plot.embedding(np.eye(3), [0.0, 1.0, 1.0], annotate=False, ax=ax)
    assert len(ax.get_legend().get_texts()) == 2
    assert not ax.texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("Y", [np.arange(5.0)[:, None], np.ones((5, 2)), np.ones((1, 2))])
def test_one_column_or_one_place_can_be_drawn(Y, ax):
    plot.embedding(Y, np.arange(len(Y)), ax=ax).figure.canvas.draw()
    assert_array_equal(drawn(ax)[0][:, 0], Y[:, 0])


def test_bad_input_is_named(ax):
    with pytest.raises(ValueError, match="NaN"):
        plot.embedding([[0, 1], [np.nan, 2]], ax=ax)
    with pytest.raises(ValueError, match="size"):
        plot.embedding(np.eye(2), size=0, ax=ax)
