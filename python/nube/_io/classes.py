"""The only classes that a file may hold."""

from pkgutil import resolve_name

# The keys are in users' files and never change. The values say where each class lives today.
_HOMES = {
    "KMeans": "nube:KMeans",
    "MiniBatchKMeans": "nube:MiniBatchKMeans",
    "HierarchicalKMeans": "nube:HierarchicalKMeans",
    "PCA": "nube:PCA",
    "IncrementalPCA": "nube:IncrementalPCA",
    "FAMD": "nube:FAMD",
    "TruncatedSVD": "nube:TruncatedSVD",
    "KNeighborsTransformer": "nube:KNeighborsTransformer",
    "Leiden": "nube:Leiden",
    "TSNE": "nube:TSNE",
    "UMAP": "nube:UMAP",
    "MissingFilter": "nube.selection:MissingFilter",
    "VarianceFilter": "nube.selection:VarianceFilter",
    "CorrelationFilter": "nube.selection:CorrelationFilter",
    "SequentialSelector": "nube.selection:SequentialSelector",
    "dask.KMeans": "nube.dask:KMeans",
    "dask.HierarchicalKMeans": "nube.dask:HierarchicalKMeans",
    "dask.PCA": "nube.dask:PCA",
    "Pipeline": "sklearn.pipeline:Pipeline",
    "StandardScaler": "sklearn.preprocessing:StandardScaler",
    "MinMaxScaler": "sklearn.preprocessing:MinMaxScaler",
    "Normalizer": "sklearn.preprocessing:Normalizer",
    "SimpleImputer": "sklearn.impute:SimpleImputer",
    "ExploreModel": "nube:ExploreModel",
}


def class_named(name: str) -> type:
    if name not in _HOMES:
        raise ValueError(f"it holds a {name!r}, which this release of nube does not load")
    return resolve_name(_HOMES[name])


def name_of(kind: type) -> str:
    """Return the saved name of a listed class. Subclasses and namesakes are not listed."""
    name = f"dask.{kind.__name__}" if kind.__module__ == "nube.dask" else kind.__name__
    if name not in _HOMES or class_named(name) is not kind:
        raise TypeError(
            f"cannot save a {kind.__module__}.{kind.__qualname__}: a file holds plain data, nube's "
            "estimators and selectors, scikit-learn's StandardScaler, MinMaxScaler, Normalizer and "
            "SimpleImputer, a Pipeline of these, or the .model of an exploration. From a search, "
            "save its .best_estimator_; for other steps, use pickle or joblib."
        )
    return name
