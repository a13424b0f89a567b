"""Turns a column of vectors or of free text into a few numbers that are compared by cosine."""

import re
from collections import Counter
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from ..._clusters.words.corpus import FEWEST_WORDS, UNSPACED, Corpus
from ..._estimators.truncated_svd import TruncatedSVD
from ..options import option
from ..plan import ColumnPlan, Kind, Plan, Role
from ..privacy import FEWEST_TOGETHER
from ..read.variables import Variable
from ..sampling import some_rows

_DIRECTIONS = 50
_CANDIDATES = 4  # For each direction of a text that is kept.
_DISCOUNT = 0.9  # Of a word's own variance. The rest orders the words that meet no other.
_STEM = 5  # A word counts by its first letters, which most of its forms share.
_MOST_STEMS = 30_000
_MOST_FITTED = 50_000
_NEGLIGIBLE = 1e-3  # Of a row's length.
_ALIKE = 0.999  # The cosine of two vectors that an encoder gave for one text.

# The weight of each stem, or None for a vector; the axes on which the rows are projected; and the
# variance of the projections, at length one.
Reduction: TypeAlias = tuple[dict[str, float] | None, np.ndarray, float]


class Directed(NamedTuple):
    """A table's variables, with each column of words or vectors replaced by its directions."""

    variables: list[Variable]
    reductions: dict[str, Reduction]
    corpus: Corpus | None  # Of the column that gives the words.
    lost: np.ndarray  # Each row's squared distance from its projections, weighted as they are.
    is_blank: np.ndarray  # It has no direction: no vector, or no word that is known.
    is_short: np.ndarray
    is_repeat: np.ndarray
    is_repeated: np.ndarray  # It is a repeat, or the first row that has one.

    @property
    def has_unknown_words(self) -> np.ndarray:
        """Which rows are blank, although they have a text."""
        is_by_words = any(stems for stems, _, _ in self.reductions.values())
        return self.is_blank & (self.corpus.lengths > 0 if self.corpus and is_by_words else False)


def directed(
    variables: list[Variable],
    plan: Plan,
    among: np.ndarray,
    learned: dict[str, Reduction] | None = None,
) -> Directed:
    """Learn the reductions from the rows that `among` marks, unless a model has `learned` them."""
    lost, is_blank, is_short = np.zeros(len(among)), np.zeros_like(among), np.zeros_like(among)
    texts = next((x.values for x in variables if x.plan.gives_words), None)
    corpus = None if texts is None else Corpus(texts.set(pl.Series(~among), None))
    is_unwritten = np.zeros_like(among)
    if texts is not None:
        is_unwritten = among & ~texts.str.contains(r"\S").fill_null(False).to_numpy()
    if corpus and _are_mostly_long(corpus):
        is_short = (corpus.lengths < FEWEST_WORDS) & ~is_unwritten
    leading = {name: x for name, x in plan.columns.items() if x.role.has_direction}
    kept = [x for x in variables if not x.plan.role.has_direction]
    reductions, is_repeat, is_repeated = {}, among & bool(leading), among & bool(leading)
    for name, column in leading.items():
        stems, axes, variance = learned[name] if learned else (None, None, 0.0)
        X: np.ndarray | sparse.csr_array
        if corpus and column.role is Role.WORDS:
            stems = stems or _stem_weights(corpus, name)
            X, originals = _weighted(corpus, stems), corpus.originals
        else:
            cells = pl.DataFrame([x.values for x in variables if x.plan is column])
            X = _at_length_one(cells)
            originals = _originals(cells.hash_rows().to_numpy() * among, X, corpus)
            X[_stand_for_no_text(originals, is_unwritten)] = 0
        is_first = originals == np.arange(len(among))
        fitted = among & is_first & ~is_short & (abs(X) @ np.ones(X.shape[1], X.dtype) > 0)
        axes = _axes(X, np.flatnonzero(fitted), name, plan) if axes is None else axes
        scores = X @ axes.T
        lengths = np.linalg.norm(scores, axis=1)
        lengths[lengths < _NEGLIGIBLE] = np.nan
        scores /= lengths[:, None]
        # A weight is a variance after scaling, so these keep the directions' own proportions.
        variances = (
            np.ones(len(axes)) if learned else np.nanvar(scores[fitted], axis=0, dtype=float)
        )
        variance = variance or float(variances.sum()) or 1.0
        for j, weight in enumerate(column.weight * variances / variance):
            values = pl.Series(f"{name}: direction {j + 1}", scores[:, j], nan_to_null=True)
            own = ColumnPlan(Role.VECTOR, Kind.NUMBERS, weight=weight)
            kept.append(Variable(values, values, own))
        reductions[name] = stems, axes, variance
        lost += np.maximum(lengths**-2 - 1, 0) * column.weight / variance
        is_blank, is_repeat = is_blank | np.isnan(lengths), is_repeat & ~is_first
        is_repeated &= np.bincount(originals)[originals] > 1
    marks = (x & ~is_blank for x in (is_short & bool(leading), is_repeat, is_repeated))
    return Directed(kept, reductions, corpus, lost, is_blank, *marks)


def _are_mostly_long(corpus: Corpus) -> bool:
    """Where most texts are short, as search terms are, they are all that there is."""
    return bool(np.median(corpus.lengths[corpus.is_original]) >= FEWEST_WORDS)


def _originals(hashes: np.ndarray, X: np.ndarray, corpus: Corpus | None) -> np.ndarray:
    """Return the first row that has each row's vector. An encoder rounds each batch differently."""
    if corpus:
        rows = np.flatnonzero(~corpus.is_original)
        rows = rows[np.einsum("ij,ij->i", X[rows], X[corpus.originals[rows]]) > _ALIKE]
        hashes[rows] = hashes[corpus.originals[rows]]
    _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    return np.asarray(firsts[kinds])


def _stand_for_no_text(originals: np.ndarray, is_unwritten: np.ndarray) -> np.ndarray:
    """Say which rows have the vector that most empty texts share, if there is one."""
    counts = np.bincount(originals[is_unwritten], minlength=len(originals))
    return np.asarray(counts[originals] > max(1, is_unwritten.sum() / 2))


def _stem_weights(corpus: Corpus, name: str) -> dict[str, float]:
    """A weight is the inverse document frequency times the length, since stop words are short."""
    stems, uses = _stem_uses(corpus)
    users = Counter(dict(zip(stems, corpus.users(uses).tolist(), strict=True)))
    weights = {
        stem: _weight(stem, count, corpus.is_original.sum())
        for stem, count in users.most_common(_MOST_STEMS)
        if count >= FEWEST_TOGETHER
    }
    if len(weights) < 2:
        raise ValueError(
            f"{name!r} has too few words that {FEWEST_TOGETHER} different texts share, so it has "
            f"no topics to find. Add a column of embeddings, or pass {option('text', 'none')}."
        )
    return dict(sorted(weights.items()))


def _weight(stem: str, users: float, texts: int) -> float:
    length = _STEM if re.match(f"[{UNSPACED}]", stem) else len(stem)
    return float(length * (1 + np.log((1 + texts) / (1 + users))))


def _stem_uses(corpus: Corpus) -> tuple[list[str], sparse.csr_array]:
    numbers: dict[str, int] = {}
    pairs = zip(corpus.vocabulary, corpus.is_word, strict=True)
    stems = [numbers.setdefault(x[:_STEM], len(numbers)) if is_word else -1 for x, is_word in pairs]
    codes = np.array(stems, np.int32)[corpus.codes]
    return [*numbers], corpus.uses(corpus.rows[codes >= 0], codes[codes >= 0], len(numbers))


def _weighted(corpus: Corpus, weights: dict[str, float]) -> sparse.csr_array:
    """Return TF-IDF rows. Unknown words count in a row's length, though they have no column."""
    stems, uses = _stem_uses(corpus)
    places, rarest = {stem: j for j, stem in enumerate(weights)}, max(weights.values())
    factors = np.array([weights.get(stem, rarest) for stem in stems], np.float32)
    known = [j for j, stem in enumerate(stems) if stem in places]
    entries = factors[known], (known, [places[stems[j]] for j in known])
    X = uses @ sparse.csr_array(entries, (len(stems), len(weights)), np.float32)
    X.sort_indices()  # The order of a row's sum then does not depend on the other rows.
    X.data /= np.sqrt(uses @ factors.astype(np.float64) ** 2).repeat(np.diff(X.indptr))
    return X


def _at_length_one(cells: pl.DataFrame) -> np.ndarray:
    """A vector with a gap is left as zeros."""
    X = cells.to_numpy(writable=True)
    X[np.isnan(X).any(axis=1)] = 0
    X /= np.maximum(np.maximum(X.max(axis=1), -X.min(axis=1)), np.finfo(X.dtype).tiny)[:, None]
    X /= np.maximum(np.sqrt(np.einsum("ij,ij->i", X, X)), 1)[:, None]
    return X.astype(np.float32, copy=False)


def _axes(X: np.ndarray | sparse.csr_array, rows: np.ndarray, name: str, plan: Plan) -> np.ndarray:
    """As many axes as rows would span those rows, and give them away."""
    if len(rows) < 2 * FEWEST_TOGETHER:
        raise ValueError(
            f"topics need {2 * FEWEST_TOGETHER} different values, and {name!r} has {len(rows)}. "
            f"To do without it, pass {option('exclude', name)}."
        )
    count = min(_DIRECTIONS, X.shape[1], len(rows) // FEWEST_TOGETHER)
    X = X[rows[some_rows(len(rows), 1, _MOST_FITTED)]]
    svd = TruncatedSVD(count, random_state=plan["random_state"], n_jobs=plan["n_jobs"])
    if isinstance(X, np.ndarray):
        return np.asarray(svd.fit(X).components_, np.float32)
    svd.set_params(n_components=min(_CANDIDATES * count, *X.shape)).fit(X)
    return _shared_by_words(X, svd)[:count].astype(np.float32)


def _shared_by_words(X: sparse.csr_array, svd: TruncatedSVD) -> np.ndarray:
    """Turn the axes so that the first are those along which different words go together.

    Among short texts, a common word such as "amazing" takes a singular vector to itself, and then
    a topic. Discounting the diagonal of XᵀX leaves what words have in common.
    """
    axes = np.asarray(svd.components_, np.float64)
    own = (axes * (X * X).sum(axis=0, dtype=np.float64)) @ axes.T
    _, turns = np.linalg.eigh(np.diag(svd.singular_values_**2) - _DISCOUNT * own)
    return np.asarray(turns.T[::-1] @ axes)
