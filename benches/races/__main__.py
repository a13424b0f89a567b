"""Race nube against its peers, each call in a fresh process, and print the medians."""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from . import blas, chart, standings
from .card import RACES, Race
from .judges import JUDGES

# A call that takes longer than this many seconds runs with one seed.
PATIENCE = 5


def run_heat(race: Race, library: str, seed: int) -> standings.Heat | None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "heat.npz"
        command = [sys.executable, "-m", f"{__package__}.heat", race.name, library, str(seed), out]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or [f"exit {done.returncode}"])[-1]
            print(f"{race.name}: {library} did not run: {cause}", file=sys.stderr)
            return None
        with np.load(out) as result:
            figures = {key: float(result[key]) for key in ("seconds", "megabytes")}
            figures |= JUDGES[race.job](race.data, race.k, result["returned"])
            kernels = str(result["blas"])
    return {
        "race": race.name,
        "library": library,
        "seed": seed,
        "blas": kernels,
        "figures": figures,
    }


def run_race(race: Race, libraries: list[str], seeds: int, log: Path) -> None:
    """The libraries take turns, so that a busy spell of the machine slows them all."""
    for seed in range(seeds):
        heats = [heat for library in libraries if (heat := run_heat(race, library, seed))]
        with log.open("a") as file:
            file.writelines(f"{json.dumps(heat)}\n" for heat in heats)
        libraries = [heat["library"] for heat in heats if heat["figures"]["seconds"] < PATIENCE]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.races", description=__doc__)
    parser.add_argument("races", nargs="*", default=["*"], help="patterns, such as 'lloyd/*'")
    parser.add_argument("--only", nargs="+", metavar="LIBRARY", help="run just these libraries")
    parser.add_argument("--seeds", type=int, default=3, help="at most this many seeds")
    parser.add_argument("--sipu", help="the folder with birch1.data.gz")
    parser.add_argument("--log", type=Path, default=Path("results/races.jsonl"))
    parser.add_argument("--no-run", action="store_true", help="print the table from the log")
    parser.add_argument("--chart", type=Path, help="also draw the ratios to this picture")
    arguments = parser.parse_args()
    blas.share_kernel()
    if arguments.sipu:
        os.environ["NUBE_SIPU"] = arguments.sipu
    races = [r for r in RACES if any(fnmatch.fnmatch(r.name, p) for p in arguments.races)]
    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    arguments.log.touch()
    for race in [] if arguments.no_run else races:
        libraries = [name for name in ("nube", *race.peers) if name in (arguments.only or [name])]
        run_race(race, libraries, min(race.seeds, arguments.seeds), arguments.log)
    heats = standings.read(arguments.log)
    results = [found for race in races if (found := standings.Result.of(race, heats))]
    print(standings.table(results), standings.numpy_table(results), sep="\n\n")
    if arguments.chart:
        chart.draw(results, arguments.chart)


if __name__ == "__main__":
    main()
