"""The report: one HTML page that needs nothing but itself."""

from typing import Any

import jinja2

from ..._base import wording
from ..._kernels import __version__
from ..pipeline import Analysis
from ..runners_up import runners_up
from . import assets, figures, page_data, tables
from .cautions import warnings_without_rows
from .component_tables import components
from .contents import held, is_summarised
from .findings import Findings, about_runner_up
from .packing import pack
from .profile import Profile, profiles
from .profile_table import profile_table
from .recipe import python_for

__all__ = ["Findings", "render"]


def render(analysis: Analysis, findings: Findings) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("abridged", "count", "listing", "percent", "quantity"):
        environment.filters[name] = getattr(wording, name)
    context: dict[str, Any] = {
        "version": __version__,
        "styles": assets.styles(),
        "analysis": analysis,
        "findings": findings,
        "figures": figures.draw(analysis),
        "components": components(analysis),
        "sweep": tables.sweep(analysis),
        "scores": tables.scores(analysis),
        "columns": tables.columns(analysis),
        "rows": tables.rows(analysis),
        "recipe": python_for(analysis),
    }
    context |= (_with_rows if analysis.options.rows else _without_rows)(analysis, findings)
    return environment.get_template("report.html").render(context)


def _with_rows(analysis: Analysis, findings: Findings) -> dict[str, Any]:
    each = [findings.profile, *profiles(analysis, runners_up(analysis))]
    data = page_data.gather(analysis, each)
    return {
        "data": data,
        "packed": pack(data),
        "scripts": assets.scripts(),
        "held": [column["name"] for column in data["columns"]],
        "wanted": len(held(analysis)),
        "warnings": findings.warnings,
        "clusterings": [
            _clustering(analysis, profile) | {"marks": packed["marks"]}
            for profile, packed in zip(each, data["clusterings"], strict=True)
        ],
    }


def _without_rows(analysis: Analysis, findings: Findings) -> dict[str, Any]:
    picture, marks = figures.still_map(analysis)
    summarised = (column for column in held(analysis) if is_summarised(column, analysis))
    return {
        "data": None,
        "map": picture,
        "held": [column.name for column in summarised],
        "warnings": warnings_without_rows(analysis),
        "clusterings": [_clustering(analysis, findings.profile) | {"marks": marks}],
    }


def _clustering(analysis: Analysis, profile: Profile) -> dict[str, Any]:
    """The parts of the page that change with k."""
    return {
        "k": profile.k,
        "clusters": profile.clusters,
        "notice": about_runner_up(analysis, profile.k) if profile.k != analysis.k else None,
        "profile": profile_table(profile),
        "classes": tables.classes(analysis, profile),
    }
