"""Split float16 embeddings into even shards, serve the model, and retrain it with stable ids.

Run it with `python examples/shards.py --rows 1000000 --shards 100`. It needs pyarrow.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import nube

BATCH = 20_000


def write_embeddings(path: Path, rows: int, columns: int) -> None:
    """Stand in for an embedding job: subjects of uneven popularity, each with many topics."""
    random = np.random.default_rng(0)
    subjects = random.standard_normal((40, columns), np.float32)
    popularity = random.dirichlet(np.full(len(subjects), 2.0))
    topics = random.choice(subjects, 2000, p=popularity)
    topics += 0.7 * random.standard_normal(topics.shape, np.float32)
    schema = pa.schema({"embedding": pa.list_(pa.float16(), columns)})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for top in range(0, rows, BATCH):
            batch = random.choice(topics, min(BATCH, rows - top))
            batch += 0.7 * random.standard_normal(batch.shape, np.float32)
            values = pa.array(batch.astype(np.float16).ravel())
            writer.write_table(
                pa.table([pa.FixedSizeListArray.from_arrays(values, columns)], schema=schema)
            )


def read_embeddings(path: Path) -> pa.Array:
    """Return the column in one piece, which nube reads in place."""
    batches = pq.ParquetFile(path).iter_batches(BATCH, columns=["embedding"])
    return pa.concat_arrays([batch["embedding"] for batch in batches])


def train(vectors: pa.Array, shards: int, **options: object) -> nube.KMeans:
    """Keep every shard within 5% of an equal share."""
    share = len(vectors) / shards
    limits = {"size_min": int(0.95 * share), "size_max": int(1.05 * share) + 1}
    return nube.KMeans(shards, metric="cosine", **limits, **options).fit(vectors)


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{step}: {time.perf_counter() - start:.2f} s")


def main(folder: Path, rows: int, columns: int, shards: int) -> None:
    write_embeddings(folder / "embeddings.parquet", rows, columns)
    with timed("read"):
        vectors = read_embeddings(folder / "embeddings.parquet")

    with timed("train"):
        model = train(vectors[: rows * 9 // 10], shards, random_state=0)
    sizes = np.bincount(model.labels_)
    print(f"  shards hold {sizes.min()} to {sizes.max()} rows")

    # An object store's file works in place of these.
    with (folder / "shards.nube").open("wb") as file:
        nube.save(model, file)
    with (folder / "shards.nube").open("rb") as file:
        served = nube.load(file)

    with timed("serve"):
        _, probes = served.nearest_centers(vectors[: rows // 10], 3)
    found = (probes == model.labels_[: rows // 10, None]).any(axis=1).mean()
    print(f"  {found:.1%} of rows are in one of their three nearest shards")

    # Starting from the old centres moves far fewer rows than a fresh start would.
    with timed("retrain"):
        retrained = train(vectors, shards, init=served.cluster_centers_, random_state=1)
        retrained.align_to(served)
    kept = (retrained.labels_[: len(model.labels_)] == model.labels_).mean()
    print(f"  {kept:.1%} of rows keep their shard's id")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--columns", type=int, default=384)
    parser.add_argument("--shards", type=int, default=20)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), **vars(parser.parse_args()))
