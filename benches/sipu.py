"""Check default k-means and `choose_k` on the SIPU sets, whose true clusters are known.

The sets are by Fränti, Sieranoja and others (Applied Intelligence 48(12), 2018), in the files of
Gagolewski's clustering-data-v1. They are for research use, so they are not in this project.
"""

import argparse
import os
import sys
import time

import numpy as np
from sklearn.cluster import KMeans as Reference

import nube

from .races.datasets import sipu

CHOICE_SETS = ("s1", "s2", "s3", "s4", "a1", "a2", "a3")
ALL_SETS = (*CHOICE_SETS, "unbalance", "d31", "birch1", "birch2")
MOST_EXCESS = 0.001
LEAST_SHARE = 0.98


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return a set's rows and the means of its true clusters."""
    X, truth = sipu(name), sipu(name, "labels0")
    return X, np.array([X[truth == label].mean(0) for label in np.unique(truth)])


def check_kmeans(seeds: int) -> bool:
    """Count the default fits that come within 0.1% of Lloyd's error from the true means."""
    print("| Set | k | Best known error | Fits within 0.1% | Worst excess | Median seconds |")
    print("|---|---|---|---|---|---|")
    hits = 0
    for name in ALL_SETS:
        X, means = load(name)
        best = Reference(len(means), init=means, n_init=1, tol=0).fit(X).inertia_
        excess, seconds = np.empty((2, seeds))
        for seed in range(seeds):
            start = time.perf_counter()
            model = nube.KMeans(len(means), random_state=seed).fit(X)
            seconds[seed] = time.perf_counter() - start
            excess[seed] = np.sum((X - model.cluster_centers_[model.labels_]) ** 2) / best - 1
        within = int(np.sum(excess <= MOST_EXCESS))
        hits += within
        print(
            f"| {name} | {len(means)} | {best:.5g} | {within} of {seeds} "
            f"| {excess.max():.3%} | {np.median(seconds):.3f} |"
        )
    fits = seeds * len(ALL_SETS)
    print(f"\n{hits} of {fits} fits are within 0.1%; the target is {LEAST_SHARE:.0%}.\n")
    return hits >= LEAST_SHARE * fits


def check_choice(seeds: int) -> bool:
    """Count the default calls of `choose_k` that find the true k."""
    print("| Set | True k | Chosen, by seed | Largest k tried | Median seconds |")
    print("|---|---|---|---|---|")
    hits = 0
    for name in CHOICE_SETS:
        X, means = load(name)
        chosen, tried, seconds = [], [], []
        for seed in range(seeds):
            start = time.perf_counter()
            choice = nube.choose_k(X, random_state=seed)
            seconds.append(time.perf_counter() - start)
            chosen.append(choice.k)
            tried.append(choice.table["k"][-1])
        hits += chosen.count(len(means))
        print(
            f"| {name} | {len(means)} | {', '.join(map(str, chosen))} "
            f"| {max(tried)} | {np.median(seconds):.2f} |"
        )
    calls = seeds * len(CHOICE_SETS)
    print(f"\n{hits} of {calls} calls found the true k; the target is all.\n")
    return hits == calls


def main() -> None:
    checks = {"kmeans": check_kmeans, "choose_k": check_choice}
    parser = argparse.ArgumentParser(prog="python -m benches.sipu", description=__doc__)
    parser.add_argument("--sipu", required=True, help="the folder with s1.data.gz and the rest")
    parser.add_argument("--seeds", type=int, default=10, help="seeds a set")
    parser.add_argument("--only", choices=checks, help="run just this check")
    arguments = parser.parse_args()
    os.environ["NUBE_SIPU"] = arguments.sipu
    names = [arguments.only] if arguments.only else checks
    passed = [checks[name](arguments.seeds) for name in names]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
