import numpy as np
import polars as pl
import pytest

import nube

MARKUP = "<img src=x onerror=console.log(1)> </script>"


@pytest.fixture(scope="module")
def topics(tickets):
    return nube.explore(tickets.select("stars", body=pl.col("body") + f" {MARKUP}"), k=4)


def test_texts_show_as_text_and_a_lasso_is_explained_by_its_words(read, topics):
    reader = read(topics)
    assert MARKUP in reader[".card q"].first.text_content()
    reader.page.mouse.move(*(reader.corner("#stage") + reader.places()[7]))
    assert reader["#tip q"].text_content() == topics.rows["body"][7]
    reader.lasso_around(np.arange(0, 240, 4))
    labels = np.isin(range(240), reader.selected())
    table = topics.rows.select("stars")
    expected = nube.describe_clusters(
        table, labels, texts=topics.rows["body"], supplementary=["stars"], points=table
    )[True]
    assert reader["#selection-sentence"].text_content() == expected.sentence
    assert reader["#explanation h3"].text_content() == expected.name

    assert reader["#labels .finer"].count() == 0
    reader.ask("map.look(state.view.x[0], state.view.y[0], 2 * map.frame.xScale)")
    reader.ask("0")
    assert reader["#labels .finer"].count() > 0
