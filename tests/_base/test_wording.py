import pytest

from nube._base.wording import abridged_apart, listing, percent, quantity


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (4201.75, 802, "4,202"),
        (17.151, 1.97, "17.2"),
        (1_000_000_000.26, 1, "1,000,000,000.3"),
        (-1e-17, 1, "0.000"),
        (1.234e-12, 1e-12, "1.23e-12"),
        (6.02e23, None, "6.02e+23"),
        (float("nan"), 1, "n/a"),
    ],
)
def test_a_quantity_shows_the_digits_that_matter(value, spread, text):
    assert quantity(value, spread) == text


def test_a_percent_never_rounds_to_none_or_all():
    shares = [0, 0.001, 0.5, 0.999, 1]
    assert list(map(percent, shares)) == ["0%", "under 1%", "50%", "over 99%", "100%"]


def test_a_long_listing_counts_the_rest():
    assert [listing("a"), listing("abc"), listing("abcd", 2)] == [
        "a",
        "a, b and c",
        "a, b and 2 more",
    ]


@pytest.mark.parametrize("places", [[0], [3], [1], [1, 2]], ids=str)
def test_long_names_stay_apart_wherever_they_differ(places):
    filler = "how satisfied were you, on the whole, with"
    marks = [["x"] * 4 for _ in range(12)]
    for number, mark in enumerate(marks):
        for place, digit in zip(places, divmod(number, 4), strict=False):
            mark[place] = str(number if len(places) == 1 else digit)
    names = [f" {filler} ".join(mark) for mark in marks]
    short = abridged_apart([*names, "income"])
    assert len(set(short.values())) == 13
    assert short["income"] == "income"
    assert len(places) > 1 or max(map(len, short.values())) == 40
