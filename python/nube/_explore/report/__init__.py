"""The report: one HTML page that needs nothing but itself."""

from typing import Any

import jinja2

from ... import _wording
from ..._kernels import __version__
from ..pipeline import Analysis
from ..runners_up import runners_up
from . import assets, figures, page_data, tables
from .component_tables import components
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
    for name in ("count", "listing", "percent", "quantity"):
        environment.filters[name] = getattr(_wording, name)
    each = [findings.profile, *profiles(analysis, runners_up(analysis))]
    data = page_data.gather(analysis, each)
    context: dict[str, Any] = {
        "version": __version__,
        "styles": assets.styles(),
        "scripts": assets.scripts(),
        "analysis": analysis,
        "findings": findings,
        "data": data,
        "packed": pack(data),
        "clusterings": [
            _clustering(analysis, profile) | {"marks": packed["marks"]}
            for profile, packed in zip(each, data["clusterings"], strict=True)
        ],
        "figures": figures.draw(analysis),
        "components": components(analysis),
        "sweep": tables.sweep(analysis),
        "scores": tables.scores(analysis),
        "columns": tables.columns(analysis),
        "rows": tables.rows(analysis),
        "recipe": python_for(analysis),
    }
    return environment.get_template("report.html").render(context)


def _clustering(analysis: Analysis, profile: Profile) -> dict[str, Any]:
    """The parts of the page that change with k."""
    return {
        "k": profile.k,
        "clusters": profile.clusters,
        "notice": about_runner_up(analysis, profile.k) if profile.k != analysis.k else None,
        "profile": profile_table(profile),
        "classes": tables.classes(analysis, profile),
    }
