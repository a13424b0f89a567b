"""Cuts texts into words."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import count

import numpy as np
from scipy import sparse

FEWEST_WORDS = 3  # A shorter text says too little to stand for a topic.
# Scripts that put no space between words: Thai, Lao, Burmese, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff"
# Web and e-mail addresses, and HTML's tags and entities.
_NO_WORDS = re.compile(
    r"https?://[!-~]+|[a-z0-9._+-]{1,64}@[a-z0-9.-]+|</?[a-z]{1,6} ?/?>|&#?[a-z0-9]{2,6};"
)


@cache
def _word() -> re.Pattern[str]:
    """Python's \\w lacks the combining marks, which are the vowels of Indian scripts."""
    marks = "".join(x for x in map(chr, range(0x300, 0x2000)) if unicodedata.category(x)[0] == "M")
    letter = rf"[^\W_{UNSPACED}]"
    spaced = rf"{letter}+(?:[{marks}]+{letter}*|'{letter}+)*"
    return re.compile(rf"(?=([{UNSPACED}]{{2}}|{spaced}))(?:[{UNSPACED}]|\1)")


def words_of(text: str) -> list[str]:
    """Return the words in lower case. Without spaces, each two characters in a row are a word."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _word().findall(_NO_WORDS.sub(" ", text))


class Corpus:
    """Texts, as the numbers that their words have in `vocabulary`."""

    def __init__(self, texts: Iterable[str | None]) -> None:
        numbers, codes, lengths = defaultdict[str, int](count().__next__), array("i"), []
        seen, originals = dict[bytes, int](), []
        for row, text in enumerate(texts):
            own = array("i", map(numbers.__getitem__, words_of(text or "")))
            codes += own
            lengths.append(len(own))
            originals.append(seen.setdefault(own.tobytes(), row))
        self.vocabulary, self.codes = [*numbers], np.asarray(codes)
        self.lengths = np.array(lengths, int)
        self.originals = np.array(originals, int)  # The first row that has the same words.
        self.is_original = self.originals == np.arange(len(originals))

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each of `codes`."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def is_word(self) -> np.ndarray:
        """Which of the vocabulary can say something, unlike a number or a lone letter."""
        return np.array([len(x) > 1 and not x.isdigit() for x in self.vocabulary], bool)

    def uses(self, rows: np.ndarray, terms: np.ndarray, width: int) -> sparse.csr_array:
        """Return a matrix with a row for each text, and a 1 for each pair of row and term."""
        shape = len(self.lengths), width
        return sparse.csr_array((np.ones(len(rows), bool), (rows, terms)), shape).astype(np.float32)

    def users(self, uses: sparse.csr_array) -> np.ndarray:
        """Return how many different texts use each term."""
        return np.asarray(self.is_original.astype(np.float64) @ uses)
