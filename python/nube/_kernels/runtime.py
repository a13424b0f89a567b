"""Threads, SIMD levels and errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from .. import _nube

__version__ = _nube.__version__
NotFiniteError = _nube.NotFiniteError
default_threads = _nube.default_threads
set_thread_limit = _nube.set_thread_limit


class RunSettings(Protocol):
    """What a kernel reads of a `nube._base.runtime.Run`."""

    threads: int | None
    progress: Callable[[str, int, int], None] | None


@dataclass(frozen=True)
class SimdLevels:
    in_use: str
    available: list[str]


def simd_levels() -> SimdLevels:
    return SimdLevels(**_nube.simd_levels())
