"""Fills in a page's template, with the styles and scripts that go into it."""

from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from ..._base import wording
from ..._kernels import __version__

# Only BokehJS is used, so the Python package, which is slow to import, is just looked up.
_BOKEH = distribution("bokeh")
_PAGE = files(__package__) / "page"
# Each may use those before it.
_SCRIPTS = (
    *(
        "wording",
        "contrasts",
        "words",
        "naming",
        "columns",
        "state",
        "downloads",
        "clusters",
        "colouring",
    ),
    *("raster", "labels", "map", "pointing", "legend", "histogram", "explanation", "search"),
    *("rows", "main"),
)


def filled_in(template: str, **context: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("abridged", "count", "listing", "percent", "quantity"):
        environment.filters[name] = getattr(wording, name)
    styles = "".join((_PAGE / f"{name}.css").read_text("utf-8") for name in ("report", "explorer"))
    return environment.get_template(template).render(version=__version__, styles=styles, **context)


def scripts() -> list[str]:
    folder = Path(str(_BOKEH.locate_file("bokeh/server/static/js")))
    theirs = [(folder / f"{name}.min.js").read_text("utf-8") for name in ("bokeh", "bokeh-api")]
    return theirs + [(_PAGE / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS]
