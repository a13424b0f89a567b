import pickle
import subprocess
import sys
from importlib import import_module

import pytest

import nube
from nube._base.estimator import Kept
from nube._io.migrations import MODULES


@pytest.mark.parametrize("name", MODULES)
def test_every_old_module_can_be_imported(name):
    assert import_module(name).__name__ == name


def test_a_module_that_is_gone_gives_the_classes_but_not_the_file_of_its_successor():
    assert pickle.loads(b"cnube._choose_k.choice\nKChoice\n.") is nube.KChoice
    assert pickle.loads(b"cnube._schema\nKept\n.") is Kept
    assert not hasattr(import_module("nube._storage"), "__file__")


def test_a_module_that_never_existed_is_not_found():
    with pytest.raises(ModuleNotFoundError):
        import_module("nube._storage.nothing")


def test_a_subclass_is_migrated_as_its_base_is():
    class Mine(nube.KMeans):
        pass

    state = Mine(2).__getstate__()
    del state["size_min"]
    model = Mine.__new__(Mine)
    model.__setstate__(state)
    assert model.get_params() == Mine(2).get_params()


def test_importing_nube_loads_neither_scikit_learn_nor_narwhals():
    script = "import sys, nube; assert not {'sklearn', 'narwhals'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
