"""An option as its user would type it: a keyword in Python, and a flag on the command line."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FLAGS = ContextVar("flags", default=False)


@contextmanager
def as_flags() -> Iterator[None]:
    token = _FLAGS.set(True)
    try:
        yield
    finally:
        _FLAGS.reset(token)


def option(name: str, value: object = None) -> str:
    """Return `header_row=0` or `--header-row 0`; with no value, `header_row=` or `--header-row`."""
    if not _FLAGS.get():
        return f"{name}={'' if value is None else repr(value)}"
    flag = name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = shlex.quote(str(value))
    return f"--{flag}={text}" if text.startswith("-") else f"--{flag} {text}"


def option_name(name: str) -> str:
    """Return `header_row` or `--header-row`, to be the subject of a sentence."""
    return option(name).removesuffix("=")
