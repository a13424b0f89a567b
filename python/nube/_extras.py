"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, which comes with nube's {extra!r} extra: run "
            f'pip install ".[{extra}]" in a checkout of nube, or add [{extra}] after a wheel',
            name=error.name,
        ) from error
