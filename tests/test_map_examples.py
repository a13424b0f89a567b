"""The worked examples of UMAP and Leiden. scanpy's part is skipped where it is not installed."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, silhouette_score

ROOT = Path(__file__).parents[1]
RECIPE = ROOT / "examples" / "single_cell.py"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_five_lines_give_a_labelled_map(monkeypatch):
    X, digits = load_digits(return_X_y=True)
    np.save("vectors.npy", X)
    monkeypatch.setattr("sys.argv", ["labelled_map.py", "vectors.npy"])
    names = runpy.run_path(str(ROOT / "examples" / "labelled_map.py"))
    assert adjusted_rand_score(digits, names["labels"]) > 0.8
    assert silhouette_score(names["umap"].embedding_, names["labels"]) > 0.5
    assert plt.imread("map.png").std() > 0.05


def test_the_manual_shows_the_recipe_as_it_is():
    assert RECIPE.read_text("utf-8") in (ROOT / "docs" / "neighbors.md").read_text("utf-8")


@pytest.mark.parametrize("picks_genes", [False, True])
def test_scanpy_finds_what_it_would_have_written(picks_genes):
    sc = pytest.importorskip("scanpy")
    kinds = np.arange(600) % 4
    # Genes 10 k to 10 k + 9 mark kind k.
    rates = 0.5 + 6 * (np.arange(120) // 10 == kinds[:, None])
    ours = sc.AnnData(sparse.csr_matrix(np.log1p(np.random.default_rng(0).poisson(rates))))
    if picks_genes:
        ours.var["highly_variable"] = np.arange(120) % 3 > 0
    theirs = ours.copy()
    runpy.run_path(str(RECIPE))["cluster_and_map"](ours, n_pcs=20)

    sc.pp.pca(theirs, 20, dtype="float64")
    assert_allclose(abs(ours.obsm["X_pca"]), abs(theirs.obsm["X_pca"]), atol=1e-4)
    assert_allclose(abs(ours.varm["PCs"]), abs(theirs.varm["PCs"]), atol=1e-4)
    for name in ("variance", "variance_ratio"):
        assert_allclose(ours.uns["pca"][name], theirs.uns["pca"][name], rtol=1e-5)
    sc.pp.neighbors(theirs)
    for name in ("distances", "connectivities"):
        assert_allclose(ours.obsp[name].toarray(), theirs.obsp[name].toarray(), atol=1e-3)
    sc.tl.leiden(theirs, flavor="igraph", n_iterations=2)
    assert adjusted_rand_score(theirs.obs["leiden"], ours.obs["leiden"]) == 1
    assert silhouette_score(ours.obsm["X_umap"], kinds) > 0.7

    sc.tl.rank_genes_groups(ours, "leiden", method="t-test")
    for cluster, kind in set(zip(ours.obs["leiden"], kinds, strict=True)):
        markers = ours.uns["rank_genes_groups"]["names"][cluster][:10]
        assert {int(gene) // 10 for gene in markers} == {kind}
    sc.pl.umap(ours, color=["leiden", "0"], edges=True, show=False)
    sc.pl.pca(ours, color="leiden", annotate_var_explained=True, show=False)
    sc.pl.pca_loadings(ours, show=False)
    sc.pl.pca_variance_ratio(ours, show=False)
    sc.pl.rank_genes_groups_dotplot(ours, n_genes=2, show=False)
    sc.tl.diffmap(ours)
    ours.write_h5ad("cells.h5ad")
    assert sc.read_h5ad("cells.h5ad").obs["leiden"].equals(ours.obs["leiden"])
