import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

import nube
from nube.selection import CorrelationFilter, MissingFilter, SequentialSelector, VarianceFilter

X = np.random.default_rng(0).normal(size=(40, 4))
MODELS = {
    "KMeans": lambda: nube.KMeans(3, init=X[:3], metric="cosine"),
    "MiniBatchKMeans": lambda: nube.MiniBatchKMeans(3, random_state=0),
    "HierarchicalKMeans": lambda: nube.HierarchicalKMeans(3, random_state=0),
    "KMeans-sizes": lambda: nube.KMeans(3, size_min=12, size_max=14, random_state=0),
    "MiniBatchKMeans-cosine": lambda: nube.MiniBatchKMeans(3, metric="cosine", random_state=0),
    "PCA": lambda: nube.PCA(2, scale=True, whiten=True, rotation="varimax"),
    "IncrementalPCA": lambda: nube.IncrementalPCA(2),
    "TruncatedSVD": lambda: nube.TruncatedSVD(2),
    "TSNE": lambda: nube.TSNE(perplexity=(4, 8), max_iter=60, random_state=0),
    "UMAP": lambda: nube.UMAP(n_epochs=20, target_weight=0, random_state=0),
    "MissingFilter": MissingFilter,
    "VarianceFilter": lambda: VarianceFilter(0.9),
    "CorrelationFilter": lambda: CorrelationFilter(0.1),
    "SequentialSelector": lambda: SequentialSelector(n_features_to_select=2),
    "Pipeline": lambda: make_pipeline(VarianceFilter(), "passthrough", nube.PCA(2), nube.KMeans(2)),
}
INPUTS = {"frame": pd.DataFrame(X, columns=list("abcñ")), "float32": X.astype(np.float32)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nube"


def reloaded(model, path):
    nube.save(model, path)
    return nube.load(path)


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("table", INPUTS.values(), ids=INPUTS)
@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_a_loaded_model_gives_the_same_bits_and_saves_to_the_same_file(make, table, path):
    model = make().fit(table)
    loaded, first = reloaded(model, path), path.read_bytes()
    assert_array_equal(loaded.transform(table), model.transform(table), strict=True)
    assert repr(loaded) == repr(model)
    nube.save(loaded, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("name", ["MiniBatchKMeans", "MiniBatchKMeans-cosine", "IncrementalPCA"])
def test_partial_fit_goes_on_after_loading(name, path):
    model = MODELS[name]().partial_fit(X[:20])
    loaded = reloaded(model, path).partial_fit(X[20:])
    assert_array_equal(loaded.transform(X), model.partial_fit(X[20:]).transform(X))


def assert_same_clusters(loaded, model, table):
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(loaded.predict(table), model.predict(table), strict=True)
    assert_array_equal(loaded.transform(table), model.transform(table), strict=True)
    if hasattr(model, "partial_fit"):
        centres = loaded.partial_fit(table).cluster_centers_
        assert_array_equal(centres, model.partial_fit(table).cluster_centers_, strict=True)


@pytest.mark.parametrize("table", INPUTS.values(), ids=INPUTS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", [nube.KMeans, nube.MiniBatchKMeans, nube.HierarchicalKMeans])
def test_centres_from_elsewhere_survive(kind, metric, table, path):
    model = kind.from_centers(table[:3], metric=metric)
    assert_same_clusters(reloaded(model, path), model, table)
    # By now a MiniBatchKMeans has taken a step.
    assert_same_clusters(reloaded(model, path), model, table)


@pytest.mark.parametrize("name", [name for name in MODELS if "KMeans" in name])
def test_aligned_clusters_keep_their_numbers(name, path):
    model = MODELS[name]().fit(X)
    labels = model.labels_.copy()
    loaded = reloaded(model.align_to(np.roll(model.cluster_centers_, 1, axis=0)), path)
    assert_array_equal(loaded.labels_, (labels + 1) % 3)
    assert_same_clusters(loaded, model, X)


def test_size_limits_hold_when_a_loaded_model_is_fitted_again(path):
    model = MODELS["KMeans-sizes"]().fit(X)
    labels = reloaded(model, path).fit_predict(X)
    assert_array_equal(labels, model.labels_)
    assert set(np.bincount(labels)) <= {12, 13, 14}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_a_map_resumes_after_loading(form, path):
    model = MODELS["TSNE"]().fit(form(X))
    assert_array_equal(reloaded(model, path).resume(20).embedding_, model.resume(20).embedding_)


@pytest.mark.parametrize("name", ["KMeans", "PCA"])
def test_a_dask_model_is_saved_without_its_lazy_labels(name, path):
    rows = pytest.importorskip("dask.array").from_array(X, chunks=(20, 4))
    model = getattr(nube.dask, name)(2).fit(rows)
    loaded = reloaded(model, path)
    assert type(loaded) is type(model)
    assert not hasattr(loaded, "labels_")
    assert_array_equal(loaded.transform(rows).compute(), model.transform(rows).compute())


def test_a_pipeline_keeps_its_kind_of_output_and_drops_its_cache(path, tmp_path):
    model = make_pipeline(nube.PCA(2), memory=str(tmp_path)).set_output(transform="pandas").fit(X)
    loaded = reloaded(model, path)
    assert loaded.transform(X).equals(model.transform(X))
    assert loaded.memory is None


def test_plain_values_come_back_exactly(path):
    model = nube.PCA(1).fit(X)
    model.extra_ = {(1, "a"): [np.float32(0.1), -np.inf, np.nan, 2**70, None], 2: np.empty((0, 3))}
    assert repr(reloaded(model, path).extra_) == repr(model.extra_)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (nube.KMeans(2, init=lambda rows, k, random_state: rows[:k]), "init"),
        (nube.KMeans(2, random_state=np.random.RandomState(0)), "random_state"),
        (nube.TSNE(perplexity=5, max_iter=30, callback=lambda *_: None), "callback"),
        (SequentialSelector(LinearRegression(), n_features_to_select=1, cv=2), "estimator"),
    ],
)
def test_what_only_steers_fitting_is_saved_as_its_default(model, name, path):
    model.fit(X, X[:, 0])
    with pytest.warns(UserWarning, match=f"default for .*'s {name}"):
        loaded = reloaded(model, path)
    assert getattr(loaded, name) == getattr(type(model)(), name)
    assert_array_equal(loaded.transform(X), model.transform(X))


class PCA(nube.PCA):
    pass


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (nube.TSNE(perplexity=5, max_iter=1, metric=lambda a, b: abs(a - b).sum()), "metric"),
        (make_pipeline(RobustScaler(), nube.PCA()), "cannot save a .*RobustScaler"),
        (PCA(), "cannot save a .*PCA"),
    ],
)
def test_what_needs_code_is_refused_and_the_earlier_file_stays(model, cause, path):
    path.write_text("earlier")
    with pytest.raises(TypeError, match=cause):
        nube.save(model.fit(X), path)
    assert path.read_text() == "earlier"


def test_an_unfitted_model_is_refused(path):
    with pytest.raises(NotFittedError):
        nube.save(nube.PCA(), path)


def test_a_failed_write_leaves_only_the_earlier_file(path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        nube.save(nube.PCA().fit(X), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_a_private_file_stays_private(path):
    path.touch(0o600)
    before = path.stat().st_mode
    nube.save(nube.PCA().fit(X), path)
    assert path.stat().st_mode == before


def test_a_file_cut_short_anywhere_is_a_clear_error(path):
    nube.save(nube.KMeans(2).fit(X), path)
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged, cut short"):
            nube.load(path)


def test_any_changed_byte_is_a_clear_error_or_harmless(path):
    model = nube.KMeans(2).fit(X)
    nube.save(model, path)
    whole, refused = path.read_bytes(), 0
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        try:
            loaded = nube.load(path)
        except ValueError as error:
            refused += "damaged" in str(error)
        else:
            assert_array_equal(loaded.cluster_centers_, model.cluster_centers_)
            assert_array_equal(loaded.labels_, model.labels_)
    assert refused > len(whole) / 2


def labels(manifest):
    return manifest["model"]["state"]["labels_"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=2), "needs a newer nube: it has format version 2"),
        (lambda m: m.update(format="other"), "not a nube model"),
        (lambda m: m["model"].update({"class": "pathlib:Path"}), "does not load"),
        (lambda m: m["model"]["parameters"].update(colour=1), "unexpected 'colour'"),
        (lambda m: m["model"]["state"].update(predict=1), "unexpected 'predict'"),
        (lambda m: m["model"]["state"].clear(), "damaged"),
        (lambda m: m["model"]["state"].update(twin=labels(m)), "damaged"),
        (lambda m: labels(m).update(shape=[10**6, 10**6]), "damaged"),
        (lambda m: labels(m).update(dtype="object"), "damaged"),
        (lambda m: labels(m).update(type="pickle"), "unknown type"),
    ],
)
def test_a_file_that_nube_did_not_write_is_refused(change, message, path):
    nube.save(nube.KMeans(2).fit(X), path)
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        nube.load(path)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "Pipeline"])
def test_a_file_that_lacks_a_field_is_damaged(name, path):
    model = MODELS[name]().fit(X)
    for field in model._schema.required:
        nube.save(model, path)
        rewrite(path, lambda manifest, lost=field: manifest["model"]["state"].pop(lost))
        with pytest.raises(ValueError, match=f"damaged.*has no '{field}'"):
            nube.load(path)


def test_a_file_cannot_set_a_record_directly(path):
    nube.save(nube.PCA(2).fit(X), path)
    rewrite(path, lambda manifest: manifest["model"]["state"].update(_fit=1))
    with pytest.raises(ValueError, match="unexpected '_fit'"):
        nube.load(path)


def test_centres_alone_or_without_labels_can_be_saved(path):
    fitted, by_hand = nube.KMeans(2).fit(X), nube.KMeans(2)
    by_hand.cluster_centers_ = fitted.cluster_centers_
    expected = vars(fitted).pop("labels_")
    for model in (fitted, by_hand):
        assert_array_equal(reloaded(model, path).predict(X), expected)


def test_a_model_that_could_not_be_loaded_is_not_saved(path):
    model = nube.PCA(2).fit(X)
    del model.mean_
    with pytest.raises(ValueError, match="has lost its mean_"):
        nube.save(model, path)


def test_compressed_members_are_not_unpacked(path):
    nube.save(nube.KMeans(2).fit(X), path)
    rewrite(path, lambda _: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed"):
        nube.load(path)
