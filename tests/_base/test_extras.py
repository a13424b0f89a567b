"""nube with some of its optional libraries missing."""

import subprocess
import sys

import pytest

CLI = ["bokeh", "clevercsv", "jinja2", "matplotlib", "polars"]
CLI += ["python_calamine", "tomlkit", "xlsxwriter"]
OTHERS = ["dask", "onnx", "pandas", "pyarrow", "rich", "skl2onnx", "typer"]
HIDE = """
import sys

class Hiding:
    def find_spec(self, name, path=None, target=None):
        if name in {missing!r}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Hiding())
"""
LOOK_AROUND = """
import inspect, pydoc, nube
from nube import *

assert "class KMeans" in pydoc.render_doc(nube, renderer=pydoc.plaintext)
assert [name for name, _ in inspect.getmembers(nube)] == dir(nube)
print(*(name for name in dir(nube) if name in globals()))
"""


def without(missing, code):
    command = [sys.executable, "-c", HIDE.format(missing=missing) + code]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("missing", "listed"),
    [(CLI + OTHERS, set()), (["polars", *OTHERS], {"plot"}), (OTHERS, {"explore", "plot"})],
    ids=["no extra", "plot", "cli"],
)
def test_help_and_star_imports_give_what_is_installed(missing, listed):
    names = set(without(missing, LOOK_AROUND).split())
    assert {"KMeans", "PCA", "TSNE", "metrics", "save"} <= names
    assert names & {"explore", "plot"} == listed


def test_a_name_of_a_missing_extra_says_what_to_install():
    code = """
import nube
for name in ["plot", "explore", "dask", "onnx"]:
    try:
        getattr(nube, name)
    except ModuleNotFoundError as error:
        print(error)
"""
    messages = without(CLI + OTHERS, code).splitlines()
    for extra, message in zip(["plot", "cli", "dask", "onnx"], messages, strict=True):
        assert f'pip install ".[{extra}]"' in message
