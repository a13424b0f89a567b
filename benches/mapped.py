"""Time `HierarchicalKMeans` on a mapped file: `python -m benches.mapped FILE`.

Unless the file exists, it is first filled with clumps of very uneven sizes, which takes 5 GB at the
default size. Extra memory is the process's own, without the file's pages, which Linux can drop.
"""

import argparse
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from nube import HierarchicalKMeans

COLUMNS = 128
CLUMPS = 1000
DIMENSIONS = 24
BLOCK_ROWS = 100_000


def write(path: Path, rows: int, dtype: str) -> None:
    """The clumps overlap in a few dimensions, and the others hold a little noise."""
    rng, draft = np.random.default_rng(0), path.with_suffix(".part")
    middles, shares = rng.standard_normal((CLUMPS, DIMENSIONS)), 1 / np.arange(1, CLUMPS + 1)
    axes = np.linalg.qr(rng.standard_normal((COLUMNS, DIMENSIONS)))[0].T
    X = np.lib.format.open_memmap(draft, "w+", dtype, (rows, COLUMNS))
    for top in range(0, rows, BLOCK_ROWS):
        block = X[top : top + BLOCK_ROWS]
        points = middles[rng.choice(CLUMPS, len(block), p=shares / shares.sum())]
        points += 0.5 * rng.standard_normal(points.shape)
        block[:] = 20 * (points @ axes) + 4 * rng.random(block.shape, np.float32)
    X.flush()
    draft.replace(path)


def _own_megabytes() -> float:
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


@contextmanager
def measured(job: str) -> Iterator[None]:
    """Print the block's time and extra memory, which is polled: Linux's peak counts the file."""
    readings, done = [_own_megabytes()], threading.Event()

    def poll() -> None:
        while not done.wait(0.01):
            readings.append(_own_megabytes())

    threading.Thread(target=poll, daemon=True).start()
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    done.set()
    print(f"| {job} | {seconds:.3g} | {max(readings) - readings[0]:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.mapped", description=__doc__)
    parser.add_argument("file", type=Path, help="a .npy file")
    parser.add_argument("--rows", type=int, default=10_000_000, help="of a new file")
    parser.add_argument("--dtype", choices=["float32", "float16", "int8"], default="float32")
    parser.add_argument("--clusters", type=int, default=16_384)
    parser.add_argument("--recall", type=float, help="also assign every row, with this recall")
    arguments = parser.parse_args()
    if not arguments.file.exists():
        write(arguments.file, arguments.rows, arguments.dtype)
    X = np.load(arguments.file, mmap_mode="r")
    model = HierarchicalKMeans(arguments.clusters, compute_labels=False, random_state=0)
    print(f"{len(X):,} x {X.shape[1]} in {X.dtype}, {arguments.clusters:,} centres\n")
    print("| Call | Seconds | Extra MB |\n|---|---|---|")
    with measured("fit"):
        model.fit(X)
    if arguments.recall:
        with measured(f"nearest_centers, recall={arguments.recall}"):
            labels = model.nearest_centers(X, recall=arguments.recall)[1].ravel()
        shares = np.bincount(labels, minlength=arguments.clusters) / len(X)
        imbalance, empty = len(shares) * (shares**2).sum(), (shares == 0).sum()
        print(f"\nImbalance {imbalance:.2f}, with {empty} empty lists")


if __name__ == "__main__":
    main()
