"""Mistakes that mypy and pyright must find. Both report a comment that has nothing to ignore."""

import numpy as np

import nube

X = np.ones((4, 2))
model = nube.KMeans(2)

nube.Kmeans(2)  # type: ignore[attr-defined]
nube.KMeans("2")  # type: ignore[arg-type]
nube.KMeans(2.5)  # type: ignore[arg-type]
nube.KMeans(clusters=2)  # type: ignore[call-arg]
nube.PCA(whiten="yes")  # type: ignore[arg-type]
nube.TSNE(random_state="0")  # type: ignore[arg-type]
model.fit("rows.csv")  # type: ignore[arg-type]
model.fit(None)  # type: ignore[arg-type]
model.fit({"a": [1, 2]})  # type: ignore[arg-type]
model.predict([1.0, 2.0])  # type: ignore[list-item]
model.fit_predict(X, weights=[1, 1, 1, 1])  # type: ignore[call-arg]
model.cluster_centres_  # type: ignore[misc]
model.inertia_.sum()  # type: ignore[attr-defined]
model.set_output("pandas")  # type: ignore[call-overload]
nube.PCA().fit(X).predict(X)  # type: ignore[misc]
nube.PCA().fit_transform(X).head()  # type: ignore[attr-defined]
centres, labels = nube.k_means(X, 2)  # type: ignore[misc]
nube.choose_k(X, 5)  # type: ignore[arg-type]
nube.explore("rows.csv", clusters=3)  # type: ignore[call-overload]
nube.explore("rows.csv", k="3")  # type: ignore[call-overload]
nube.metrics.silhouette_score(X, None)  # type: ignore[arg-type]
nube.plot.scree(X)  # type: ignore[arg-type]
nube.selection.VarianceFilter("0.1")  # type: ignore[arg-type]
nube.dask.PCA().fit(X)  # type: ignore[arg-type]
nube.TruncatedSVD().fit(X).mean_  # type: ignore[misc]
nube.save("model.nube", None)  # type: ignore[arg-type]
nube.load(3)  # type: ignore[arg-type]
