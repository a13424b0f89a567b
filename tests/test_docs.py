import re
import runpy
import shutil
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The tests install onnxruntime before Python 3.15, faiss on Linux, and neither of the others.
OPTIONAL = ("onnxruntime", "faiss", "scanpy", "umap")


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield tmp_path
    plt.close("all")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CODE.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_on_a_page_run(page, in_empty_folder):
    namespace, left_out = {}, []
    for block in CODE.findall(page.read_text("utf-8")):
        missing = [name for name in OPTIONAL if f"import {name}" in block and not find_spec(name)]
        left_out += missing
        if not missing:
            exec(compile(block, page.name, "exec"), namespace)
    if left_out:
        pytest.skip(f"all ran but the example for {left_out[0]}, which is not installed")


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("docs/*/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_main_job_draws_its_picture(in_empty_folder):
    runpy.run_path("examples/main_job.py", run_name="__main__")
    assert plt.imread("digits.png").std() > 0.05
