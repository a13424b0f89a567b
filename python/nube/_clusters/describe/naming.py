"""A cluster's traits in words."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, groupby

from ..._base.wording import listing, percent, quantity
from ..words.keywords import IN_A_NAME as WORDS_IN_A_NAME
from ..words.keywords import names_from
from .description import Trait
from .labels import condensed

NOTABLE = 0.3  # In standard deviations of the ranks.
NOTABLE_SUPPLEMENTARY = 0.15
IN_A_NAME = 2
IN_A_SENTENCE = 4
SUPPLEMENTARY_IN_A_SENTENCE = 3
WORDS_IN_A_SENTENCE = 6
_FEW_TEXTS = 0.25  # If no more of a topic's texts share a keyword, its words say little.
_STRONG = 0.5
_SWEEPING_SHARE = 0.4  # Of the columns.
_SWEEPING_ALIKE = 0.8  # Of the cluster's notable traits.
NEARLY_ALL = 0.8
_FEWEST_FOR_SWEEPING = 5
_LONGEST_NAME = 72
_FEWEST_QUOTED = 5  # A label of this many words would run into the words around it.
MISSING = "(missing)"
WORDS = "(words)"  # The column of the traits whose categories are keywords.
NO_AND_YES = ("no", "yes")
_YES = {"y", "yes", "true", "oui", "ja", "si", "sí"}
_NO = {"n", "no", "false", "non", "nein"}


class Wording:
    """Words for the traits of one table, given each column's categories."""

    def __init__(self, categories: dict[str, list[str]], n_clustered: int) -> None:
        self.n_clustered = n_clustered
        self.labels = condensed(categories)
        self.columns = {
            column: f"“{label}”" if len(label.split()) >= _FEWEST_QUOTED else label
            for column, label in self.labels.items()
        }
        self.categories = {column: condensed(each) for column, each in categories.items()}
        # Only columns with nothing but yes and no are switches. In others, "N" may mean north.
        answers = {*_YES, *_NO, MISSING}
        self.switches = {c for c, each in categories.items() if {*map(str.lower, each)} <= answers}

    def names(self, clusters: list[list[Trait]], shares: list[float]) -> list[str]:
        """Name each cluster, with more detail where two names would read alike."""
        traits = [_defining(_notable(*each)) for each in zip(clusters, shares, strict=True)]
        # Only the highest and the lowest cluster can be high or low overall.
        heights = [sum(t.rank_effect for t in each if t.category is None) for each in traits]
        ends, between = (min(heights), max(heights)), self._middling(traits)
        names = [
            self._name(each, height in ends) if each else between
            for each, height in zip(traits, heights, strict=True)
        ]
        # "Low age and pay" says what "Low pay and age" does.
        leads = [each[:IN_A_NAME] for each in traits]
        for group in _alike(map(_gist, names, leads)):
            holders = Counter(_meaning(trait) for j in group for trait in traits[j])
            for j in group:
                if own := [trait for trait in traits[j] if holders[_meaning(trait)] < len(group)]:
                    leads[j] = [*dict.fromkeys([own[0], traits[j][0]])]
                    names[j] = self._name(leads[j])
        for j in {*chain(*_alike(map(_gist, names, leads)), *_namesakes(names))}:
            measured = [self._measured(trait) for trait in traits[j][:IN_A_NAME]]
            names[j] = _fitting(", ".join(measured), *measured, names[j])
        return _numbered(names)

    def topics(
        self, words: list[list[Trait]], traits: list[list[Trait]], otherwise: list[str]
    ) -> list[str]:
        """Name the clusters by their words. One that has none takes its other name."""
        names = names_from([[str(word.category) for word in each] for each in words])
        named = zip(map(self._topic, names, words, traits), otherwise, strict=True)
        return _numbered([name or other for name, other in named])

    def _topic(self, name: str, words: list[Trait], traits: list[Trait]) -> str:
        """Complaints, say, have few words in common, and are better known by their low rating."""
        numbers = [trait for trait in traits if trait.category is None]
        strong = _leading(numbers, _STRONG) or _leading(numbers, _STRONG, True)
        is_vague = words and max(word.value for word in words[:WORDS_IN_A_NAME]) <= _FEW_TEXTS
        return f"{self._phrase(strong[0])}: {name}" if is_vague and strong else name

    def sentence(self, traits: list[Trait], share: float) -> str:
        words = [trait for trait in traits if trait.column == WORDS]
        traits = traits[len(words) :]
        main = self._with_figures(_notable(traits, share)[:IN_A_SENTENCE])
        text = f"Has {main}." if main else "Nothing sets it far apart."
        if words:
            text = _use_of(words[:WORDS_IN_A_SENTENCE]) + f" {text}" * bool(main)
        elif not main and (slight := self._with_figures(_leading(traits, 0)[:IN_A_NAME])):
            text += f" It leans to {slight}."
        news = [trait for trait in traits if trait.category is None or trait.overall < NEARLY_ALL]
        others = _leading(news, NOTABLE_SUPPLEMENTARY, True)[:SUPPLEMENTARY_IN_A_SENTENCE]
        if others:
            text += f" Among the columns left out: {self._with_figures(others)}."
        return text

    def _name(self, traits: list[Trait], is_extreme: bool = False) -> str:
        way = _direction(traits[0])
        runs = groupby(traits[:IN_A_NAME], _direction)
        names = [", ".join(self._phrase(*run) for _, run in runs), self._phrase(traits[0])]
        alike = [self.columns[trait.column] for trait in traits if _direction(trait) == way]
        least = _SWEEPING_SHARE * self.n_clustered, _SWEEPING_ALIKE * len(traits)
        # The sentence under the name must not speak against it.
        is_unanimous = all(_direction(trait) in (way, None) for trait in traits[:IN_A_SENTENCE])
        if is_extreme and is_unanimous and way and len(alike) >= max(_FEWEST_FOR_SWEEPING, *least):
            names = [f"{way} overall, most of all {listing(alike[:n])}" for n in (IN_A_NAME, 1)]
        # A name that starts with a column or a category is not capitalised.
        name = _fitting(*names)
        return name[0].upper() + name[1:] if way or name.startswith("no ") else name

    def _middling(self, clusters: list[list[Trait]]) -> str:
        """A cluster with no trait of its own lies between the others, in what sets them apart."""
        strongest = max(chain(*clusters), key=lambda trait: abs(trait.rank_effect), default=None)
        if strongest is None:
            return "No distinct traits"
        word = "Middling" if strongest.category is None else "Mixed"
        return f"{word} {self.columns[strongest.column]}"

    def _phrase(self, *traits: Trait) -> str:
        """Return "high income and age", or "region: north, no car", for traits of one direction."""
        if way := _direction(traits[0]):
            return f"{way} {listing([self.columns[trait.column] for trait in traits])}"
        return ", ".join(self.category(trait.column, str(trait.category)) for trait in traits)

    def category(self, column: str, category: str) -> str:
        title, answer = self.columns[column], self.categories[column][category]
        if column in self.switches and category != MISSING and title == self.labels[column]:
            return f"no {title}" if is_no(category) else title
        # Many surveys repeat the question in the answer.
        says_it_all = len(title) > 2 and _letters(title) in _letters(answer)
        return answer if says_it_all else _fitting(f"{title}: {answer}", answer)

    def _measured(self, trait: Trait) -> str:
        if trait.category is None:
            return f"{self.columns[trait.column]} around {_figures_of(trait)[0]}"
        return f"{self._phrase(trait)} in {_figures_of(trait)[0]}"

    def _with_figures(self, traits: list[Trait]) -> str:
        return listing([f"{self._phrase(t)} ({' against '.join(_figures_of(t))})" for t in traits])


def _numbered(names: list[str]) -> list[str]:
    for group in _namesakes(names):
        for number, j in enumerate(group, 1):
            names[j] += f", part {number}"
    return names


def _use_of(words: Sequence[Trait]) -> str:
    first, *others = words
    uses = [f"“{first.category}” ({' against '.join(_figures_of(first))})"]
    uses += [f"“{word.category}” ({percent(word.value)})" for word in others]
    return f"Its texts say {listing(uses)}."


def is_no(category: str) -> bool:
    return category.lower() in _NO


def figures(values: Iterable[float], overall: float, spread: float, category: object) -> list[str]:
    """Write clusters' means, or their shares of a category, and last that of all rows."""
    if category is not None:
        return [percent(share) for share in (*values, overall)]
    texts = [quantity(mean, spread) for mean in (*values, overall)]
    are_years = 1800 < overall < 2100 and spread < 100
    return [text.replace(",", "") for text in texts] if are_years else texts


def _leading(traits: list[Trait], least: float, supplementary: bool = False) -> list[Trait]:
    """Return the traits worth a word, strongest first, with one for each column at most."""
    chosen: dict[str, Trait] = {}
    facts = set()
    for trait in traits:
        # Keep a category only if it is over-represented, and a number only if its mean and its
        # mean rank differ from the table's in the same direction.
        agrees = trait.rank_effect * (trait.effect_size if trait.category is None else 1) > 0
        # Categories with the very same shares repeat one fact, as "no internet service" may.
        fact = trait.column if trait.category is None else (trait.value, trait.overall)
        is_new = trait.column not in chosen and fact not in facts
        is_strong = agrees and abs(trait.rank_effect) >= least
        if is_new and is_strong and trait.supplementary == supplementary:
            chosen[trait.column] = trait
            facts.add(fact)
    return list(chosen.values())


def _notable(traits: list[Trait], share: float) -> list[Trait]:
    """A large cluster draws the overall mean to itself, so it may be judged against the rest."""
    return _leading(traits, NOTABLE) or _leading(traits, NOTABLE * (1 - share))


def _defining(traits: list[Trait]) -> list[Trait]:
    """Leave out gaps, and categories that most of the cluster lacks, if anything else is left."""
    traits = [trait for trait in traits if trait.category != MISSING] or traits
    return [trait for trait in traits if trait.category is None or trait.value >= 0.5] or traits


def _fitting(*names: str) -> str:
    """Return the first name that fits on a card, or else the last."""
    return next((name for name in names if 0 < len(name) <= _LONGEST_NAME), names[-1])


def _namesakes(names: list[str]) -> list[list[int]]:
    """Return the groups of clusters whose names differ at most in case or within brackets."""
    return _alike(re.sub(r" \(.*?\)", "", name).casefold() for name in names)


def _gist(name: str, traits: list[Trait]) -> Hashable:
    return " overall, " in name, frozenset(map(_meaning, traits))


def _alike(keys: Iterable[Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for j, key in enumerate(keys):
        groups[key].append(j)
    return [group for group in groups.values() if len(group) > 1]


def _meaning(trait: Trait) -> tuple[str, str | None]:
    return trait.column, _direction(trait) or trait.category


def _direction(trait: Trait) -> str | None:
    return None if trait.category is not None else "high" if trait.rank_effect > 0 else "low"


def _figures_of(trait: Trait) -> list[str]:
    return figures([trait.value], trait.overall, trait.deviation, trait.category)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
