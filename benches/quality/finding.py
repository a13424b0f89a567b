"""One measured figure, and the limit that it must keep."""

from typing import NamedTuple


class Finding(NamedTuple):
    subject: str
    measure: str
    value: float
    limit: float

    @property
    def is_met(self) -> bool:
        return self.value <= self.limit


class Skipped(NamedTuple):
    subject: str
    reason: str
