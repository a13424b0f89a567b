"""The accuracy of each PCA race."""

from collections.abc import Iterator

from ..races import contenders, datasets, spectra
from ..races.card import RACES
from .finding import Finding, Skipped

MOST_ERROR = 2e-6
JOBS = {
    "pca": (contenders.pca, spectra.variance_error),
    "svd": (contenders.svd, spectra.singular_value_error),
}


def races() -> Iterator[Finding | Skipped]:
    for race in (race for race in RACES if race.job in JOBS):
        contender, judge = JOBS[race.job]
        try:
            X = datasets.load(race.data)
        except FileNotFoundError:
            yield Skipped(race.name, "it needs Debian's dataset-fashion-mnist and wordnet-base")
            continue
        [(measure, error)] = judge(race.data, race.k, contender("nube", X, race.k, 0)()).items()
        yield Finding(race.name, measure, error, MOST_ERROR)
