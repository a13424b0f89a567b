"""Life inside a long-running process: forks, threads, Ctrl-C and memory."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import nube
from nube import PCA, TSNE, IncrementalPCA, KMeans, MiniBatchKMeans, _kernels, metrics
from nube.selection import CorrelationFilter, VarianceFilter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, /proc and RLIMIT_AS")

PATIENCE = 60


def in_a_child(function, *arguments, start="forkserver"):
    """Return the function's result. A child that hangs or aborts raises TimeoutError."""
    context = multiprocessing.get_context(start)
    context.set_forkserver_preload(["pytest", "nube.metrics", "nube.selection"])
    with context.Pool(1) as pool:
        return pool.apply_async(function, arguments).get(PATIENCE)


def noise(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def vast(rows, columns):
    """A table of any size in little memory: each row is the one before, moved along by one."""
    return sliding_window_view(noise(1, rows + columns - 1)[0], columns)


def status(field):
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def fit_everything():
    X = noise(50_000, 20)
    return (
        KMeans(10, max_iter=5, refine=False, random_state=0, n_jobs=2).fit(X).cluster_centers_,
        PCA(5, n_jobs=2).fit(X).components_,
        TSNE(max_iter=20, random_state=0, n_jobs=2).fit_transform(X[:1000]),
    )


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_child_forked_after_large_fits_gets_the_same_bits():
    before = fit_everything()
    np.testing.assert_equal(in_a_child(fit_everything, start="fork"), before)
    np.testing.assert_equal(fit_everything(), before)


@pytest.mark.parametrize(
    "model",
    [KMeans(20, max_iter=5), PCA(10, whiten=True), nube.TruncatedSVD(10), TSNE(max_iter=20)],
    ids=repr,
)
def test_eight_threads_share_one_model(model):
    X = noise(3000, 30)
    model.fit(X[:400])
    # Small batches run on the caller's thread, and large ones on a pool.
    batches = [X[start : start + size] for start in range(12) for size in (1, 30, 1200)]
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(model.transform, batches))
    np.testing.assert_equal(together, [model.transform(batch) for batch in batches])


def threads_started(n_jobs, limit, environment):
    for name in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.pop(name, None)
    os.environ.update(environment)
    with threadpool_limits(limit, user_api="nube"):
        before = status("Threads")
        KMeans(8, max_iter=1, refine=False, n_jobs=n_jobs).fit(noise(20_000, 8))
        started = status("Threads") - before
    return started, nube.show_config(as_dict=True)["threads"]


BOTH = {"RAYON_NUM_THREADS": "5", "OMP_NUM_THREADS": "7"}


@pytest.mark.parametrize(
    ("n_jobs", "limit", "environment", "used", "default"),
    [
        (3, 4, BOTH, 3, 5),
        (None, 4, BOTH, 4, 5),
        (None, None, BOTH, 5, 5),
        (None, None, {"OMP_NUM_THREADS": "7"}, 7, 7),
        (None, None, {"RAYON_NUM_THREADS": "many", "OMP_NUM_THREADS": "6,2"}, 6, 6),
        (-1, 4, BOTH, 4, 5),
        (-2, None, BOTH, 4, 5),
    ],
)
def test_who_decides_the_number_of_threads(n_jobs, limit, environment, used, default):
    assert in_a_child(threads_started, n_jobs, limit, environment) == (used, default)


def threads_on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return threads_started(None, None, {})[1]


def test_the_default_is_the_cores_that_the_process_may_use():
    assert in_a_child(threads_on_one_core) == 1


def fitted(model, columns=8):
    return model.fit(noise(40, columns))


def refit(model, rows, columns, **arguments):
    model = fitted(model).set_params(**arguments)
    return model, partial(model.fit, vast(rows, columns))


def with_centres(method, clusters, rows, columns):
    start = noise(clusters, columns)
    model = KMeans(clusters, init=start, max_iter=1).fit(start)
    return model, partial(getattr(model, method), vast(rows, columns))


def near_centres():
    model = KMeans.from_centers(noise(20_000, 100))
    return model, partial(model.nearest_centers, vast(10**7, 100), recall=0.95)


def apply(model, method, fitted_rows, rows, columns):
    model.fit(noise(fitted_rows, columns))
    return model, partial(getattr(model, method), vast(rows, columns))


def score(metric, rows, columns):
    second = noise(rows, 2) if metric is metrics.trustworthiness else np.arange(rows) % 3
    return None, partial(metric, vast(rows, columns), second)


def descend():
    model = fitted(TSNE(max_iter=1, min_grad_norm=0, n_iter_without_progress=10**12))
    return model, partial(model.resume, 10**12)


FOR_EVER = {"max_iter": 10**9, "max_no_improvement": None}
# On one thread, each of these would take from many minutes to days.
LONG_JOBS = {
    "k-means++": lambda: refit(KMeans(), 10**6, 200, n_clusters=10**5),
    "Lloyd": lambda: refit(KMeans(), 10**6, 200, n_clusters=10**4, init="random", tol=0),
    "restarts": lambda: refit(KMeans(), 2000, 8, n_init=10**9),
    "spectral start": lambda: refit(KMeans(), 10**6, 10**4, n_clusters=300, init="kumar-kannan"),
    "mini-batch": lambda: refit(MiniBatchKMeans(), 10**4, 8, **FOR_EVER),
    "two levels": lambda: refit(nube.HierarchicalKMeans(), 10**6, 400, n_clusters=10**5),
    "index of centres": near_centres,
    "predict": lambda: with_centres("predict", 1000, 2 * 10**7, 1000),
    "covariance": lambda: refit(PCA(), 10**7, 3000, svd_solver="covariance_eigh"),
    "Gram": lambda: refit(PCA(2), 4000, 4 * 10**6, svd_solver="gram"),
    "QR": lambda: refit(PCA(), 10**7, 2000, svd_solver="full"),
    "Lanczos": lambda: refit(PCA(2), 10**6, 10**5, svd_solver="arpack"),
    "moments": lambda: refit(IncrementalPCA(), 10**7, 2000),
    "truncated SVD": lambda: refit(nube.TruncatedSVD(), 10**6, 10**5),
    "project": lambda: apply(PCA(2), "transform", 10, 10**7, 10**5),
    "residuals": lambda: apply(PCA(2), "spe", 10, 10**7, 10**5),
    "column statistics": lambda: refit(VarianceFilter(), 10**7, 10**5),
    "correlations": lambda: refit(CorrelationFilter(), 10**7, 2000),
    "exact neighbours": lambda: refit(TSNE(), 10**6, 100, init="random", method="barnes_hut"),
    "near neighbours": lambda: refit(TSNE(), 10**6, 100, init="random"),
    "neighbour graph": lambda: refit(nube.KNeighborsTransformer(), 10**6, 400),
    "Leiden": lambda: refit(nube.Leiden(), 10**6, 400, recall=1),
    "t-SNE's descent": descend,
    "t-SNE's transform": lambda: apply(TSNE(max_iter=1), "transform", 300, 5 * 10**6, 5000),
    "UMAP's layout": lambda: refit(nube.UMAP(), 500, 4, n_epochs=10**12),
    "silhouette": lambda: score(metrics.silhouette_score, 2 * 10**6, 8),
    "trustworthiness": lambda: score(metrics.trustworthiness, 10**6, 8),
}


def interrupt(job, after=0.1):
    """Return whether the job raised KeyboardInterrupt, and left its model as it was."""
    model, work = LONG_JOBS[job]()
    before = pickle.dumps(model)
    # A Python thread sends the signal, so this passes only if the kernel has released the GIL.
    with threadpool_limits(1, user_api="nube"):
        threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            work()
    return pickle.dumps(model) == before and fitted(KMeans(2)).n_iter_ > 0


@pytest.mark.parametrize("job", LONG_JOBS)
def test_ctrl_c_ends_a_long_call_and_leaves_the_model_whole(job):
    assert in_a_child(interrupt, job)


def run_python_during_a_kernel():
    entered = threading.Event()
    kernel = _kernels.minibatch_fit
    _kernels.minibatch_fit = lambda *arguments: (entered.set(), kernel(*arguments))
    model = MiniBatchKMeans(n_jobs=1, **FOR_EVER)
    endless = threading.Thread(target=model.fit, args=(noise(10**4, 8),), daemon=True)
    endless.start()
    entered.wait()
    endless.join(0.1)
    return fitted(PCA(3)).n_components_, endless.is_alive()


def test_other_threads_can_work_during_an_endless_fit():
    assert in_a_child(run_python_during_a_kernel) == (3, True)


# Each needs at least twice the room that it is given.
GREEDY_JOBS = {
    "k-means": lambda: refit(KMeans(), 10**7, 2),
    "sample": lambda: refit(KMeans(), 4 * 10**6, 2, max_samples=39 * 10**5),
    "two levels": lambda: refit(nube.HierarchicalKMeans(), 10**7, 2, n_clusters=10**5),
    "distances": lambda: with_centres("transform", 1000, 10**6, 4),
    "covariance": lambda: refit(PCA(), 20_000, 10_000, svd_solver="covariance_eigh"),
    "Gram": lambda: refit(PCA(), 10_000, 20_000, svd_solver="gram"),
    "truncated SVD": lambda: refit(nube.TruncatedSVD(), 20_000, 10_000, n_components=5000),
    "scores": lambda: apply(PCA(30), "transform", 40, 10**6, 30),
    "correlations": lambda: refit(CorrelationFilter(), 50, 20_000),
    "t-SNE": lambda: refit(TSNE(), 10**6, 4, init="random"),
    "UMAP": lambda: refit(nube.UMAP(), 10**6, 4, init="random"),
    "exact t-SNE": lambda: refit(TSNE(), 30_000, 4, method="exact"),
}


def exhaust(job, room=32 * 2**20):
    """Return whether the job raised MemoryError, and left its model as it was."""
    import resource

    model, work = GREEDY_JOBS[job]()
    before = pickle.dumps(model)
    resource.setrlimit(resource.RLIMIT_AS, (1024 * status("VmSize") + room, -1))
    with threadpool_limits(2, user_api="nube"), pytest.raises(MemoryError):
        work()
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    return pickle.dumps(model) == before and fitted(KMeans(2)).n_iter_ > 0


@pytest.mark.parametrize("job", GREEDY_JOBS)
def test_a_memory_cap_gives_memory_error_and_leaves_the_model_whole(job):
    assert in_a_child(exhaust, job)


def growth_over_ten_thousand_rounds():
    X = noise(1000, 40)
    kmeans, pca = KMeans(10, n_jobs=2).fit(X), PCA(10, n_jobs=2).fit(X)
    row, broken = X[:1], np.full((1, 40), np.nan)

    def measure_after(rounds):
        for count in range(rounds):
            kmeans.predict(row), kmeans.transform(row), pca.transform(row)
            with suppress(ValueError):
                kmeans.predict(broken)
            if count % 10 == 0:
                assert_array_equal(kmeans.predict(X), kmeans.labels_)
        gc.collect()
        return np.array([status("RssAnon"), sys.getallocatedblocks(), status("Threads")])

    warm = measure_after(500)
    return measure_after(10_000) - warm


def test_nothing_grows_over_ten_thousand_calls():
    kilobytes, objects, threads = in_a_child(growth_over_ten_thousand_rounds)
    # The smallest allocation, lost once a round, would come to 320 kB.
    assert kilobytes < 256
    assert objects < 500
    assert threads == 0
