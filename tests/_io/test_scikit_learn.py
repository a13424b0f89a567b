"""scikit-learn's steps in a file.

`python tests/_io/test_scikit_learn.py` adds a file that is fitted with the installed
scikit-learn, and that release's results. Never write an existing one again.
"""

import datetime
import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

import nube
from nube._io import scikit_learn

pytestmark = pytest.mark.filterwarnings(
    "ignore:Skipping features", "ignore:Currently, when `keep_empty"
)

FOLDER = Path(__file__).parent / "scikit_learn"
X = np.sin(np.arange(120.0).reshape(30, 4) ** 2) * [1, 2, 3, 4]
GAPS = np.where(np.arange(120).reshape(30, 4) % 14 == 0, np.nan, X)
EMPTY = np.column_stack([GAPS, np.full(30, np.nan)])
WORDS = np.array([["a", "x"], ["a", None], [None, "ñ"], ["b", "ñ"]], dtype=object)
FORMS = {
    "float64": np.asarray,
    "float32": lambda rows: rows.astype(np.float32),
    "frame": lambda rows: pd.DataFrame(rows).add_prefix("ñ"),
}


def saved(model):
    file = io.BytesIO()
    nube.save(model, file)
    return file.getvalue()


def reloaded(model):
    return nube.load(io.BytesIO(saved(model)))


def edited(model, change):
    with zipfile.ZipFile(io.BytesIO(saved(model))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest, file = json.loads(members["model.json"]), io.BytesIO()
    change(manifest["model"])
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return io.BytesIO(file.getvalue())


def described(value):
    """Every attribute, private ones too, with its type and all of its digits."""
    if hasattr(value, "get_params"):
        return {key: described(each) for key, each in vars(value).items()}
    if isinstance(value, np.ndarray):
        return value.dtype, repr(value.tolist())
    return type(value), repr(value)


def assert_survives(model, rows):
    loaded = reloaded(model)
    assert described(loaded) == described(model)
    found, expected = loaded.transform(rows.copy()), model.transform(rows.copy())
    if sparse.issparse(expected):
        found, expected = found.toarray(), expected.toarray()
    assert described(found) == described(expected)
    assert_array_equal(loaded.get_feature_names_out(), model.get_feature_names_out())
    assert saved(loaded) == saved(model)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (StandardScaler(), X),
        (StandardScaler(with_mean=False), GAPS),
        (StandardScaler(with_std=False, copy=False), GAPS),
        (StandardScaler(with_mean=False, with_std=False), X),
        (MinMaxScaler(), GAPS),
        (MinMaxScaler((-2, 0.5), clip=True), X),
        *((Normalizer(norm), X) for norm in ("l1", "l2", "max")),
    ],
)
def test_a_scaler_comes_back_whole(model, rows, form):
    assert_survives(sklearn.clone(model).fit(form(rows.copy())), form(2 * rows))


@pytest.mark.parametrize("form", [*FORMS.values(), sparse.csc_matrix], ids=[*FORMS, "sparse"])
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("indicator", [False, True])
@pytest.mark.parametrize("strategy", ["mean", "median", "most_frequent", "constant"])
def test_an_imputer_comes_back_whole(strategy, indicator, keep, form):
    model = SimpleImputer(
        strategy=strategy, fill_value=0.1, add_indicator=indicator, keep_empty_features=keep
    )
    assert_survives(model.fit(form(EMPTY)), form(EMPTY[:, ::-1]))


@pytest.mark.parametrize("strategy", ["most_frequent", "constant"])
@pytest.mark.parametrize(
    ("missing", "rows"),
    [
        (None, WORDS),
        ("a", WORDS[[0, 3]]),
        (np.nan, pd.DataFrame({"a": ["x", np.nan, "x"], "b": [1, 2, 2]}, dtype=object)),
        (pd.NA, pd.DataFrame(WORDS, columns=["a", "b"], dtype="string")),
        (pd.NA, pd.DataFrame({"a": [1, None, 1], "b": [2, 3, 4]}, dtype="Int64")),
        (np.int8(-1), np.array([[-1, 2], [3, 4]], dtype=np.int8)),
        (np.nan, X),
    ],
)
def test_an_imputer_keeps_its_marker_and_its_type(missing, rows, strategy):
    model = SimpleImputer(missing_values=missing, strategy=strategy, add_indicator=True)
    assert_survives(model.fit(rows), rows)


@pytest.mark.parametrize(
    ("model", "rows", "options"),
    [
        (StandardScaler(), X, {}),
        (StandardScaler(), GAPS, {"sample_weight": np.arange(1.0, 16)}),
        (StandardScaler(with_mean=False), sparse.csr_matrix(X), {}),
        (MinMaxScaler(), GAPS, {}),
    ],
)
def test_partial_fit_goes_on(model, rows, options):
    loaded = reloaded(model.partial_fit(rows[:15], **options))
    for each in (loaded, model):
        each.partial_fit(rows[15:], **options)
    assert described(loaded) == described(model)


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_a_pipeline_keeps_its_names_and_its_output(output):
    pytest.importorskip(output)
    rows = FORMS["frame"](GAPS)
    steps = SimpleImputer(add_indicator=True), None, make_pipeline(StandardScaler(), "passthrough")
    model = make_pipeline(*steps, MinMaxScaler(), Normalizer(), nube.PCA(2))
    model.set_output(transform=output).fit(rows)
    loaded = reloaded(model)
    assert loaded.transform(rows).equals(model.transform(rows))
    assert loaded[:-1].transform(rows).equals(model[:-1].transform(rows))
    with pytest.raises(ValueError, match="feature names should match"):
        loaded.transform(rows.iloc[:, ::-1])


@pytest.mark.parametrize("last", [None, "passthrough"])
def test_a_pipeline_may_end_in_nothing(last):
    model = Pipeline([("scale", StandardScaler()), ("last", last)])
    with pytest.raises(NotFittedError):
        saved(model)
    loaded = reloaded(model.fit(X))
    assert loaded["last"] == last
    assert_array_equal(loaded[0].transform(X), model[0].transform(X))


@pytest.mark.parametrize(
    "step",
    [StandardScaler(with_std=False), MinMaxScaler((1, 2)), Normalizer("l1"), SimpleImputer()],
    ids=repr,
)
def test_an_unfitted_step_stays_unfitted(step):
    model = make_pipeline(step.set_output(transform="pandas"), nube.PCA(2).fit(X))
    assert described(reloaded(model)[0]) == described(step)


def test_only_a_normalizer_needs_no_fit():
    assert_array_equal(reloaded(Normalizer("l1")).transform([[1, 3]]), [[0.25, 0.75]])
    with pytest.raises(NotFittedError):
        saved(StandardScaler())


def test_what_is_not_data_is_refused_by_name():
    class Scaler(StandardScaler):
        pass

    with pytest.raises(TypeError, match="SimpleImputer's strategy: cannot save"):
        saved(make_pipeline(SimpleImputer(strategy=np.max), nube.PCA()).fit(GAPS))
    with pytest.raises(TypeError, match=r"SimpleImputer's statistics_: .* datetime\.date"):
        saved(SimpleImputer(strategy="most_frequent").fit(np.array([[datetime.date.min]])))
    with pytest.raises(TypeError, match=r"cannot save a .*\.Scaler"):
        saved(Scaler().fit(X))


def test_an_argument_of_a_later_release_must_have_its_default(monkeypatch):
    def later(self, norm="l2", *, copy=True, axis=1):
        self.norm, self.copy, self.axis = norm, copy, axis

    today = saved(Normalizer())
    monkeypatch.setattr(Normalizer, "__init__", later)
    assert saved(Normalizer()) == today
    with pytest.raises(TypeError, match="Normalizer's axis is newer"):
        saved(Normalizer(axis=0))


def test_pandas_marker_needs_pandas(monkeypatch):
    file = io.BytesIO(saved(SimpleImputer(missing_values=pd.NA).fit(GAPS)))
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ModuleNotFoundError, match=r"holds pandas\.NA"):
        nube.load(file)
    assert saved(nube.load(io.BytesIO(saved(Normalizer())))) == saved(Normalizer())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("indicated"), "has no 'indicated'"),
        (lambda state: state.update(transform=1), "unexpected 'transform'"),
        (lambda state: state.update(indicator_=1), "unexpected 'indicator_'"),
        (lambda state: state.update(dtype="V1000000000"), "has the type"),
        (lambda state: state.update(indicated=[9]), "out of bounds"),
    ],
)
def test_a_damaged_step_is_refused(change, message):
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        nube.load(edited(SimpleImputer().fit(GAPS), lambda model: change(model["state"])))


def test_columns_that_another_release_treats_otherwise_are_refused():
    model = SimpleImputer(strategy="constant", fill_value=np.nan).fit(GAPS)
    other = not scikit_learn._CONSTANT_DROPS
    assert model.transform(GAPS).shape[1] == (4 if other else 0)
    with pytest.raises(ValueError, match=r"needs scikit-learn .*1\.8.*strategy='constant'"):
        nube.load(edited(model, lambda model: model["state"].update(constant_drops=other)))


def kept_steps():
    """Steps that are kept side by side in one file, each with its rows."""
    frame = FORMS["frame"](GAPS)
    constant = {"strategy": "constant", "add_indicator": True}
    # The integers have an empty column, and a release below 1.8 refuses a file that drops it.
    zeros = {"missing_values": 0, "keep_empty_features": scikit_learn._CONSTANT_DROPS}
    return {
        "standard": (StandardScaler().set_output(transform="pandas"), frame),
        "range": (MinMaxScaler((-1, 1), clip=True), GAPS),
        "norm": (Normalizer("max"), X),
        "median": (SimpleImputer(strategy="median", add_indicator=True), EMPTY),
        "marker": (SimpleImputer(missing_values=pd.NA), frame.astype("Float64")),
        "float32": (SimpleImputer(fill_value=0.1, **constant), GAPS.astype(np.float32)),
        "integers": (SimpleImputer(fill_value=7, **zeros, **constant), X.astype(int)),
        "words": (SimpleImputer(missing_values=None, **constant), WORDS),
    }


def write_file():
    steps = {name: step.fit(rows) for name, (step, rows) in kept_steps().items()}
    expected = {
        name: np.asarray(steps[name].transform(rows[:4])).tolist()
        for name, (_, rows) in kept_steps().items()
    }
    FOLDER.mkdir(exist_ok=True)
    nube.save(Pipeline(list(steps.items())), FOLDER / f"{sklearn.__version__}.nube")
    (FOLDER / f"{sklearn.__version__}.json").write_text(f"{json.dumps(expected)}\n")


@pytest.mark.parametrize("name", kept_steps())
@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.nube")), ids=lambda file: file.stem)
def test_a_file_from_another_release_gives_that_releases_results(file, name):
    expected = json.loads(file.with_suffix(".json").read_text())[name]
    found = np.asarray(nube.load(file)[name].transform(kept_steps()[name][1][:4]))
    if name == "words":
        assert found.tolist() == expected
    else:
        # The rows are sines, whose last digit varies with the platform.
        assert_allclose(found, expected, rtol=0, atol=1e-12)


if __name__ == "__main__":
    write_file()
