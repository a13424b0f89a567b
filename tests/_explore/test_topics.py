import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import nube

FILLERS = {*["the", "my", "is", "and", "it", "of", "to", "with", "for", "a"]}


@pytest.fixture(scope="module")
def by_words(tickets, quickly):
    return quickly(tickets.drop("vector"), truth="kind", k=4)


@pytest.fixture(scope="module")
def by_vector(tickets, quickly):
    return quickly(tickets, truth="kind")


def with_texts(tickets, texts):
    return pl.concat([tickets.select("body"), pl.DataFrame({"body": texts})])


def test_words_give_the_topics_and_their_names(by_words, tickets):
    assert by_words.scores["adjusted_rand"] == 1
    for cluster in by_words.clusters.values():
        own = tickets["body"].filter(by_words.rows["cluster"] == cluster.label)
        assert {*cluster.name.split(", ")} <= {*" ".join(own).split()} - FILLERS
        assert {*cluster.typical_texts} <= {*own}
    assert sum("stars" in cluster.sentence for cluster in by_words.clusters.values()) == 4


def test_describe_clusters_gives_the_same_words(by_words, tickets):
    found = nube.describe_clusters(None, by_words.rows["cluster"], texts=tickets["body"])
    assert [x.words for x in found.values()] == [x.words for x in by_words.clusters.values()]


def test_a_vector_is_one_thing_and_the_text_names_its_topics(by_vector, tmp_path):
    assert (by_vector.k, by_vector.scores["adjusted_rand"]) == (4, 1)
    assert any("parcel" in cluster.words for cluster in by_vector.clusters.values())
    by_vector.write(tmp_path)
    for name in ("report.html", "plan.toml", "rows.csv"):
        text = (tmp_path / name).read_text("utf-8")
        assert "vector_1" not in text and "direction 1" not in text
    assert "and their texts" in (tmp_path / "report.html").read_text("utf-8")
    written = pl.read_csv(tmp_path / "rows.csv")["vector"]
    assert json.loads(written[0]) == by_vector.rows["vector"][0].to_list()
    placed = nube.load(tmp_path / "model.nube").apply(tmp_path / "rows.csv")
    assert placed["cluster_2"].to_list() == by_vector.rows["cluster"].to_list()


def test_only_a_vectors_direction_counts(by_vector, tickets, quickly):
    lengths = 10.0 ** np.random.default_rng(0).integers(-200, 200, (240, 1))
    longer = pl.DataFrame({"vector": tickets["vector"].to_numpy() * lengths})
    assert adjusted_rand_score(quickly(longer).rows["cluster"], tickets["kind"]) == 1


def test_text_stays_out_of_a_table_of_measurements_unless_it_is_asked_for(tickets, planned):
    table = tickets.select("body", "stars", paid=np.random.default_rng(0).normal(size=240))
    assert planned(table).roles == {"body": "text", "stars": "measure", "paid": "measure"}
    assert "text='body'" in planned(table).table.notes[0]
    asked = planned(table, text="body", include="paid")
    assert asked.roles == {"body": "words", "stars": "describe", "paid": "measure"}
    assert planned(table.drop("paid")).roles["body"] == "words"
    assert planned(table.drop("paid"), text="none").roles["body"] == "text"
    assert (
        planned(table.drop("paid"), plan='[columns.body]\nrole = "text"\n').roles["body"] == "text"
    )
    homes = [f"{n} Old Mill Road, Upper Ashby" for n in range(240)]
    assert planned(table.select("stars", home=pl.Series(homes))).roles["home"] == "text"
    with pytest.raises(ValueError, match="no words"):
        planned(table, text="paid")


@pytest.mark.filterwarnings("ignore:No topic fits")
@pytest.mark.parametrize("beside", [{"include": "stars"}, {"categories": "stars"}, {"split": 1}])
def test_a_plan_and_a_model_repeat_the_run(tickets, quickly, beside):
    first = quickly(tickets.drop("kind"), k=4, **beside)
    clusters = first.rows["cluster"].to_list()
    assert quickly(tickets, plan=first.plan).rows["cluster"].to_list() == clusters
    assert first.model.apply(tickets.drop("body"))["cluster"].to_list() == clusters


def test_a_name_follows_its_topic_to_another_number(by_words, tickets, quickly):
    more = pl.concat([tickets, tickets.filter(by_words.rows["cluster"] == 4)])
    again = quickly(more, plan=by_words.plan + '4 = "Mine"\n')
    assert again.clusters[1].name == "Mine"


def test_empty_short_and_repeated_texts_are_counted_and_make_no_topic(tickets, quickly):
    extra = (
        [None] * 20 + ["  ", "?!"] * 20 + ["Parcel!"] * 90 + [tickets["body"][1]] * 300 + ["zzz"]
    )
    result = quickly(with_texts(tickets, extra), k=4)
    assert adjusted_rand_score(result.rows["cluster"][:240], tickets["kind"]) == 1
    flags = dict(result.rows["flag"].drop_nulls().value_counts().rows())
    assert flags == {"empty": 60, "short text": 90, "no known word": 1}
    gist = result._found.gist
    assert "90 very short texts and 300 repeats" in gist and "60 empty rows" in gist


def test_new_texts_find_their_topic_or_are_flagged(by_words):
    texts = [
        "the parcels and my courier tracked to a warehouse",
        "the recipe for lemon cheesecake with blueberries",
        "xylophone",
        None,
    ]
    with pytest.warns(UserWarning, match="No topic|No cluster"):
        placed = by_words.model.apply(pl.DataFrame({"body": texts}))
    assert placed["cluster"][0] == by_words.rows["cluster"][0]
    assert placed["flag"].to_list() == [None, "fits no topic", "no known word", "empty"]


def test_a_vector_from_elsewhere_fits_no_topic(by_vector):
    with pytest.warns(UserWarning, match="No topic fits"):
        placed = by_vector.model.apply(pl.DataFrame({"vector": np.eye(24)[[0, 20]]}))
    assert placed["flag"].to_list() == [None, "fits no topic"]


def test_the_model_and_a_page_without_rows_hold_no_text_and_no_rare_word(tickets, tmp_path):
    rare = [f"{text} quokka" for text in tickets["body"][:16:4]] + ["my parcel is for Zygmunt"] * 30
    result = nube.explore(with_texts(tickets, rare), rows=False, k=4)
    result.write(tmp_path)
    with zipfile.ZipFile(io.BytesIO((tmp_path / "model.nube").read_bytes())) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    for held in (stored, (tmp_path / "report.html").read_bytes()):
        assert b"parce" in held
        assert not [x for x in ("quokk", "zygmu", *tickets["body"]) if x.encode() in held.lower()]
    assert len(result.model.landmarks[0]) <= 245 // 5 and not hasattr(
        result.model.kmeans, "labels_"
    )


def test_a_script_without_spaces_has_topics_too(quickly):
    random, subjects = (
        np.random.default_rng(0),
        (["退款", "发票", "付款"], ["快递", "包裹", "仓库"]),
    )
    around = ["我的", "请问", "已经", "还是", "今天", "那个"]
    texts = [
        "".join(
            np.ravel(
                [*zip(random.choice(around, 3), random.permutation(subjects[n % 2]), strict=True)]
            )
        )
        for n in range(120)
    ]
    result = quickly(pl.DataFrame({"问题": texts}), k=2)
    assert adjusted_rand_score(result.rows["cluster"], np.arange(120) % 2) == 1
    assert {*result.clusters[result.rows["cluster"][1]].words} & {*subjects[1]}


def test_texts_that_share_no_words_are_refused(quickly):
    with pytest.raises(ValueError, match="too few words"):
        quickly(pl.DataFrame({"note": [f"a{n}x b{n}y c{n}z" for n in range(60)]}), text="note")


@pytest.mark.parametrize("model_rows", [False, True])
def test_umap_is_kept_in_the_plan_and_places_new_rows(groups, quickly, tmp_path, model_rows):
    result = quickly(groups, map="umap", k=3, model_rows=model_rows)
    assert 'map = "umap"' in result.plan
    nube.save(result.model, tmp_path / "model.nube")
    new = nube.load(tmp_path / "model.nube").apply(groups + 0.01)[["umap_x", "umap_y"]].to_numpy()
    old = result.rows[["umap_x", "umap_y"]].to_numpy()
    nearest = np.linalg.norm(new[:, None] - old, axis=2).argmin(axis=1)
    assert (nearest % 3 == np.arange(120) % 3).all()


def test_words_that_go_together_give_a_direction_before_a_common_word_does(quickly):
    pairs = [f"x{n} {'parcel courier' if n % 2 else 'invoice refund'}" for n in range(40)]
    texts = pl.DataFrame({"body": pairs + [f"y{n} amazing" for n in range(60)]})
    stems, axes, _ = quickly(texts, text="body", k=3).model.reductions["body"]
    assert abs(axes[:2, [*stems].index("amazi")]).max() < 1e-3


def test_a_crowd_of_one_text_that_fits_no_topic_swells_none(tickets, quickly):
    result = quickly(with_texts(tickets, ["many thanks for all the kindness shown"] * 100), k=4)
    assert [topic.size for topic in result.clusters.values()] == [60] * 4
    assert result.rows["flag"][240:].to_list() == ["fits no topic"] * 100
    assert result.rows["cluster"][240:].null_count() == 100
    assert "100 short or repeated texts far from every topic" in result._found.gist


@pytest.mark.parametrize(("text", "flag"), [("thanks for all", "fits no topic"), ("", "empty")])
def test_an_encoders_rounding_does_not_make_repeats_differ(tickets, quickly, text, flag):
    # The vector of no text is given to a topic's own direction, and is still no text.
    vectors = np.eye(24)[20 if text else 0] + np.random.default_rng(1).normal(0, 1e-4, (100, 24))
    extra = pl.DataFrame({"body": [text] * 100, "vector": vectors})
    result = quickly(pl.concat([tickets.select("body", "vector"), extra]))
    assert [topic.size for topic in result.clusters.values()] == [60] * 4
    assert result.rows["flag"][240:].to_list() == [flag] * 100


def test_vectors_without_a_text_keep_their_topic(tickets, quickly):
    result = quickly(
        tickets.with_columns(pl.when(pl.col("kind") < 3).then("body")), truth="kind", text="body"
    )
    assert result.scores["adjusted_rand"] == 1
    assert result.rows["flag"].null_count() == 240


def test_placed_rows_get_their_topics_names(by_words, tickets):
    placed = by_words.model.apply(tickets.select("body").head(4))
    names = [by_words.clusters[number].name for number in placed["cluster"]]
    assert placed["cluster_name"].to_list() == by_words.rows["cluster_name"][:4].to_list() == names


@pytest.mark.parametrize(
    ("vectors", "found"),
    [
        (np.ones((2, 48)), "vectors of 48"),
        (np.ones((2, 12)), "vectors of 12"),
        (["a", "b"], "none"),
    ],
)
def test_vectors_of_another_model_are_refused(by_vector, vectors, found):
    with pytest.raises(ValueError, match=f"vectors of 24 numbers in 'vector', but .* has {found}"):
        by_vector.model.apply(pl.DataFrame({"vector": vectors}))
    with pytest.raises(ValueError, match="1 column that the table lacks: 'vector'"):
        by_vector.model.apply(pl.DataFrame({"other": [1, 2]}))


def test_one_vector_of_another_length_is_a_gap_and_is_kept(tickets, quickly):
    vectors = tickets["vector"].to_list()
    vectors[2] = vectors[2][:-1]
    result = quickly(pl.DataFrame({"vector": vectors}))
    assert result.rows["cluster"].is_null().arg_true().to_list() == [2]
    assert any("24 numbers, but not in row 3" in warning for warning in result.warnings)
    assert result.rows["vector"].to_list() == vectors


def test_a_column_named_like_a_place_in_an_embedding_is_refused(tickets, quickly):
    with pytest.raises(ValueError, match="'vector_2' is the name of a column, and also"):
        quickly(tickets.with_columns(vector_2="stars"))
