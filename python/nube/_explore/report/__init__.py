"""The report: one HTML page that needs nothing but itself."""

import shlex
import statistics
from typing import Any

from sklearn import config_context

from ..fit.clusters import Segments
from ..fit.maps import TITLES
from ..fit.profiles import profiles_of
from ..fit.scores import most_scored, scores_of
from ..pipeline import Analysis
from ..plan import Role
from ..policy.levels import offered_ks
from . import figures, page_data, tables, templates
from .cautions import unusual_rows, warnings_of
from .component_tables import components
from .findings import Findings
from .marks import Mark
from .nesting import nesting
from .packing import pack


@config_context(transform_output="default")
def render(analysis: Analysis, findings: Findings) -> str:
    plan, file_name = analysis.plan, analysis.table.file_name
    command = f"nube explore {shlex.quote(file_name or '')} --plan plan.toml"
    return templates.filled_in(
        "report.html",
        analysis=analysis,
        plan=plan,
        figures=figures.draw(analysis),
        components=None if plan.has_topics else components(analysis),
        sweep=tables.sweep(space) if isinstance(space := analysis.space, Segments) else None,
        map_title=TITLES[plan.map] if plan.map else None,
        columns=tables.columns(analysis),
        rows=tables.rows(analysis),
        scale=_usual_scale(analysis),
        command=command if file_name else 'nube.explore(table, plan="plan.toml")',
        warnings=warnings_of(analysis, plan["rows"]),
        **(_with_rows if plan["rows"] else _without_rows)(analysis, findings),
    )


def _usual_scale(analysis: Analysis) -> tuple[str, ...] | None:
    """Return the answers of the commonest rating scale, which give its averages their meaning."""
    scales = [(*x.plan.levels,) for x in analysis.variables if x.plan.role is Role.ORDERED]
    return statistics.mode(filter(None, scales)) if any(scales) else None


def _with_rows(analysis: Analysis, opening: Findings) -> dict[str, Any]:
    plan, space, k = analysis.plan, analysis.space, analysis.profile.k
    ks = offered_ks(k, analysis.own_k, space)
    others = [level for other in ks if other != k and (level := space.level(other))]
    found = [opening]
    for profile in profiles_of(others, analysis.variables, analysis.prepared, space):
        scores = scores_of(profile.level, space, analysis.truth, plan, is_opening=False)
        found.append(Findings(analysis, profile, scores))
    data = page_data.gather(analysis, [each.profile for each in found])
    marks = [clustering["marks"] for clustering in data["clusterings"]]
    return {
        "data": data,
        "packed": pack(data),
        "scripts": templates.scripts(),
        "held": [column["name"] for column in data["columns"]],
        "levels": [_level(analysis, *each) for each in zip(found, marks, strict=True)],
        "nesting": nesting([each.profile for each in found], marks),
    }


def _without_rows(analysis: Analysis, opening: Findings) -> dict[str, Any]:
    picture, marks = figures.still_map(analysis)
    return {
        "data": None,
        "map": picture,
        "held": [
            x.name
            for x in analysis.variables
            if x.plan.is_described or x.plan.gives_words or x.plan.role is Role.TRUTH
        ],
        "levels": [_level(analysis, opening, marks)],
        "nesting": None,
    }


def _level(analysis: Analysis, findings: Findings, marks: list[Mark]) -> dict[str, Any]:
    """Return the parts of the page that change with k."""
    is_opening = findings.profile is analysis.profile
    level, has_rows = findings.profile.level, analysis.plan["rows"]
    most = most_scored(analysis.plan, is_opening)
    return {
        "k": findings.profile.k,
        "findings": findings,
        "marks": marks,
        "profile": tables.profile(findings, analysis),
        "classes": tables.classes(findings, analysis),
        "scores": tables.scores(findings, analysis, most),
        "unusual": unusual_rows(analysis, level) if has_rows else None,
    }
