import numpy as np
import pytest
from matplotlib.colors import to_rgb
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


def test_a_far_row_is_marked_at_the_edge_and_does_not_shrink_the_rest(ax):
    Y = np.random.default_rng(0).normal(size=(200, 2))
    Y[3] = 1e4, 0.5
    plot.embedding(Y, ax=ax).figure.canvas.draw()
    cloud, marks = ax.collections
    (x, y), right = marks.get_offsets()[0], ax.get_xlim()[1]
    assert np.sort(Y[:, 0])[-2] < x < right < 10 and y == 0.5
    assert cloud.get_offsets()[:, 0].max() == 1e4
    assert "1 far row" in ax.get_title("left")
    ax.clear()
    assert plot.embedding(Y, trim=False, ax=ax).get_xlim()[1] > 1e4


def test_a_far_value_does_not_wash_out_the_colours(ax):
    values = np.r_[np.linspace(0.5, 9.5, 99), 1e6]
    plot.embedding(np.arange(200.0).reshape(100, 2), values, ax=ax)
    assert ax.figure.axes[1].get_ylim() == (0.5, 9.5)
    assert len(np.unique(drawn(ax)[1], axis=0)) > 90


def test_many_long_names_go_to_the_legend_and_leave_numbers_on_the_map(ax):
    names = [f"a rather long name of group {group:02}" for group in range(25)]
    plot.embedding(np.column_stack([np.arange(25), np.arange(25) % 5]), names, ax=ax)
    assert [text.get_text() for text in ax.texts] == [str(n) for n in range(1, 26)]
    legend = ax.get_legend()
    assert legend.get_texts()[4].get_text() == f"5 {names[4]}"
    colours = [to_rgb(handle.get_color()) for handle in legend.legend_handles]
    assert_array_equal(drawn(ax)[1][:, :3], colours)
