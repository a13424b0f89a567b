"""The decisions that a user can overrule. Each field is a keyword in Python and a flag."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from .._base.arguments import check_choice, check_count, check_number
from .spelling import option, option_name


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    missing: Sequence[str] = ()
    keep_totals: bool = False
    transpose: bool | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("transpose", self.transpose, (None, False, True))
        if self.header_row is not None:
            check_count("header_row", self.header_row, least=0)
        for field in fields(self):
            if field.default == ():
                given = getattr(self, field.name)
                names = () if given is None else [given] if isinstance(given, str | int) else given
                object.__setattr__(self, field.name, tuple(map(str, names)))

    def overruled(self) -> dict[str, Any]:
        """Return the options that are not at their defaults."""
        values = {field: getattr(self, field.name) for field in fields(self)}
        return {field.name: value for field, value in values.items() if value != field.default}


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """How to read and explore a table. `explore` describes the fields."""

    truth: str | None = None
    k: int | None = None
    columns: Sequence[str] = ()
    include: Sequence[str] = ()
    describe: Sequence[str] = ()
    exclude: Sequence[str] = ()
    show: Sequence[str] = ()
    names: str | None = None
    categories: Sequence[str] = ()
    transform: Sequence[str] = ()
    max_column_gaps: float = 0.5
    max_row_gaps: float = 0.5
    min_variance: float = 0.0
    max_correlation: float = 0.99
    fill: str = "median"
    keep_unusual: bool = False
    scale: bool = True
    components: float | str | None = None
    rotation: str | None = None
    tsne: bool = True
    perplexity: float | None = None
    rows: bool = True
    model_rows: bool = False
    random_state: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        for name, word in (("categories", "all"), ("transform", "log"), ("names", None)):
            if isinstance(given := getattr(self, name), bool):
                object.__setattr__(self, name, word if given else "none")
        super().__post_init__()
        for name in ("rows", "model_rows"):
            check_choice(name, getattr(self, name), (False, True))
        if self.show and not self.rows:
            raise ValueError(
                f"{option_name('show')} puts each row's value on the page, so it cannot be used "
                f"with {option('rows', False)}"
            )
        check_choice("rotation", self.rotation, (None, "varimax"))
        for name in ("max_column_gaps", "max_row_gaps"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("max_correlation", self.max_correlation, 0, 1, above=True)
        check_number("min_variance", self.min_variance)
        check_choice("fill", self.fill, ("median", "mean"))
        check_count("random_state", self.random_state, least=0)
        if self.k is not None:
            check_count("k", self.k, least=2)
        if self.perplexity is not None:
            check_number("perplexity", self.perplexity, above=True)
        if isinstance(self.components, str):
            check_choice("components", self.components, ("parallel", "kaiser"))
        elif self.components is not None:
            amount = check_number("components", self.components, above=True)
            if amount > 1 and not amount.is_integer():
                raise ValueError(f"components must be a count, or a share below 1; got {amount}")
