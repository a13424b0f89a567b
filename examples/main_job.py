"""PCA, k-means and t-SNE on scikit-learn's handwritten digits, drawn to digits.png."""

from pathlib import Path

from sklearn.datasets import load_digits

from nube import PCA, TSNE, KMeans, plot

Z = PCA(50).fit_transform(load_digits().data)
ax = plot.embedding(TSNE().fit_transform(Z), labels=KMeans(10).fit_predict(Z))

picture = Path("digits.png").resolve()
ax.figure.savefig(picture, dpi=150)
print(f"Wrote {picture}")
