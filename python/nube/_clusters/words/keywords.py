"""Finds the words and phrases that set some texts apart from the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .corpus import UNSPACED, Corpus

FEWEST_USERS = 5  # A word that fewer texts use could give them away.
MOST_KEYWORDS = 8
IN_A_NAME = 3
_PHRASE_BONUS = 1.5  # A phrase is rarer than its words, and says more.
_FULL_LENGTH = 5
LEAST_SCORE = 0.1  # Of the best term's.
LEAST_SCORE_IF_COMMON = 0.4  # For a term with the marks of a stop word, which others use too.
COMMON_SHARE = 0.05  # Of the other texts.
FAIR_SHARE = 0.1  # Of a cluster's texts.
LEAST_LIFT = 2.0  # A keyword is at least this many times as common as in the rest.
_LEAST_DICE = 0.25  # Two words are a phrase if about this share of their uses are together.
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True, eq=False)
class Terms:
    """Words and phrases, and which texts use them."""

    names: list[str]
    uses: sparse.csr_array  # Of 0 and 1, with a row for each text.
    weights: np.ndarray  # The copies of a text share a weight of 1.
    worths: np.ndarray  # How much each term can say, from 0 for one that only serves the grammar.

    def of_rows(self, rows: np.ndarray) -> "Terms":
        return Terms(self.names, self.uses[rows], self.weights[rows], self.worths)

    @property
    def directions(self) -> sparse.csr_array:
        """The rows of `uses` at length one, with a column that marks the texts that use no term."""
        lengths = np.diff(self.uses.indptr)[:, None]
        parts = [self.uses.multiply(np.maximum(lengths, 1) ** -0.5), sparse.csr_array(lengths == 0)]
        return sparse.hstack(parts, "csr")


def terms_of(corpus: Corpus, fewest: int) -> Terms:
    """Return the words, and the phrases of two, that at least `fewest` different texts use."""
    words = corpus.uses(corpus.rows, corpus.codes, width := len(corpus.vocabulary))
    users = corpus.users(words)
    is_kept = corpus.is_word & (users >= fewest)
    first, second = corpus.codes[:-1], corpus.codes[1:]
    at = np.flatnonzero(is_kept[first] & is_kept[second] & (np.diff(corpus.rows) == 0))
    distinct, numbers = np.unique(first[at] * np.int64(width) + second[at], return_inverse=True)
    pairs, (first, second) = (
        corpus.uses(corpus.rows[at], numbers, len(distinct)),
        divmod(distinct, width),
    )
    least = np.maximum(_LEAST_DICE * (users[first] + users[second]) / 2, fewest)
    phrases = np.flatnonzero((corpus.users(pairs) >= least) & (first != second))
    kept, spelled = np.flatnonzero(is_kept), corpus.vocabulary
    names = [spelled[j] for j in kept]
    names += [_joined(spelled[first[j]], spelled[second[j]]) for j in phrases]
    uses = sparse.hstack([words[:, kept], pairs[:, phrases]], "csr")
    worths = worths_of(names) * _placing(corpus, users)[np.concatenate([kept, second[phrases]])]
    return Terms(names, uses, 1 / np.bincount(corpus.originals)[corpus.originals], worths)


def _placing(corpus: Corpus, users: np.ndarray) -> np.ndarray:
    """Return up to 1 for each word. Stop words end fewer texts than chance would have it."""
    counted, ends = corpus.is_original & (corpus.lengths > 0), corpus.lengths.cumsum()
    opened, ended = (
        np.bincount(corpus.codes[at[counted]], minlength=len(users))
        for at in (ends - corpus.lengths, ends - 1)
    )
    chance = users * counted.sum() / max(users.sum(), 1) + 1
    # A rare word may end none by chance. It then counts against it if it opens many.
    return np.minimum((ended + 1) / np.where(ended, chance, np.maximum(chance, opened + 1)), 1)


def worths_of(names: list[str]) -> np.ndarray:
    return np.array([*map(_worth, names)], float)


def _joined(first: str, second: str) -> str:
    overlap = _IS_UNSPACED.match(second) and first[-1] == second[0]
    return first + second[1:] if overlap else f"{first} {second}"


def _worth(term: str) -> float:
    """In any language stop words are short, so short words count for less."""
    if _IS_UNSPACED.match(term):
        return _PHRASE_BONUS if len(term) > 2 else 1.0
    lengths = [min(len(word) / _FULL_LENGTH, 1) for word in term.split()] or [0]
    return sum(lengths) / len(lengths) * (_PHRASE_BONUS if len(lengths) > 1 else 1)


def keywords(terms: Terms, codes: np.ndarray) -> list[list[int]]:
    """Return each cluster's most telling terms, best first, with no word twice in any form.

    A term that the share p of a cluster's texts use, and q of the others, scores
    p log(p / 2q) √log(1 / q), times its worth. The last logarithm is the inverse document
    frequency, which is low for the words that any text may use. Longer texts use more of every
    word, so the 2 grows in proportion if the cluster's texts are longer than the others.
    """
    members = sparse.csr_array((terms.weights, (codes, np.arange(len(codes)))))
    counts, sizes, worths = members @ terms.uses, members.sum(axis=1), terms.worths
    totals, lengths, found = counts.sum(axis=0), counts.sum(axis=1), []
    for cluster, size in enumerate(sizes):
        own = counts[[cluster]]
        p = own.data / size
        rest = sizes.sum() - size
        q = (totals[own.indices] - own.data + 1) / (rest + 2)
        longer = lengths[cluster] / size * (rest + 1) / (lengths.sum() - lengths[cluster] + 1)
        lift = LEAST_LIFT * max(longer, 1)
        scores = p * np.log(p / (lift * q)) * np.sqrt(-np.log(q)) * worths[own.indices]
        is_telling = _are_telling(scores.round(9), p, q, worths[own.indices])
        order = np.lexsort((own.indices, -scores.round(9)))
        found.append(_distinct(own.indices[order[is_telling[order]]].tolist(), terms.names))
    return found


def _are_telling(
    scores: np.ndarray, p: np.ndarray, q: np.ndarray, worths: np.ndarray
) -> np.ndarray:
    """A keyword scores near the best, and a fair share of the texts use it.

    In a broad topic no word is common, so a third of what the leading terms reach is fair too.
    """
    leading = scores > scores.max(initial=0) / 2
    is_fair = p >= min(FAIR_SHARE, p[leading].max(initial=0) / 3)
    least = np.where((q >= COMMON_SHARE) & (worths < 1), LEAST_SCORE_IF_COMMON, LEAST_SCORE)
    return np.asarray(is_fair & (scores > least * scores[is_fair].max(initial=0)))


def _distinct(ranked: list[int], names: list[str]) -> list[int]:
    chosen: list[int] = []
    for term in ranked:
        if not any(_overlap(names[term], names[other]) for other in chosen):
            chosen.append(term)
        if len(chosen) == MOST_KEYWORDS:
            break
    return chosen


def _overlap(one: str, other: str) -> bool:
    """Say whether two terms share a word."""
    if _IS_UNSPACED.match(one):
        return bool({*one} & {*other})
    return any(_are_forms(a, b) for a in one.split() for b in other.split())


def _are_forms(a: str, b: str) -> bool:
    """The forms of a word start alike, and differ in their last letters."""
    shared = min(max(3, min(len(a), len(b)) - 2), 6)
    return a[:shared] == b[:shared] or a == b[:-1] or b == a[:-1]


def names_from(words: Sequence[Sequence[str]]) -> list[str]:
    """Name each cluster by its first words, and by more where another has the same ones."""
    names = []
    for j, own in enumerate(words):
        others, length = [*words[:j], *words[j + 1 :]], IN_A_NAME
        while length < len(own) and any({*x[:length]} == {*own[:length]} for x in others):
            length += 1
        names.append(", ".join(own[:length]))
    return names
