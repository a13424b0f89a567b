import io
import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster, config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    SplineTransformer,
    StandardScaler,
)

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
FLOATS = [np.float32, np.float64]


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
    return dict(zip(names, session.run(None, {"X": np.asarray(X)}), strict=True))


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    assert_allclose(found, expected, atol=64 * np.finfo(found.dtype).eps * np.abs(expected).max())


def assert_transforms(model, X, **options):
    (found,) = served(model, X, **options).values()
    assert_same(found, np.asarray(model.transform(X)))


def assert_clusters(model, X, **options):
    outputs = served(model, X, **options)
    assert_array_equal(outputs["label"], model.predict(X))
    assert_same(outputs["scores"], model.transform(X))


def frame(dtype=np.float64):
    return pd.DataFrame(table(dtype), columns=list("abcdeñ"))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", [nube.KMeans, nube.MiniBatchKMeans, nube.HierarchicalKMeans])
def test_kmeans_gives_labels_and_distances(kind, place):
    X = table(*place)
    model = kind(7, random_state=0).fit(X)
    outputs = served(model, X)
    assert_array_equal(outputs["label"], model.predict(X))
    assert_same(outputs["scores"], cdist(X, model.cluster_centers_).astype(X.dtype))


@pytest.mark.parametrize("place", [(np.float32, 0, 1e20), (np.float64, 3e-9, 1e-9)])
@pytest.mark.parametrize("kind", [nube.KMeans, nube.MiniBatchKMeans, nube.HierarchicalKMeans])
def test_cosine_kmeans(kind, place):
    X = table(*place)
    model = kind(5, metric="cosine", random_state=0).fit(X)
    X[0] = 0
    outputs = served(model, X)
    assert_array_equal(outputs["label"], model.predict(X))
    assert_same(outputs["scores"], model.transform(X))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", [nube.KMeans, nube.MiniBatchKMeans])
def test_centres_from_elsewhere(kind, metric, dtype):
    X = table(dtype)
    centres = X[:5] * np.arange(5, dtype=dtype)[:, None]
    assert_clusters(kind.from_centers(centres, metric=metric), X[5:])


def test_size_limits_do_not_bind_the_graph():
    X = table()
    model = nube.KMeans(5, size_min=60, size_max=60, random_state=0).fit(X)
    nearest = cdist(X, model.cluster_centers_).argmin(axis=1)
    assert (nearest != model.labels_).any()
    assert_array_equal(served(model, X)["label"], nearest)
    assert_clusters(model, X)


def test_aligned_clusters_keep_their_numbers():
    X = table()
    model = nube.MiniBatchKMeans(4, metric="cosine", random_state=0).partial_fit(X)
    labels = model.predict(X)
    model.align_to(np.roll(model.cluster_centers_, 1, axis=0))
    assert_array_equal(served(model, X)["label"], (labels + 1) % 4)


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
        nube.TruncatedSVD(3),
        nube.PCA(3, scale=True, rotation="varimax"),
        nube.IncrementalPCA(4, scale=True, whiten=True, rotation="varimax"),
    ],
    ids=repr,
)
def test_pca_gives_scores(model, place):
    X = table(*place)
    assert_same(served(model.fit(X), X)["variable"], model.transform(X))


@pytest.mark.parametrize("dtype", FLOATS)
def test_topics_fitted_on_sparse_rows_are_served_dense_ones(dtype):
    X = sparse.csr_matrix(np.maximum(table(dtype), 0))
    clusters = nube.MiniBatchKMeans(4, metric="cosine", random_state=0)
    model = make_pipeline(Normalizer(), nube.TruncatedSVD(3), clusters).fit(X)
    assert_clusters(model, X.toarray())
    assert to_onnx(model, X) == to_onnx(model, X.toarray())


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


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "columns",
    [
        ["ñ", "a"],
        [5, 4, 3, 2, 1, 0],
        [-1, -3],
        np.array([3, 1]),
        slice(3, None),
        slice("b", "d"),
        [True, False, True, False, False, True],
        make_column_selector("[b-e]"),
        [],
    ],
    ids=range(9),
)
def test_columns_may_be_chosen_in_any_way(columns, dtype):
    branches = [("pca", nube.PCA(2), columns), ("kept", "passthrough", columns)]
    model = ColumnTransformer(branches, remainder="passthrough")
    assert_transforms(model.fit(frame(dtype)), frame(dtype))


def test_branches_may_be_weighted_nested_dropped_or_clusters():
    inner = ColumnTransformer([("kept", "passthrough", ["d"])], remainder=nube.PCA(1))
    branches = [
        ("near", nube.KMeans(3, random_state=0), ["a", "b"]),
        ("inner", make_pipeline("passthrough", inner), ["e", "d", "c"]),
        ("gone", "drop", ["a"]),
        ("kept", "passthrough", ["b"]),
    ]
    weights = {"near": 0.1, "kept": 3}
    model = ColumnTransformer(
        branches, remainder=nube.IncrementalPCA(), transformer_weights=weights
    )
    assert_transforms(model.fit(frame()), frame())


def test_a_union_with_passthrough_and_drop():
    parts = [("pca", nube.PCA(2)), ("gone", "drop"), ("kept", "passthrough")]
    assert_transforms(FeatureUnion(parts, transformer_weights={"kept": 2}).fit(table()), table())


def business_model(X):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), nube.PCA(3))
    branches = [
        ("numbers", numbers, ["c", "a", "b"]),
        ("codes", OneHotEncoder(dtype=X.dtypes["d"]), ["d"]),
    ]
    columns = ColumnTransformer(branches, remainder=MinMaxScaler(clip=True))
    steps = columns, "passthrough", Normalizer("max"), nube.KMeans(4, random_state=0)
    X.iloc[::7, 0], X["d"] = np.nan, np.sign(X["d"])
    return make_pipeline(*steps).fit(X)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("opset", range(13, 22))
def test_a_table_with_gaps_and_codes_in_every_opset(opset, dtype):
    X = frame(dtype)
    model = business_model(X)
    assert_clusters(model, X, target_opset=opset)
    for exported in (model, nube.PCA().fit(table())):
        imports = to_onnx(exported, X, target_opset=opset).opset_import
        assert [each.version for each in imports if not each.domain] == [opset]


@pytest.mark.parametrize(
    "step",
    [
        OneHotEncoder(sparse_output=False),
        OrdinalEncoder(),
        KBinsDiscretizer(2, encode="ordinal", strategy="uniform"),
        Binarizer(),
    ],
    ids=lambda step: type(step).__name__,
)
def test_float64_codes_stay_float64(step):
    X = np.floor(table())
    codes = ColumnTransformer([("codes", step, [2, 0])])
    assert_transforms(clone(codes).fit(X), X)
    assert_transforms(make_pipeline(codes, StandardScaler(), nube.PCA(2)).fit(X), X)


def test_the_model_is_not_changed():
    X = frame()
    model = business_model(X)
    before = pickle.dumps(model)
    to_onnx(model, X)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("nothing", ["passthrough", None])
@pytest.mark.parametrize("place", range(3))
def test_a_step_that_does_nothing_may_be_anywhere(place, nothing):
    X, steps = table(), [("scale", StandardScaler()), ("pca", nube.PCA(2))]
    steps.insert(place, ("nothing", nothing))
    model = Pipeline(steps).fit(X)
    (found,) = served(model, X).values()
    assert_same(found, model["pca"].transform(model["scale"].transform(X)))
    with pytest.raises(ValueError, match="X has 2 columns, but the model takes 6"):
        to_onnx(model, X[:, :2])


def test_passthrough_alone_gives_its_input():
    (found,) = served(make_pipeline("passthrough").fit(table()), table()).values()
    assert_array_equal(found, table())


def test_a_search_may_swap_steps():
    X = table()
    model = Pipeline([("first", StandardScaler()), ("second", None), ("last", nube.KMeans(3))])
    choices = {"first": ["passthrough"], "second": [nube.IncrementalPCA(2)]}
    assert_clusters(RandomizedSearchCV(model, choices, n_iter=1, cv=2).fit(X), X)


def test_frozen_centres_and_a_classifier():
    X = table()
    centres = FrozenEstimator(nube.KMeans.from_centers(X[:3] + 1))
    assert_clusters(make_pipeline(StandardScaler(), centres).fit(X), X)
    model = make_pipeline(centres, "passthrough", LogisticRegression()).fit(X, X[:, 0] > 0)
    assert_array_equal(served(model, X)["output_label"], model.predict(X))


@pytest.mark.filterwarnings("ignore:Skipping features", "ignore:Currently, when `keep_empty")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("marker", [np.nan, -999.9, 0])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"strategy": "median", "add_indicator": True},
        {"strategy": "most_frequent", "keep_empty_features": True},
        {"strategy": "constant", "fill_value": 0.1, "add_indicator": True},
    ],
    ids=str,
)
def test_an_imputer(options, marker, dtype):
    X = table(dtype)
    X[::5, 1] = X[:, 3] = marker
    model = SimpleImputer(missing_values=marker, **options).fit(X)
    X[::3, 4] = marker
    (found,) = served(model, X).values()
    assert_array_equal(found, model.transform(X), strict=True)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("norm", ["l1", "l2", "max"])
def test_a_normalizer(norm, dtype):
    X = table(dtype)
    X[0], X[1], X[2] = 0, 1e-20, -np.abs(X[2])
    assert_transforms(Normalizer(norm), X)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler((-1, 2), clip=True)], ids=repr)
def test_a_loaded_pipeline_keeps_float64s_digits(scaler):
    X, file = table(origin=1e3), io.BytesIO()
    X[::5, 1] = np.nan
    steps = SimpleImputer(), scaler, Normalizer(), nube.PCA(3)
    nube.save(make_pipeline(*steps).fit(X[:100]), file)
    assert_transforms(nube.load(io.BytesIO(file.getvalue())), X)


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (nube.TSNE(max_iter=1), "neither nube nor skl2onnx"),
        (SplineTransformer(), "neither nube nor skl2onnx"),
        (FunctionTransformer(np.abs), "not supported unless"),
        (OneHotEncoder(), "is not an int64"),
        (cluster.KMeans(2), "would pass on its labels"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_refused_step_is_named(step, reason):
    X = table()[:40]
    branch = Pipeline([("fine", nube.PCA()), ("odd", step)])
    model = Pipeline([("columns", ColumnTransformer([("branch", branch, [0, 1])]))]).fit(X)
    name = rf"{type(step).__name__} \(step 'columns__branch__odd'\)"
    with pytest.raises(TypeError, match=f"no ONNX form for {name}: .*{reason}"):
        to_onnx(model, X)


def test_a_step_that_has_only_a_float32_form_says_so():
    X = table(np.float32)
    model = make_pipeline(nube.PCA(2), PolynomialFeatures()).fit(X)
    assert_same(served(model, X)["variable"], model.transform(X))
    with pytest.raises(TypeError, match=r"PolynomialFeatures .* only for an X of float32"):
        to_onnx(model, table())


def test_columns_of_an_earlier_steps_output():
    last = ColumnTransformer([("pca", nube.PCA(1), [3, 1])], remainder="passthrough")
    model = make_pipeline(StandardScaler(), nube.PCA(4), MinMaxScaler(), last).fit(table())
    assert_same(served(model, table())["transformed_column"], model.transform(table()))


def test_text_is_refused():
    X = frame().assign(b="north")
    model = ColumnTransformer([("words", SimpleImputer(strategy="most_frequent"), ["b"])]).fit(X)
    with pytest.raises(ValueError, match="column 'b' of X is not numeric"):
        to_onnx(model, X)
    with pytest.raises(TypeError, match=r"SimpleImputer \(step 'words'\): it works on text"):
        to_onnx(model, table())


def test_an_unfitted_step_no_columns_and_an_unknown_opset_are_refused():
    X = table()
    for first in (ColumnTransformer([]), nube.KMeans(), SimpleImputer()):
        with pytest.raises(NotFittedError, match=type(first).__name__):
            to_onnx(make_pipeline(first, nube.PCA().fit(X)), X)
    with pytest.raises(ValueError, match="drops every column"):
        to_onnx(ColumnTransformer([]).fit(X), X)
    with pytest.raises(ValueError, match="target_opset is 999, but the installed onnx"):
        to_onnx(nube.PCA().fit(X), X, target_opset=999)


@pytest.mark.filterwarnings("ignore:Parameter target_opset")
def test_an_opset_that_skl2onnx_cannot_write_is_not_the_fault_of_a_step():
    X, opset = table(), onnx.defs.onnx_opset_version()
    with pytest.raises(ValueError, match=f"target_opset is {opset}, in which"):
        to_onnx(make_pipeline(SimpleImputer(), nube.PCA(2)).fit(X), X, target_opset=opset)
    with pytest.raises(TypeError, match="no ONNX form for FunctionTransformer"):
        model = make_pipeline(SimpleImputer(), FunctionTransformer(np.sin), nube.PCA(2))
        to_onnx(model.fit(X), X, target_opset=opset)
