"""The report: one HTML page that needs nothing but itself."""

from importlib.resources import files
from typing import Any

import jinja2

from ... import _wording
from ..._kernels import __version__
from ..pipeline import Analysis
from . import figures, tables
from .component_tables import components
from .findings import Findings
from .map_data import pack_map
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
    assets = files(__name__) / "page"
    context: dict[str, Any] = {
        "version": __version__,
        "styles": (assets / "report.css").read_text(encoding="utf-8"),
        "scripts": [(assets / name).read_text(encoding="utf-8") for name in ("plot.js", "map.js")],
        "analysis": analysis,
        "findings": findings,
        "map": pack_map(analysis, findings.profile),
        "figures": figures.draw(analysis),
        "profile": profile_table(findings.profile),
        "components": components(analysis),
        "sweep": tables.sweep(analysis),
        "scores": tables.scores(analysis),
        "classes": tables.classes(analysis),
        "columns": tables.columns(analysis),
        "rows": tables.rows(analysis),
        "recipe": python_for(analysis),
    }
    return environment.get_template("report.html").render(context)
