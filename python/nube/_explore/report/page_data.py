"""What the page's scripts work on: the rows, their maps, and each clustering."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from scipy.special import ndtri

from ..._clusters.describe import naming
from ..._clusters.describe.figures import SIGNIFICANT
from ..._clusters.words import corpus, keywords
from ..._estimators.neighbors import KNeighborsTransformer
from ...plot._layout import drawn_in, heart
from ..fit.maps import TITLES
from ..fit.profiles import Profile
from ..output.writing import FORMULA, HARMLESS
from ..pipeline import Analysis
from ..plan_file import decisions_text
from ..read.table import unique_names
from .cards import has_words_for_names
from .marks import marks_in_turn, marks_on_map
from .packing import narrowed
from .page_columns import MOST_GROUPS, columns_that_fit

MOST_POINTS = 200_000
_MOST_USES = 5_000_000  # Of terms, by all the rows together.
_NEAREST = 5
_RECALL = 0.95
_RAMP_STEPS = 32
# What the scripts must do as Python does.
_RULES = {
    "significant": SIGNIFICANT,
    "significantDeviate": float(-ndtri(SIGNIFICANT / 2)),
    "missing": naming.MISSING,
    "notable": naming.NOTABLE,
    "notableSupplementary": naming.NOTABLE_SUPPLEMENTARY,
    "nearlyAll": naming.NEARLY_ALL,
    "inAName": naming.IN_A_NAME,
    "inASentence": naming.IN_A_SENTENCE,
    "supplementaryInASentence": naming.SUPPLEMENTARY_IN_A_SENTENCE,
    "mostKeywords": keywords.MOST_KEYWORDS,
    "leastScore": keywords.LEAST_SCORE,
    "leastScoreIfCommon": keywords.LEAST_SCORE_IF_COMMON,
    "commonShare": keywords.COMMON_SHARE,
    "fairShare": keywords.FAIR_SHARE,
    "leastLift": keywords.LEAST_LIFT,
    "wordsInAName": keywords.IN_A_NAME,
    "wordsInASentence": naming.WORDS_IN_A_SENTENCE,
    "unspaced": corpus.UNSPACED,
    "formula": FORMULA,
    "harmless": HARMLESS,
}


def gather(analysis: Analysis, profiles: list[Profile]) -> dict[str, Any]:
    """The first of the profiles is that of the clusters in the other outputs."""
    used, chosen = np.flatnonzero(analysis.prepared.used), _sample(profiles)
    rows, views = used[chosen], _views(analysis, chosen)
    columns = columns_that_fit(analysis, profiles[0], rows)
    names = [column["name"] for column in columns]
    row_names = analysis.row_names.name if analysis.row_names else None
    ramp = colormaps["viridis"](np.linspace(0, 0.95, _RAMP_STEPS))
    return {
        "count": len(rows),
        "rows": narrowed(analysis.table.row_numbers[rows]),
        "leftOut": int((~analysis.prepared.used).sum()),
        "unusual": analysis.prepared.far[chosen].astype(np.uint8),
        "nearest": _nearest(analysis.space.points[chosen], analysis),
        "views": views,
        "columns": columns,
        "clusterings": [
            _clustering(profile, chosen, views) | {"plan": analysis.clusters_text(profile)}
            for profile in profiles
        ],
        "plan": decisions_text(analysis.plan),
        # Which column names the rows, and whether its names are worth writing on the map.
        "names": names.index(row_names) if row_names in names else None,
        "hasWordsForNames": row_names in names and has_words_for_names(analysis),
        "words": _words(analysis, chosen, names),
        "hasTopics": analysis.plan.has_topics,
        "mostTelling": next(iter(profiles[0].ranking()), None),
        "added": unique_names(["row", "cluster", "cluster_name"], names),
        "marks": marks_in_turn(MOST_GROUPS),
        "ramp": [to_hex(colour) for colour in ramp],
        "rules": _RULES,
    }


def _sample(profiles: list[Profile]) -> np.ndarray:
    """Return all the rows used, or a random part with at least one row of each cluster."""
    rows = len(profiles[0].level.numbers)
    if rows <= MOST_POINTS:
        return np.arange(rows)
    order = np.random.default_rng(0).permutation(rows)
    firsts = [np.unique(each.level.numbers[order], return_index=True)[1] for each in profiles]
    return np.sort(order[np.union1d(np.arange(MOST_POINTS), np.concatenate(firsts))])


def _words(analysis: Analysis, chosen: np.ndarray, names: list[str]) -> dict[str, Any] | None:
    """Return each row's terms. If they would swell the page, the commonest go: they say least."""
    if not (analysis.texts and analysis.prepared.terms):
        return None
    terms = analysis.prepared.terms.of_rows(chosen)
    counts = np.bincount(terms.uses.indices, minlength=len(terms.names))
    order = np.argsort(counts, kind="stable")
    kept = np.sort(order[counts[order].cumsum() <= _MOST_USES])
    uses = terms.uses[:, kept]
    return {
        "column": names.index(analysis.texts.name),
        "names": [terms.names[j] for j in kept],
        "worths": terms.worths[kept],
        "weights": terms.weights,
        "starts": narrowed(uses.indptr),
        "terms": narrowed(uses.indices),
    }


def _views(analysis: Analysis, chosen: np.ndarray) -> list[dict[str, Any]]:
    placement, shares = analysis.placement, analysis.model.pca.explained_variance_ratio_
    name = placement.prefix
    axes = [f"{name}{j + 1} ({share:.0%} of the variance)" for j, share in enumerate(shares[:2])]
    views = [_view("PCA", placement.components[chosen, :2], axes)]
    if placement.positions is not None:
        views.insert(0, _view(TITLES[placement.map], placement.positions[chosen], []))
    return views


def _view(name: str, points: np.ndarray, axes: list[str]) -> dict[str, Any]:
    points, far = drawn_in(points.astype(np.float64))
    points = points - points.mean(axis=0)
    points /= abs(points).max() or 1
    if points.shape[1] == 1:  # A strip, jittered so that its density shows.
        points = np.column_stack([points, np.random.default_rng(0).random(len(points)) / 3])
    x, y = points.astype(np.float32).T
    return {"name": name, "x": x, "y": y, "axes": axes, "far": int(far.sum())}


def _clustering(
    profile: Profile, chosen: np.ndarray, views: list[dict[str, Any]]
) -> dict[str, Any]:
    codes = profile.level.numbers[chosen] - 1
    members = [np.flatnonzero(codes == code) for code in range(profile.k)]
    planes = (np.column_stack([view["x"], view["y"]]) for view in views)
    hearts = [np.array([heart(plane[rows]) for rows in members]) for plane in planes]
    return {
        "k": profile.k,
        "codes": narrowed(codes),
        "names": [*profile.names.values()],
        "hearts": [each.tolist() for each in hearts],
        "marks": marks_on_map(hearts[0]),
    }


def _nearest(points: np.ndarray, analysis: Analysis) -> np.ndarray:
    """Return each row's nearest by all the components, which a flat map may not show."""
    search = KNeighborsTransformer(
        mode="connectivity",
        n_neighbors=min(_NEAREST, len(points) - 1),
        recall=_RECALL,
        n_jobs=analysis.plan["n_jobs"],
    )
    return narrowed(search.fit(points).kneighbors(return_distance=False))
