"""The styles and scripts that go into the page."""

from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

# Only BokehJS is used, so the Python package, which is slow to import, is just looked up.
_BOKEH = distribution("bokeh")
_PAGE = files(__package__) / "page"
# Each may use those before it.
_SCRIPTS = (
    *("wording", "contrasts", "naming", "columns", "csv", "state", "clusters", "colouring"),
    *("raster", "labels", "map", "pointing", "legend", "histogram", "explanation", "search"),
    *("rows", "main"),
)


def styles() -> str:
    return "".join((_PAGE / f"{name}.css").read_text("utf-8") for name in ("report", "explorer"))


def scripts() -> list[str]:
    folder = Path(str(_BOKEH.locate_file("bokeh/server/static/js")))
    theirs = [(folder / f"{name}.min.js").read_text("utf-8") for name in ("bokeh", "bokeh-api")]
    return theirs + [(_PAGE / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS]
