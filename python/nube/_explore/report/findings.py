"""The result in plain words."""

from collections.abc import Iterator, Mapping

import polars as pl

from ..._base.wording import count, listing, percent
from ..._clusters.choose_k.choice import STABLE
from ..fit.profiles import Profile
from ..fit.topics import Topics
from ..options import option
from ..pipeline import Analysis
from ..placement import NO_KNOWN_WORD
from ..plan import Kind, Role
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
        space, k = analysis.space, profile.k
        self.headline, self.gist = _verdict(analysis, k, scores)
        sentences = (
            _inside(analysis),
            _basis(analysis, profile),
            f"Why {k} clusters? {why(k, analysis.own_k, space)}",
            _stability(space.stability(k)),
            _agreement(analysis.truth, scores),
            _components(analysis),
            *_treatments(analysis),
            _privacy(analysis),
        )
        self.sentences = [sentence for sentence in sentences if sentence]


def _verdict(analysis: Analysis, k: int, scores: Mapping[str, float]) -> tuple[str, str]:
    """Return the headline, and how far to trust the clusters in words that need no statistics."""
    rows = count(analysis.prepared.observed.height, "text" if analysis.texts else "row")
    if analysis.plan.within:
        rows = f"The {rows} of “{analysis.plan.within[-1].name}”"
    trust = "They are steady enough to use as segments."
    if not analysis.space.is_steady(k):
        trust = "Take them as a rough guide."
    if isinstance(analysis.space, Topics):
        found = count(k, "topic" if analysis.texts else "cluster")
        return f"{rows} fall into {found}", " ".join([trust, *_not_counted(analysis)])
    if lost := analysis.rows_in_view - analysis.prepared.observed.height:
        trust += f" Another {count(lost, 'row')} had too many gaps to be placed."
    if not (levels := analysis.space.levels):
        gist = "No clear gaps lie between them, so a row near a border could go either way."
        return f"{rows} form one crowd, cut here into {k} clusters", f"{gist} {trust}"
    if k not in levels:
        gist = f"The rows part most naturally into {levels[-1]} groups, which these split or join."
        return f"{rows}, divided into {k} clusters", f"{gist} {trust}"
    words = next(words for least, words in _SEPARATION if scores.get("silhouette", 1) >= least)
    return f"{rows} fall into {k} clusters", f"The clusters {words}. {trust}"


def _not_counted(analysis: Analysis) -> Iterator[str]:
    found, used = analysis.prepared.directed, analysis.prepared.used
    short, repeats = (found.is_short & used).sum(), (found.is_repeat & ~found.is_short & used).sum()
    parts = [count(int(n), x) for n, x in ((short, "very short text"), (repeats, "repeat")) if n]
    if parts:
        yield f"{listing(parts)} joined the nearest without shaping any."
    unknown = int(analysis.placement.flags.eq_missing(NO_KNOWN_WORD).sum())
    strays = int(analysis.prepared.strays.sum())
    empty = analysis.rows_in_view - int(used.sum()) - unknown - strays
    parts = [count(empty, "empty row")] * (empty > 0)
    parts += [f"{count(unknown, 'text')} with only rare words"] * (unknown > 0)
    parts += [f"{count(strays, 'short or repeated text')} far from every topic"] * (strays > 0)
    if parts:
        yield f"Another {listing(parts)} could not be placed."


def _inside(analysis: Analysis) -> str | None:
    steps = [f"cluster {x.cluster} of {x.of} ({x.name})" for x in reversed(analysis.plan.within)]
    return f"These are the rows of {', which is inside '.join(steps)}." if steps else None


def _basis(analysis: Analysis, profile: Profile) -> str:
    names, texts = analysis.model._sources, analysis.texts
    if analysis.plan.has_topics:
        is_shaping = texts and texts.plan.role.shapes
        sources = [
            f"the words of {x}" if is_shaping and texts and x == texts.name else x for x in names
        ]
        named = f" The names are words of {texts.name}." if texts and not is_shaping else ""
        return f"The rows were compared by cosine, on {listing(sources)}.{named}"
    sentence = f"The rows were compared on {count(len(names), 'column')}"
    if len(names) <= 6:
        return f"{sentence}: {listing(names)}."
    return (
        f"{sentence}, which the plan lists. The clusters differ most in "
        f"{listing(profile.ranking()[:3])}."
    )


def _stability(stability: float | None) -> str | None:
    if stability is None:
        return None
    fate = "come back" if stability >= STABLE else "change"
    figure = f"stability {stability:.2f}, where 1 is best"
    return f"The clusters {fate} when the rows are resampled ({figure})."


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
    if analysis.plan.has_topics:
        return None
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


def _treatments(analysis: Analysis) -> Iterator[str]:
    plan, prepared, used = analysis.plan, analysis.prepared, {*analysis.model.columns}
    if analysis.model.categories and len(analysis.model.fills):
        names = listing([*analysis.model.categories], 4)
        yield f"These categories shape the clusters, as the numbers do: {names}."
    if names := listing([*(analysis.model.logarithms or ())], 4):
        yield f"These were compared by their logarithms, though profiles keep their units: {names}."
    lighter = [name for name, x in plan.columns.items() if x.role.shapes and x.weight < 1]
    if lighter:
        yield f"These count for less, so that no fact counts twice: {listing(lighter, 4)}."
    if others := [x.name for x in analysis.variables if x.plan.is_described and x.name not in used]:
        yield f"These describe the clusters without shaping them: {listing(others, 4)}."
    if gaps := int(prepared.gaps[prepared.used].sum()):
        source = "from similar rows" if plan["fill"] == "similar" else f"with the {plan['fill']}"
        yield f"Gaps were filled {source}: {gaps:,} in all."
    if (lost := analysis.rows_in_view - prepared.observed.height) and not plan.has_topics:
        yield f"Too many gaps kept {count(lost, 'row')} out of the clusters."


def _privacy(analysis: Analysis) -> str:
    plan, parts = analysis.plan, []
    if not plan["rows"]:
        return ""
    if analysis.row_names:
        parts.append(f"The rows are named by {analysis.row_names.name} ({option('names')}).")
    listed = {name: x for name, x in plan.columns.items() if x.role is not Role.EXCLUDE}
    if withheld := [name for name, column in listed.items() if not column.is_read]:
        parts.append(f"Kept out of the report: {listing(withheld)} ({option('show')} adds one).")
    if not analysis.row_names and plan["names"] is None:
        labels = [name for name in withheld if listed[name].kind is Kind.LABELS]
        firsts = (
            as_text(analysis.table.cells[name].head(10_000))
            for name in labels
            if not listed[name].length
        )
        # Words make better names than numbers do.
        if suited := sorted(
            filter(_tells_apart, firsts), key=lambda x: not x.str.contains(r"\p{L}").any()
        ):
            parts.append(f"To name the rows in it, pass {option('names', suited[0].name)}.")
    return " ".join(parts)


def _tells_apart(text: pl.Series) -> bool:
    is_short = (text.str.len_chars() <= _LONGEST_ROW_NAME).all()
    return is_short and text.drop_nulls().n_unique() >= 0.9 * len(text)
