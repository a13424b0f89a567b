"""Decides whether the clusters are topics, of a column of vectors or of free text."""

import polars as pl

from ..._base.wording import listing
from ..options import option
from ..plan import Kind, Plan, Role
from .look import Look
from .requests import Requests

_FEWEST_TEXTS = 50  # That differ. Among fewer, hardly a word has five users.
_MOST_BESIDE = 4  # Of the columns that could shape the clusters in place of the text.
_ROWS_ALIKE = 5
# Three words that start in lower case, or eight letters of a script that has no case. Names and
# postal addresses have neither.
_PROSE = r"(\b\p{Ll}\p{L}.*){3}|(\p{Lo}.*){8}"


def decide_topics(looks: list[Look], plan: Plan, requests: Requests, notes: list[str]) -> None:
    """Take the looks once their roles are settled. Beside topics, other columns only describe."""
    shaping = [look for look in looks if look.column.role.shapes]
    has_vector = any(look.column.role is Role.VECTOR for look in shaping)
    texts = [look for look in looks if look.column.gives_words]
    if len(texts) > 1:
        names = listing([repr(look.name) for look in texts])
        raise ValueError(f"one column can give the words, but the plan has {names}")
    if not texts and "text" not in requests.modes and (text := _longest_prose(looks)):
        is_free = not (requests["columns"] or any("role" in x.column.given for x in shaping))
        if has_vector or (is_free and _say_little(shaping)):
            text.column.decide("role", Role.WORDS, "Its free text is the table's substance.")
            text.column.kind, texts = Kind.TEXT, [text]
            text.read_as(Kind.TEXT)
        else:
            notes.append(f"To find the topics of {text.name}, pass {option('text', text.name)}.")
    for text in texts:
        if has_vector and (requests["text"] or "role" not in text.column.given):
            text.column.role = Role.DESCRIBE
            text.column.reasons["role"] = "Its words name the topics that the vectors give."

    leading = [look.name for look in looks if look.column.role.has_direction]
    plan.settings["method"] = "leiden" if leading else "kmeans"
    for look in shaping if leading else ():
        # The flag overrides the roles of a plan that was made without it.
        is_kept = look.name in requests.named if requests["text"] else "role" in look.column.given
        if not (is_kept or look.name in leading):
            look.column.role = Role.DESCRIBE
            look.column.reasons["role"] = f"The topics come from {listing(leading)}."


def _longest_prose(looks: list[Look]) -> Look | None:
    """Return the free text that says most, of those that half of the rows or more have."""
    found = [
        look
        for look in looks
        if look.column.role is Role.TEXT and "role" not in look.column.given
        if 2 * len(look.text) >= len(look.cells) and look.text.n_unique() >= _FEWEST_TEXTS
        if 2 * look.text.unique().str.contains("(?s)" + _PROSE).sum() >= look.text.n_unique()
    ]
    return max(found, key=lambda look: look.text.str.len_chars().sum(), default=None)


def _say_little(looks: list[Look]) -> bool:
    """Say whether the columns are a few labels, such as a rating, that hardly tell rows apart."""
    if not looks:
        return True
    if len(looks) > _MOST_BESIDE:
        return False
    values = pl.DataFrame({look.name: look.variable.values for look in looks})
    return _ROWS_ALIKE * values.n_unique() <= values.height
