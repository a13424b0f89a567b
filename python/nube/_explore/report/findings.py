"""The result in plain words."""

from ..._base.wording import count, listing, percent
from ..._clusters.choose_k.choice import STABLE
from ..cleaning import BANDS, numbers_of
from ..names import suggested_names
from ..pipeline import Analysis
from ..spelling import option
from .cautions import unusual_rows, warnings
from .component_tables import factors
from .contents import withheld
from .profile import Profile, profiles

# The silhouette's steps follow Kaufman and Rousseeuw's rule of thumb.
_SEPARATION = (
    (0.7, "are very well separated"),
    (0.5, "are well separated"),
    (0.25, "can be told apart, with some overlap"),
    (-1.0, "overlap a good deal"),
)
_NAMED_FACTORS = 8
_AGREEMENT = ((0.9, "closely match"), (0.6, "largely match"), (0.2, "partly match"))


class Findings:
    """The headline, the sentences under it, the clusters, and what needs a second look."""

    def __init__(self, analysis: Analysis) -> None:
        (self.profile,) = profiles(analysis, [analysis.placement.clusters])
        self.clusters = self.profile.clusters
        self.headline, self.gist = _headline(analysis), _gist(analysis)
        sentences = (
            _basis(analysis, self.profile),
            _verdict(analysis),
            _separation(analysis),
            _agreement(analysis),
            _alternatives(analysis),
            _components(analysis),
            *analysis.decisions,
            _cleaning(analysis),
            _names_and_withheld(analysis),
        )
        self.sentences = [sentence for sentence in sentences if sentence]
        self.unusual = unusual_rows(analysis, self.profile)
        self.warnings = warnings(analysis, self.unusual)


def about_runner_up(analysis: Analysis, k: int) -> str:
    """Say what a reader who has switched to this k is looking at."""
    table = analysis.choice.table
    (stability,) = table["stability"][table["k"] == k]
    fate = "hold up" if stability >= STABLE else "change"
    return (
        f"You are looking at {k} clusters, which {fate} when the rows are resampled (stability "
        f"{stability:.2f}, where 1 is best). The headline, the findings, the scores and the saved "
        f"files are still those of {analysis.k}; to change them, run again with {option('k', k)}."
    )


def _headline(analysis: Analysis) -> str:
    rows, verdict = count(analysis.cleaned.observed.height, "row"), analysis.choice.verdict
    if analysis.options.k is not None:
        return f"{rows}, divided into {analysis.k} clusters as asked"
    if verdict == "groups":
        return f"{rows} fall into {analysis.k} clusters"
    if verdict == "slices":
        return f"{rows} show no clear clusters, but slice into {analysis.k} stable segments"
    return f"{rows} show no clear clusters"


def _gist(analysis: Analysis) -> str:
    """Say how far to trust the clusters, in words that need no statistics."""
    choice, silhouette = analysis.choice, analysis.scores.get("silhouette")
    if choice.has_clusters:
        return "" if silhouette is None else f"The clusters {_how_separate(silhouette)}."
    stability = choice.table["stability"][choice.table["k"] == analysis.k]
    text = f"The {analysis.k} groups below are slices of one crowd, not natural kinds."
    if len(stability) and stability[0] >= STABLE:
        return f"{text} They are steady enough to use as segments."
    return f"{text} Take them as a rough guide."


def _how_separate(silhouette: float) -> str:
    return next(words for least, words in _SEPARATION if silhouette >= least)


def _basis(analysis: Analysis, profile: Profile) -> str:
    names = analysis.model.columns
    noun = "column" if analysis.model.categories else "measurement"
    sentence = f"The rows were compared on {count(len(names), noun)}"
    if len(names) <= 6:
        return f"{sentence}: {listing(names)}."
    return f"{sentence}. The clusters differ most in {listing(profile.ranking[:3])}."


def _verdict(analysis: Analysis) -> str | None:
    """Say what the table is, which a k that was asked for does not change."""
    choice, k = analysis.choice, analysis.k
    if choice.verdict == "groups":
        own = f"The table has separate groups; left to choose, nube finds {choice.k}."
        return None if analysis.options.k is None else own
    text = f"The {k} groups shown are slices of one cloud, not natural kinds."
    tried = dict(zip(choice.table["k"].tolist(), choice.table["stability"], strict=True))
    if k in tried:
        fate = "come back" if tried[k] >= STABLE else "change"
        text += (
            f" They {fate} when the rows are resampled (stability {tried[k]:.2f}, where 1 is best)"
        )
        text += ", so they can serve as segments." if tried[k] >= STABLE else "."
    if choice.verdict == "unstable":
        return f"{text} No useful slicing is stable, so take this one as a rough guide."
    return text if k == choice.k else f"{text} Left to choose, nube cuts {choice.k} stable slices."


def _separation(analysis: Analysis) -> str | None:
    silhouette = analysis.scores.get("silhouette")
    if silhouette is None or not analysis.choice.has_clusters:
        return None
    return (
        f"The clusters {_how_separate(silhouette)} (silhouette {silhouette:.2f}, where 1 is best)."
    )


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
    if analysis.options.k is not None or not choice.runners_up:
        return None
    if not choice.has_clusters:
        ks = choice.table["k"][choice.table["stability"] >= STABLE].tolist()
        others = [k for k in ks if k != choice.k]
        return f"Other stable slicings: {listing(others)} ({option('k')})." if others else None
    if choice.criteria_agree:
        return f"The criteria agree on {choice.k} clusters; {choice.runners_up[0]} is next best."
    return (
        f"The number of clusters is a judgement: the criteria disagree, and "
        f"{choice.runners_up[0]} is also worth a look."
    )


def _components(analysis: Analysis) -> str | None:
    shares = analysis.model.pca.explained_variance_ratio_
    if found := factors(analysis):
        each = [
            listing(items, 5) if items else "no clear column" for items in found[:_NAMED_FACTORS]
        ]
        return (
            f"After varimax, {count(len(found), 'factor')} carry {percent(shares.sum())} of the "
            f"variation: {'; '.join(each)}{'; and so on' * (len(found) > len(each))}."
        )
    if len(shares) < 2 or analysis.cleaned.observed.width <= 2:
        return None
    return f"Two principal components carry {percent(shares[:2].sum())} of the variation."


def _names_and_withheld(analysis: Analysis) -> str:
    options, parts = analysis.options, []
    if not options.rows:
        return ""
    if analysis.names:
        parts.append(f"The rows are named by {analysis.names.name} ({option('names')}).")
    if names := [column.name for column in withheld(analysis)]:
        parts.append(f"Kept out of the report: {listing(names)} ({option('show')} adds a column).")
    is_open = options.names is None and not analysis.names
    if is_open and (column := suggested_names(analysis.columns, options)):
        parts.append(f"To name the rows in it, pass {option('names', column.name)}.")
    return " ".join(parts)


def _cleaning(analysis: Analysis) -> str | None:
    cleaned = analysis.cleaned
    columns = [column.name for column in analysis.columns if column.left_out]
    columns = [name for name in columns if name != getattr(analysis.names, "name", None)]
    rows, gaps = (
        int((~cleaned.used).sum()),
        sum(c.null_count() for c in numbers_of(cleaned.observed)),
    )
    parts = []
    for column in analysis.columns:
        if (column.left_out or "").startswith(BANDS):
            parts.append(f"{column.name} is derived: {column.left_out}.")
    if columns:
        parts.append(f"Not used as measurements: {listing(columns)}.")
    if rows:
        parts.append(f"Left out for missing values: {count(rows, 'row')}.")
    if gaps:
        parts.append(f"Filled with the column's {analysis.options.fill}: {count(gaps, 'gap')}.")
    return " ".join(parts)
