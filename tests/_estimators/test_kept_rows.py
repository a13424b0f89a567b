"""A model that keeps the caller's array must never give results from rows changed since."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import nube
from nube import TSNE, KNeighborsTransformer

ROWS = np.random.default_rng(0).normal(size=(60, 4))
CHANGES = {
    "shuffle": lambda values: np.random.default_rng(0).shuffle(values),
    "negate": lambda values: np.negative(values, out=values),
    "scale": lambda values: np.multiply(values, 2, out=values),
    "one bit": lambda values: np.put(values, 0, np.nextafter(values.flat[0], values.dtype.type(9))),
}
MODELS = {
    "map": lambda: TSNE(perplexity=5, max_iter=10, random_state=0),
    "umap": lambda: nube.UMAP(n_epochs=5, random_state=0),
    "graph": KNeighborsTransformer,
    "scipy": lambda: KNeighborsTransformer(metric="chebyshev"),
}
FORMS = {
    "float64": np.array,
    "float32": lambda X: np.array(X, "f4", order="F"),
    "sparse": sparse.csr_array,
}


def dense(result):
    return result.toarray() if sparse.issparse(result) else result


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("is_warm", [False, True])
@pytest.mark.parametrize(
    ("name", "form"), [(n, f) for n in MODELS for f in FORMS if (n, f) != ("scipy", "sparse")]
)
def test_a_change_is_refused_until_it_is_undone(name, form, is_warm, change):
    X, new = FORMS[form](ROWS), FORMS[form](ROWS[:3])
    values = X.data if form == "sparse" else X
    expected, before = MODELS[name]().fit(FORMS[form](ROWS)).transform(new), values.copy()
    model = MODELS[name]().fit(X)
    if is_warm:
        model.transform(new)
    CHANGES[change](values)
    with pytest.raises(ValueError, match=r"has been changed since, at row \d"):
        model.transform(new)
    values[...] = before
    assert_array_equal(dense(model.transform(new)), dense(expected))


def test_a_query_that_reads_no_changed_row_is_answered_as_before():
    X = np.random.default_rng(0).normal(size=(9000, 100))
    model, new = KNeighborsTransformer(recall=0.9).fit(X), X[:1] + 0.1
    expected = model.kneighbors(new)
    X[np.linalg.norm(X - new, axis=1).argmax()] = new
    assert_array_equal(model.kneighbors(new), expected)
    with pytest.raises(ValueError, match="has been changed"):
        model.kneighbors()


def test_a_model_stored_after_the_change_still_notices():
    X, file = ROWS.copy(), io.BytesIO()
    model = MODELS["map"]().fit(X)
    X[17] = 0
    nube.save(model, file)
    for each in (model, pickle.loads(pickle.dumps(model)), nube.load(io.BytesIO(file.getvalue()))):
        with pytest.raises(ValueError, match="at row 17"):
            each.resume(1)


def test_a_frame_that_is_edited_gives_the_same_places_or_an_error():
    frame = pd.DataFrame(ROWS.copy())
    expected = MODELS["map"]().fit(frame.copy()).transform(ROWS + 0.1)
    model = MODELS["map"]().fit(frame)
    frame.iloc[:30] = 0.0
    try:
        assert_array_equal(model.transform(ROWS + 0.1), expected)
    except ValueError as error:
        assert "has been changed" in str(error)


def test_the_fingerprints_that_saved_models_hold_stay_as_they_are():
    """The formula, in Python's integers."""

    def mix(state):
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
            state = (state ^ state >> shift) * factor % 2**64
        return (state ^ state >> 31) % 2**32

    for X in (ROWS * (ROWS > 0), ROWS.astype("f4")):
        X = X + 0  # No negative zeros, which a sparse matrix drops.
        sums = [sum(int(w) * (mix(at) | 1) for at, w in enumerate(row)) for row in X.view("u4")]
        for form in (X, sparse.csr_array(X)):
            stored = KNeighborsTransformer().fit(form).__getstate__()["_fingerprints"]
            assert stored.tolist() == [mix(total) for total in sums]
