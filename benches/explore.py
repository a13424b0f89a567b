"""Times `nube explore` as a whole process: `python -m benches.explore [TABLE...]`."""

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


def measure(table: Path, truth: str, folder: Path, *flags: str) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of one run."""
    command = [sys.executable, "-m", "nube", "explore", table, "--truth", truth, "--out", folder]
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command), "--quiet", *flags])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"nube explore failed on {table}")
    return time.perf_counter() - start, usage.ru_maxrss * MAXRSS_BYTES / 1e9


def write_fashion(path: Path) -> None:
    import polars as pl

    from .races.datasets import load

    pixels = pl.DataFrame(load("fashion"), [f"pixel_{j}" for j in range(784)], orient="row")
    pixels.with_columns(garment=load("fashion_labels")).write_parquet(path)


def write_mixed(path: Path, rows: int = 1_000_000) -> None:
    """Five kinds of row, in 15 numbers (five of them skewed, with gaps) and 15 categories."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    kinds = random.integers(5, size=rows)
    columns = {"kind": pl.Series(kinds)}
    for j in range(15):
        values = random.normal(random.normal(size=5)[kinds])
        if j < 5:
            values = np.where(random.random(rows) < 0.02, np.nan, np.exp(values))
        columns[f"number_{j}"] = pl.Series(values, nan_to_null=True)
        levels = pl.Series([f"answer {letter}" for letter in "abcdefghijklmnop"[: j + 2]])
        usual, other = (random.integers(len(levels), size=size) for size in (5, rows))
        codes = np.where(random.random(rows) < 0.5, usual[kinds], other)
        columns[f"category_{j}"] = levels.gather(codes)
    pl.DataFrame(columns).write_parquet(path)


def write_texts(path: Path, rows: int = 100_000) -> None:
    """WordNet's glosses with their embeddings. Altered copies of some make up the number."""
    import numpy as np
    import polars as pl

    from .races import glosses
    from .races.datasets import load

    texts, random = pl.Series(glosses.texts()), np.random.default_rng(0)
    again = random.choice(len(texts), rows - len(texts), replace=False)
    vectors = load("glosses")
    moved = vectors[again] + random.normal(0, 0.01, (len(again), 384)).astype(np.float32)
    columns = {
        "gloss": pl.concat([texts, "also " + texts.gather(again)]),
        "kind": np.concatenate([classes := glosses.classes(), classes[again]]),
        "embedding": np.concatenate([vectors, moved]),
    }
    pl.DataFrame(columns).write_parquet(path)


def penguins(folder: Path) -> list[tuple[float, float]]:
    return [measure(PENGUINS, "species", folder) for _ in range(3)]


def fashion(folder: Path) -> list[tuple[float, float]]:
    # Built elsewhere, because a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_fashion, folder / "fashion.parquet").result()
    return [measure(folder / "fashion.parquet", "garment", folder)]


def mixed(folder: Path) -> list[tuple[float, float]]:
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_mixed, folder / "mixed.parquet").result()
    return [measure(folder / "mixed.parquet", "kind", folder, "--no-tsne")]


def texts(folder: Path) -> list[tuple[float, float]]:
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_texts, folder / "texts.parquet").result()
    return [measure(folder / "texts.parquet", "kind", folder)]


def main() -> None:
    benchmarks = {"penguins": penguins, "fashion": fashion, "mixed": mixed, "texts": texts}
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
