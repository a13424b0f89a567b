"""The docstrings, from which the reference is built, describe all that is public."""

import dis
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from typer.main import get_command

import nube
from nube._cli.commands import app
from nube._explore.exploration import Exploration

PAGES = "".join(
    page.read_text("utf-8") for page in (Path(__file__).parents[1] / "docs/reference").iterdir()
)
MODULES = [getattr(nube, name) for name in nube._SUBMODULES]
PUBLIC = {
    **{name: getattr(nube, name) for name in [*nube._HOMES, "show_config"]},
    **{f"{each.__name__}.{name}": getattr(each, name) for each in MODULES for name in each.__all__},
    "Exploration": Exploration,
}
CLASSES = {name: each for name, each in PUBLIC.items() if inspect.isclass(each)}
ESTIMATORS = {name: each for name, each in CLASSES.items() if issubclass(each, BaseEstimator)}
# Only nube builds these, so their arguments are not public.
RESULTS = CLASSES.keys() - ESTIMATORS.keys()


def described(thing, section):
    """The names in a numpydoc section that have a description under them."""
    parts = re.split(r"^(\w[\w ]*)\n-+$", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    text = dict(zip(parts[1::2], parts[2::2], strict=True)).get(section, "")
    entries = re.findall(r"^([\w*][\w*, ]*?)(?: : .*)?\n +\S", text, re.MULTILINE)
    return {name.strip("* ") for entry in entries for name in entry.split(",")}


def own_methods(cls):
    for name, method in inspect.getmembers(cls, inspect.isroutine):
        if not name.startswith("_") and inspect.unwrap(method).__module__.startswith("nube"):
            yield method


def undescribed_arguments(function):
    parameters = inspect.signature(function).parameters.values()
    names = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
    return names - {"self"} - described(function, "Parameters")


def undescribed_attributes(cls, names):
    known = described(cls, "Attributes")
    if re.search(r"has the attributes and read-outs of `(nube\.)?PCA`", cls.__doc__):
        known |= described(nube.PCA, "Attributes")
    properties = inspect.getmembers(cls, lambda member: isinstance(member, property))
    return set(names) - known - {name for name, each in properties if each.__doc__}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_argument_is_described(name):
    thing = PUBLIC[name]
    assert thing.__doc__
    functions = [] if name in RESULTS else [thing]
    for function in [*functions, *(own_methods(thing) if name in CLASSES else ())]:
        assert inspect.getdoc(function), function
        assert not undescribed_arguments(function), function


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_fitted_attribute_is_described(name):
    pandas = pytest.importorskip("pandas")
    X = pandas.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcd"))
    if "dask" in name:
        X = pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=1)
    model = ESTIMATORS[name]().fit(X)
    fitted = [each for each in dir(model) if re.fullmatch(r"[a-z]\w*_", each)]
    assert fitted
    assert not undescribed_attributes(type(model), fitted)


@pytest.mark.parametrize("name", sorted(RESULTS))
def test_every_field_of_a_result_is_described(name):
    cls = CLASSES[name]
    assigned = (x.argval for x in dis.get_instructions(cls.__init__) if x.opname == "STORE_ATTR")
    fields = [*getattr(cls, "__dataclass_fields__", ()), *assigned]
    assert not undescribed_attributes(cls, [each for each in fields if not each.startswith("_")])


def test_every_flag_is_described():
    for command in get_command(app).commands.values():
        assert command.help
        assert [each.name for each in command.params if not each.help] == []


def test_the_reference_lists_every_name():
    listed = re.findall(r"^\.\. auto\w+:: (?:\S+::)?([\w.]+)", PAGES, re.MULTILINE)
    assert {name.rpartition(".")[0] or name for name in PUBLIC} <= set(listed)
