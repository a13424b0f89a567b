"""Shortens long labels, such as a survey's questions, to the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate

_LONGEST = 48
_LONGEST_TAG = 12
_BREAKS = re.compile(r"[\s_?,]+|(?<=[a-z])(?:\.|(?=[A-Z]))")  # Between words, as names are typed.
# Without its numbers and negations, a label would say something else.
_VITAL = re.compile(r"\d|n['’]t$|^(no|non|not|never|without|nicht|pas|sin)$", re.IGNORECASE)
_FILLER = re.compile(
    "a|an|the|of|to|in|on|at|for|with|by|from|as|and|or|if|is|are|was|be|being|it|its|do|does|did|"
    "have|has|had|you|your|yourself|you're|i|me|my|they|their|them|this|that|these|which|who|what|"
    "how|much|each|would|should|any|please|following|whether|general|generally|speaking",
    re.IGNORECASE,
)


def condensed(labels: Collection[str]) -> dict[str, str]:
    """Return a short form of each label, or the label itself if that would read as another."""
    parts = {label: _question_and_item(label) for label in labels if len(label) > _LONGEST}
    asked = Counter(question for question, _ in parts.values())
    items = Counter([*labels, *(item for _, item in parts.values())])
    # Each question counts once, however many items it has.
    texts = {*asked, *(item for _, item in parts.values())}
    uses = Counter(word for text in texts for word in {*_words(text.casefold())})
    short = {label: label for label in labels}
    for label, (question, item) in parts.items():
        if not item or (asked[question] < 2 and " - " not in label):
            short[label] = _gist(label, _LONGEST, uses)
        elif items[item] == 1:
            short[label] = _gist(item, _LONGEST, uses)
        else:
            opening = _words(re.split(r"\?| with ", question)[0])
            tag = _gist(" ".join(x for x in opening if x not in item), _LONGEST_TAG, uses)
            short[label] = f"{tag}: {_gist(item, _LONGEST - len(tag) - 2, uses)}"
    taken = Counter(short.values())
    return {label: text if taken[text] == 1 else label for label, text in short.items()}


def _question_and_item(label: str) -> tuple[str, str]:
    question, _, item = label.partition(" - " if " - " in label else ": ")
    return question, item


def _words(text: str) -> list[str]:
    return [*dict.fromkeys(filter(None, _BREAKS.split(text)))]


def _gist(text: str, length: int, uses: Counter[str]) -> str:
    """Keep the words that say most, in their order: no fillers, and those that few labels have."""
    if len(text) <= length:
        return text
    words = [word for word in _words(text) if not _FILLER.fullmatch(word)] or _words(text)
    ranking = sorted(words, key=lambda x: (not _VITAL.search(x), uses[x.casefold()]))
    fitting = sum(end <= length + 1 for end in accumulate(len(word) + 1 for word in ranking))
    return " ".join(sorted(ranking[: max(fitting, 1)], key=words.index)) or text
