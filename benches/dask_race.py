"""k-means on two workers: against dask-ml, and on more Parquet than they hold, losing one.

python -m benches.dask_race race
python -m benches.dask_race shards
"""

import argparse
import os
import signal
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import nube.dask

WORKERS, WORKER_BYTES = 2, 700_000_000
BLOCK_ROWS, COLUMNS, CLUSTERS = 50_000, 64, 32
VECTOR_LENGTH = 128
# The most steps that either contender may take, which keeps the race short.
RACES = {"own seeding": 6, "same start": 3}
# The seeding of the k-means|| paper. dask-ml's default draws two rows a pass, for twenty passes.
TUNED = {"oversampling_factor": 2 * CLUSTERS, "init_max_iter": 5}


def draw_blocks(blocks: int, columns: int, dtype: type) -> Iterator[np.ndarray]:
    """Gaussian clusters of unequal sizes."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(CLUSTERS, columns)).astype(dtype)
    shares = random.dirichlet(np.full(CLUSTERS, 2.0))
    for _ in range(blocks):
        labels = random.choice(CLUSTERS, BLOCK_ROWS, p=shares)
        yield centres[labels] + random.standard_normal((BLOCK_ROWS, columns), dtype)


def write_table(folder: Path, blocks: int) -> da.Array:
    """Return an array that reads its files in each pass."""
    for number, rows in enumerate(draw_blocks(blocks, COLUMNS, np.float64)):
        np.save(folder / f"{number}.npy", rows)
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


def race(folder: Path, blocks: int) -> None:
    import dask_ml.cluster

    X = write_table(folder, blocks)
    print(f"{len(X):,} x {COLUMNS} float64 ({X.nbytes / 1e9:.2f} GB), k = {CLUSTERS}\n")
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


def write_shards(folder: Path, blocks: int) -> None:
    for number, rows in enumerate(draw_blocks(blocks, VECTOR_LENGTH, np.float32)):
        vectors = pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel()), VECTOR_LENGTH)
        pq.write_table(pa.table({"v": vectors}), folder / f"{number}.parquet", use_dictionary=False)


def logged(partition: Any, log: Path, fatal: int, partition_info: Any = None) -> Any:
    """Note who reads the middle shard, and kill its reader in pass number `fatal`."""
    if partition_info["number"] == int(log.stem):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        if len(log.read_text().split()) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
    return partition


def shards(folder: Path, blocks: int) -> None:
    write_shards(folder, blocks)
    rows = blocks * BLOCK_ROWS
    print(f"{rows:,} x {VECTOR_LENGTH} float32 ({rows * VECTOR_LENGTH * 4 / 1e9:.2f} GB)\n")
    frame = dd.read_parquet(folder / "*.parquet", dtype_backend="pyarrow")
    # Every worker imports before the clock starts.
    nube.dask.PCA(1).fit(frame.partitions[: 2 * WORKERS])
    model = nube.dask.KMeans(CLUSTERS, random_state=0)
    print("| Fit | Seconds | Readings of a shard | Mean squared error |\n" + "|---" * 4 + "|")
    for name, fatal in [("undisturbed", 0), ("a worker killed in the second pass", 2)]:
        log = folder / f"{blocks // 2}.log"
        log.write_text("")
        start = time.perf_counter()
        model.fit(frame.map_partitions(logged, log, fatal, meta=frame._meta))
        seconds, readings = time.perf_counter() - start, len(log.read_text().split())
        print(f"| {name} | {seconds:.3g} | {readings} | {model.inertia_ / rows!r} |", flush=True)
    vectors = pq.read_table(sorted(folder.glob("*.parquet")))
    error = nube.KMeans(CLUSTERS, random_state=0).fit(vectors).inertia_ / rows
    print(f"| in memory | | | {error!r} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.dask_race", description=__doc__)
    parser.add_argument("study", choices=["race", "shards"])
    parser.add_argument("--blocks", type=int, default=60, help=f"each of {BLOCK_ROWS:,} rows")
    arguments = parser.parse_args()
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
        print(f"{WORKERS} workers of {WORKER_BYTES / 1e9:.1f} GB each")
        study = {"race": race, "shards": shards}[arguments.study]
        study(Path(folder), arguments.blocks)


if __name__ == "__main__":
    main()
