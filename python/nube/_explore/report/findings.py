"""The result in plain words."""

from ..pipeline import Analysis
from ..._wording import count, listing, percent, quantity
from .profile import Profile

# The silhouette's steps follow Kaufman and Rousseeuw's rule of thumb.
_SEPARATION = (
    (0.7, "are very well separated"),
    (0.5, "are well separated"),
    (0.25, "can be told apart, with some overlap"),
    (-1.0, "overlap a good deal"),
)
_AGREEMENT = ((0.9, "closely match"), (0.6, "largely match"), (0.2, "partly match"))


class Findings:
    """The headline, the sentences under it, the clusters, and what needs a second look."""

    def __init__(self, analysis: Analysis) -> None:
        self.profile = Profile(analysis)
        self.clusters = self.profile.clusters
        self.headline = _headline(analysis)
        sentences = (
            _basis(analysis, self.profile),
            _separation(analysis),
            _agreement(analysis),
            _alternatives(analysis),
            _components(analysis),
            _cleaning(analysis),
        )
        self.sentences = [sentence for sentence in sentences if sentence]
        self.warnings = list(analysis.table.warnings)
        self.warnings += [warning for column in analysis.columns for warning in column.warnings]
        if not analysis.options.scale and (warning := _lopsided(analysis)):
            self.warnings.append(warning)


def _headline(analysis: Analysis) -> str:
    rows = count(analysis.cleaned.observed.height, "row")
    if analysis.choice is None:
        return f"{rows}, divided into {analysis.k} clusters as asked"
    if not analysis.choice.has_clusters:
        return f"{rows} show no clear clusters"
    return f"{rows} fall into {analysis.k} clusters"


def _basis(analysis: Analysis, profile: Profile) -> str:
    names = profile.names
    sentence = f"The rows were compared on {count(len(names), 'measurement')}"
    if len(names) <= 6:
        return f"{sentence}: {listing(names)}."
    leading = listing([names[column] for column in profile.ranking[:3]])
    return f"{sentence}. The clusters differ most in {leading}."


def _separation(analysis: Analysis) -> str | None:
    if analysis.choice and not analysis.choice.has_clusters:
        return f"The {analysis.k} groups shown are slices of one cloud, not natural kinds."
    if (silhouette := analysis.scores.get("silhouette")) is None:
        return None
    verdict = next(words for least, words in _SEPARATION if silhouette >= least)
    return f"The clusters {verdict} (silhouette {silhouette:.2f}, where 1 is best)."


def _agreement(analysis: Analysis) -> str | None:
    if analysis.truth is None:
        return None
    index, name = analysis.scores["adjusted_rand"], analysis.truth.name
    verdict = next((words for least, words in _AGREEMENT if index >= least), "do not match")
    return (
        f"They {verdict} {name}: {percent(analysis.scores['purity'])} of rows have the "
        f"{name} that is commonest in their cluster (adjusted Rand index {index:.2f}, where 0 is "
        "chance and 1 a perfect match)."
    )


def _alternatives(analysis: Analysis) -> str | None:
    choice = analysis.choice
    if not choice or not choice.runners_up or not choice.has_clusters:
        return None
    if choice.criteria_agree:
        return f"The criteria agree on {choice.k} clusters; {choice.runners_up[0]} is next best."
    return (
        f"The number of clusters is a judgement: the criteria disagree, and "
        f"{choice.runners_up[0]} is also worth a look."
    )


def _components(analysis: Analysis) -> str | None:
    shares = analysis.model.pca.explained_variance_ratio_
    if len(shares) < 2 or analysis.cleaned.observed.width <= 2:
        return None
    return f"Two principal components carry {percent(shares[:2].sum())} of the variation."


def _cleaning(analysis: Analysis) -> str | None:
    cleaned = analysis.cleaned
    columns = [column.name for column in analysis.columns if column.left_out]
    rows, gaps = int((~cleaned.used).sum()), int(cleaned.gaps[cleaned.used].sum())
    parts = []
    if columns:
        parts.append(f"Not used as measurements: {listing(columns)}.")
    if rows:
        parts.append(f"Left out for missing values: {count(rows, 'row')}.")
    if gaps:
        parts.append(f"Filled with the column's {analysis.options.fill}: {count(gaps, 'gap')}.")
    return " ".join(parts)


def _lopsided(analysis: Analysis) -> str | None:
    deviations = analysis.cleaned.deviations
    share = 1 / ((deviations / deviations.max()) ** 2).sum()
    if len(deviations) < 2 or share < 0.9:
        return None
    return (
        f"Without scaling, {analysis.model.columns[deviations.argmax()]} alone has "
        f"{percent(share)} of the variance (its deviation is {quantity(deviations.max())}), so "
        "the other columns hardly count."
    )
