"""The Python that reproduces an exploration."""

from ..._estimators.famd import FAMD
from ..._estimators.pca import PCA
from ..pipeline import Analysis

_WIDTH = 88


def python_for(analysis: Analysis) -> str:
    options, model, table = analysis.options, analysis.model, analysis.table
    source = repr(table.file_name) if table.file_name else "table"
    arguments = [source]
    for name, value in options.overruled().items():
        if name == "exclude":  # The page must not even name them.
            value = list(map(table.number_of, table.require_all(value, name)))
        arguments.append(f"{name}={(list(value) if isinstance(value, tuple) else value)!r}")
    call = f"result = nube.explore({', '.join(arguments)})"
    if len(call) > _WIDTH:
        call = "".join(["result = nube.explore(\n", *(f"    {a},\n" for a in arguments), ")"])
    seed = f"random_state={options.random_state}"
    lines = [
        "import nube",
        "",
        call,
        "result.write('results')",
        "",
        "# The same steps by hand. Here the clusters count from 0, in no particular order.",
        f"pca = nube.{_components(model.pca)}, {seed})",
    ]
    if analysis.unusual.any():
        lines.append("# The unusual rows are left out, and joined the nearest cluster afterwards.")
    rows = "result.prepared" + ".filter(~result.unusual)" * bool(analysis.unusual.any())
    lines += [
        f"points = pca.fit_transform({rows})",
        f"labels = nube.KMeans({analysis.k}, {seed}).fit_predict(points)",
    ]
    if model.tsne:
        tsne = f"nube.TSNE(perplexity={model.tsne.perplexity}, {seed})"
        lines.append(f"positions = {tsne}.fit_transform(points)")
    return "\n".join(lines)


def _components(pca: PCA | FAMD) -> str:
    own = f"min_frequency={pca.min_frequency}" if isinstance(pca, FAMD) else f"scale={pca.scale}"
    rotation = f", rotation={pca.rotation!r}" if pca.rotation else ""
    return f"{type(pca).__name__}({pca.n_components!r}, {own}{rotation}"
