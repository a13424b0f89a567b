"""Work is cut finer for many threads, which must change no bit and take little memory."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

from nube import PCA, TSNE, HierarchicalKMeans, KMeans


def blobs(rows, columns):
    random = np.random.default_rng(0)
    centres = 2 * random.normal(size=(30, columns))
    return (centres[random.integers(30, size=rows)] + random.normal(size=(rows, columns))).astype(
        np.float32
    )


def words(rows, columns, each):
    random = np.random.default_rng(0)
    places = (
        np.repeat(np.arange(rows), each),
        (columns * random.random(rows * each) ** 3).astype(int),
    )
    return scipy.sparse.csr_matrix((np.ones(rows * each), places), shape=(rows, columns))


JOBS = {
    "k-means, few columns": lambda n: KMeans(40, random_state=0, n_jobs=n).fit_transform(
        blobs(30000, 3)
    ),
    "k-means, few centres": lambda n: KMeans(8, random_state=0, n_jobs=n).fit_transform(
        blobs(12000, 130)
    ),
    "k-means, many centres": lambda n: KMeans(300, random_state=0, n_jobs=n).fit_transform(
        blobs(6000, 200)
    ),
    "k-means, two levels": lambda n: HierarchicalKMeans(
        300, random_state=0, n_jobs=n
    ).fit_transform(blobs(6000, 200)),
    "PCA, tall": lambda n: PCA(10, n_jobs=n).fit_transform(blobs(3000, 400)),
    "PCA, wide": lambda n: PCA(10, n_jobs=n).fit_transform(blobs(400, 3000)),
    "PCA, Lanczos": lambda n: PCA(10, svd_solver="arpack", n_jobs=n).fit_transform(
        blobs(3000, 400)
    ),
    "PCA, sparse": lambda n: PCA(10, n_jobs=n).fit_transform(words(10000, 2000, 60)),
    "t-SNE": lambda n: TSNE(random_state=0, max_iter=260, n_jobs=n).fit_transform(blobs(9000, 10)),
    "t-SNE, 3-D": lambda n: TSNE(3, random_state=0, max_iter=20, n_jobs=n).fit_transform(
        blobs(9000, 10)
    ),
}


@pytest.mark.parametrize("job", JOBS)
def test_64_threads_give_the_bits_of_two(job):
    np.testing.assert_array_equal(JOBS[job](64), JOBS[job](2))


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of peak memory")
def test_64_threads_need_little_more_memory_than_two():
    script = """
import resource, numpy as np, nube
X = np.random.default_rng(0).random((20000, 300), np.float32)
for threads in (2, 64):
    nube.PCA(20, n_jobs=threads).fit_transform(X)
    nube.KMeans(200, max_iter=3, random_state=0, n_jobs=threads).fit(X)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    few, many = map(int, done.stdout.split())
    assert many - few < 64 * 2
