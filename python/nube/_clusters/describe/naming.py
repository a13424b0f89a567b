"""A cluster's traits in words."""

import math
from collections.abc import Iterable
from itertools import groupby

from ..._base.wording import abridged_apart, listing, percent, quantity
from .description import Trait

_NOTABLE = 0.3  # In standard deviations of the ranks.
_NOTABLE_SUPPLEMENTARY = 0.15
_IN_A_NAME = 2
_IN_A_SENTENCE = 4
_SUPPLEMENTARY_IN_A_SENTENCE = 3
_SWEEPING_SHARE = 0.4  # Of the columns.
_SWEEPING_ALIKE = 0.8  # Of the cluster's notable traits.
_NEARLY_ALL = 0.8
_FEWEST_FOR_SWEEPING = 5
MISSING = "(missing)"
NO_AND_YES = ("no", "yes")
_YES = {"y", "yes", "true", "oui", "ja", "si", "sí"}
_NO = {"n", "no", "false", "non", "nein"}


class Vocabulary:
    """What to call a table's columns and categories, given a pair for each possible trait."""

    def __init__(self, columns: Iterable[str], categories: Iterable[str | None]) -> None:
        levels: dict[str, list[str]] = {}
        for column, category in zip(columns, categories, strict=True):
            levels.setdefault(column, []).extend([] if category is None else [category])
        self.columns = abridged_apart(levels)
        self.categories = {column: abridged_apart(each) for column, each in levels.items()}
        # Only columns with nothing but yes and no are switches. In others, "N" may mean north.
        answers = {*_YES, *_NO, MISSING}
        self.switches = {c for c, each in levels.items() if {*map(str.lower, each)} <= answers}


def _leading(
    traits: list[Trait], supplementary: bool = False, least: float = _NOTABLE
) -> list[Trait]:
    """Return the traits worth a word, strongest first, with one for each column at most."""
    chosen: dict[str, Trait] = {}
    for trait in traits:
        # Keep a category only if it is over-represented, and a number only if its mean and its
        # mean rank differ from the table's in the same direction.
        agrees = trait.rank_effect * (trait.effect_size if trait.category is None else 1) > 0
        if agrees and trait.supplementary == supplementary and abs(trait.rank_effect) >= least:
            chosen.setdefault(trait.column, trait)
    return list(chosen.values())


def names(clusters: list[list[Trait]], columns: int, words: Vocabulary) -> list[str]:
    """Name each cluster, with more words where two names would be the same."""
    traits = [_defining(_leading(each)) for each in clusters]
    # Only the highest and the lowest cluster can be high or low overall.
    heights = [sum(t.rank_effect for t in each if t.category is None) for each in traits]
    ends = min(heights), max(heights)
    widths = [columns if height in ends else math.inf for height in heights]
    found = [
        _name(each, _IN_A_NAME, width, words) for each, width in zip(traits, widths, strict=True)
    ]
    for length in range(_IN_A_NAME + 1, _IN_A_SENTENCE + 1):
        found = [
            _name(each, length, width, words) if found.count(name) > 1 else name
            for name, each, width in zip(found, traits, widths, strict=True)
        ]
    if len(clusters) == 2:  # Two clusters share a name only if both are near the average.
        return found
    return [
        f"{name}{_degree(each, every, words)}" if found.count(name) > 1 else name
        for name, each, every in zip(found, traits, clusters, strict=True)
    ]


def _degree(defining: list[Trait], traits: list[Trait], words: Vocabulary) -> str:
    """Return what to add to a name that another cluster has too."""
    if defining:
        return f" ({_figures_of(defining[0])[0]})"
    slight = _leading(traits, least=0)
    return f", leaning to {_phrase(slight[0], words)}" if slight else ""


def sentence(traits: list[Trait], words: Vocabulary) -> str:
    main = [_with_figures(trait, words) for trait in _leading(traits)[:_IN_A_SENTENCE]]
    slight = [_with_figures(trait, words) for trait in _leading(traits, least=0)[:_IN_A_NAME]]
    text = f"Has {listing(main)}." if main else "Nothing sets it far apart."
    if slight and not main:
        text += f" It leans to {listing(slight)}."
    news = [trait for trait in traits if trait.category is None or trait.overall < _NEARLY_ALL]
    if others := _leading(news, True, _NOTABLE_SUPPLEMENTARY)[:_SUPPLEMENTARY_IN_A_SENTENCE]:
        text += (
            f" Among the columns left out: {listing([_with_figures(t, words) for t in others])}."
        )
    return text


def _phrase(trait: Trait, words: Vocabulary) -> str:
    """Return "high income", "region: north" or "no car"."""
    if trait.category is None:
        return f"{_direction(trait)} {words.columns[trait.column]}"
    column = words.columns[trait.column]
    category = words.categories[trait.column][trait.category]
    if trait.column in words.switches and category != MISSING:
        return f"no {column}" if is_no(category) else column
    # Many surveys repeat the question in the answer.
    says_it_all = len(column) > 2 and _letters(column) in _letters(category)
    return category if says_it_all else f"{column}: {category}"


def is_no(category: str) -> bool:
    return category.lower() in _NO


def figures(values: Iterable[float], overall: float, spread: float, category: object) -> list[str]:
    """Write clusters' means, or their shares of a category, and last that of all rows."""
    if category is not None:
        return [percent(share) for share in (*values, overall)]
    texts = [quantity(mean, spread) for mean in (*values, overall)]
    are_years = 1800 < overall < 2100 and spread < 100
    return [text.replace(",", "") for text in texts] if are_years else texts


def _defining(traits: list[Trait]) -> list[Trait]:
    """Leave out the categories that most of the cluster lacks, if anything else is left."""
    return [trait for trait in traits if trait.category is None or trait.value >= 0.5] or traits


def _name(traits: list[Trait], length: int, columns: float, words: Vocabulary) -> str:
    if not traits:
        return "Near the average"
    first = traits[:length]
    way = _direction(first[0])
    alike = [trait for trait in traits if _direction(trait) == way]
    least = max(_FEWEST_FOR_SWEEPING, _SWEEPING_SHARE * columns, _SWEEPING_ALIKE * len(traits))
    if way is not None and len(alike) >= least:
        named = listing([words.columns[trait.column] for trait in alike[:length]])
        return f"{way.capitalize()} overall, most of all {named}"
    parts: list[str] = []
    for direction, run in groupby(first, _direction):
        if direction is None:
            parts += (_phrase(trait, words) for trait in run)
        else:
            parts.append(f"{direction} {listing([words.columns[trait.column] for trait in run])}")
    text = ", ".join(parts)
    # A name that starts with a column or a category is not capitalised.
    return text if first[0].category is not None else text[0].upper() + text[1:]


def _direction(trait: Trait) -> str | None:
    return None if trait.category is not None else "high" if trait.rank_effect > 0 else "low"


def _with_figures(trait: Trait, words: Vocabulary) -> str:
    return "{} ({} against {})".format(_phrase(trait, words), *_figures_of(trait))


def _figures_of(trait: Trait) -> list[str]:
    return figures([trait.value], trait.overall, trait.deviation, trait.category)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
