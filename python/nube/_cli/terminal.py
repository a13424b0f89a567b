"""Prints text that may hold anything a table did."""

import re
import sys
from typing import TextIO

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def show(text: str, stream: TextIO | None = None) -> None:
    """Print a result, with nothing that would steer the terminal or that it cannot encode."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(_CONTROLS.sub(" ", text).encode(encoding, "replace").decode(encoding), file=stream)


def tell(text: str) -> None:
    """Print a remark on standard error."""
    show(text, sys.stderr)
