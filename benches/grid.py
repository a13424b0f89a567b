"""Ten exact Lloyd steps at every shape, against the quicker of scikit-learn and faiss."""

import argparse
import itertools
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np

from .races import blas, contenders, datasets

STEPS = 10
KINDS = ("fashion", "glosses", "normal")
# Kinds that defeat a screen in few bits. Each is compared with "normal" of the same shape.
AWKWARD = ("clumps", "groups", "copies", "dominant")
PEERS = ("sklearn", "faiss")
LIBRARIES = ("nube", "nube-lloyd", *PEERS)


class Shape(NamedTuple):
    kind: str
    rows: int
    columns: int
    k: int

    def __str__(self) -> str:
        return f"{self.kind} {self.rows} x {self.columns}, {self.k}"


def _shapes(rows: int, sizes: list[tuple[int, int]], kinds: tuple[str, ...] = KINDS) -> list[Shape]:
    return [Shape(kind, rows, *size) for size in sizes for kind in kinds]


def _table(shape: Shape) -> np.ndarray:
    base = "normal" if shape.kind in AWKWARD else shape.kind
    X = datasets.load(f"{base}384:{shape.rows}x{shape.columns}")
    every = np.arange(len(X))
    if shape.kind == "clumps":  # As sky and shadow are in a photograph: half of the rows.
        X[::2] = X[every[::2] % 3] + 1e-3 * X[::2]
    elif shape.kind == "groups":
        X += 1e4 * X[every % 4]
    elif shape.kind == "copies":
        X[::2] = X[every[::2] % 5]
    elif shape.kind == "dominant":
        X[:, 0] *= 1e5
    return X


GRIDS = {
    "full": _shapes(60_000, list(itertools.product((8, 32, 64, 128, 384), (16, 256, 2048)))),
    "quick": _shapes(60_000, [(8, 2048), (32, 256), (64, 16), (128, 256), (384, 16)]),
    "between": [
        *_shapes(45_000, [(3, 700), (13, 40), (20, 1000), (47, 90), (100, 600), (250, 50)]),
        *_shapes(9000, [(24, 120), (200, 300)]),
    ],
    "awkward": _shapes(30_000, [(8, 2048), (32, 16), (32, 512), (256, 256)], ("normal", *AWKWARD)),
}


def time_library(library: str, grid: str, seeds: int) -> None:
    """Print each shape's median seconds. A process of its own keeps other thread pools away."""
    contenders.lloyd(library, datasets.load("normal384:2000x8"), 16, 0, STEPS)()
    for shape in GRIDS[grid]:
        X, seconds = _table(shape), []
        for seed in range(seeds):
            call = contenders.lloyd(library, X, shape.k, seed, STEPS)
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
        print(json.dumps([str(shape), median(seconds)]), flush=True)


def table(shapes: list[Shape], seconds: dict[str, dict[str, float]]) -> str:
    lines = ["| Shape | " + " | ".join(LIBRARIES) + " | Lead |", "|---" * 6 + "|"]
    leads, penalties = [], []
    for shape in map(str, shapes):
        ours, plain, *peers = row = [seconds[library][shape] for library in LIBRARIES]
        leads.append(min(peers) / ours)
        penalties.append(ours / plain)
        lines.append(f"| {shape} | {' | '.join(f'{s:.3g}' for s in row)} | {leads[-1]:.2f} |")
    summary = (
        f"Lead: {geometric_mean(leads):.2f} on average and {min(leads):.2f} at worst. "
        f'"auto" takes at most {max(penalties):.2f} times as long as "lloyd".'
    )
    if awkward := [shape for shape in shapes if shape.kind in AWKWARD]:
        ours = seconds["nube"]
        cliff = max(ours[str(s)] / ours[str(s._replace(kind="normal"))] for s in awkward)
        summary += f" An awkward kind takes at most {cliff:.2f} times as long as normal values."
    return "\n".join([*lines, "", summary])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.grid", description=__doc__)
    parser.add_argument("grid", nargs="?", default="full", choices=GRIDS)
    parser.add_argument("--only", nargs="*", default=LIBRARIES, help="the rest come from the log")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--log", type=Path, default=Path("results/grid.json"))
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return time_library(arguments.child, arguments.grid, arguments.seeds)
    blas.share_kernel()
    seconds = json.loads(arguments.log.read_text()) if arguments.log.exists() else {}
    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    for library in arguments.only:
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--child", library]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        seconds.setdefault(library, {}).update(map(json.loads, lines))
        arguments.log.write_text(json.dumps(seconds))
    return print(table(GRIDS[arguments.grid], seconds))


if __name__ == "__main__":
    main()
