"""Searching, switching k, renaming and downloading."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

import nube

MARKUP = "</script><!--<img src=x onerror=\"document.title='run'\">"
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =A1", "\t1", "$$x^2$$", 'a,"b"\nc', MARKUP]


def test_search_shows_the_row_with_its_cluster_and_nearest_rows(read, shopped, shoppers):
    reader = read(shopped)
    for _ in range(6):
        reader["#zoom-in"].click()
    reader["#search"].fill("zoe")
    reader["#search"].press("Enter")
    number = shopped.rows["cluster"][77]
    assert reader["#focus h3"].text_content() == "Zoë 77 (row 78)"
    assert f"Cluster {number} · {shopped.clusters[number].name}" in reader["#focus"].text_content()
    assert reader["#labels .found"].text_content() == "Zoë 77 (row 78)"
    scores = shopped.rows.filter(regex="^PC").to_numpy()
    nearest = cdist(scores[[77]], scores)[0].argsort()[1:6]
    listed = reader["#focus .choices button"].all_text_contents()
    assert [text[2:].split(" (")[0] for text in listed] == shoppers["name"][nearest].tolist()
    assert len(reader.ask("map.threads.data.x1")) == 5

    reader["#search"].fill("EAST")
    reader["#matches"].get_by_text("Select all").click()
    assert reader.selected() == np.flatnonzero(shoppers["shop"] == "Shop east").tolist()
    for query, first in [
        ("shopper 12", "shopper 12 "),
        ("row 31", "(row 31)"),
        ("(.*", "No match"),
    ]:
        reader["#search"].fill(query)
        assert first in reader["#matches li, #matches p"].first.text_content()


def test_search_finds_what_people_type(read, groups):
    towns = ["Łódź", "Tromsø", "New\u00a0York", *["Paris"] * 117]
    table = groups.assign(town=towns, price=2265.27 + np.arange(120), paid=np.arange(120) == 9)
    reader = read(nube.explore(table, k=3, tsne=False, show="town"))
    queries = {"lodz": 1, "TROMSO": 2, "new york": 3, "$2,268.27": 4, "2269,27": 5, "yes": 10}
    for query, row in queries.items():
        reader["#search"].fill(query)
        assert reader["#matches li"].count() == 1
        assert f"Row {row} " in reader["#matches li"].text_content()


def test_pointing_reads_a_row_and_a_click_opens_it(read, shopped):
    reader = read(shopped)
    place = reader.corner("#stage") + reader.places()[30]
    reader.page.mouse.move(*place)
    assert reader["#tip b"].first.text_content() == "shopper 30 (row 31)"
    reader.page.mouse.click(*place)
    assert reader["#focus h3"].text_content() == "shopper 30 (row 31)"


def test_the_map_moves_and_zooms_about_the_pointer(read, shopped):
    reader = read(shopped)
    before = reader.places()
    reader["#drag-pan"].click()
    reader.drag([(100, 100), (120, 105), (140, 110)])
    moved = reader.places()
    assert moved - before == pytest.approx(np.tile([40, 10], (240, 1)), abs=1)
    assert reader.selected() == []
    reader.page.mouse.move(*reader.corner("#stage") + moved[0])
    reader.page.keyboard.down("Control")
    reader.page.mouse.wheel(0, -200)
    reader.frame.wait_for_function(f"() => Math.abs(map.frame.place(1)[0] - {moved[1, 0]}) > 3")
    assert reader.places()[0] == pytest.approx(moved[0], abs=1)
    reader["#zoom-reset"].click()
    assert reader.places() == pytest.approx(before)


@pytest.mark.parametrize("mixed", [False, True])
def test_each_level_is_what_asking_for_its_k_gives(read, shoppers, survey, mixed):
    table, options = (survey, {"truth": "kind"}) if mixed else (shoppers, {"categories": "none"})
    result = nube.explore(table, tsne=False, **options)
    reader = read(result)
    ks = reader["#findings .k-switch button"].evaluate_all("(all) => all.map((b) => +b.dataset.k)")
    assert len(ks) >= 3 and ks == sorted(ks)
    for k in [*sorted(set(ks) - {result.k})[:2], result.k]:
        asked = nube.explore(table, k=k, tsne=False, **options)
        reader[f"#explorer .k-switch [data-k='{k}']"].click()
        clusters = asked.clusters.values()
        assert reader[".card h3"].all_text_contents() == [each.name for each in clusters]
        assert reader[".card h3 + p"].all_text_contents() == [each.sentence for each in clusters]
        sizes = reader["#profiles tbody tr"].first.locator("td").all_text_contents()
        assert sizes[:-1] == [str(each.size) for each in clusters]
        assert reader["#labels .badge"].count() == reader["#legend button"].count() == k
        assert reader["h1"].text_content() + "." == asked.findings[0]
        assert reader["#method li"].all_text_contents() == asked.findings[1:]
        assert reader[f"#nesting [data-level='{k}']"].count() == k
        assert reader["#findings .notice"].count() == (k != result.k)
        assert_array_equal(reader.download()["cluster"].astype(int), asked.rows["cluster"])


def test_a_new_name_shows_everywhere_belongs_to_its_k_and_outlasts_a_reload(read, shopped):
    reader = read(shopped)
    reader.rename(2, "Big spenders")
    for place in (".cards", "#labels", "#legend", "#rows-table", "#profiles thead", "#nesting"):
        assert "Big spenders" in reader[place].text_content()
    reader["#legend button"].nth(1).click()
    assert reader["#explanation h3"].text_content() == "Big spenders"
    reader["#explanation"].get_by_text("Clear").click()
    reader["#findings .k-switch [aria-pressed=false]"].first.click()
    assert "Big spenders" not in "".join(reader["header, #map, #profiles"].all_text_contents())
    reader.page.reload()
    reader["#explorer[aria-busy=false]"].wait_for()
    names = {number: each.name for number, each in shopped.clusters.items()}
    expected = shopped.rows["cluster"].map(names | {2: "Big spenders"})
    assert reader.download()["cluster_name"].tolist() == expected.tolist()
    reader.rename(2, "")
    assert reader[".card h3"].all_text_contents() == [*names.values()]


def test_the_download_keeps_every_digit_and_every_word(read, text_file):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(40, 2)), columns=["row", "cluster"]).map(repr)
    table.loc[3, "row"], table.loc[4, "row"] = "broken", ""
    table["zip"] = [f"{code:05}" for code in random.integers(9999, size=40)]
    table["phone"] = [f"+4420{number}" for number in random.integers(10**7, 10**8, 40)]
    table["country"] = np.resize(["NA", "FR", " de "], 40)
    table["remark"] = [f"{'long é ' * 40}{row}" for row in range(40)]
    path = text_file(table.to_csv(index=False))
    result = nube.explore(path, k=2, tsne=False, columns=["row", "cluster"], show=table.columns)
    found = read(result).download()
    assert found.columns.tolist() == ["row_2", *table.columns, "cluster_2", "cluster_name"]
    assert found["row_2"].tolist() == [str(number) for number in range(2, 42)]
    assert found[table.columns].to_numpy().tolist() == table.to_numpy().tolist()


def test_users_text_runs_neither_in_the_page_nor_in_a_spreadsheet(read, groups, tmp_path):
    table = groups.set_axis([MARKUP, "=a", "$$b$$"], axis=1).assign(
        note=np.resize(FORMULAS, 120), who=[f"{MARKUP}{row}" for row in range(120)]
    )
    reader = read(nube.explore(table, k=3, tsne=False, names="who", categories="none"))
    reader.rename(1, "=HYPERLINK(1)")
    reader.rename(2, MARKUP)
    reader["#search"].fill("<img")
    reader["#search"].press("Enter")
    reader["#matches"].get_by_text("Select all").click()
    for name in table.columns:
        reader["#colour-by"].select_option(name)
        reader.page.mouse.move(*reader.corner("#stage") + reader.places()[8])
    reader["#range-column"].select_option("$$b$$")
    assert reader[".card h3"].nth(1).text_content() == MARKUP
    assert reader["img:not([src^='data:'])"].count() == 0
    assert reader.page.title() == "Table: the clusters"

    found = reader.download()
    saved = pd.read_csv(tmp_path / "rows.csv", dtype=str, keep_default_na=False)
    assert found.columns[1:6].tolist() == saved.columns[:5].tolist()
    assert found["note"].tolist() == saved["note"].tolist()
    assert found["note"][:5].tolist() == [f"'{text}" for text in FORMULAS[:5]]
    assert {"'=HYPERLINK(1)", MARKUP} < set(found["cluster_name"])
    assert_array_equal(found["'=a"].astype(float), table["=a"])


def test_a_plan_saved_from_the_page_names_next_months_rows(read, shopped, shoppers, tmp_path):
    reader = read(shopped)
    button = reader["#findings .k-switch [aria-pressed=false]"].first
    k = int(button.get_attribute("data-k"))
    button.click()
    reader.rename(2, name := 'Big "spenders" \\ 大 # 1')
    on_the_page = reader.download()["cluster_name"].tolist()
    with reader.page.expect_download() as started:
        reader["#findings .save-plan"].click()
    started.value.save_as(tmp_path / "saved.toml")

    again = nube.explore(shoppers, plan=tmp_path / "saved.toml", tsne=False)
    assert (again.k, again.clusters[2].name) == (k, name)
    assert again.rows["cluster_name"].tolist() == on_the_page
    again.write(tmp_path / "again")
    placed = nube.load(tmp_path / "again/model.nube").apply(shoppers[::-1][:50])
    assert placed["cluster_name"].tolist() == on_the_page[::-1][:50]


def test_ratings_keep_their_words_and_an_outcome_leads_each_card(read, quickly, groups):
    answers = np.array(["Never", "Sometimes", "Always"])[np.arange(120) % 3]
    table = groups.assign(late=answers, left=np.arange(120) % 6 == 0)
    reader = read(quickly(table, outcome="left"))
    assert reader.download()["late"].tolist() == answers.tolist()
    assert sorted(reader[".card h3 + .outcome b"].all_text_contents()) == ["0%", "0%", "50%"]
