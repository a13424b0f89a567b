import gc
import json
import signal
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

TESTS = Path(__file__).parent

# A wheel's own tests run without Hypothesis.
if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    settings.register_profile("long", max_examples=3000, derandomize=False, **common)
    settings.register_profile("quick", max_examples=80, derandomize=True, **common)
    settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--end-cases",
        action="store_true",
        help="run only the first and last case of a test, unless its cases vary a library's use",
    )


def varies_a_library(item):
    """Whether a test's cases are kinds of input or of saved file, or scikit-learn's checks."""
    return item.path.parent.name in ("_data", "_io", "read") or "check" in item.fixturenames


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--end-cases"):
        return
    cases = defaultdict(list)
    for item in items:
        cases[item.path, item.originalname].append(item)
    middle = {item for each in cases.values() for item in each[1:-1] if not varies_a_library(item)}
    config.hook.pytest_deselected(items=list(middle))
    items[:] = [item for item in items if item not in middle]


def pytest_collection_finish():
    """Spare the garbage collector from walking the imported libraries again and again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    """A shell starts background jobs with SIGINT ignored, which would hang the Ctrl-C tests."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def factominer():
    return json.loads((TESTS / "data" / "factominer.json").read_text())


@pytest.fixture
def some_birds():
    """The rows of the penguins that data/factominer.R takes. One lacks its sex."""
    birds = pd.read_csv(TESTS.parent / "examples" / "penguins.csv").iloc[1::4, :7]
    return birds.dropna(subset="body_mass_g").reset_index(drop=True)
