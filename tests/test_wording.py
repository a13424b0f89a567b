import pytest

from nube._wording import abridged, listing, percent, quantity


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


def test_long_names_that_differ_only_at_either_end_stay_apart():
    names = [f"{a} {'how satisfied were you ' * 3}{b}" for a in "xy" for b in "12"]
    assert len({abridged(name) for name in names}) == 4
    assert {len(abridged(name)) for name in names} == {40}
    assert abridged("income") == "income"
