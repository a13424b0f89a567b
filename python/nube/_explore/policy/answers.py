"""Knows a survey's answers: ratings in words, bands, and ticked options."""

import re
from collections import Counter

import polars as pl

from .. import privacy

_MOST_LEVELS = 12
_MOST_OPTIONS = 30
NO_ANSWER = re.compile(
    r"(\d+\W+)?((i )?(don.?t|do not) know|not sure|unsure|no opinion|no answer|not applicable|"
    r"refused|prefer not .*|.*\(n/a\))(\W+\d+\W?)?",
    re.IGNORECASE,
)


def _either_side(degree: str, word: str) -> str:
    return f"({degree}) ({word})|({word}) ({degree})"


_UTMOST, _STRONG = "extremely|completely|totally", "strongly|very|definitely|highly|much"
_WEAK = "somewhat|slightly|mildly|moderately|fairly|rather|a little|tend to"
_AGAINST = r"dis\w+|un(?!decided)\w+|oppose|poor|bad|difficult|negative\w*|worse"
_ONE_WORD = r"(?!very$|extremely$)\w+"
# Each scale goes from low to high. An answer belongs to the first step that it matches.
_SCALES = (
    (
        *(_either_side(_UTMOST, _AGAINST), _either_side(_STRONG, _AGAINST)),
        *(_AGAINST, _either_side(_WEAK, _AGAINST), "neutral|neither .*|undecided|about the same"),
        *(_either_side(_WEAK, r"\w+"), r"\w+"),
        *(_either_side(_STRONG, r"\w+"), _either_side(_UTMOST, r"\w+")),
    ),
    (
        *(r".*\bnot\b.*at all.*|not \w+|none", r"not (very|so|too) \w+", ".*(slightly|a little).*"),
        *(".*somewhat.*", ".*(moderately|fairly).*", ".*quite.*", _ONE_WORD, ".*very.*|a lot"),
        ".*(extremely|a great deal).*",
    ),
    (
        *("never", "almost never|very rarely", "rarely|seldom|hardly ever"),
        *("once in a while|occasionally", "sometimes", "about half the time", "often|frequently"),
        *("usually|most of the time|very often", "almost always", "always"),
    ),
    ("never", "yearly|annually", "quarterly", "monthly", "weekly", "daily"),
    (
        *("terrible|very poor|very bad", "poor|bad", "below average", "fair", "average|ok|okay"),
        *("above average", "good", "very good", "excellent|outstanding"),
    ),
    (
        *("none", "very low", "low|mild|small", "medium|moderate|middle|normal|average"),
        *("high|severe|large", "very high"),
    ),
)
_BAND = re.compile(
    r"(?P<under>(<=?|≤|under|less than|below|up to) ?)?(?P<over>(>=?|≥|over|more than|above) ?)?"
    r"[(\[]?[$€£]?(?P<low>\d[\d.]*)( ?(-|–|to|, ?) ?[$€£]?(?P<high>\d[\d.]*)[)\]]?)?"
    r"(?P<more> ?\+| (or|and) (more|over|older|above))?(?P<unit> ?[^\W\d]*)"
)


def in_order(answers: list[str]) -> list[str] | None:
    """Return three or more answers from low to high, if they are a rating scale or bands."""
    if not 3 <= len({*map(str.lower, answers)}) <= _MOST_LEVELS:
        return None
    spellings = {answer.lower(): answer for answer in sorted(answers)}
    # The specific scales come last, and are tried first.
    for scale in reversed(_SCALES):
        steps = {_step(text, scale): answer for text, answer in spellings.items()}
        if None not in steps and len(steps) == len(spellings):
            return [steps[step] for step in range(len(scale)) if step in steps]
    return _bands(spellings)


def _step(text: str, scale: tuple[str, ...]) -> int | None:
    return next((j for j, pattern in enumerate(scale) if re.fullmatch(pattern, text)), None)


def _bands(spellings: dict[str, str]) -> list[str] | None:
    found = [_BAND.fullmatch(re.sub(r"(?<=\d),(?=\d{3}\b)(?![^,]*\])", "", x)) for x in spellings]
    bands = [
        band for band in found if band and not re.search(r"\.\d*\.", band[0].replace("-", " "))
    ]
    if len(bands) < len(found) or len({band["unit"].strip().rstrip("s") for band in bands}) > 1:
        return None
    starts = [(float(x["low"]), bool(x["over"]) - bool(x["under"])) for x in bands]
    is_range = [x["high"] is not None and float(x["high"]) > float(x["low"]) for x in bands]
    if not any(is_range) or len({*starts}) < len(starts) or sum(is_range) < len(bands) - 3:
        return None
    return [answer for _, answer in sorted(zip(starts, spellings.values(), strict=True))]


def ticked_options(text: pl.Series) -> tuple[str, list[str]] | None:
    """Return the separator and the options, if the cells list a few of them in many mixtures."""
    cells = text.unique()
    for mark in ",;|":
        if not cells.str.contains(mark, literal=True).any():
            continue
        if cells.str.split(mark).explode().str.strip_chars().n_unique() > 10 * _MOST_OPTIONS:
            continue
        lists = [[part.strip() for part in cell.split(mark)] for cell in cells]
        options = Counter(part for parts in lists for part in parts)
        shared = sum(times > 1 for times in options.values())
        # Decimals such as 1,4 and 4,1 come in any order, and options always in the same.
        are_digits = all(option.lstrip("+-").isdecimal() for option in options)
        in_turn = all(x == sorted({*x}, key=lambda x: (len(x), x)) for x in lists)
        is_short = max(map(len, options)) <= 2 and "0" not in options
        if len(lists) > len(options) and shared > 1 and (not are_digits or (in_turn and is_short)):
            ticks = text.str.split(mark).explode().str.strip_chars()
            common = privacy.common_levels(
                ticks.filter(ticks != ""), privacy.fewest_named(len(text))
            )
            is_private = pl.Series(common, dtype=pl.String).str.contains(privacy.CONTACT).any()
            if 1 < len(common) <= _MOST_OPTIONS and not is_private:
                return mark, common
    return None
