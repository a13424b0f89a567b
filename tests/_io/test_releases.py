"""What an earlier release pickled or saved must load, and give that release's results, for ever.

`python tests/_io/test_releases.py FOLDER` wrote each folder, with its release installed. Never
write one again: a failure here means that the table of migrations needs another entry.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline

import nube
from nube.selection import CorrelationFilter, MissingFilter, SequentialSelector, VarianceFilter

HERE = Path(__file__).parent
FIRST, SECOND = "release_0_1", "commit_a32e517"
# Whole numbers in eighths, which are the same on every platform.
ROWS = (np.arange(200).reshape(40, 5) ** 3 % 101 - 50) * np.array([1, 2, 3, 5, 8]) / 8
ROWS[::2, :2] += 9
FORMS = {
    "plain": lambda rows: rows,
    "float32": lambda rows: rows.astype(np.float32),
    "sparse": lambda rows: sparse.csr_matrix(np.maximum(rows, 0)),
    "named": lambda rows: pd.DataFrame(rows, columns=list("abcdñ")),
    "wide": lambda rows: np.tile(rows[:4], 410),
    "distances": lambda rows: cdist(rows, ROWS[:30]),
    "mixed": lambda rows: FORMS["named"](rows).assign(a=np.where(rows[:, 0] > 4, "x", "y")),
    "gaps": lambda rows: np.where(np.eye(*rows.shape), np.nan, rows),
    # Thirty rows become the 5,000 from which t-SNE takes the brisk pace.
    "long": lambda rows: np.vstack([rows[:, :2] + np.sqrt([i, i / 3]) for i in range(167)]),
}
BRISK_STEPS = 102
MAP = {"perplexity": 5, "max_iter": 280, "random_state": 0}
FIRST_MODELS = {
    "KMeans.plain": lambda: nube.KMeans(3, random_state=0),
    "KMeans-cosine.float32": lambda: nube.KMeans(3, metric="cosine", random_state=0),
    "KMeans-pandas.named": lambda: nube.KMeans(3, random_state=0).set_output(transform="pandas"),
    "MiniBatchKMeans.plain": lambda: nube.MiniBatchKMeans(3, random_state=0),
    "MiniBatchKMeans-partial.float32": lambda: nube.MiniBatchKMeans(3, random_state=0),
    "MiniBatchKMeans-partial-unlabelled.sparse": lambda: nube.MiniBatchKMeans(
        3, compute_labels=False, random_state=0
    ),
    "PCA.plain": lambda: nube.PCA(2),
    "PCA-none.plain": lambda: nube.PCA(0),
    "PCA-whiten.float32": lambda: nube.PCA(3, whiten=True),
    "PCA-scale.named": lambda: nube.PCA(scale=True),
    "PCA-varimax.plain": lambda: nube.PCA(3, scale=True, rotation="varimax"),
    "PCA-lanczos.sparse": lambda: nube.PCA(2, svd_solver="arpack"),
    "IncrementalPCA-partial.named": lambda: nube.IncrementalPCA(2, scale=True, whiten=True),
    "IncrementalPCA.wide": lambda: nube.IncrementalPCA(1),
    "TSNE.plain": lambda: nube.TSNE(**MAP),
    "TSNE-cosine.sparse": lambda: nube.TSNE(metric="cosine", **MAP),
    "TSNE-precomputed.distances": lambda: nube.TSNE(metric="precomputed", **MAP),
    "MissingFilter.named": MissingFilter,
    "VarianceFilter.plain": lambda: VarianceFilter(100.0),
    "CorrelationFilter.named": lambda: CorrelationFilter(0.2),
    "SequentialSelector.plain": lambda: SequentialSelector(nube.PCA(1), n_features_to_select=2),
    "Pipeline.named": lambda: make_pipeline(VarianceFilter(), nube.PCA(2), nube.KMeans(2)),
    "dask-KMeans.plain": lambda: nube.dask.KMeans(3, random_state=0),
    "dask-PCA.float32": lambda: nube.dask.PCA(2, scale=True),
    "ExploreModel.plain": None,
}
LATER_MODELS = {
    "KMeans-sizes.plain": lambda: nube.KMeans(3, size_min=8, size_max=12, random_state=0),
    "MiniBatchKMeans-cosine.plain": lambda: nube.MiniBatchKMeans(
        3, metric="cosine", random_state=0
    ),
    "PCA-impute.gaps": lambda: nube.PCA(2, missing="impute"),
    "PCA-polars.named": lambda: nube.PCA(2).set_output(transform="polars"),
    "FAMD.mixed": lambda: nube.FAMD(2),
    "FAMD-pandas.mixed": lambda: nube.FAMD(2).set_output(transform="pandas"),
    "TruncatedSVD.sparse": lambda: nube.TruncatedSVD(2, random_state=0),
    "KNeighborsTransformer.plain": lambda: nube.KNeighborsTransformer(n_neighbors=2),
    "TSNE-pandas.named": lambda: nube.TSNE(**MAP).set_output(transform="pandas"),
    # Stopped between two updates of the repulsion, so that its state has a seventh part.
    "TSNE-brisk.long": lambda: nube.TSNE(1, perplexity=5, max_iter=BRISK_STEPS, random_state=0),
    "VarianceFilter-polars.named": lambda: VarianceFilter(100.0).set_output(transform="polars"),
    "ExploreModel-mixed.mixed": None,
}
MODELS = FIRST_MODELS | LATER_MODELS
CASES = [f"{FIRST}/{case}" for case in FIRST_MODELS]
CASES += [f"{SECOND}/{case}" for case in MODELS if "wide" not in case]
ROW_METHODS = (
    "transform predict score score_samples hotelling_t2 spe row_cos2 row_contributions svd"
)
MODEL_METHODS = "get_feature_names_out hotelling_t2_limit spe_limit get_covariance get_precision"
# scikit-learn does not promise to read the pickles of its own classes.
STORED = [f"{case}.pickle" for case in CASES if "Pipeline" not in case]
STORED += [f"{case}.nube" for case in CASES]


def other_objects():
    """Return what else a user can pickle."""
    labels, metrics = np.arange(40) % 2, nube.metrics
    kinds = [nube.KMeans, nube.MiniBatchKMeans, nube.PCA, nube.IncrementalPCA, nube.TSNE]
    kinds += [nube.dask.KMeans, nube.dask.PCA]
    return [
        *(kind(2) for kind in kinds),
        *(MissingFilter(0.1), VarianceFilter(1), CorrelationFilter(0.5), SequentialSelector(tol=1)),
        nube.choose_k(ROWS, range(2, 5), random_state=0),
        nube.PCA(2).fit(ROWS).summary(),
        metrics.evaluate(ROWS, labels, labels),
        metrics.kmo(ROWS),
        metrics.bartlett_sphericity(ROWS),
        *(getattr(metrics, name) for name in metrics.__all__),
        *(nube.choose_k, nube.explore, nube.load, nube.save),
    ]


def later_objects():
    """Return what a user can pickle since release 0.1.0."""
    descriptions = nube.describe_clusters(FORMS["mixed"](ROWS), np.arange(40) % 2)
    return [
        *(nube.FAMD(2), nube.TruncatedSVD(3), nube.KNeighborsTransformer(recall=0.9)),
        *(descriptions, descriptions[0], descriptions[0].traits[0]),
        *(nube.describe_clusters, nube.k_means, nube.kmeans_plusplus, nube.show_config),
        *(getattr(nube.plot, name) for name in nube.plot.__all__),
    ]


def described(value):
    if hasattr(value, "_asdict"):
        return f"{type(value).__name__} {[np.asarray(field).tolist() for field in value]}"
    return getattr(value, "__name__", None) or repr(value)


def fitted(case):
    X = FORMS[case.split(".")[1]](ROWS[:30])
    if case.startswith("ExploreModel"):
        return nube.explore(X, k=2, **({"categories": "all"} if "mixed" in case else {})).model
    model = MODELS[case]()
    if "partial" in case:
        return model.partial_fit(X[:15]).partial_fit(X[15:])
    return model.fit(dask.array.from_array(X, (15, 5)) if case.startswith("dask") else X)


def results(model, case):
    """Return all that the model can tell, and then what it gives once it is fitted further."""
    X = FORMS[case.split(".")[1]](ROWS[30:])
    if hasattr(model, "apply"):
        return {"apply": placed(model, X)}
    found = {name: getattr(model, name, None) for name in dir(model) if is_fitted_name(name)}
    calls = {name: (X,) for name in ROW_METHODS.split()}
    calls |= {name: () for name in MODEL_METHODS.split() if "wide" not in case or "limit" in name}
    found |= {name: getattr(model, name)(*calls[name]) for name in calls if hasattr(model, name)}
    if hasattr(model, "svd"):
        found["inverse_transform"] = model.inverse_transform(found["transform"])
        found["U"], found["D"], found["Vt"] = found.pop("svd")
        if model.n_components_ and "wide" not in case:
            found["formula"], found["summary"] = model.formula(), repr(model.summary())
    if "transform" in found:
        found["container"] = type(found["transform"]).__name__
    if hasattr(model, "partial_fit"):
        found["partial_fit"] = model.partial_fit(X).transform(X)
    # A map at the brisk pace goes on with today's optimiser.
    if hasattr(model, "resume") and "brisk" not in case:
        found["resume"] = model.resume(3).embedding_
    return {name: as_array(value) for name, value in found.items() if value is not None}


def placed(model, X):
    rows = model.apply(X)
    if isinstance(rows, pd.DataFrame):
        return rows.select_dtypes("number").to_numpy(np.float64)
    return rows.drop("flag").to_numpy()


def is_fitted_name(name):
    return name.endswith("_") and not name.startswith("_")


def as_array(value):
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    return array.astype(str) if array.dtype == object else array


def read(name):
    path = HERE / name
    return nube.load(path) if path.suffix == ".nube" else pickle.loads(path.read_bytes())


def write_folder(folder):
    (HERE / folder).mkdir()
    others = other_objects() + (later_objects() if folder != FIRST else [])
    (HERE / folder / "others.pickle").write_bytes(pickle.dumps(others, 4))
    expected = {"others": np.array([described(value) for value in others])}
    for name in filter(lambda name: name.startswith(folder), CASES):
        case = Path(name).name
        model = fitted(case)
        nube.save(model, HERE / f"{name}.nube")
        if f"{name}.pickle" in STORED:
            (HERE / f"{name}.pickle").write_bytes(pickle.dumps(model, 4))
        found = results(read(f"{name}.nube"), case)
        expected |= {f"{case}:{key}": value for key, value in found.items()}
    np.savez_compressed(HERE / folder / "expected.npz", **expected)


def assert_old_results(model, stem):
    folder, case = stem.split("/")
    found = results(model, case)
    with np.load(HERE / folder / "expected.npz") as stored:
        expected = {key.split(":")[1]: stored[key] for key in stored if key.startswith(f"{case}:")}
    assert expected
    if case == "TSNE-cosine.sparse":
        # Its neighbours tie, and a map that goes on may choose others among them.
        gaps = np.linalg.norm(found["resume"] - expected.pop("resume"), axis=1)
        assert gaps.max() < 0.01 * np.ptp(found["resume"])
    for name, value in expected.items():
        if value.dtype.kind != "f":
            assert_array_equal(found[name], value, err_msg=name)
            continue
        assert found[name].dtype == value.dtype, name
        # The last digits vary with the processor, and most in the search that places a row.
        tolerance = (1e-5 if "float32" in case else 1e-10) * np.abs(value).max(initial=1)
        if case.startswith(("TSNE", "Explore")) and not is_fitted_name(name):
            tolerance = 1e-2
        assert_allclose(found[name], value, rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("name", STORED)
def test_an_old_model_gives_its_old_results(name):
    assert_old_results(read(name), name.rsplit(".", 1)[0])


@pytest.mark.parametrize("case", CASES)
def test_an_old_model_pickled_again_gives_its_old_results(case):
    assert_old_results(pickle.loads(pickle.dumps(read(f"{case}.nube"))), case)


@pytest.mark.parametrize("suffix", ["nube", "pickle"])
def test_an_old_map_at_the_brisk_pace_goes_on_improving(suffix):
    model = read(f"{SECOND}/TSNE-brisk.long.{suffix}")
    assert "_revision" not in vars(model)
    before = model.kl_divergence_
    assert model.resume(300).kl_divergence_ < before
    assert model.n_iter_ == BRISK_STEPS + 300


@pytest.mark.parametrize("suffix", ["nube", "pickle"])
@pytest.mark.parametrize(
    ("case", "later"),
    [
        ("KMeans.plain", {"size_min": None, "size_max": None}),
        ("MiniBatchKMeans.plain", {"metric": "euclidean"}),
    ],
)
def test_arguments_that_are_newer_than_a_model_have_their_defaults(case, later, suffix):
    model = read(f"{FIRST}/{case}.{suffix}")
    assert later.items() <= model.get_params().items()
    assert_array_equal(model.fit(ROWS).labels_, MODELS[case]().fit(ROWS).labels_)


@pytest.mark.parametrize("suffix", ["nube", "pickle"])
def test_an_old_pca_still_refuses_gaps(suffix):
    model = read(f"{FIRST}/PCA.plain.{suffix}")
    assert model.get_params()["missing"] == "error"
    with pytest.raises(ValueError, match="NaN"):
        model.transform(ROWS * np.nan)


def test_an_old_pickle_no_longer_shares_its_components_with_its_methods():
    model = read(f"{FIRST}/PCA.plain.pickle")
    expected = model.transform(ROWS), model.spe(ROWS)
    model.components_[:] = 0
    assert_array_equal(model.transform(ROWS), expected[0])
    assert_array_equal(model.spe(ROWS), expected[1])


@pytest.mark.parametrize("folder", [FIRST, SECOND])
def test_other_old_objects_are_what_they_were(folder):
    with np.load(HERE / folder / "expected.npz") as stored:
        expected = stored["others"].tolist()
    # A model keeps the arguments that were then the defaults, and so now shows them.
    if folder == FIRST:
        expected[1] = "MiniBatchKMeans(n_clusters=2, reassignment_ratio=0.01)"
    expected[5] = "KMeans(init_max_iter=2, max_iter=300, n_clusters=2, oversampling_factor=4)"
    assert [described(value) for value in read(f"{folder}/others.pickle")] == expected


@pytest.mark.parametrize(("loader", "names"), [("pickle", "*"), ("joblib", "PCA*")])
def test_old_pickles_load_in_a_process_that_has_not_imported_nube(loader, names):
    script = f"import {loader} as loader, sys\n"
    script += "for path in sys.argv[1:]: loader.load(open(path, 'rb'))"
    # The first of them names a module that no longer exists.
    paths = [HERE / FIRST / "MiniBatchKMeans.plain.pickle", *HERE.glob(f"*/{names}.pickle")]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)


if __name__ == "__main__":
    write_folder(sys.argv[1])
