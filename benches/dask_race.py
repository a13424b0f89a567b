"""Race nube.dask.KMeans against dask-ml's on a table that the workers cannot hold.

python -m benches.dask_race
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import dask_ml.cluster
import numpy as np
from distributed import Client, LocalCluster

import nube.dask

WORKERS, WORKER_BYTES = 2, 700_000_000
BLOCK_ROWS, COLUMNS, CLUSTERS = 50_000, 64, 32
# The most steps that either contender may take, which keeps the race short.
RACES = {"own seeding": 6, "same start": 3}
# The seeding of the k-means|| paper. dask-ml's default draws two rows a pass, for twenty passes.
TUNED = {"oversampling_factor": 2 * CLUSTERS, "init_max_iter": 5}


def write_table(folder: Path, blocks: int) -> da.Array:
    """Write Gaussian clusters of unequal sizes, and return an array that reads them each pass."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(CLUSTERS, COLUMNS))
    shares = random.dirichlet(np.full(CLUSTERS, 2.0))
    for number in range(blocks):
        labels = random.choice(CLUSTERS, BLOCK_ROWS, p=shares)
        np.save(folder / f"{number}.npy", random.normal(centres[labels]))
    return da.map_blocks(
        lambda block_id: np.load(folder / f"{block_id[0]}.npy"),
        chunks=((BLOCK_ROWS,) * blocks, (COLUMNS,)),
        meta=np.empty((0, COLUMNS)),
    )


def mean_squared_error(X: da.Array, centres: np.ndarray) -> float:
    """Judged by NumPy, and by neither contender."""
    nearest = (np.square(centres).sum(axis=1) - 2 * X.dot(centres.T)).min(axis=1)
    return float((nearest + np.square(X).sum(axis=1)).mean())


def timed_fit(kind: Any, X: da.Array, **arguments: Any) -> tuple[float, int, float]:
    start = time.perf_counter()
    model = kind(CLUSTERS, random_state=0, **arguments).fit(X)
    seconds = time.perf_counter() - start
    return seconds, model.n_iter_, mean_squared_error(X, model.cluster_centers_)


def race(X: da.Array) -> None:
    contenders = {"nube": nube.dask.KMeans, "dask-ml": partial(dask_ml.cluster.KMeans, **TUNED)}
    first_rows = X[:CLUSTERS].compute()
    for kind in contenders.values():
        # Every worker imports and compiles before the clock starts.
        kind(CLUSTERS, init=first_rows, max_iter=1).fit(X.blocks[: 2 * WORKERS])
    print("| Race | Library | Seconds | Times nube's | Steps | Mean squared error |")
    print("|---" * 6 + "|")
    for name, steps in RACES.items():
        init = first_rows if name == "same start" else "k-means||"
        results = {
            library: timed_fit(kind, X, init=init, max_iter=steps)
            for library, kind in contenders.items()
        }
        for library, (seconds, taken, error) in results.items():
            ratio = seconds / results["nube"][0]
            print(f"| {name} | {library} | {seconds:.3g} | {ratio:.1f} | {taken} | {error:.6g} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.dask_race", description=__doc__)
    parser.add_argument("--blocks", type=int, default=56, help=f"each of {BLOCK_ROWS:,} rows")
    blocks = parser.parse_args().blocks
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=folder,
        ) as cluster,
        Client(cluster),
    ):
        X = write_table(Path(folder), blocks)
        print(
            f"{len(X):,} x {COLUMNS} float64 ({X.nbytes / 1e9:.2f} GB), k = {CLUSTERS}, "
            f"on {WORKERS} workers of {WORKER_BYTES / 1e9:.1f} GB each\n"
        )
        race(X)


if __name__ == "__main__":
    main()
