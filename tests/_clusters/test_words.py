import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from nube import describe_clusters
from nube._clusters.words.corpus import words_of

LABELS = np.arange(60) % 2
PATTERNS = [
    ["la tarjeta de crédito no llega {}", "las tarjetas de mi banco no llegan {}"],
    ["el tipo cambio de la moneda {}", "un tipo cambio malo en mi moneda {}"],
]
TEXTS = [PATTERNS[n % 2][n // 2 % 2].format(f"x{n}") for n in range(60)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t <br />PAY, jo@example.org: https://example.org/a", ["don't", "pay"]),
        ("cafe\u0301 ＡＢＣ", ["café", "abc"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("信用卡app丢了", ["信用", "用卡", "app", "丢了"]),
    ],
)
def test_words_are_cut_in_any_script(text, words):
    assert words_of(text) == words


def test_names_have_phrases_and_no_stop_word_or_second_form():
    cards, rates = describe_clusters(None, LABELS, texts=TEXTS).values()
    assert {*rates.words[:2]} == {"tipo cambio", "moneda"}
    assert sum("tarjeta" in word for word in cards.words) == 1
    assert not {"la", "de", "mi", "el", "no"} & {*cards.name.split(", "), *rates.name.split(", ")}


def test_a_words_figures_are_shares_of_the_texts():
    found = describe_clusters(None, LABELS, texts=pl.Series([None, *TEXTS[1:]]))
    trait = next(trait for trait in found[1].traits if trait.category == "moneda")
    assert (trait.column, trait.value, trait.overall) == ("(words)", 1, 0.5)
    assert found[0].typical_texts == [TEXTS[row] for row in found[0].typical_rows]


def test_columns_with_names_describe_and_an_embedding_does_not():
    X = np.random.default_rng(0).normal(size=(60, 2)) + 5 * LABELS[:, None]
    assert {trait.column for trait in describe_clusters(X, LABELS, texts=TEXTS)[1].traits} == {
        "(words)"
    }
    found = describe_clusters(pd.DataFrame(X, columns=["paid", "age"]), LABELS, texts=TEXTS)[1]
    assert "moneda" in found.name and "high paid" in found.sentence


def test_a_sparse_matrix_is_described_by_its_words():
    X = (vectorizer := TfidfVectorizer()).fit_transform(TEXTS)
    found = describe_clusters(X, LABELS, feature_names=vectorizer.get_feature_names_out())
    assert {*found[1].words[:3]} == {"tipo", "cambio", "moneda"}


def test_clusters_with_the_same_words_or_none_still_have_names_of_their_own():
    found = describe_clusters(None, np.arange(60) % 6, texts=TEXTS)
    assert len({cluster.name for cluster in found.values()}) == 6
    assert describe_clusters(None, [0, 1], texts=["", None])[1].name == "Cluster 1"


@pytest.mark.parametrize(
    ("X", "given", "message"),
    [
        (sparse.eye(60, format="csr"), {}, "needs feature_names"),
        (sparse.eye(60, format="csr"), {"feature_names": ["a"]}, "60 columns"),
        (-sparse.eye(60, format="csr"), {"feature_names": TEXTS}, "negative"),
        (np.eye(60), {"texts": TEXTS[1:]}, "59 texts"),
        (None, {"texts": [*range(60)]}, "row 0"),
        (None, {"texts": "one text"}, "each row"),
        (None, {}, "only if texts"),
    ],
)
def test_bad_input_is_named(X, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        describe_clusters(X, LABELS, **given)


def test_a_word_that_few_of_a_topics_texts_use_is_no_keyword():
    texts = [f"good day x{n} " + ("walrus" if n < 8 else "parcel" * (n < 40)) for n in range(1000)]
    assert describe_clusters(None, np.arange(1000) < 100, texts=texts)[True].words == ["parcel"]


def test_a_short_word_that_other_topics_use_too_stays_out_of_a_name():
    own = [f"x{n} {'this' * (n < 40)} y{n} parcel" for n in range(50)]
    others = [f"x{n} invoice y{n}" + " this" * (n < 12) for n in range(200)]
    assert describe_clusters(None, np.arange(250) < 50, texts=own + others)[True].name == "parcel"


def test_a_topic_with_few_words_in_common_is_led_by_its_strongest_number():
    texts = [f"x{n} " + ("lovely" if n % 2 else "broken" * (n % 10 == 0)) for n in range(60)]
    table = pd.DataFrame({"rating": 1 + 4 * LABELS})
    low, high = describe_clusters(
        table, LABELS, texts=texts, supplementary=["rating"], points=table
    ).values()
    assert (low.name, high.name) == ("low rating: broken", "lovely")
    assert all("broken" in text for text in low.typical_texts)
