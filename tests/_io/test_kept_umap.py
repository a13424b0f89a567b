"""A UMAP that release 0.2.0 saved or pickled must load, and give its results, for ever.

`python tests/_io/test_kept_umap.py` wrote the folder. Never write it again: a failure here means
that the table of migrations needs another entry.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nube

FOLDER = Path(__file__).parent / "umap_0_2"
ROWS = (np.arange(200).reshape(40, 5) ** 3 % 211 - 100) * np.array([1, 2, 3, 5, 8]) / 8


@pytest.mark.parametrize("suffix", ["nube", "pickle"])
def test_a_kept_map_gives_its_old_results(suffix):
    path = FOLDER / f"UMAP.{suffix}"
    model = nube.load(path) if suffix == "nube" else pickle.loads(path.read_bytes())
    with np.load(FOLDER / "expected.npz") as expected:
        assert_array_equal(model.embedding_, expected["embedding"])
        assert_array_equal(model.graph_.toarray(), expected["graph"])
        assert_array_equal(model.transform(ROWS[:30]), expected["embedding"])
        # The last digits vary with the processor, and grow while a row settles.
        assert_allclose(model.transform(ROWS[30:]), expected["placed"], rtol=0, atol=1e-2)


if __name__ == "__main__":
    model = nube.UMAP(6, min_dist=0.3, spread=2, random_state=0).fit(ROWS[:30])
    FOLDER.mkdir()
    nube.save(model, FOLDER / "UMAP.nube")
    (FOLDER / "UMAP.pickle").write_bytes(pickle.dumps(model, 4))
    np.savez_compressed(
        FOLDER / "expected.npz",
        embedding=model.embedding_,
        graph=model.graph_.toarray(),
        placed=model.transform(ROWS[30:]),
    )
