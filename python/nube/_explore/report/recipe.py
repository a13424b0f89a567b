"""The Python that reproduces an exploration."""

from ..pipeline import Analysis

_WIDTH = 88


def python_for(analysis: Analysis) -> str:
    options, model = analysis.options, analysis.model
    source = repr(analysis.table.file_name) if analysis.table.file_name else "table"
    arguments = [source]
    for name, value in options.overruled().items():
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
        f"pca = nube.PCA({model.pca.n_components}, scale={options.scale}, {seed})",
        "points = pca.fit_transform(result.measurements)",
        f"labels = nube.KMeans({analysis.k}, {seed}).fit_predict(points)",
    ]
    if model.tsne:
        tsne = f"nube.TSNE(perplexity={model.tsne.perplexity}, {seed})"
        lines.append(f"positions = {tsne}.fit_transform(points)")
    return "\n".join(lines)
