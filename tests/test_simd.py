import os
import subprocess
import sys
from pathlib import Path

import pytest

import nube

CONFIG = nube.show_config(as_dict=True)
# One test for each kind of kernel, each against an independent oracle.
KERNEL_TESTS = [
    "_estimators/kmeans/test_many_centres.py::test_integer_screens_leave_the_labels_exact",
    "_estimators/kmeans/test_estimator.py::test_every_route_gives_plain_lloyd",
    "_estimators/kmeans/test_estimator.py::test_routes_agree_on_ties_outliers_weights_and_empty_clusters",
    "_estimators/kmeans/test_estimator.py::test_refining_finds_every_cluster_of_a_grid",
    "_estimators/tsne/test_estimator.py::test_a_step_follows_the_exact_gradient_in_scikit_learns_units",
    "_estimators/tsne/test_estimator.py::test_the_divergence_is_that_of_the_map_returned",
    "_kernels/test_neighbors.py",
    "_kernels/test_tsne.py",
    "_estimators/pca/test_estimator.py",
    "metrics/test_geometry.py",
    "metrics/test_neighbours.py",
]


def python(level, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"NUBE_SIMD": level},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("level", [n for n in CONFIG["simd_available"] if n != CONFIG["simd"]])
def test_kernels_at_every_other_level(level):
    assert f"simd: {level}\n" in python(level, "-c", "import nube; nube.show_config()").stdout
    done = python(level, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *KERNEL_TESTS)
    assert done.returncode == 0, done.stdout[-3000:]


def test_an_unknown_level_is_refused():
    assert 'NUBE_SIMD is "sse9"' in python("sse9", "-c", "import nube").stderr


def test_the_import_leaves_scikit_learn_unloaded():
    assert python("", "-c", "import sys, nube; print('sklearn' in sys.modules)").stdout == "False\n"
