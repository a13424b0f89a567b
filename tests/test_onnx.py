import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nube
from nube.selection import CorrelationFilter, VarianceFilter

onnxruntime = pytest.importorskip(
    "onnxruntime", reason="onnxruntime has no release for Python 3.15"
)
onnx = pytest.importorskip("onnx")
to_onnx = nube.onnx.to_onnx

PLACES = [
    (np.float32, 0, 1),
    (np.float32, 5e4, 1),
    (np.float32, 0, 1e-9),
    (np.float64, 1e9, 1),
    (np.float64, 0, 1e20),
]


def table(dtype=np.float64, origin=0, unit=1):
    random = np.random.default_rng(0)
    return (random.normal(size=(300, 6)) @ random.normal(size=(6, 6)) * unit + origin).astype(dtype)


def served(model, X, **options):
    graph = to_onnx(model, X[:1], **options)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(
        graph.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"X": X}), strict=True))


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    assert_allclose(found, expected, atol=64 * np.finfo(found.dtype).eps * np.abs(expected).max())


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", [nube.KMeans, nube.MiniBatchKMeans])
def test_kmeans_gives_labels_and_distances(kind, place):
    X = table(*place)
    model = kind(7, random_state=0).fit(X)
    outputs = served(model, X)
    assert_array_equal(outputs["label"], model.predict(X))
    assert_same(outputs["scores"], cdist(X, model.cluster_centers_).astype(X.dtype))


@pytest.mark.parametrize("place", [(np.float32, 0, 1e20), (np.float64, 3e-9, 1e-9)])
def test_cosine_kmeans(place):
    X = table(*place)
    model = nube.KMeans(5, metric="cosine", random_state=0).fit(X)
    X[0] = 0
    outputs = served(model, X)
    assert_array_equal(outputs["label"], model.predict(X))
    assert_same(outputs["scores"], model.transform(X))


def test_one_far_centre_does_not_blur_the_others():
    X = np.vstack([table(), np.full((1, 6), 1e12)])
    model = nube.KMeans(5, random_state=0).fit(X)
    assert_array_equal(served(model, X)["label"], model.labels_)


def test_the_lowest_label_wins_a_tie():
    centres = np.array([[4.0], [0.0], [2.0]])
    model = nube.KMeans(3, init=centres).fit(centres)
    assert served(model, np.array([[1.0], [3.0]]))["label"].tolist() == [1, 0]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "model",
    [
        nube.PCA(3),
        nube.PCA(1, whiten=True),
        nube.PCA(3, scale=True, rotation="varimax"),
        nube.IncrementalPCA(4, scale=True, whiten=True, rotation="varimax"),
    ],
    ids=repr,
)
def test_pca_gives_scores(model, place):
    X = table(*place)
    assert_same(served(model.fit(X), X)["variable"], model.transform(X))


@pytest.mark.parametrize("opset", [13, 17, 21])
def test_a_pipeline_from_selection_to_clusters(opset):
    X = table(np.float32, 5e4)
    X[:, 0], X[:, 3] = 1, X[:, 2]
    steps = VarianceFilter(), CorrelationFilter(), nube.PCA(3, scale=True)
    model = make_pipeline(make_pipeline(*steps), nube.KMeans(4, random_state=0)).fit(X)
    outputs = served(model, X, target_opset=opset)
    assert_array_equal(outputs["label"], model.predict(X))
    assert_same(outputs["scores"], model.transform(X))


def test_kmeans_between_scikit_learns_steps_passes_on_its_distances():
    X = table()
    model = make_pipeline(StandardScaler(), nube.KMeans(4, random_state=0), Ridge()).fit(X, X[:, 0])
    assert_allclose(served(model, X)["variable"].ravel(), model.predict(X))


def test_a_search_gives_its_best_models_labels():
    X = table()
    search = GridSearchCV(nube.KMeans(random_state=0), {"n_clusters": [2, 3]}, cv=2).fit(X)
    assert_array_equal(served(search, X)["label"], search.predict(X))


def test_models_fitted_with_dask():
    X = table()
    model = make_pipeline(nube.dask.PCA(3), nube.dask.KMeans(4, random_state=0))
    model.fit(da.from_array(X, (100, 6)))
    assert_array_equal(served(model, X)["label"], model.predict(X))


def test_what_cannot_be_exported_is_refused():
    class Doubled(nube.PCA):
        def transform(self, X):
            return 2 * super().transform(X)

    X = table()
    with pytest.raises(NotFittedError):
        to_onnx(nube.PCA(), X)
    with pytest.raises(ValueError, match="X has 2 columns, but the model takes 6"):
        to_onnx(nube.PCA().fit(X), X[:, :2])
    with pytest.raises(ValueError, match="target_opset"):
        to_onnx(nube.PCA().fit(X), X, target_opset=12)
    for model in (nube.TSNE(max_iter=1), Doubled()):
        with pytest.raises(TypeError, match=f"no ONNX form.*{type(model).__name__}"):
            to_onnx(model.fit(X), X)


def test_the_global_output_setting_does_not_change_the_graph():
    X, steps = table(), (VarianceFilter(), nube.PCA(2), nube.KMeans(3, random_state=0))
    plain = served(make_pipeline(*steps).fit(X), X)
    with config_context(transform_output="pandas"):
        framed = served(make_pipeline(*steps).fit(X), X)
    assert_array_equal(framed["label"], plain["label"])
    assert_same(framed["scores"], plain["scores"])
