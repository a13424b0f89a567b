from pathlib import Path

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import nube


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure(layout="constrained")).figure.add_subplot()


@pytest.fixture(scope="session")
def arrests():
    return pd.read_csv(Path(__file__).parents[1] / "data" / "usarrests.csv", index_col="state")


@pytest.fixture(scope="session")
def pca(arrests):
    return nube.PCA(2, scale=True).fit(arrests)
