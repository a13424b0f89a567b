"""The plan of an exploration: every decision as plain data, with its reason."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated as An
from typing import Any, NamedTuple

from . import values as v
from .options import CLUSTERS, OPTIONS, READING, Option, declared, option_name

ON_REQUEST = "On request."
BLANK_MARKS = ("-", "--", "–", "—", ".", "..", "...", "…", "?", ":")
SHORTEST_EMBEDDING = 8  # A shorter list, such as a position, holds measurements.


class Role(Enum):
    """What a column is for."""

    MEASURE = "measure"
    ORDERED = "ordered"
    CATEGORY = "category"
    VECTOR = "vector"
    WORDS = "words"
    DESCRIBE = "describe"
    OUTCOME = "outcome"
    TRUTH = "truth"
    NAME = "name"
    TEXT = "text"
    IGNORE = "ignore"
    EXCLUDE = "exclude"

    @property
    def shapes(self) -> bool:
        return self in (Role.MEASURE, Role.ORDERED, Role.CATEGORY) or self.has_direction

    @property
    def has_direction(self) -> bool:
        """Whether the column is compared by cosine, which makes the clusters topics."""
        return self in (Role.VECTOR, Role.WORDS)


class Kind(Enum):
    """How a column's cells are read."""

    NUMBERS = "numbers"
    RATINGS = "ratings"  # Each of `levels` counts as its position, from 1.
    CATEGORIES = "categories"
    TICKS = "ticks"  # Each of `levels` is an option, and becomes a column of yes and no.
    DATES = "dates"
    TEXT = "text"  # Free text, whose words name the clusters.
    LABELS = "labels"  # Identifiers and free text, which stay as they came.


class Transform(Enum):
    NONE = "none"
    LOG = "log"


class Summary(Enum):
    """What `per` makes of a log's column."""

    SUM = "sum"
    MEAN = "mean"
    COMMONEST = "commonest"
    DISTINCT = "distinct"
    RECENCY = "days since last"


@dataclass
class ColumnPlan:
    """One column's table in plan.toml."""

    role: An[Role, v.member_of(Role)] = Role.IGNORE
    kind: An[Kind, v.member_of(Kind)] = Kind.LABELS
    length: An[int | None, v.whole(1)] = None  # Of a vector, whose places are the table's columns.
    decimal: An[str | None, v.DECIMAL] = None  # Only where it is not the table's.
    unit: An[str, v.TEXT] = ""
    scale: An[dict[str, float], v.table_of(v.FACTOR)] = field(default_factory=dict)  # By suffix.
    gaps: An[list[str], v.names()] = field(default_factory=list)
    blanks: An[list[str], v.list_of(v.TEXT)] = field(default_factory=lambda: [*BLANK_MARKS])
    levels: An[list[str], v.list_of(v.TEXT)] = field(default_factory=list)
    separator: An[str | None, v.TEXT] = None  # Between ticked options.
    format: An[str | None, v.TEXT] = None  # Of dates.
    transform: An[Transform, v.member_of(Transform)] = Transform.NONE
    shift: An[float | None, v.POSITIVE] = None  # The logarithm is that of 1 + x / shift.
    weight: An[float, v.POSITIVE] = 1.0
    summaries: An[list[Summary], v.list_of(v.member_of(Summary))] = field(default_factory=list)
    names: An[bool, v.SWITCH] = False  # It names the rows, beside having another role.
    show: An[bool, v.SWITCH] = False

    given: set[str] = field(default_factory=set)  # The keys that the user has set.
    reasons: dict[str, str] = field(default_factory=dict)

    def decide(self, key: str, value: Any, reason: str = "") -> None:
        """Set a key, unless the user has. The reason stands if the two agree."""
        if key not in self.given:
            setattr(self, key, value)
        self.reasons[key] = reason if getattr(self, key) == value else ON_REQUEST

    def request(self, key: str, value: Any) -> None:
        """Set a key for the user."""
        setattr(self, key, value)
        self.given.add(key)
        self.reasons[key] = ON_REQUEST

    @property
    def names_rows(self) -> bool:
        return self.role is Role.NAME or self.names

    @property
    def is_described(self) -> bool:
        """Whether the clusters' profiles have it."""
        is_wanted = self.role.shapes or self.role in (Role.DESCRIBE, Role.OUTCOME)
        is_plain = self.role is not Role.VECTOR and self.kind is not Kind.TEXT
        return is_wanted and is_plain and self.kind not in (Kind.DATES, Kind.LABELS)

    @property
    def gives_words(self) -> bool:
        """Whether its words name the clusters."""
        return self.kind is Kind.TEXT and self.role in (Role.WORDS, Role.DESCRIBE)

    @property
    def is_held(self) -> bool:
        """Whether the report may hold its cells."""
        is_asked = self.role is Role.TRUTH or self.names_rows or self.show
        return self.is_described or self.gives_words or is_asked

    @property
    def is_read(self) -> bool:
        return self.is_held or self.role.shapes

    @property
    def blank_marks(self) -> list[str]:
        """The marks that stand for a gap among its categories. One of its levels never does."""
        return [mark for mark in self.blanks if mark not in self.levels]


COLUMN_KEYS: dict[str, v.Value] = declared(ColumnPlan)

SETTINGS = {name: each for name, each in OPTIONS.items() if each.kept} | {
    "unnamed_first": Option(
        READING, v.SWITCH, "The header lacks a name for the first column, as R writes it."
    ),
    "unlisted": Option(
        READING,
        v.one_of("guess", "exclude"),
        "What becomes of columns that this plan does not list: guess or exclude.",
        "guess",
    ),
    "method": Option(
        CLUSTERS,
        v.one_of("kmeans", "leiden"),
        "How the clusters are found: leiden for words and vectors, and else kmeans.",
        "kmeans",
    ),
}


def places(name: str, length: int | None) -> list[str]:
    """Return the columns that a vector is spread into, or just the name of any other."""
    return [name] if length is None else [f"{name}_{j}" for j in range(1, length + 1)]


def covered(name: str, columns: dict[str, ColumnPlan]) -> list[str]:
    """Return the table's columns that an entry is for. A place may have an entry of its own."""
    return [x for x in places(name, columns[name].length) if x == name or x not in columns]


class Within(NamedTuple):
    """A cluster that was split: its number, the k that it is one of, its name and its size."""

    cluster: int
    of: int
    name: str = ""
    rows: int = 0


@dataclass
class Plan:
    """`plan["k"]` is a setting's value, or its default, or None if nube has yet to choose."""

    settings: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, ColumnPlan] = field(default_factory=dict)
    log: dict[str, ColumnPlan] = field(default_factory=dict)  # The columns that `per` sums up.
    within: list[Within] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)  # By cluster number, if the user gave any.
    centres: dict[int, dict[str, float]] = field(default_factory=dict)

    asked: dict[str, Any] = field(default_factory=dict)  # This run's flags or keywords.
    reasons: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        if key not in SETTINGS:
            return self.asked.get(key, OPTIONS[key].default)
        return self.settings.get(key, SETTINGS[key].default)

    @property
    def has_topics(self) -> bool:
        return any(column.role.has_direction for column in self.columns.values())

    @property
    def map(self) -> str | None:
        """The kind of map to draw, if any."""
        is_off = self["map"] == "none" or (self["map"] == "tsne" and not self["tsne"])
        return None if is_off else self["map"]

    def override(self, asked: dict[str, Any]) -> None:
        self.asked = asked
        self.settings |= {key: value for key, value in asked.items() if key in SETTINGS}
        if asked.get("map") == "tsne" and "tsne" not in asked:
            self.settings["tsne"] = True

    def decide(self, key: str, value: Any) -> Any:
        """Make a setting, unless the user has, and return what it now is."""
        if value is not None:
            self.settings.setdefault(key, value)
        return self[key]

    def called(self, key: str) -> str:
        """Return the option or the key that gave a setting, for a message about it."""
        if key in self.asked or key not in self.settings:
            return option_name(key)
        return f"the plan's {SETTINGS[key].section.value}.{key}"
