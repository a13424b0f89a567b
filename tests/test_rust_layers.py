import graphlib
import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = re.findall(r"^(?:pub )?mod (\w+);", (SOURCE / "lib.rs").read_text(), re.MULTILINE)
FILES = {
    path.relative_to(SOURCE).with_suffix("").parts: path.read_text().partition("\nmod tests")[0]
    for path in SOURCE.rglob("*.rs")
}


def uses(file):
    """Yield the path, from the crate's root, of each name that the file imports."""
    folder = file[:-1]
    for path, names in re.findall(r"^(?:pub\S* )?use ([\w:]*)::([^;]+);", FILES[file], re.M):
        first, *rest = path.split("::")
        start = {"crate": (), "super": folder}.get(first, (*folder, first))
        if first in ("crate", "super") or file[-1] in ("mod", "lib"):
            for name in re.findall(r"\w+", names):
                yield (*start, *rest, name)


def home(path):
    """Return the file that defines a name, looking through re-exports."""
    for file in (path, path[:-1], path[:-2]):
        if file in FILES and (*path[:-1], "mod") not in FILES:
            return file
    index = (*path[:-1], "mod") if path[:-1] else ("lib",)
    exported = [used for used in uses(index) if used[-1] == path[-1]]
    return home(exported[0]) if exported else path


IMPORTS = {
    file: {home(path) for path in uses(file)} - {file}
    for file in FILES
    if file[-1] not in ("mod", "lib", "testing")
}


def test_no_file_imports_itself_in_a_circle():
    assert ("kmeans", "assign", "assigner") in IMPORTS["kmeans", "lloyd"]
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) >= len(IMPORTS)


def test_each_layer_imports_only_from_those_before_it():
    for file, imported in IMPORTS.items():
        assert all(LAYERS.index(other[0]) <= LAYERS.index(file[0]) for other in imported), file
