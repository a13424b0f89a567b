"""Give every peer's OpenBLAS the processor's own kernel."""

import os

import numpy as np  # noqa: F401  (loads the OpenBLAS that is asked)
from threadpoolctl import threadpool_info

_OLDER_NAMES = {"Cooperlake": "SkylakeX", "SapphireRapids": "SkylakeX"}


def share_kernel() -> None:
    """Have child processes use NumPy's kernel: faiss's OpenBLAS takes new processors for old."""
    for library in threadpool_info():
        if library["internal_api"] == "openblas":
            kernel = library["architecture"]
            os.environ.setdefault("OPENBLAS_CORETYPE", _OLDER_NAMES.get(kernel, kernel))
