"""One timed call in a process of its own: `python -m benches.races.heat RACE LIBRARY SEED OUT`."""

import re
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from . import contenders, datasets
from .card import RACES


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def main(name: str, library: str, seed: str, out: str) -> None:
    race = next(race for race in RACES if race.name == name)
    call = getattr(contenders, race.job)(library, datasets.load(race.data), race.k, int(seed))
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak of resident memory.
    before, start = _megabytes("VmRSS"), time.perf_counter()
    returned = call()
    seconds, extra = time.perf_counter() - start, _megabytes("VmHWM") - before
    kernels = sorted({pool["architecture"] for pool in threadpool_info() if "architecture" in pool})
    np.savez(out, returned=returned, seconds=seconds, megabytes=extra, blas=" ".join(kernels))


if __name__ == "__main__":
    main(*sys.argv[1:])
