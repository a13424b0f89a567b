"""Threads, progress, error messages and Ctrl-C around a call into compiled code."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from numbers import Integral
from typing import Any, Literal, TypeVar, overload

import numpy as np
import threadpoolctl
from scipy import sparse

from .. import _kernels
from .public import public
from .types import Integer

_BAR_WIDTH = 30
_MOST_THREADS = 1024
# A call on at most this many values is too short to need interrupting, so it gets no thread.
_QUICK_VALUES = 2**14
_POLL_SECONDS = 0.05

_Result = TypeVar("_Result")


class Run:
    """A kernel's threads and progress bar. In a `with` block, NaN errors also name the column."""

    __slots__ = ("_line", "_names", "progress", "threads")

    def __init__(
        self, n_jobs: Integer | None = None, verbose: int = 0, names: Sequence[str] | None = None
    ) -> None:
        self.threads = None if n_jobs is None else _thread_count(n_jobs)
        self.progress: Callable[[str, int, int], None] | None = self._draw if verbose else None
        self._names = names
        self._line = ""

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if self._line:
            print(file=sys.stderr)
            self._line = ""
        if isinstance(error, _kernels.NotFiniteError):
            name = "" if self._names is None else f" ({str(self._names[error.column])!r})"
            advice = (
                "Drop the rows with missing values, drop the column (nube.selection."
                "MissingFilter), or fill the gaps (sklearn.impute.SimpleImputer)."
                if error.is_nan
                else "Drop the row or replace the value."
            )
            raise ValueError(f"{error}{name}. {advice}") from None

    def _draw(self, stage: str, done: int, total: int) -> None:
        bar = ("#" * (_BAR_WIDTH * done // max(total, 1))).ljust(_BAR_WIDTH, ".")
        line = f"{stage:<12} [{bar}] {done}/{total}"
        if line != self._line:
            print(f"\r{line:<{len(self._line)}}", end="", file=sys.stderr, flush=True)
            self._line = line


def _thread_count(n_jobs: Integer) -> int:
    """As in joblib, -1 is every thread allowed, -2 all but one, and so on."""
    if not isinstance(n_jobs, Integral) or n_jobs == 0 or n_jobs > _MOST_THREADS:
        raise ValueError(
            f"n_jobs must be None, negative, or from 1 to {_MOST_THREADS}; got {n_jobs!r}"
        )
    return int(n_jobs if n_jobs > 0 else max(1, _kernels.default_threads() + 1 + n_jobs))


def interruptible(call: Callable[..., _Result], *arguments: Any, **options: Any) -> _Result:
    """Make one call to NumPy or SciPy, such as a sort, so that Ctrl-C need not wait for its end.

    An interrupted call is abandoned, and finishes on its own thread. So it must release the GIL,
    and write to nothing that is kept. Dense algebra belongs in `linalg`, since BLAS must be idle
    at a fork. The arrays among the positional arguments tell whether the call may be long.
    """
    values = sum(x.size for x in arguments if isinstance(x, np.ndarray) or sparse.issparse(x))
    if values <= _QUICK_VALUES or threading.current_thread() is not threading.main_thread():
        return call(*arguments, **options)
    outcome: Future[_Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(call(*arguments, **options))
        except BaseException as error:
            outcome.set_exception(error)

    worker = threading.Thread(target=work, name="nube", daemon=True)
    try:
        worker.start()
    except RuntimeError as error:
        raise MemoryError(f"the system refused a thread: {error}") from None
    # Poll, since a wait with no timeout misses Ctrl-C on Windows, or if another thread receives it.
    while not outcome.done():
        worker.join(_POLL_SECONDS)
    return outcome.result()


class _Controller(threadpoolctl.LibController):
    """Lets `threadpoolctl.threadpool_limits` reach nube's pools."""

    user_api = internal_api = "nube"
    filename_prefixes = ("_nube",)
    check_symbols = ("PyInit__nube",)

    def get_num_threads(self) -> int:
        return _kernels.default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        # Setting the default count clears the limit, so that environment variables apply again.
        _kernels.set_thread_limit(0)
        if num_threads != _kernels.default_threads():
            _kernels.set_thread_limit(num_threads)

    def get_version(self) -> str:
        return _kernels.__version__

    def set_additional_attributes(self) -> None:
        self.simd = _kernels.simd_levels().in_use


threadpoolctl.register(_Controller)


@overload
def show_config(*, as_dict: Literal[False] = False) -> None: ...
@overload
def show_config(*, as_dict: Literal[True]) -> dict[str, Any]: ...
@overload
def show_config(*, as_dict: bool) -> dict[str, Any] | None: ...
@public("nube")
def show_config(*, as_dict: bool = False) -> dict[str, Any] | None:
    """Print the version, the SIMD level in use, the levels on offer and the default threads.

    Set `NUBE_SIMD` to scalar, neon, avx2 or avx512 before the import to cap the level.

    Parameters
    ----------
    as_dict : bool, default=False
        Return the facts instead of printing them.
    """
    simd = _kernels.simd_levels()
    config = {
        "version": _kernels.__version__,
        "simd": simd.in_use,
        "simd_available": simd.available,
        "threads": _kernels.default_threads(),
    }
    if as_dict:
        return config
    for name, value in config.items():
        print(f"{name}: {', '.join(value) if isinstance(value, list) else value}")
    return None
