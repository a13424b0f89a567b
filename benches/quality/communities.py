"""How much of the known classes `Leiden` finds with no k given, against igraph and EVoC."""

from collections.abc import Iterator

import numpy as np

from ..races.card import LABELLED
from ..races.communities import groups, known_classes
from ..races.datasets import load
from .finding import Finding, Skipped

SEEDS = 3
NEIGHBOURS = 15
MOST_SHORTFALL = 0.03


def _information(library: str, data: str) -> float:
    found = (np.array(groups(library, load(data), NEIGHBOURS, seed)()) for seed in range(SEEDS))
    return float(np.median([known_classes(data, NEIGHBOURS, labels)["AMI"] for labels in found]))


def against_peers() -> Iterator[Finding | Skipped]:
    for data in LABELLED:
        try:
            best = max(_information(peer, data) for peer in ("evoc", "igraph"))
        except ModuleNotFoundError as error:
            yield Skipped(data, f"it needs {error.name}")
            continue
        ours = _information("nube", data)
        subject = f"{data}, {ours:.2f} against {best:.2f}"
        yield Finding(subject, "shortfall in mutual information", best - ours, MOST_SHORTFALL)
