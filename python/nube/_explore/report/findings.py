"""The result in plain words."""

from collections.abc import Mapping

import polars as pl

from ..._base.wording import count, listing, percent
from ..._clusters.choose_k.choice import STABLE
from ..fit.profiles import Profile
from ..options import option
from ..pipeline import Analysis
from ..plan import Kind, Role, Transform
from ..policy.levels import why
from ..read.cells import as_text
from .cards import cards_of
from .component_tables import factors

# The silhouette's steps follow Kaufman and Rousseeuw's rule of thumb.
_SEPARATION = (
    (0.7, "are very well separated"),
    (0.5, "are well separated"),
    (0.25, "can be told apart, with some overlap"),
    (-1.0, "overlap a good deal"),
)
_AGREEMENT = ((0.9, "closely match"), (0.6, "largely match"), (0.2, "partly match"))
_NAMED_FACTORS = 8
_LONGEST_ROW_NAME = 60


class Findings:
    """All that is said of one level, so that the page can change it together."""

    def __init__(self, analysis: Analysis, profile: Profile, scores: Mapping[str, float]) -> None:
        self.profile, self.scores, self.cards = profile, scores, cards_of(analysis, profile)
        choice, k = analysis.space.choice, profile.k
        rows = count(analysis.prepared.observed.height, "row")
        if analysis.plan.within:
            rows = f"The {rows} of “{analysis.plan.within[-1].name}”"
        stability = choice.cuts[k].stability if k in choice.cuts else None
        is_steady = stability is not None and stability >= STABLE
        trust = (
            "They are steady enough to use as segments."
            if is_steady
            else "Take them as a rough guide."
        )
        separation = None
        if choice.has_clusters and k in choice.levels:
            self.headline, silhouette = (
                f"{rows} fall into {k} clusters",
                scores.get("silhouette", 1),
            )
            words = next(words for least, words in _SEPARATION if silhouette >= least)
            self.gist = f"The clusters {words}." + f" {trust}" * (not is_steady)
            separation = f"The clusters {words} (silhouette {silhouette:.2f}, where 1 is best)."
        elif choice.has_clusters:
            self.headline = f"{rows}, divided into {k} clusters"
            own = " or ".join(map(str, choice.levels))
            self.gist = f"The rows part most naturally into {own} groups, so these {k} split or join some. {trust}"
        else:
            self.headline = f"{rows} form one crowd, cut here into {k} clusters"
            self.gist = f"No clear gaps lie between the clusters, so a row near a border could go either way. {trust}"
        sentences = (
            _inside(analysis),
            _basis(analysis, profile),
            f"Why {k} clusters? {why(k, analysis.own_k, analysis.space)}",
            _stability(stability),
            separation,
            _agreement(analysis.truth, scores),
            _components(analysis),
            *_treatments(analysis),
            _privacy(analysis),
        )
        self.sentences = [sentence for sentence in sentences if sentence]


def _inside(analysis: Analysis) -> str | None:
    steps = [f"cluster {x.cluster} of {x.of} ({x.name})" for x in reversed(analysis.plan.within)]
    return f"These are the rows of {', which is inside '.join(steps)}." if steps else None


def _basis(analysis: Analysis, profile: Profile) -> str:
    names = analysis.model.columns
    sentence = f"The rows were compared on {count(len(names), 'column')}"
    if len(names) <= 6:
        return f"{sentence}: {listing(names)}."
    return f"{sentence}. The clusters differ most in {listing(profile.ranking()[:3])}."


def _stability(stability: float | None) -> str | None:
    if stability is None:
        return None
    fate = "come back" if stability >= STABLE else "change"
    return f"They {fate} when the rows are resampled (stability {stability:.2f}, where 1 is best)."


def _agreement(truth: pl.Series | None, scores: Mapping[str, float]) -> str | None:
    if truth is None:
        return None
    index = scores["adjusted_rand"]
    verdict = next((words for least, words in _AGREEMENT if index >= least), "do not match")
    return (
        f"They {verdict} {truth.name}: {percent(scores['purity'])} of rows have the {truth.name} "
        f"that is commonest in their cluster (adjusted Rand index {index:.2f}, where 0 is chance "
        "and 1 a perfect match)."
    )


def _components(analysis: Analysis) -> str | None:
    shares = analysis.model.pca.explained_variance_ratio_
    if found := factors(analysis):
        each = [listing(items, 5) or "no clear column" for items in found[:_NAMED_FACTORS]]
        return (
            f"After varimax, {count(len(found), 'factor')} carry {percent(shares.sum())} of the "
            f"variation: {'; '.join(each)}{'; and so on' * (len(found) > len(each))}."
        )
    if len(shares) < 2 or len(analysis.model.columns) <= 2:
        return None
    return f"Two principal components carry {percent(shares[:2].sum())} of the variation."


def _treatments(analysis: Analysis) -> list[str]:
    plan, prepared = analysis.plan, analysis.prepared
    shaping = {name: column for name, column in plan.columns.items() if column.role.shapes}
    kinds = {
        "These are categories, and shape the clusters as the numbers do: {}.": [
            *(analysis.model.categories or ())
        ],
        "These were compared by their logarithms, but keep their own units in the profiles: {}.": [
            name for name, column in shaping.items() if column.transform is Transform.LOG
        ],
        "These count for less, so that no fact counts twice: {}.": [
            name for name, column in shaping.items() if column.weight < 1
        ],
        "These describe the clusters without shaping them: {}. plan.toml says why.": [
            x.name
            for x in analysis.variables
            if x.plan.is_described and x.name not in {*prepared.steps.columns}
        ],
    }
    if prepared.steps.categories and not len(prepared.steps.fills):
        kinds.pop(next(iter(kinds)))
    sentences = [text.format(listing(names, 4)) for text, names in kinds.items() if names]
    if gaps := int(prepared.gaps[prepared.used].sum()):
        source = (
            "from similar rows"
            if plan["fill"] == "similar"
            else f"with the column's {plan['fill']}"
        )
        sentences.append(f"Gaps were filled {source}: {gaps:,} in all.")
    among = plan.within[-1].rows if plan.within else len(prepared.used)
    if lost := among - prepared.observed.height:
        sentences.append(f"Too many gaps kept {count(lost, 'row')} out of the clusters.")
    return sentences


def _privacy(analysis: Analysis) -> str:
    plan, parts = analysis.plan, []
    if not plan["rows"]:
        return ""
    if analysis.row_names:
        parts.append(f"The rows are named by {analysis.row_names.name} ({option('names')}).")
    withheld = [
        name for name, x in plan.columns.items() if not x.is_held and x.role is not Role.EXCLUDE
    ]
    if withheld:
        parts.append(
            f"Kept out of the report: {listing(withheld)} ({option('show')} adds a column)."
        )
    labels = [name for name in withheld if plan.columns[name].kind is Kind.LABELS]
    if not analysis.row_names and plan["names"] is None:
        suited = (
            name
            for name in labels
            if _tells_apart(analysis.table.cells.get_column(name, default=None))
        )
        if ranked := sorted(
            suited,
            key=lambda name: (
                analysis.table.cells[name]
                .head(9)
                .cast(pl.String, strict=False)
                .str.contains(r"^[\d.]+$")
                .all()
            ),
        ):
            parts.append(f"To name the rows in it, pass {option('names', ranked[0])}.")
    return " ".join(parts)


def _tells_apart(cells: pl.Series | None) -> bool:
    if cells is None or cells.dtype.is_float() or cells.dtype == pl.Struct:
        return False
    text = as_text(cells.head(10_000))
    is_short = (text.str.len_chars() <= _LONGEST_ROW_NAME).all()
    return is_short and text.drop_nulls().n_unique() >= 0.9 * len(text)
