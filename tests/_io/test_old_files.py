"""Files of format version 1 must load and give the same results in every later release.

`python tests/_io/test_old_files.py` adds those that are missing, and leaves the others alone:
a failure here means that the loader needs to learn the old layout.
"""

import json
from pathlib import Path

import dask.array
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import nube
from nube._io.classes import _HOMES, name_of
from nube.selection import CorrelationFilter, MissingFilter, SequentialSelector, VarianceFilter

FOLDER = Path(__file__).parent / "version_1"
TRAINING = np.sin(np.arange(90.0).reshape(30, 3) ** 2) * [1, 2, 3]
NEW = np.array([[0.5, -1.0, 2.0], [-0.25, 1.5, -2.5]])
# A skewed amount, a category with a gap, and a number.
MIXED = pl.DataFrame(
    {"a": np.exp(3 * TRAINING[:, 0]), "b": ["x", "y", "y", "z", None] * 6, "c": TRAINING[:, 2]}
)


def results(model):
    if isinstance(model, nube.FAMD):
        return model.transform(MIXED[:5])
    if getattr(model, "categories", None):
        return model.apply(MIXED[:5]).drop("flag", "b").to_numpy()
    if getattr(model, "missing", None) == "impute":
        return model.transform(np.where(NEW > 1, np.nan, NEW))
    if hasattr(model, "apply"):
        return model.apply(NEW).drop("flag").to_numpy()
    if isinstance(model, nube.Leiden):
        return model.predict(np.vstack([NEW, TRAINING]))
    if hasattr(model, "kneighbors"):
        return model.transform(NEW).toarray()
    return np.asarray(model.transform(NEW))


def write_files():
    estimators = [
        nube.KMeans(3, random_state=0),
        nube.MiniBatchKMeans(3, random_state=0),
        nube.HierarchicalKMeans(3, random_state=0),
        nube.PCA(2, scale=True),
        nube.IncrementalPCA(2),
        nube.TruncatedSVD(2),
        nube.KNeighborsTransformer(n_neighbors=2),
        nube.Leiden(n_neighbors=4),
        nube.TSNE(perplexity=5, random_state=0),
        MissingFilter(),
        VarianceFilter(1.0),
        CorrelationFilter(0.1),
        SequentialSelector(n_features_to_select=2),
        make_pipeline(VarianceFilter(), nube.PCA(2), nube.KMeans(2, random_state=0)),
    ]
    models = [
        *(model.fit(TRAINING) for model in estimators),
        nube.explore(TRAINING, k=2, model_rows=True).model,
    ]
    blocks = dask.array.from_array(TRAINING)
    models += [nube.dask.KMeans(3, random_state=0).fit(blocks), nube.dask.PCA(2).fit(blocks)]
    models.append(nube.dask.HierarchicalKMeans(3, random_state=0).fit(blocks))
    named = {name_of(type(model)): model for model in models} | {
        "FAMD": nube.FAMD(2).fit(MIXED),
        "PCA-impute": nube.PCA(1, missing="impute").fit(TRAINING),
        "ExploreModel-landmarks": nube.explore(TRAINING, k=2).model,
        "ExploreModel-mixed": nube.explore(
            MIXED, k=2, categories="all", transform="a", tsne=False
        ).model,
    }
    expected = json.loads((FOLDER / "expected.json").read_text())
    for name in sorted(named.keys() - expected.keys()):
        nube.save(named[name], FOLDER / f"{name}.nube")
        expected[name] = results(named[name]).tolist()
    (FOLDER / "expected.json").write_text(f"{json.dumps(expected, indent=1)}\n")


@pytest.mark.parametrize("name", sorted(file.stem for file in FOLDER.glob("*.nube")))
def test_an_old_file_gives_its_old_results(name):
    expected = json.loads((FOLDER / "expected.json").read_text())[name]
    # Placing rows on a map is a search in float32, whose last digits vary with the processor.
    tolerance = 1e-2 if name in ("TSNE", "ExploreModel") else 1e-10
    assert_allclose(results(nube.load(FOLDER / f"{name}.nube")), expected, rtol=0, atol=tolerance)


def test_an_old_exploration_keeps_its_rows_when_saved_again(tmp_path):
    nube.save(nube.load(FOLDER / "ExploreModel.nube"), tmp_path / "model.nube")
    model = nube.load(tmp_path / "model.nube")
    assert len(model.kmeans.labels_) == len(model.tsne.embedding_) == len(TRAINING)


def test_every_class_has_a_kept_file():
    kept = set()
    for file in FOLDER.parent.glob("*/*.nube"):
        model = nube.load(file)
        steps = [step for _, step in getattr(model, "steps", ())]
        kept |= {name_of(type(each)) for each in (model, *steps)}
    assert kept == _HOMES.keys()


def test_old_files_can_be_fitted_further():
    for name in ("MiniBatchKMeans", "IncrementalPCA"):
        model = nube.load(FOLDER / f"{name}.nube")
        assert np.isfinite(model.partial_fit(TRAINING).transform(NEW)).all()
    assert np.isfinite(nube.load(FOLDER / "TSNE.nube").resume(5).embedding_).all()


if __name__ == "__main__":
    write_files()
