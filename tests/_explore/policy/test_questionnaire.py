import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def questionnaire():
    """Three traits with four items each, of which the last is reversed."""
    random = np.random.default_rng(0)
    latent = random.normal(size=(150, 3)).repeat(4, axis=1) * np.tile([1, 1, 1, -1], 3)
    ratings = np.clip(np.round(3 + latent + 0.6 * random.normal(size=(150, 12))), 1, 5)
    table = pd.DataFrame(ratings, columns=[f"{trait}{j}" for trait in "ABC" for j in range(4)])
    return table.assign(age=random.integers(18, 80, 150))


@pytest.mark.parametrize("components", [None, "parallel"])
def test_varimax_gives_the_factors_of_the_items_alone(quickly, questionnaire, components):
    result = quickly(questionnaire, rotation="varimax", components=components)
    assert result.model.columns == list(questionnaire.columns[:12])
    assert list(result.rows.columns[-4:]) == ["RC1", "RC2", "RC3", "flag"]
    sentence = next(text for text in result.findings if text.startswith("After varimax, 3 factors"))
    factors = sentence.partition(": ")[2].replace(" and ", ", ").split("; ")
    assert sorted("".join(item[0] for item in x.split(", ")) for x in factors) == [
        4 * t for t in "ABC"
    ]
    assert "Factors" in result._repr_html_()
    assert "RC1" in result.model.apply(questionnaire.head())


def test_without_a_rotation_it_is_only_suggested(quickly, questionnaire):
    result = quickly(questionnaire)
    assert "age" in result.model.columns
    assert "rotation='varimax' gives its factors" in " ".join(str(result).split())
