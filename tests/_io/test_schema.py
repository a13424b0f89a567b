import copy
import io
import pickle

import dask.array
import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone

import nube
from nube.selection import CorrelationFilter, MissingFilter, SequentialSelector, VarianceFilter

X = np.random.default_rng(0).normal(size=(40, 4))
FRAME = pd.DataFrame(X, columns=list("abcd"))
BLOCKS = dask.array.from_array(X, (20, 4))
FITS = {
    "KMeans": lambda: nube.KMeans(3).fit(FRAME),
    "MiniBatchKMeans": lambda: nube.MiniBatchKMeans(3).fit(X).partial_fit(X),
    "HierarchicalKMeans": lambda: nube.HierarchicalKMeans(3).fit(FRAME),
    "PCA": lambda: nube.PCA(2, rotation="varimax").fit(FRAME),
    "imputing PCA": lambda: nube.PCA(2, missing="impute").fit(X),
    "FAMD": lambda: nube.FAMD(2).fit(FRAME.assign(a=X[:, 0] > 0)),
    "IncrementalPCA": lambda: nube.IncrementalPCA(2).fit(X),
    "wide IncrementalPCA": lambda: nube.IncrementalPCA(2).fit(np.tile(X, 520)),
    "TruncatedSVD": lambda: nube.TruncatedSVD(2).fit(FRAME),
    "KNeighborsTransformer": lambda: nube.KNeighborsTransformer().fit(FRAME),
    "Leiden": lambda: nube.Leiden(n_neighbors=4).fit(FRAME),
    "TSNE": lambda: nube.TSNE(perplexity=5, max_iter=10).fit(X),
    "UMAP": lambda: nube.UMAP(n_epochs=10).fit(X),
    "MissingFilter": lambda: MissingFilter().fit(X),
    "VarianceFilter": lambda: VarianceFilter().fit(X),
    "CorrelationFilter": lambda: CorrelationFilter().fit(X),
    "SequentialSelector": lambda: SequentialSelector().fit(X),
    "dask.KMeans": lambda: nube.dask.KMeans(2).fit(BLOCKS),
    "dask.HierarchicalKMeans": lambda: nube.dask.HierarchicalKMeans(2).fit(BLOCKS),
    "dask.PCA": lambda: nube.dask.PCA(2).fit(BLOCKS),
}
OTHERS = {
    "choose_k": lambda: nube.choose_k(X, [2, 3]),
    "descriptions": lambda: nube.describe_clusters(X, X[:, 0] > 0),
    "summary": lambda: nube.PCA(2).fit(X).summary(),
    "evaluate": lambda: nube.metrics.evaluate(X, X[:, 0] > 0),
    "adequacy": lambda: [nube.metrics.kmo(X), nube.metrics.bartlett_sphericity(X)],
    "functions": lambda: [nube.choose_k, nube.save, nube.metrics.rand_score, nube.plot.scree],
    "more functions": lambda: [
        nube.explore,
        nube.k_means,
        nube.kmeans_plusplus,
        nube.describe_clusters,
    ],
    "exploration's model": lambda: nube.explore(FRAME).model,
    "mixed model": lambda: nube.explore(FRAME.round(), categories="a", tsne=False).model,
}


def through_joblib(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    file.seek(0)
    return joblib.load(file)


COPIERS = [
    copy.copy,
    copy.deepcopy,
    lambda model: pickle.loads(pickle.dumps(model)),
    through_joblib,
]


@pytest.mark.parametrize("name", FITS)
def test_the_schema_lists_all_that_fit_sets(name):
    model = FITS[name]()
    state = model.__getstate__()
    assert state.keys() - model.get_params().keys() <= model._schema.names
    assert model._schema.missing(state) == []


@pytest.mark.parametrize("name", FITS | OTHERS)
def test_a_pickle_names_only_public_modules(name):
    modules = set()

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    Watcher(io.BytesIO(pickle.dumps((FITS | OTHERS)[name]()))).load()
    ours = {module for module in modules if module.startswith("nube")}
    assert ours and not [module for module in ours if "._" in module]


class Labelled(nube.PCA):
    pass


class OwnState(nube.MiniBatchKMeans):
    def __getstate__(self):
        return dict(vars(self))


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("kind", [Labelled, OwnState, nube.KMeans])
def test_a_copy_keeps_what_the_user_added(kind, copier):
    with sklearn.config_context(enable_metadata_routing=True):
        model = kind(2).set_output(transform="pandas").set_fit_request(sample_weight="w").fit(X)
        model.note = "mine"
        twin = copier(model)
        assert (type(twin), twin.note) == (kind, "mine")
        assert vars(twin).keys() == vars(model).keys()
        assert twin.transform(X).equals(model.transform(X))
        for each in (twin, clone(twin)):
            assert each.get_metadata_routing().fit.requests["sample_weight"] == "w"
            assert isinstance(each.fit_transform(X), pd.DataFrame)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_goes_on_as_the_original_does(copier):
    for model in (FITS["MiniBatchKMeans"]().set_params(random_state=0), FITS["IncrementalPCA"]()):
        twin = copier(model)
        assert_array_equal(twin.partial_fit(X).transform(X), model.partial_fit(X).transform(X))
    model = FITS["TSNE"]()
    assert_array_equal(copier(model).resume(5).embedding_, model.resume(5).embedding_)
