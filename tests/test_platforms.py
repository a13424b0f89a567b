"""What differs on Windows and macOS. These run on every wheel's own platform before a release."""

import _thread
import multiprocessing
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nube
from nube._io.atomic import replacing

X = np.random.default_rng(0).normal(size=(3000, 8))


def test_a_spawned_process_fits_the_same_model():
    model = nube.KMeans(5, random_state=0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        fitted = pool.submit(model.fit, X).result()
    np.testing.assert_array_equal(fitted.cluster_centers_, model.fit(X).cluster_centers_)


def test_ctrl_c_stops_a_kernel():
    model = nube.TSNE(max_iter=10**8, n_iter_without_progress=10**8, min_grad_norm=0)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)


def test_seeds_and_labels_past_a_32_bit_long():
    labels = nube.KMeans(3, random_state=2**32 - 1).fit_predict(X)
    assert nube.metrics.adjusted_rand_score(labels, labels.astype(np.int64) << 32) == 1


def test_a_loaded_model_does_not_keep_its_file_open(tmp_path):
    path = tmp_path / "modèle 模型.nube"
    nube.save(nube.PCA(2).fit(X), path)
    first = nube.load(path)
    nube.save(nube.PCA(3).fit(X), path)
    assert (first.transform(X).shape[1], nube.load(path).transform(X).shape[1]) == (2, 3)


def test_no_file_is_replaced_if_one_is_open_elsewhere(tmp_path, monkeypatch):
    free, held = tmp_path / "report.html", tmp_path / "rows.csv"
    for path in (free, held):
        path.write_bytes(b"old")
    move = Path.replace

    def move_as_windows_does(source, target):
        if held.name in (source.name, target.name):
            raise PermissionError(13, "Access is denied")
        return move(source, target)

    def write_both():
        with replacing(free, held) as drafts:
            for draft in drafts:
                draft.write_bytes(b"new")

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", move_as_windows_does)
    with held.open("rb"), pytest.raises(PermissionError, match=r"rows\.csv: close it"):
        write_both()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old", b"old"]
