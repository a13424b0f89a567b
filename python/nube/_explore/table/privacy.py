"""Which of a table's values could point to a row, and so stay out of the report and the model."""

import numpy as np
import polars as pl

FEWEST_TOGETHER = 5  # A figure or a category that stands for fewer rows gives them away.
RARE = "(rare)"
WORDS = "(text)"

# Last words of a column's name.
_IDS = {"id", "uid", "uuid", "guid"}
HOLDERS = {
    *("account", "acct", "card", "iban", "passport", "licence", "license", "badge", "mrn"),
    *("number", "num", "ref", "reference", "invoice", "order", "ticket", "mobile", "contact"),
    *("customer", "client", "patient", "member", "user", "employee", "student", "person"),
    *("respondent", "participant", "subject"),
}
_PERSONAL = {
    *("name", "firstname", "lastname", "surname", "username", "login", "email", "mail", "address"),
    *("note", "notes", "comment", "comments", "remark", "remarks"),
}
# An e-mail, web or IP address, a telephone number, or any long number.
_CONTACT = r"\S@\S|://|(\d+\.){3}\d|^\+\d[\d ().-]{6}|\d{3}\)?[ .-]\d{2,4}[ .-]\d{4}|\d{7}"
_SERIAL_OR_SENTENCE = r"^[\p{L}#]+[-_ ]?\d{3}|(\S+\s+){4}\S"
_FULL_NAME = r"\p{Lu}[\p{Ll}.]+ \p{Lu}\p{Ll}"
_MOST_ANSWERS = 12  # To a closed question, whatever they look like.
_LONGEST_MARK = 12  # Among numbers, such as "#DIV/0!" or "not measured".
_ROWS_FOR_ONE = 10


def fewest_named(rows: int) -> int:
    """Return how many rows must share a category for it to be named. A small table needs fewer."""
    return min(max(2, rows // _ROWS_FOR_ONE), FEWEST_TOGETHER)


def common_levels(cells: pl.Series) -> pl.Series:
    """Return the categories that enough rows share to be named, as sorted text."""
    counts = cells.alias("level").drop_nulls().value_counts()
    return (
        counts.filter(counts["count"] >= fewest_named(len(cells)))["level"].cast(pl.String).sort()
    )


def are_rare(cells: pl.Series) -> pl.Series:
    return ~cells.is_in(common_levels(cells).to_list()).fill_null(True)


def is_nearly_unique(text: pl.Series) -> bool:
    return 2 * are_rare(text).sum() > text.count()


def is_personal(text: pl.Series, name_words: list[str], is_identifier: bool) -> bool:
    """Say whether a column's repeated values are identifiers or free text."""
    levels = text.drop_nulls().unique()
    if _IDS & {name_words[0], name_words[-1]} or _mostly(levels, _CONTACT):
        return True
    is_named = is_identifier or name_words[-1] in HOLDERS | _PERSONAL
    return len(levels) > _MOST_ANSWERS and (is_named or _mostly(levels, _SERIAL_OR_SENTENCE))


def quotable(strays: pl.Series) -> pl.Series:
    """Return the cells that stand among numbers, with anything more than a short mark hidden."""
    text = strays.cast(pl.String)
    is_private = (text.str.len_chars() > _LONGEST_MARK) | text.str.contains(
        f"{_CONTACT}|{_FULL_NAME}"
    )
    return text.set(is_private.fill_null(False), WORDS)


def rounded(values: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Round to steps of at most these sizes. They are powers of two, which tell nothing more."""
    steps = np.ldexp(0.5, np.frexp(most)[1])
    return np.asarray(np.round(values / steps) * steps, values.dtype)


def _mostly(levels: pl.Series, pattern: str) -> bool:
    return 2 * levels.str.contains(pattern).sum() >= len(levels)
