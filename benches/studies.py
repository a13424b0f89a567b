"""Measurements of quality, printed as Markdown: `python -m benches.studies`."""

from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score

import nube
from nube import _kernels
from nube._base.runtime import Run

from .races import datasets, judges

SEEDS = 5


def repulsion_error() -> None:
    """The mesh against the exact sum, on the maps of real runs."""
    X = datasets.load("fashion50:20000")
    print("| Dimensions | Step | Width | angle=0.2 | angle=0.5 | angle=0.8 |\n" + "|---" * 6 + "|")
    for dimensions, steps in [(1, "auto"), (2, 250), (2, "auto"), (3, "auto")]:
        model = nube.TSNE(dimensions, max_iter=steps, random_state=0).fit(X)
        Y, dof, cells = model.embedding_, max(1, dimensions - 1), []
        exact = _kernels.tsne_repulsion(Y, dof, 0, Run())
        for angle in (0.2, 0.5, 0.8):
            found = _kernels.tsne_repulsion(Y, dof, angle, Run())
            error = np.linalg.norm(found.forces - exact.forces) / np.linalg.norm(exact.forces)
            cells.append(f"{error:.2%} ({abs(found.normaliser / exact.normaliser - 1):.3%})")
        width = np.ptp(Y, axis=0).max()
        print(f"| {dimensions} | {model.n_iter_} | {width:.0f} | {' | '.join(cells)} |")


def shortcuts() -> None:
    """Each of t-SNE's shortcuts alone, and both together."""
    print("| Data | None | Neighbours | Pace | Both | Packing |\n" + "|---" * 6 + "|")
    # A rate this high is held down to the default, and takes the even pace.
    even, brisk = {"learning_rate": 1e9}, {"learning_rate": "auto"}
    for data in ("fashion50:20000", "glosses:20000", "normal384:10000x100"):
        X = datasets.load(data)
        start = nube.TSNE(max_iter=1, random_state=0).fit_transform(X)
        graph = nube.KNeighborsTransformer(n_neighbors=90).fit_transform(X)
        exact = partial(nube.TSNE, metric="precomputed", init=start)
        models = [
            exact(**even).fit(graph),
            nube.TSNE(init=start, **even, random_state=0).fit(X),
            exact().fit(graph),
            nube.TSNE(init=start, random_state=0).fit(X),
        ]
        scores = (judges.map_quality(data, 0, model.embedding_) for model in models)
        cells = [f"{score['KL']:.3f} ({score['kept']:.3f})" for score in scores]
        whole = models[0].kl_divergence_
        packed = models[0].set_params(**brisk).resume(0).kl_divergence_
        print(f"| {data} | {' | '.join(cells)} | {abs(packed / whole - 1):.0e} |")


def spectral_seeding() -> None:
    """Agreement with the truth on 20 unit Gaussians whose means are `gap` apart."""
    print(
        "| Columns | Gap | k-means++ | kumar-kannan | k-means++, refined | kumar-kannan, refined |"
    )
    print("|---" * 6 + "|")
    truth = np.arange(4000) % 20
    for columns, gap in [(20, 6), (200, 6), (2000, 6), (2000, 9), (2000, 25)]:
        noise = np.random.default_rng(0).standard_normal((len(truth), columns), np.float32)
        X = noise + gap / 2**0.5 * np.eye(20, columns, dtype=np.float32)[truth]
        cells = []
        for refine in (False, True):
            for init in ("k-means++", "kumar-kannan"):
                models = (
                    nube.KMeans(20, init=init, refine=refine, random_state=s) for s in range(SEEDS)
                )
                scores = [adjusted_rand_score(truth, model.fit_predict(X)) for model in models]
                cells.append(f"{np.mean(scores):.2f}")
        print(f"| {columns} | {gap} | {' | '.join(cells)} |")


if __name__ == "__main__":
    repulsion_error()
    print()
    shortcuts()
    print()
    spectral_seeding()
