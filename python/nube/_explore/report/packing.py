"""Writes the page's data: JSON, whose arrays are kept in one compressed block."""

import base64
import zlib
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

_ALIGNMENT = 8  # JavaScript's typed arrays need it.
_EFFORT = 1  # More takes three times as long, for a tenth less.


def narrowed(codes: np.ndarray) -> np.ndarray:
    """Return whole numbers from 0 in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def pack(data: dict[str, Any]) -> tuple[str, str]:
    """Return the JSON, safe inside a script element, and the block in base 64."""
    block = bytearray()

    def place(array: np.ndarray) -> dict[str, Any]:
        block.extend(bytes(-len(block) % _ALIGNMENT))
        reference = {"dtype": array.dtype.name, "offset": len(block), "length": array.size}
        block.extend(array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())
        return reference

    text = htmlsafe_json_dumps(data, default=place, separators=(",", ":"), allow_nan=False)
    return text, base64.b64encode(zlib.compress(block, _EFFORT)).decode()
