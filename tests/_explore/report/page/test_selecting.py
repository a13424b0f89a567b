import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose

import nube
from nube._base import wording

EXPLAIN = """(selections) => selections.map((rows) => {
  const found = explain(Uint32Array.from(rows));
  const named = (trait) => ({ ...trait, column: trait.column.name });
  return { ...found, traits: found.traits.map(named) };
})"""
PIXEL = """(row) => {
  const [x, y] = map.frame.place(row);
  const copy = new OffscreenCanvas(1, 1).getContext("2d");
  copy.drawImage(byId("raster"), -Math.floor(x), -Math.floor(y));
  return [...copy.getImageData(0, 0, 1, 1).data];
}"""


def described(shoppers, rows):
    X = shoppers.drop(columns="name").assign(member=shoppers["member"].map({0: "no", 1: "yes"}))
    inside = np.isin(np.arange(len(X)), rows)
    return nube.describe_clusters(X, inside, supplementary=["year", "shop", "member"])[True]


@pytest.mark.parametrize(
    ("view", "axes"), [("t-SNE", ["tsne_x", "tsne_y"]), ("PCA", ["PC1", "PC2"])]
)
def test_a_lasso_selects_what_it_encloses_and_explains_it(read, shopped, shoppers, view, axes):
    reader = read(shopped)
    reader.frame.get_by_role("button", name=view, exact=True).click()
    places, wanted = reader.places(), shopped.rows[axes].to_numpy() * [1, -1]
    stretch = np.ptp(places[:, 0]) / np.ptp(wanted[:, 0])
    assert_allclose(places - places[0], stretch * (wanted - wanted[0]), atol=0.01)

    # A star, which is not convex, around part of one group.
    turns, middle = np.arange(10) * np.pi / 5, places[::3].mean(axis=0)
    reach = np.resize([1.6, 0.7], 10) * places[::3].std(axis=0).max()
    star = (middle + reach[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])).round()
    reader.drag(star)
    rows = reader.selected()
    surely, maybe = (Path(star).contains_points(places, radius=r) for r in (-2, 2))
    assert set(np.flatnonzero(surely & maybe)) <= set(rows) <= set(np.flatnonzero(surely | maybe))
    assert 10 < len(rows) < 80

    expected = described(shoppers, rows)
    assert (
        reader["#explanation h3"].text_content().lower().split(", ")[0] in expected.sentence.lower()
    )
    assert reader["#selection-sentence"].text_content() == expected.sentence
    assert reader["#rows-table tbody th"].all_text_contents() == [str(r + 1) for r in rows[:10]]
    assert f"({len(rows)} of 80)" in reader["#legend"].text_content()
    assert reader.ask("map.points.data.alpha.filter((alpha) => alpha > 0.5).length") == len(rows)
    assert reader.download()["name"].tolist() == shoppers["name"][rows].tolist()


def test_any_selection_is_explained_as_describe_clusters_would(read, shopped, shoppers):
    random, kinds = np.random.default_rng(1), np.arange(240) % 3
    chances = (random.random(3)[kinds] ** 3 * random.random() for _ in range(60))
    selections = [np.flatnonzero(random.random(240) < p).tolist() or [0] for p in chances]
    selections += [[5], [*range(239)], [*range(0, 240, 2)], [*range(1, 240, 3)]]
    for rows, found in zip(selections, read(shopped).ask(EXPLAIN, selections), strict=True):
        expected = described(shoppers, rows)
        assert found["sentence"] == expected.sentence
        assert len(found["traits"]) == len(expected.traits)
        for ours, trait in zip(found["traits"], expected.traits, strict=True):
            assert (ours["column"], ours["category"]) == (trait.column, trait.category)
            names = "value", "overall", "deviation", "effectSize", "rankEffect"
            figures = trait.value, trait.overall, trait.deviation
            figures += trait.effect_size, trait.rank_effect
            assert_allclose([float(ours[name]) for name in names], figures, rtol=1e-9)
            if trait.category is None:
                rest = shoppers[trait.column].drop(rows).astype(float).mean()
                assert ours["rest"] == pytest.approx(rest, rel=1e-9, abs=1e-9 * trait.deviation)


def test_the_page_writes_figures_as_python_does(read, shopped):
    values = [0.125, 2.5, 1234.5, -0.00004, 999.96, 2.675, 1e-12, 3.14159e17, 1e300, -7e-9]
    pairs = [[value, spread] for value in values for spread in (0, 1e-3, 1, 500)]
    shares = [0, 0.001, 0.005, 0.125, 0.135, 0.375, 0.994, 0.996, 1]
    reader = read(shopped)
    written = reader.ask("(pairs) => pairs.map((pair) => quantity(...pair))", pairs)
    assert written == [wording.quantity(*pair) for pair in pairs]
    assert reader.ask("(all) => all.map(percent)", shares) == [*map(wording.percent, shares)]


def test_a_cluster_is_explained_as_on_its_card_unless_only_an_unusual_row_is_asked_about(
    read, shoppers
):
    table = shoppers.assign(visits=shoppers["visits"].where(shoppers.index != 9, 5000))
    result = nube.explore(table, k=3, categories="none", transform="none", tsne=False)
    assert np.flatnonzero(result.unusual).tolist() == [9]
    reader = read(result)
    for number, cluster in result.clusters.items():
        reader.frame.get_by_label(f"Show on the map: cluster {number}").click()
        assert reader["#selection-sentence"].text_content() == cluster.sentence
    assert "really further out: 1 row" in reader["#about-view"].text_content()
    assert np.ptp(np.delete(reader.places(), 9, axis=0), axis=0).max() > 400
    reader.lasso_around([9])
    assert reader.selected() == [9]
    assert reader["#selection-sentence"].text_content() == described(table, [9]).sentence


def test_a_range_is_brushed_or_typed(read, shopped, shoppers):
    reader = read(shopped)
    reader["#range-column"].select_option("income")
    reader.drag([(60, 50), (100, 50), (150, 50)], "#histogram")
    low, high = (float(reader[f"#range-{end}"].input_value()) for end in ("from", "to"))
    assert shoppers["income"].min() < low < high < shoppers["income"].max()
    assert reader.selected() == np.flatnonzero(shoppers["income"].between(low, high)).tolist()

    reader["#range-column"].select_option("age")
    reader["#range-from"].fill(str(shoppers["age"][4]))
    reader["#range-from"].press("Enter")
    assert reader.selected() == np.flatnonzero(shoppers["age"] >= shoppers["age"][4]).tolist()


@pytest.mark.parametrize("form", ["%d-%m-%Y", "%m/%d/%Y", None])
def test_dates_colour_sort_and_select_in_the_order_of_time(read, groups, form):
    days = pd.Series(pd.date_range("2020-01-01", periods=120, freq="5D")[::-1])
    table = groups.assign(joined=days.dt.strftime(form) if form else days)
    reader = read(nube.explore(table, k=3, tsne=False, show="joined"))
    reader["#colour-by"].select_option("joined")
    marks = reader.ask("[...state.colouring.markOfRow]")
    assert marks == sorted(marks, reverse=True) and len(set(marks)) == 32
    reader["#range-column"].select_option("joined")
    reader.drag([(60, 50), (100, 50), (150, 50)], "#histogram")
    low, high = (reader[f"#range-{end}"].input_value() for end in ("from", "to"))
    assert reader.selected() == np.flatnonzero(days.between(low, high)).tolist() != []


def test_shift_adds_to_a_selection_and_an_empty_lasso_says_so(read, shopped):
    reader = read(shopped)
    reader.lasso_around(slice(0, None, 3))
    reader.page.keyboard.down("Shift")
    reader.lasso_around(slice(1, None, 3))
    reader.page.keyboard.up("Shift")
    assert reader.selected() == [row for row in range(240) if row % 3 < 2]
    reader.drag([(3, 3), (20, 3), (20, 20)])
    assert "No row is selected" in reader["#explanation"].text_content()
    assert reader["#download"].is_disabled()


def test_any_column_colours_the_map_and_its_legend_selects(read, shopped, shoppers):
    reader = read(shopped)
    assert reader["#colour-by option"].count() == 1 + shoppers.shape[1]
    for name in shoppers.columns:
        reader["#colour-by"].select_option(name)
        assert len(set(reader.ask("map.points.data.colour"))) > 1
    reader["#colour-by"].select_option("shop")
    sizes = shoppers["shop"].fillna("(missing)").value_counts()
    entries = {text[2:] for text in reader["#legend button"].all_text_contents()}
    assert entries == {f"{name} ({size})" for name, size in sizes.items()}
    reader["#legend button"].filter(has_text="south").click()
    assert reader.selected() == np.flatnonzero(shoppers["shop"] == "south").tolist()


def test_the_table_sorts_with_gaps_last_and_turns_its_pages(read, shopped, shoppers):
    reader = read(shopped)
    for ascending in (True, False):
        reader["#rows-table thead"].get_by_text("income").click()
        order = shoppers["income"].sort_values(ascending=ascending, kind="stable").index + 1
        assert reader.download()["row"].astype(int).tolist() == order.tolist()
    reader["#rows-on"].click()
    assert reader["#rows-table tbody th"].all_text_contents() == [*map(str, order[10:20])]


def test_a_crowd_is_drawn_as_pixels_until_a_zoom_thins_it(read):
    X = np.random.default_rng(0).normal(size=(12_000, 2))
    X[8000:] += [15, 0]
    reader = read(nube.explore(pd.DataFrame(X, columns=["a", "b"]), k=2, scale=False, tsne=False))
    assert reader.ask("map.points.data.x.length") == 0
    assert reader.ask(PIXEL, 0) == pytest.approx([0x3F, 0x90, 0xDA, 230], abs=2)
    reader.lasso_around(slice(8000, None))
    assert reader.selected() == [*range(8000, 12_000)]
    assert reader.ask(PIXEL, 0)[3] < 64
    assert reader.ask(PIXEL, 9000) == pytest.approx([0xFF, 0xA9, 0x0E, 230], abs=2)
    reader["#zoom-in"].click()
    assert 0 < reader.ask("map.points.data.x.length") < 10_000
    assert reader["#raster"].is_hidden()
