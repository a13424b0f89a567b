"""Notebooks, phones, keyboards, paper, and tables that are hard to draw."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import nube
from nube._explore.report import page_columns, page_data

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
BOXES = "(all) => all.map((label) => label.getBoundingClientRect().toJSON())"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def crowded():
    """25 groups, 100 long names and one far row."""
    random = np.random.default_rng(0)
    X = 2 * random.normal(size=(25, 100))[np.arange(500) % 25] + random.normal(size=(500, 100))
    X[7] *= 300
    names = [f"How_satisfied_were_you_with_product_{j}_on_the_whole_this_year" for j in range(100)]
    return nube.explore(pd.DataFrame(X, columns=names), k=25)


def test_it_works_in_a_notebooks_frame(read, shopped):
    reader = read(shopped, in_notebook=True)
    reader.rename(1, "Regulars")
    reader.lasso_around(np.flatnonzero(shopped.rows["cluster"] == 1))
    assert reader.download()["cluster_name"].tolist() == ["Regulars"] * 80


def test_the_first_screen_has_the_verdict_and_the_clusters_and_no_statistics(read, explored):
    reader = read(explored, viewport={"width": 1280, "height": 720})
    assert all(box["bottom"] < 720 for box in reader["h1, #contents, .card"].evaluate_all(BOXES))
    text = reader["#findings"].text_content()
    for cluster in explored.clusters.values():
        assert cluster.name in text and cluster.sentence in text and f"{cluster.size} rows" in text
    assert "holds 342 rows, with their values in 8 columns: species, is" in " ".join(text.split())
    assert "stability" not in text and "stability" in reader["#method"].text_content()


def test_a_finger_opens_a_row_and_once_it_has_the_lasso_selects(read, shopped):
    reader = read(shopped, **PHONE)
    assert reader.ask(OVERFLOW) == 0
    reader.page.touchscreen.tap(*reader.corner("#stage") + reader.places()[30])
    assert reader["#focus h3"].text_content() == "shopper 30 (row 31)"
    reader["#drag-lasso"].tap()
    places = reader.corner("#stage") + reader.places()[::3]
    (left, top), (right, bottom) = places.min(axis=0) - 8, places.max(axis=0) + 8
    touch = reader.page.context.new_cdp_session(reader.page)
    path = [(left, top), (left + 12, top), (right, top), (right, bottom), (left, bottom)]
    for kind, (x, y) in zip(["touchStart", *["touchMove"] * 4], path, strict=True):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        reader.ask("0")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert reader.selected() == [*range(0, 240, 3)]
    assert reader["#brief"].inner_text().startswith("80 rows")


def test_the_keyboard_reaches_every_control_and_selects_on_the_map(read, shopped):
    reader = read(shopped)
    keyboard, reached = reader.page.keyboard, set()
    for _ in range(75):
        keyboard.press("Tab")
        reached.add(reader.frame.evaluate("document.activeElement.id"))
    wanted = {"colour-by", "stage", "search", "range-from", "range-select", "rows-on", "download"}
    assert wanted <= reached
    reader["#stage"].focus()
    for key in ("+", "ArrowLeft", "ArrowUp", "Enter"):
        keyboard.press(key)
    box, places = reader["#stage"].bounding_box(), reader.places()
    in_view = ((places >= 0) & (places <= [box["width"], box["height"]])).all(axis=1)
    assert 0 < in_view.sum() < 240
    assert reader.selected() == np.flatnonzero(in_view).tolist()
    keyboard.press("Escape")
    assert reader.selected() == []


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desk", "phone"])
def test_25_clusters_with_long_names_are_all_labelled_apart(read, crowded, device):
    reader = read(crowded, **device)
    assert reader.ask(OVERFLOW) == 0
    assert len(set(reader[".card h3"].all_text_contents())) == 25
    assert len({tuple(mark) for mark in reader.ask("state.clustering.marks")}) == 25
    assert reader["#labels .badge"].all_text_contents() == [str(n) for n in range(1, 26)]
    for a, b in combinations(reader["#labels > *"].evaluate_all(BOXES), 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 0.1


def test_paper_gets_every_cluster_the_whole_map_and_whole_tables(read, crowded):
    reader = read(crowded)
    reader.ask("dispatchEvent(new Event('beforeprint'))")
    reader.page.emulate_media(media="print")
    reader.page.set_viewport_size({"width": 700, "height": 1000})
    assert reader.ask(OVERFLOW) == 0
    assert reader[".card:visible"].count() == reader["#labels .badge:visible"].count() == 25
    assert reader[".controls:visible"].count() == 0
    assert all(box["right"] <= 700 for box in reader["#stage, #profiles table"].evaluate_all(BOXES))


def test_a_huge_table_says_that_it_is_thinned_and_keeps_the_columns_asked_for(
    read, shoppers, monkeypatch
):
    monkeypatch.setattr(page_data, "MOST_POINTS", 100)
    monkeypatch.setattr(page_columns, "MOST_BYTES", 2500)
    reader = read(nube.explore(shoppers, k=3, tsne=False, show="year", categories="none"))
    found = reader.download()
    assert "year" in found and len(found.columns) - 3 < 9
    notice = " ".join(reader["#sample"].text_content().split())
    assert "a random sample: 100 of the 240 rows" in notice
    assert f"{len(found.columns) - 3} of the 9 columns" in notice
    rows = found["row"].astype(int) - 1
    assert found["year"].astype(int).tolist() == shoppers["year"][rows].tolist()


@pytest.mark.parametrize("kind", ["one column", "five rows", "only categories", "copies"])
def test_the_least_tables_can_be_worked_too(read, groups, survey, kind):
    table = {
        "one column": groups[["a"]],
        "five rows": groups[:5],
        "only categories": survey.drop(columns=["age", "kind"]),
        "copies": groups[:3].loc[np.arange(30) % 3],
    }[kind]
    reader = read(nube.explore(table, k=2))
    reader["#legend button"].first.click()
    reader.frame.get_by_role("button", name="PCA", exact=True).click()
    assert np.isfinite(reader.places()).all()
    assert 0 < len(reader.download()) == len(reader.selected()) < len(table)
