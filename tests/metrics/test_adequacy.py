import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from nube.metrics import bartlett_sphericity, kmo

DATA = Path(__file__).parents[1] / "data"
R = json.loads((DATA / "usarrests.json").read_text())
ARRESTS = pd.read_csv(DATA / "usarrests.csv", index_col="state")


@pytest.mark.parametrize("units", [1, [1e-200, 1, 1e20, 1e200]])
def test_values_of_r(units):
    adequacy, sphericity = kmo(ARRESTS * units), bartlett_sphericity(ARRESTS * units)
    assert_allclose(adequacy.overall, R["kmo"]["overall"], rtol=1e-10)
    assert_allclose(adequacy.per_column, R["kmo"]["per_column"], rtol=1e-10)
    expected = [R["bartlett"][name] for name in ("chisq", "p_value", "df")]
    assert_allclose(sphericity, expected, rtol=1e-10)


def test_uncorrelated_columns():
    X = linalg.hadamard(8)[:, 1:4]
    assert_allclose(np.hstack(kmo(X)), 0.5)
    assert_allclose(bartlett_sphericity(X), [0, 1, 3], atol=1e-12)


@pytest.mark.parametrize("function", [kmo, bartlett_sphericity])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (ARRESTS.assign(Year=1973), "'Year'.*constant"),
        (ARRESTS.assign(Both=ARRESTS.Murder + ARRESTS.Rape), "'Both'.*linear combination"),
        (ARRESTS.assign(Rape=ARRESTS.Rape.shift()), "NaN.*'Rape'"),
        (ARRESTS[:4], "more rows than columns"),
        (ARRESTS[["Murder"]], "at least 2 columns"),
    ],
)
def test_unfit_tables_are_refused(function, X, message):
    with pytest.raises(ValueError, match=message):
        function(X)
