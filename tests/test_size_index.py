"""The worked example, against the same index made with NumPy."""

import runpy
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

EXAMPLE = Path(__file__).parents[1] / "examples" / "size_index.py"


def test_the_example_ranks_birds_by_the_first_component(capsys):
    example = runpy.run_path(str(EXAMPLE))
    X = example["ranked"].select(example["MEASUREMENTS"]).to_numpy()
    axis = np.abs(np.linalg.eigh(np.corrcoef(X.T))[1][:, -1])
    expected = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1) @ axis
    assert_allclose(example["ranked"]["size"], np.sort(expected)[::-1], atol=0.005)
    assert example["pca"].n_components_ == 1
    assert f"PC1 = {axis[0]:.2f}·(bill_length_mm - " in capsys.readouterr().out
