"""The tables that the races run on, each built once and kept in a cache folder."""

import gzip
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse, stats

from . import glosses

CACHE = Path(os.environ.get("NUBE_BENCH_CACHE", Path.home() / ".cache" / "nube-benches"))
FASHION = Path(os.environ.get("NUBE_FASHION", "/usr/share/datasets/fashion-mnist"))


def cached(name: str, build: Callable[[], Any]) -> Any:
    """Return what `build` makes, from the cache where it is already there."""
    path = CACHE / f"{name}.joblib"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        joblib.dump(build(), path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return joblib.load(path)


def load(name: str) -> Any:
    """Return the named table; `name:rows` and `name:rowsxcolumns` give its top left corner."""
    table, _, shape = name.partition(":")
    X = cached(table, BUILDERS[table])
    return X[tuple(slice(int(size)) for size in shape.split("x"))].copy() if shape else X


def sipu(name: str, part: str = "data") -> np.ndarray:
    """Read a SIPU set from the folder that `--sipu` names."""
    if "NUBE_SIPU" not in os.environ:
        raise FileNotFoundError(f"{name} needs --sipu FOLDER")
    return np.loadtxt(Path(os.environ["NUBE_SIPU"]) / f"{name}.{part}.gz")


def _idx(kind: str, header: int) -> np.ndarray:
    files = (FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
    return np.concatenate(
        [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header) for f in files]
    )


def _components(X: np.ndarray, count: int) -> np.ndarray:
    X = X.astype(np.float64)
    X -= X.mean(0)
    axes = np.linalg.eigh(X.T @ X)[1][:, : -count - 1 : -1]
    return (X @ axes).astype(np.float32)


def _patches() -> np.ndarray:
    """8 x 8 colour patches of two photographs: dense in the dark and the sky, sparse elsewhere."""
    from sklearn.datasets import load_sample_images
    from sklearn.feature_extraction.image import extract_patches_2d

    images = load_sample_images().images
    parts = [extract_patches_2d(im, (8, 8), max_patches=50_000, random_state=0) for im in images]
    return np.concatenate(parts).reshape(100_000, -1).astype(np.float32) / 255


def _photos() -> np.ndarray:
    """Every such patch, shuffled, as its first 32 principal components."""
    from sklearn.datasets import load_sample_images
    from sklearn.feature_extraction.image import extract_patches_2d

    parts = [extract_patches_2d(image, (8, 8)) for image in load_sample_images().images]
    X = np.random.default_rng(0).permutation(np.concatenate(parts)).reshape(-1, 192) / 255
    return _components(X, 32)


def _blends() -> np.ndarray:
    """A million unit vectors, each a gloss plus half of another."""
    glosses, rng = load("glosses"), np.random.default_rng(0)
    first, second = rng.integers(len(glosses), size=(2, 1_000_000))
    X = glosses[first]
    for top in range(0, len(X), 10_000):
        block = X[top : top + 10_000]
        block += 0.5 * glosses[second[top : top + 10_000]]
        block /= np.linalg.norm(block, axis=1, keepdims=True)
    return X


def _shuffled(table: str) -> np.ndarray:
    """WordNet is sorted by class, so its first rows hold only a few of them."""
    return np.random.default_rng(0).permutation(load(table))


def _words(hashed: bool) -> sparse.csr_matrix:
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer

    counter = HashingVectorizer(n_features=2**18) if hashed else TfidfVectorizer()
    return counter.fit_transform(glosses.texts()[:20_000]).astype(np.float32).sorted_indices()


def _normal(rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32)


def _china() -> np.ndarray:
    from sklearn.datasets import load_sample_image

    return load_sample_image("china.jpg").reshape(-1, 3).astype(np.float32) / 255


def _digits() -> np.ndarray:
    from sklearn.datasets import load_digits

    return np.ascontiguousarray(load_digits().data)


def _digits_labels() -> np.ndarray:
    from sklearn.datasets import load_digits

    return load_digits().target


def _letters() -> np.ndarray:
    """Read mlbench's LetterRecognition through R: each letter's number, and then 16 measures."""
    script = (
        'data(LetterRecognition, package="mlbench");'
        "write.table(data.matrix(LetterRecognition), row.names=FALSE, col.names=FALSE)"
    )
    return np.loadtxt(subprocess.check_output(["Rscript", "-e", script], text=True).splitlines())


def _million() -> np.ndarray:
    rng = np.random.default_rng(0)
    X = load("fashion50")[rng.integers(70_000, size=1_000_000)]
    return X + 0.3 * rng.standard_normal(X.shape, np.float32)


def _tall() -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.standard_normal((2_000_000, 30)) @ rng.standard_normal((30, 30)) + 10


def _noisy() -> np.ndarray:
    rng = np.random.default_rng(0)
    signal = rng.standard_normal((20_000, 500)) / np.sqrt(np.arange(1, 501))
    X = signal @ rng.standard_normal((500, 5000)) + rng.standard_normal((20_000, 5000))
    return X.astype(np.float32)


def _sparse() -> sparse.csr_array:
    n, d, per_row = 100_000, 20_000, 100
    columns = (d * np.random.default_rng(0).random(n * per_row) ** 3).astype(np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * per_row
    X = sparse.csr_array((np.ones(n * per_row), columns, starts), shape=(n, d))
    X.sum_duplicates()
    return X


def _labelings() -> np.ndarray:
    rng = np.random.default_rng(0)
    first, redrawn = rng.integers(300, size=(2, 1_000_000))
    return np.stack([first, np.where(rng.random(len(first)) < 0.5, redrawn, first)])


BUILDERS: dict[str, Callable[[], Any]] = {
    "fashion": lambda: _idx("images-idx3", 16).reshape(-1, 784).astype(np.float32) / 255,
    "fashion_labels": lambda: _idx("labels-idx1", 8),
    "fashion64": lambda: load("fashion").astype(np.float64),
    "fashion_wide": lambda: np.ascontiguousarray(load("fashion:50000").T, np.float64),
    "fashion50": lambda: _components(load("fashion"), 50),
    "fashion384": lambda: _components(load("fashion"), 384),
    "glosses": glosses.embeddings,
    "glosses384": lambda: _components(load("glosses"), 384),
    "glosses_labels": glosses.classes,
    "shuffled_glosses": lambda: _shuffled("glosses"),
    "shuffled_glosses_labels": lambda: _shuffled("glosses_labels"),
    "blends": _blends,
    "photos32": _photos,
    "normal384": lambda: _normal(60_000, 384),
    "normal768": lambda: _normal(16_384, 768),
    "patches": _patches,
    "tfidf": lambda: _words(hashed=False),
    "hashed": lambda: _words(hashed=True),
    "china": _china,
    "digits": _digits,
    "digits_labels": _digits_labels,
    "letters": lambda: stats.zscore(_letters()[:, 1:]),
    "letters_labels": lambda: _letters()[:, 0].astype(int),
    "birch1": lambda: sipu("birch1"),
    "million": _million,
    "tall": _tall,
    "noisy": _noisy,
    "sparse": _sparse,
    "labelings": _labelings,
    "columns": lambda: np.random.default_rng(0).standard_normal((100_000, 500)),
}
