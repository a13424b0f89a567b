"""Announces the steps of a run, if they will be long."""

import os
import sys
from typing import Any

_LONG_FILE_BYTES = 5_000_000
_LONG_ROWS = 5_000
_LONG_CELLS = 1_000_000


class Progress:
    def __init__(self, verbose: bool, source: Any) -> None:
        self._verbose = verbose
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        self._long = is_file and os.path.getsize(source) > _LONG_FILE_BYTES

    def expect(self, rows: int, columns: int) -> None:
        self._long = rows > _LONG_ROWS or rows * columns > _LONG_CELLS

    def step(self, name: str) -> None:
        if self._verbose and self._long:
            print(f"{name}...", file=sys.stderr, flush=True)

    @property
    def bars(self) -> bool:
        """Whether estimators should draw their bars, which would litter a log file."""
        return self._verbose and self._long and (sys.stderr.isatty() or "ipykernel" in sys.modules)
