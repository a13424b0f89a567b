"""Each algorithm in plain NumPy: the benchmarks' baseline and the tests' oracle."""

import numpy as np


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.maximum((A * A).sum(1)[:, None] - 2 * A @ B.T + (B * B).sum(1), 0)


def lloyd(X: np.ndarray, start: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return centres and labels after `steps` updates. An empty cluster stays where it is."""
    centres = start.copy()
    for _ in range(steps):
        labels = squared_distances(X, centres).argmin(1)
        for cluster in np.unique(labels):
            centres[cluster] = X[labels == cluster].mean(0, dtype=np.float64)
    return centres, squared_distances(X, centres).argmin(1)


def pca(X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return scores, variances and axes (one a row)."""
    centred = X - X.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / (len(X) - 1))
    axes = axes[:, ::-1][:, :k]
    return centred @ axes, variances[::-1][:k], axes.T


def conditional_affinities(squared: np.ndarray, perplexity: float) -> np.ndarray:
    """Turn each row of squared distances into probabilities of the given perplexity."""
    squared = squared - squared.min(1, keepdims=True)
    squared = squared / np.maximum(squared.mean(1, keepdims=True), 1e-300)
    low, high = np.full((len(squared), 1), -30.0), np.full((len(squared), 1), 30.0)
    for _ in range(45):
        log_beta = (low + high) / 2
        exponent = np.exp(log_beta) * squared
        weights = np.exp(-exponent)
        total = weights.sum(1, keepdims=True)
        entropy = np.log(total) + (weights * exponent).sum(1, keepdims=True) / total
        too_flat = entropy > np.log(perplexity)
        low, high = np.where(too_flat, log_beta, low), np.where(too_flat, high, log_beta)
    return weights / total


def joint_affinities(X: np.ndarray, perplexity: float) -> np.ndarray:
    """Return the symmetric n x n affinities of exact t-SNE."""
    n = len(X)
    others = ~np.eye(n, dtype=bool)
    squared = squared_distances(X, X)[others].reshape(n, n - 1)
    P = np.zeros((n, n))
    P[others] = conditional_affinities(squared, perplexity).ravel()
    return (P + P.T) / (2 * n)


def tsne_gradient(P: np.ndarray, Y: np.ndarray, dof: float = 1) -> np.ndarray:
    """Return the gradient of the divergence, without its constant factor."""
    inverse = 1 / (1 + squared_distances(Y, Y) / dof)
    np.fill_diagonal(inverse, 0)
    kernel = inverse if dof == 1 else inverse ** ((dof + 1) / 2)
    pull = (P - kernel / kernel.sum()) * inverse
    return pull.sum(1)[:, None] * Y - pull @ Y


def tsne_divergence(P: np.ndarray, Y: np.ndarray, dof: float = 1) -> float:
    kernel = (1 + squared_distances(Y, Y) / dof) ** (-(dof + 1) / 2)
    np.fill_diagonal(kernel, 0)
    used = P > 0
    return float(np.sum(P[used] * np.log(P[used] * kernel.sum() / kernel[used])))


def tsne(X: np.ndarray, perplexity: float = 30) -> np.ndarray:
    """Return a two-dimensional map after 250 exaggerated and 500 plain steps."""
    P, Y = joint_affinities(X, perplexity), pca(X, 2)[0]
    Y *= 1e-4 / Y[:, 0].std()
    for steps, exaggeration in ((250, 12), (500, 1)):
        velocity, gains, pulls = np.zeros_like(Y), np.ones_like(Y), exaggeration * P
        for _ in range(steps):
            gradient = tsne_gradient(pulls, Y)
            gains = np.maximum(np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
            velocity = 0.8 * velocity - len(X) / exaggeration * gains * gradient
            Y += velocity
    return Y
