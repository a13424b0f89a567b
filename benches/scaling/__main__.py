"""Print each job's modelled speed-up on many cores, and exit with 1 if one misses its target."""

import argparse
import fnmatch
import sys
import time
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits

from nube import _nube  # noqa: TID251  (only this build has the trace)

from ..races import contenders, datasets
from ..races.card import RACES
from . import model

JOBS = [
    "tsne/fashion50",
    "kmeans/fashion/10",
    "kmeans/fashion50/100",
    "kmeans/fashion/1000",
    "pca/fashion/50",
    "pca/noisy/20",
    "pca/sparse/50",
    "silhouette/fashion50:30000",
]
TARGET_16 = 9
# For jobs of more than so many core-seconds.
TARGET_64, LONG_SECONDS = 32, 5
MOST_RUNS, RUN_SECONDS = 8, 8


def _traced(call: Callable[[], Any], cores: int) -> model.Task:
    """One run on one thread, with the work cut as it would be for so many cores."""
    with threadpool_limits(1):
        _nube.start_trace(cores)
        call()
        return model.parse(_nube.stop_trace())


def _seconds(call: Callable[[], Any], threads: int) -> float:
    with threadpool_limits(threads):
        start = time.perf_counter()
        call()
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.scaling", description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help="races, or patterns such as 'pca/*'")
    parser.add_argument("--runs", type=int, default=2, help="of each job, at least")
    parser.add_argument("--stretches", type=int, default=3, help="how many of the worst to list")
    arguments = parser.parse_args()
    print("| Job | Core-seconds | 2 cores, real | 2 | 16 | 64 | Target |\n" + "|---" * 7 + "|")
    notes, missed = [], False
    for race in (r for p in arguments.jobs for r in RACES if fnmatch.fnmatch(r.name, p)):
        call = getattr(contenders, race.job)("nube", datasets.load(race.data), race.k, 0)
        # Short jobs get more runs, and the cuts take turns, so that a slow spell hits all alike.
        runs = range(max(arguments.runs, min(MOST_RUNS, int(RUN_SECONDS / _seconds(call, 2)))))
        on_two = min(_seconds(call, 2) for _ in runs)
        rounds = [{n: _traced(call, n) for n in (2, 16, 64)} for _ in runs]
        tasks = {n: model.quickest([each[n] for each in rounds]) for n in rounds[0]}
        alone = min(model.duration(task, 1) for task in tasks.values())
        gains = {cores: alone / model.duration(task, cores) for cores, task in tasks.items()}
        met = gains[16] >= TARGET_16 and (alone <= LONG_SECONDS or gains[64] >= TARGET_64)
        missed |= not met
        figures = " | ".join(f"{gain:.1f}" for gain in (alone / on_two, *gains.values()))
        print(f"| {race.name} | {alone:.2f} | {figures} | {'met' if met else 'MISSED'} |")
        cores = 64 if alone > LONG_SECONDS else 16
        notes.append(f"\n{race.name}: milliseconds lost on {cores} cores")
        for place, lost in model.losses(tasks[cores], cores).most_common(arguments.stretches):
            notes.append(f"  {1e3 * lost:7.1f}  {place}")
    print(*notes, sep="\n")
    sys.exit(missed)


if __name__ == "__main__":
    main()
