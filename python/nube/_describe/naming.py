"""A cluster's traits in words."""

from itertools import groupby

from .._wording import excerpt, listing, percent, quantity
from .description import Trait

_NOTABLE = 0.3  # In standard deviations of the ranks.
_NOTABLE_SUPPLEMENTARY = 0.25
_IN_A_NAME = 2
_IN_A_SENTENCE = 4
_SUPPLEMENTARY_IN_A_SENTENCE = 2
_SWEEPING_SHARE = 0.6
_FEWEST_FOR_SWEEPING = 5
_YES = {"y", "yes", "true", "oui", "ja", "si", "sí"}
_NO = {"n", "no", "false", "non", "nein"}


def leading(traits: list[Trait], supplementary: bool = False) -> list[Trait]:
    """Return the traits worth a word, strongest first, with one for each column at most."""
    least = _NOTABLE_SUPPLEMENTARY if supplementary else _NOTABLE
    chosen: dict[str, Trait] = {}
    for trait in traits:
        # A cluster is known by what its rows are, and its mean must bear its ranks out.
        agrees = trait.rank_effect * (trait.effect_size if trait.category is None else 1) > 0
        if agrees and trait.supplementary == supplementary and abs(trait.rank_effect) >= least:
            chosen.setdefault(trait.column, trait)
    return list(chosen.values())


def names(clusters: list[list[Trait]], columns: int) -> list[str]:
    """Name each cluster, with more words where two names would be the same."""
    traits = [_defining(leading(each)) for each in clusters]
    found = [_name(each, _IN_A_NAME, columns) for each in traits]
    for length in range(_IN_A_NAME + 1, _IN_A_SENTENCE + 1):
        pairs = zip(found, traits, strict=True)
        found = [_name(each, length, columns) if found.count(x) > 1 else x for x, each in pairs]
    return found


def sentence(traits: list[Trait]) -> str:
    main = [_with_figures(trait) for trait in leading(traits)[:_IN_A_SENTENCE]]
    text = f"Has {listing(main)}." if main else "No clustered column sets it far apart."
    others = leading(traits, supplementary=True)[:_SUPPLEMENTARY_IN_A_SENTENCE]
    if others:
        text += f" Among the columns left out: {listing([*map(_with_figures, others)])}."
    return text


def phrase(trait: Trait) -> str:
    """Return "high income", "region: north" or "no car"."""
    if trait.category is None:
        return f"{_direction(trait)} {excerpt(trait.column)}"
    column, category = excerpt(trait.column), excerpt(trait.category)
    if category.lower() in _YES | _NO:
        return column if category.lower() in _YES else f"no {column}"
    # Many surveys repeat the question in the answer.
    says_it_all = len(column) > 2 and _letters(column) in _letters(category)
    return category if says_it_all else f"{column}: {category}"


def figures(trait: Trait) -> tuple[str, str]:
    """Return the cluster's mean or share, and that of all rows."""
    if trait.category is None:
        return quantity(trait.value, trait.deviation), quantity(trait.overall, trait.deviation)
    return percent(trait.value), percent(trait.overall)


def _defining(traits: list[Trait]) -> list[Trait]:
    """Leave out the categories that most of the cluster lacks, if anything else is left."""
    return [trait for trait in traits if trait.category is None or trait.value >= 0.5] or traits


def _name(traits: list[Trait], length: int, columns: int) -> str:
    if not traits:
        return "Near the average"
    first = traits[:length]
    if len(directions := {_direction(trait) for trait in traits}) == 1 and None not in directions:
        if len(traits) >= max(_FEWEST_FOR_SWEEPING, _SWEEPING_SHARE * columns):
            named = listing([excerpt(trait.column) for trait in first])
            return f"{str(directions.pop()).capitalize()} overall, most of all {named}"
    parts = []
    for direction, run in groupby(first, _direction):
        if direction is None:
            parts += map(phrase, run)
        else:
            parts.append(f"{direction} {listing([excerpt(trait.column) for trait in run])}")
    text = ", ".join(parts)
    # The table's own words keep their case.
    return text if first[0].category is not None else text[0].upper() + text[1:]


def _direction(trait: Trait) -> str | None:
    return None if trait.category is not None else "high" if trait.rank_effect > 0 else "low"


def _with_figures(trait: Trait) -> str:
    return "{} ({} against {})".format(phrase(trait), *figures(trait))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
