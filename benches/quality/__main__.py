"""Check the answers that the default settings give. The exit status is 1 if any misses."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from . import clusters, communities, components, groups, maps, neighbours
from .finding import Skipped

CHECKS = {
    "pca": components.races,
    "best-known": clusters.best_known,
    "wide": clusters.wide_mixtures,
    "groups": groups.known_classes,
    "communities": communities.against_peers,
    "trajectories": maps.trajectories,
    "recall": neighbours.odd_rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.quality", description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"some of {', '.join(CHECKS)}; by default, all")
    parser.add_argument("--data", type=Path, help="a folder that holds the folders sipu and mssc")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - CHECKS.keys():
        parser.error(f"no such check: {', '.join(unknown)}")
    if arguments.data:
        os.environ["NUBE_SIPU"] = str(arguments.data / "sipu")
        os.environ["NUBE_MSSC"] = str(arguments.data / "mssc")
    tally: Counter[str] = Counter()
    for name in arguments.checks or CHECKS:
        for found in CHECKS[name]():
            if isinstance(found, Skipped):
                verdict, detail = "skipped", found.reason
            else:
                verdict = "met" if found.is_met else "MISSED"
                detail = f"{found.measure} {found.value:.3g}, at most {found.limit:.3g}"
            tally[verdict] += 1
            print(f"{verdict:8}{name}: {found.subject}: {detail}", flush=True)
    print(f"{tally['met']} met, {tally['MISSED']} missed, {tally['skipped']} skipped")
    sys.exit(bool(tally["MISSED"]))


if __name__ == "__main__":
    main()
