"""Ctrl-C does not wait for a long call to NumPy or SciPy."""

import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import optimize, sparse

import nube
from nube._base.runtime import interruptible

X = np.random.default_rng(0).normal(size=(20_000, 2))
GROUPS = np.arange(len(X)) % 2
CALLS = {
    "align_to": (
        (optimize, "linear_sum_assignment"),
        lambda: nube.KMeans.from_centers(X[:200]).align_to(X[200:400]),
    ),
    "labels": ((np, "unique"), lambda: nube.metrics.rand_score(GROUPS.astype(str), GROUPS)),
    "contingency": (
        (sparse.coo_array, "sum_duplicates"),
        lambda: nube.metrics.mutual_info_score(None, None, contingency=np.ones((200, 200))),
    ),
    "neighbours": ((np, "sort"), lambda: nube.metrics.neighbor_recall(X[:1000], X[:1000])),
    "ranks": ((np, "unique"), lambda: nube.describe_clusters(X, GROUPS)),
    "typical rows": ((np, "argsort"), lambda: nube.describe_clusters(X, 0 * GROUPS)),
    "categories": ((np, "unique"), lambda: nube.FAMD(1, categorical_features=[0]).fit(X.round())),
    "copula": ((np, "sort"), lambda: nube.choose_k(X.round())),
}


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_is_heard_while_a_library_is_still_at_work(name, monkeypatch):
    (owner, attribute), job = CALLS[name]
    call, heard, ended = getattr(owner, attribute), threading.Event(), threading.Event()

    def deaf(values, *arguments, **options):
        if getattr(values, "size", 0) < len(X):
            return call(values, *arguments, **options)
        # Compiled code on the main thread would not hear it.
        assert threading.current_thread() is not threading.main_thread()
        _thread.interrupt_main()
        heard.wait(60)
        ended.set()

    monkeypatch.setattr(owner, attribute, deaf)
    with pytest.raises(KeyboardInterrupt):
        job()
    assert not ended.is_set()
    heard.set()


def test_the_result_or_the_error_reaches_the_caller():
    assert_array_equal(interruptible(np.sort, X, axis=0), np.sort(X, axis=0))
    with pytest.raises(ValueError, match="axis 2"):
        interruptible(np.sort, X, axis=2)


def test_a_refused_thread_is_a_memory_error(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(MemoryError, match="refused a thread"):
        interruptible(np.sort, X)
