import json
import signal
from pathlib import Path

import pandas as pd
import pytest

TESTS = Path(__file__).parent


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
