"""`make lint` checks the scripts in typing/. Here, what the types promise is true at run time."""

import inspect
import runpy
import typing
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nube

SCRIPT = runpy.run_path(str(Path(__file__).parent / "typing" / "valid.py"), run_name="valid")
PARTS = [
    name
    for name, value in SCRIPT.items()
    if inspect.isfunction(value) and value.__module__ == "valid"
]


def holds(value, kind):
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if hasattr(origin, "__value__"):  # A `type` statement, as newer NumPy's NDArray is.
        return holds(value, origin.__value__[parts] if parts else origin.__value__)
    if origin is np.ndarray:
        (element,) = typing.get_args(parts[1])
        element = np.generic if element is typing.Any else typing.get_origin(element) or element
        return isinstance(value, np.ndarray) and np.issubdtype(value.dtype, element)
    if origin is tuple:
        return all(holds(*pair) for pair in zip(value, parts, strict=True))
    if type(None) in parts:
        return value is None or holds(value, parts[0])
    return isinstance(value, origin)


@pytest.mark.parametrize("part", PARTS)
def test_valid_code_runs_and_gives_the_stated_types(part, tmp_path, monkeypatch):
    def assert_type(value, kind):
        assert holds(value, kind)
        return value

    monkeypatch.setitem(SCRIPT[part].__globals__, "assert_type", assert_type)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    SCRIPT[part]()
    plt.close("all")


@pytest.mark.parametrize("kind", [nube.KMeans, nube.PCA, nube.TSNE, nube.selection.MissingFilter])
def test_annotations_can_be_read_at_run_time(kind):
    assert "_schema" in typing.get_type_hints(kind)
    assert "n_jobs" in typing.get_type_hints(kind.__init__)
    assert "X" in typing.get_type_hints(kind.fit)
