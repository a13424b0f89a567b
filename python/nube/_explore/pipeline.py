"""The stages of an exploration, in turn. The policy fills in the plan just ahead of each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn import config_context

from .._estimators.tsne import TSNE
from .._estimators.umap import UMAP
from .fit.clusters import Level, Segments, Space
from .fit.maps import fit_map, positions_on
from .fit.profiles import Profile, profiles_of
from .fit.scores import scores_of
from .fit.topics import Topics
from .model import ExploreModel, component_prefix
from .placement import NO_TOPIC, Placement, gap_flags, outside_flags, with_flag
from .plan import Plan, Role, Within
from .plan_file import clusters_text, decisions_text, names_text
from .policy import levels
from .policy.columns import plan_columns
from .policy.logs import plan_log
from .policy.names import centres_of, given_names, shareable_names
from .policy.reading import read_table
from .prepare.learning import FEWEST_ROWS, Prepared, prepare
from .progress import Progress
from .read.logs import summed_up
from .read.table import Table
from .read.variables import Variable, read_variables
from .sharing import without_rows


@dataclass
class Analysis:
    """All that the stages found, for the outputs to draw on."""

    plan: Plan
    table: Table
    variables: list[Variable]  # Only those that the report may hold.
    prepared: Prepared
    space: Segments | Topics
    own_k: int  # The k that nube opens with, unless it is told another.
    profile: Profile
    placement: Placement
    model: ExploreModel
    scores: dict[str, float]

    def variable_for(self, role: Role) -> Variable | None:
        return next((each for each in self.variables if each.plan.role is role), None)

    @property
    def row_names(self) -> Variable | None:
        return next((each for each in self.variables if each.plan.names_rows), None)

    @property
    def texts(self) -> Variable | None:
        """The column whose words name the clusters."""
        return next((each for each in self.variables if each.plan.gives_words), None)

    @property
    def verdict(self) -> str:
        if isinstance(self.space, Topics):
            return "groups" if self.space.is_steady(self.own_k) else "unstable"
        if self.space.levels:
            return "groups"
        return "slices" if self.space.is_steady(self.own_k) else "unstable"

    @property
    def rows_in_view(self) -> int:
        """How many rows the table has, or the cluster that was split."""
        return self.plan.within[-1].rows if self.plan.within else self.table.cells.height

    @property
    def truth(self) -> pl.Series | None:
        """The known classes of the rows used."""
        known = self.variable_for(Role.TRUTH)
        return None if known is None else known.values.filter(self.prepared.used)

    def clusters_text(self, profile: Profile) -> str:
        """Return the end of the plan that would give this level, up to its names."""
        reason = levels.why(profile.k, self.own_k, self.space)
        return clusters_text(self.plan, profile.k, reason, centres_of(profile))


@config_context(transform_output="default")  # The stages hand each other arrays.
def analyse(source: Any, plan: Plan, verbose: bool) -> Analysis:
    progress = Progress(verbose, source)
    progress.step("Reading the table")
    table = read_table(source, plan, FEWEST_ROWS)
    progress.expect(*table.cells.shape)
    if plan["per"]:
        plan_log(table, plan)
        table = summed_up(table, plan)
    progress.step(f"Choosing among {table.cells.width:,} columns of {table.cells.height:,} rows")
    plan_columns(table, plan)
    variables = read_variables(table, plan.columns, plan, lambda column: column.is_read)
    run = _Run(plan, table, variables, progress)

    outer = None
    for place, step in enumerate(plan.within):
        outer = run.inside(outer, step.of)
        plan.within[place] = _entered(outer, step, "the plan's rows.within")
    if plan["split"]:
        # The k and the names so far are those of the clusters that `split` picks one of.
        outer = run.inside(outer, plan["k"], is_named=True)
        plan.within.append(
            _entered(outer, Within(plan["split"], outer.profile.k), plan.called("split"))
        )
        plan.names, plan.centres = {}, {}
        for key in ("split", "k"):
            plan.settings.pop(key, None)
    analysis = run.inside(outer, plan["k"], is_named=True, is_last=True)
    progress.step("Scoring")
    if analysis.truth is not None and not analysis.truth.count():
        raise ValueError(f"the known classes, {analysis.truth.name!r}, are empty")
    analysis.scores = scores_of(analysis.profile.level, analysis.space, analysis.truth, plan)
    names = names_text(shareable_names(analysis.profile, plan.names), plan.names)
    analysis.model.plan = decisions_text(plan) + analysis.clusters_text(analysis.profile) + names
    return analysis


def _entered(outer: Analysis, step: Within, subject: str) -> Within:
    """Return a split as it has turned out. A name stays only on a cluster of its old size."""
    if step.cluster > outer.profile.k:
        raise ValueError(f"{subject} is {step.cluster}, but there are {outer.profile.k} clusters")
    cluster = outer.profile.clusters[step.cluster - 1]
    name = step.name if step.rows == cluster.size else cluster.name
    return step._replace(name=name, rows=cluster.size)


@dataclass
class _Run:
    plan: Plan
    table: Table
    variables: list[Variable]
    progress: Progress
    depth: int = 0  # How many of the plan's splits have been entered.

    def inside(
        self, outer: Analysis | None, k: int | None, is_named: bool = False, is_last: bool = False
    ) -> Analysis:
        """Cluster all rows, or those in the cluster of `outer` that the plan splits next."""
        plan, table, within = self.plan, self.table, None
        among, flags = np.ones(table.cells.height, bool), None
        if outer:
            within, self.depth = (outer.model, plan.within[self.depth].cluster), self.depth + 1
            among, flags = outside_flags(outer.placement, within[1])
        prepared = prepare(self.variables, among, plan)
        for key, value in (("k", k), ("perplexity", plan["perplexity"] if is_last else None)):
            if value is not None and value >= (rows := int((~prepared.aside).sum())):
                raise ValueError(
                    f"{plan.called(key)} must be below the {rows:,} rows used; got {value:g}"
                )
        space = (
            Topics(prepared, plan, self.progress)
            if plan.has_topics
            else Segments(prepared, int(among.sum()), plan, self.progress)
        )
        self.progress.step("Clustering")
        own_k = levels.opening_k(space)
        if isinstance(space, Topics) and (level := space.level(own_k)):
            prepared = prepared.of_rows(space.drop_strays(level))
        if (level := space.level(k or own_k)) is None:
            found = len(np.unique(space.without(prepared.aside), axis=0))
            raise ValueError(f"{plan.called('k')} is {k}, but only {found} rows differ")
        (profile,) = profiles_of([level], self.variables, prepared, space)
        if is_named:
            plan.names = given_names(plan, profile, table.cautions)
            profile.rename(plan.names)

        fitted = None
        if is_last and plan.map:
            fitted = fit_map(space.without(prepared.aside), plan, self.progress)
        model = self._model(prepared, space, profile, fitted, within)
        placement = self._placement(prepared, space, level, fitted)
        placement.names = [*profile.names.values()] if plan.names or plan.has_topics else None
        if flags is not None:
            placement.flags = placement.flags.zip_with(pl.Series(among), flags)
        if not (is_last and plan["model_rows"]):
            unusual = level.unusual | prepared.aside
            model = without_rows(model, prepared.observed, space.points, unusual, prepared.aside)
        held = [variable for variable in self.variables if variable.plan.is_held]
        return Analysis(plan, table, held, prepared, space, own_k, profile, placement, model, {})

    def _model(
        self,
        prepared: Prepared,
        space: Space,
        profile: Profile,
        fitted: TSNE | UMAP | None,
        within: tuple[ExploreModel, int] | None,
    ) -> ExploreModel:
        level = profile.level
        return ExploreModel(
            **vars(prepared.steps),
            missing=self.plan["missing"][:],
            transpose=self.plan["transpose"],
            farthest=space.farthest(level),
            pca=space.pca,
            kmeans=level.kmeans,
            cluster_numbers=level.numbers_of_labels,
            cluster_names=[*shareable_names(profile, self.plan.names).values()],
            tsne=fitted if isinstance(fitted, TSNE) else None,
            umap=fitted if isinstance(fitted, UMAP) else None,
            within=within,
        )

    def _placement(
        self, prepared: Prepared, space: Space, level: Level, fitted: TSNE | UMAP | None
    ) -> Placement:
        positions = positions_on(fitted, space.points, prepared.aside) if fitted else None
        steps, found = prepared.steps, prepared.directed
        are_filled = bool(steps.donors or not steps.categories)
        flags = gap_flags(prepared.gaps, prepared.used, len(steps.columns), are_filled, found)
        flags = flags.scatter(np.flatnonzero(prepared.strays), NO_TOPIC)
        flags = with_flag(flags, np.flatnonzero(prepared.used)[level.unusual], "unusual")
        flags = with_flag(flags, np.flatnonzero(prepared.used & found.is_short), "short text")
        shown = prepared.used, level.numbers, space.points, positions, flags
        prefixes = component_prefix(space.pca), self.plan["map"]
        return Placement(self.table, self.variables, *shown, *prefixes)
