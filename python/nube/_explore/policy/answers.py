"""Knows a survey's answers: ratings in words, bands, and ticked options."""

import re
from itertools import pairwise

import polars as pl

from .. import privacy

_MOST_LEVELS = 12
_MOST_OPTIONS = 30
_NUMBERED = r"^[1-9][0-9]?(, ?[1-9][0-9]?)*$"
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
    ("--", "-", r"0|o|±|\+/-", r"\+", r"\+\+", r"\+{3}", r"\+{4}"),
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
    r"(?P<open>[(\[])?[$€£]?(?P<low>[0-9]+(\.[0-9]+)?)"
    r"( ?(?(open),|(-|–|to)) ?[$€£]?(?P<high>[0-9]+(\.[0-9]+)?)[)\]]?)?"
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
    # Outside brackets, a comma can only mark thousands.
    texts = (x if x[0] in "([" else re.sub(r"(?<=\d),(?=\d{3}\b)", "", x) for x in spellings)
    bands = [*filter(None, map(_BAND.fullmatch, texts))]
    if len(bands) < len(spellings) or len({band["unit"].strip(" s") for band in bands}) > 1:
        return None
    starts = [(float(x["low"]), bool(x["over"]) - bool(x["under"])) for x in bands]
    ranges = sum(x["high"] is not None and float(x["high"]) > float(x["low"]) for x in bands)
    if ranges < max(len(bands) - 3, 1) or len({*starts}) < len(starts):
        return None
    return [answer for _, answer in sorted(zip(starts, spellings.values(), strict=True))]


def ticked_options(text: pl.Series, are_numbers: bool) -> tuple[str, list[str]] | None:
    """Return the separator and the options, if the cells list a few of them in many mixtures."""
    cells = text.unique()
    for mark in ",;|":
        lists = cells.str.split(mark).list.eval(pl.element().str.strip_chars())
        times = lists.explode().unique_counts()
        if len(times) >= len(cells) or (times > 1).sum() < 2:
            continue
        # Decimals such as 1,4 and 4,1 come in any order, and numbered options in rising order.
        if (
            mark == ","
            and are_numbers
            and not (cells.str.contains(_NUMBERED).all() and all(map(_rises, lists)))
        ):
            continue
        ticks = text.str.split(mark).explode().str.strip_chars()
        options = privacy.common_levels(ticks.filter(ticks != ""), privacy.fewest_named(len(text)))
        is_private = any(re.search(privacy.CONTACT, option) for option in options)
        # Sentences share a few pieces too, such as a greeting, but most of their pieces are rare.
        are_most = 2 * ticks.is_in(options).sum() >= (ticks != "").sum()
        if 1 < len(options) <= _MOST_OPTIONS and are_most and not is_private:
            return mark, options
    return None


def _rises(options: pl.Series) -> bool:
    return all(int(a) < int(b) for a, b in pairwise(options))
