"""How much of the known classes `choose_k` finds, against k-means that is told their number."""

import os
from collections.abc import Iterator

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score

import nube

from .. import sipu
from ..races import glosses
from ..races.datasets import load
from .finding import Finding, Skipped

SEEDS = 3
MOST_LOST = 0.5
MOST_MEAN_LOST = 0.2


def _labelled() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    yield "digits", *load_digits(return_X_y=True)
    yield "fashion50", load("fashion50"), load("fashion_labels")
    yield "letters", load("letters"), load("letters_labels")
    # WordNet is sorted by class, so its first rows hold only a few of them.
    yield "glosses:30000", load("glosses:30000"), glosses.classes()[:30_000]
    yield "every third gloss", load("glosses")[::3], glosses.classes()[::3]


def known_classes() -> Iterator[Finding | Skipped]:
    losses = []
    for name, X, classes in _labelled():
        ks, found, told = [], [], []
        for seed in range(SEEDS):
            choice = nube.choose_k(X, random_state=seed)
            labels = nube.KMeans(len(set(classes)), random_state=seed).fit_predict(X)
            ks.append(choice.k)
            found.append(adjusted_mutual_info_score(classes, choice.model.labels_))
            told.append(adjusted_mutual_info_score(classes, labels))
        losses.append(max(0, 1 - np.mean(found) / np.mean(told)))
        subject = f"{name}, k = {ks}, {np.mean(found):.2f} against {np.mean(told):.2f}"
        yield Finding(subject, "share of the information lost", losses[-1], MOST_LOST)
    yield Finding("all tables", "mean share lost", float(np.mean(losses)), MOST_MEAN_LOST)

    if "NUBE_SIPU" not in os.environ:
        yield Skipped("the SIPU sets", "they need --data")
        return
    for name in sipu.CHOICE_SETS:
        X, means = sipu.load(name)
        miss = abs(nube.choose_k(X, random_state=0).k - len(means))
        yield Finding(name, "distance from the true k", miss, 0)
