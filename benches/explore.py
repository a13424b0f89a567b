"""Times `nube explore` as a whole process: `python -m benches.explore [penguins] [fashion]`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def measure(table: Path, truth: str, folder: Path) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of one run."""
    command = [sys.executable, "-m", "nube", "explore", table, "--truth", truth, "--out", folder]
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command), "--quiet"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"nube explore failed on {table}")
    return time.perf_counter() - start, usage.ru_maxrss * MAXRSS_BYTES / 1e9


def write_fashion(path: Path) -> None:
    import polars as pl

    from .races.datasets import load

    pixels = pl.DataFrame(load("fashion"), [f"pixel_{j}" for j in range(784)], orient="row")
    pixels.with_columns(garment=load("fashion_labels")).write_parquet(path)


def penguins(folder: Path) -> list[tuple[float, float]]:
    return [measure(PENGUINS, "species", folder) for _ in range(3)]


def fashion(folder: Path) -> list[tuple[float, float]]:
    # Built elsewhere, because a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_fashion, folder / "fashion.parquet").result()
    return [measure(folder / "fashion.parquet", "garment", folder)]


def main() -> None:
    benchmarks = {"penguins": penguins, "fashion": fashion}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            seconds, gigabytes = zip(*benchmarks[name](Path(folder)), strict=True)
            page = Path(folder, "report.html").stat().st_size / 1e6
        print(
            f"{name}: {statistics.median(seconds):.1f} s, {max(gigabytes):.2f} GB at the peak, "
            f"a report of {page:.1f} MB"
        )


if __name__ == "__main__":
    main()
