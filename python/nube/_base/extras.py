"""Optional dependencies."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

# What must be installed for a name of `nube` to be imported.
_NEEDS = {
    "explore": (
        *("bokeh", "clevercsv", "jinja2", "matplotlib", "polars"),
        *("python_calamine", "tomlkit", "xlsxwriter"),
    ),
    "plot": ("matplotlib",),
}


def is_available(name: str) -> bool:
    """Return whether the libraries behind `nube.<name>` are installed, without importing them."""
    return all(_is_installed(module) for module in _NEEDS.get(name, ()))


def _is_installed(module: str) -> bool:
    if module in sys.modules:
        return sys.modules[module] is not None
    try:
        return find_spec(module) is not None
    except ImportError:  # An import hook may refuse a module this way.
        return False


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, which comes with nube's {extra!r} extra: run "
            f'pip install ".[{extra}]" in a checkout of nube, or add [{extra}] after a wheel',
            name=error.name,
        ) from error
